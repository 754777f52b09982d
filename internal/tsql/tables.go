package tsql

import (
	"strings"
)

// commonTable notes the name of WITH name (columns) AS (…).
func (r *reader) commonTable() {
	if !r.isName() || len(r.ahead.parts) > 1 {
		return
	}
	look := reader{scanner: r.scanner}
	look.step()
	if look.ahead.word == "(" {
		// Only a list of columns is passed over, or each comma could cost the whole text.
		for look.step(); look.isName() || look.ahead.word == ","; {
			look.step()
		}
		look.skip(")")
	}
	if look.skip("AS") && look.ahead.word == "(" {
		r.common[strings.ToLower(r.ahead.parts[0])], r.frames[0].verb = true, ""
	}
}

func (r *reader) isCommon(parts []string) bool {
	return len(parts) == 1 && r.common[strings.ToLower(parts[0])]
}

// source reads what follows FROM or JOIN.
func (r *reader) source() {
	for r.skip("{", "OJ"); len(r.frames) <= maxDepth && r.skip("("); {
		r.frames = append(r.frames, frame{inFrom: true})
	}
	if !r.isName() && r.ahead.word != "OUTPUT" {
		return
	}
	r.step()
	parts, table := r.now.parts, qualify(r.now.parts)
	switch {
	case r.ahead.word == "(" && !strings.HasPrefix(strings.ToUpper(r.rest[:min(len(r.rest), 6)]), "NOLOCK"):
		r.function()
		return
	case r.isCommon(parts):
		table = "?"
	case len(parts) > 1 || r.now.word != "INSERTED" && r.now.word != "DELETED":
		add(&r.Reads, table)
	}
	r.aliases[strings.ToLower(parts[len(parts)-1])] = table
	r.alias(table)
}

// alias notes another name for a table, or for "?" if that is none of the database's.
func (r *reader) alias(table string) {
	if r.skip("AS"); r.isName() {
		r.aliases[strings.ToLower(r.ahead.parts[0])] = table
	}
}

func (r *reader) function() {
	switch name := strings.ToUpper(r.now.parts[len(r.now.parts)-1]); {
	case builtIn[name]:
	case len(r.now.parts) == 1:
		r.Unknown = append(r.Unknown, "what "+name+" reaches")
	default:
		add(&r.Procedures, qualify(r.now.parts))
	}
}

// change reads the table that a statement writes.
func (r *reader) change(word string) {
	if r.skip("TOP") {
		r.skipBrackets()
	}
	if r.skip("PERCENT", "INTO", "FROM"); !r.isName() {
		return
	}
	switch r.step(); {
	case strings.HasPrefix(r.now.word, "OPEN") && r.ahead.word == "(":
		r.function()
	case word == "UPDATE" || word == "DELETE" || r.isCommon(r.now.parts):
		r.target = r.now.parts
	default:
		add(&r.Writes, qualify(r.now.parts))
	}
}

func (r *reader) endStatement() {
	if r.target != nil {
		table, aliased := r.aliases[strings.ToLower(r.target[0])]
		if !aliased || len(r.target) > 1 {
			table = qualify(r.target)
		}
		if table == "?" || r.isCommon(r.target) {
			r.Unknown = append(r.Unknown, "the table that is written through "+r.target[0])
		} else {
			add(&r.Writes, table)
		}
		if r.outputs && table != "?" {
			add(&r.Reads, table)
		}
	}
	r.target, r.aliases, r.outputs = nil, map[string]string{}, false
}

func (r *reader) execute() {
	if r.ahead.word == "AS" || r.ahead.word == "ON" {
		return
	}
	if (r.ahead.word == "?" || strings.HasPrefix(r.ahead.word, "@")) && strings.HasPrefix(strings.TrimSpace(r.rest), "=") {
		r.step()
		r.step()
	}
	name := ""
	if r.isName() {
		r.step()
		name = qualify(r.now.parts)
	}
	if name == "" || strings.HasSuffix(strings.ToLower(name), ".sp_executesql") {
		r.Unknown = append(r.Unknown, "dynamic SQL")
	} else {
		r.Procedures = append(r.Procedures, name)
	}
}
