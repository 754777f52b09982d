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

// derived stands for a subquery or a common table, which is no table of the database.
var derived = Name{Object: "?"}

// source reads what follows FROM or JOIN.
func (r *reader) source() {
	r.skip("{", "OJ")
	for len(r.frames) <= maxDepth && r.skip("(") {
		r.frames = append(r.frames, frame{inFrom: true})
	}
	if !r.isName() && r.ahead.word != "OUTPUT" {
		return
	}

	r.step()
	parts := r.now.parts
	table := r.qualify(parts)
	switch {
	case r.ahead.word == "(" && !strings.HasPrefix(strings.ToUpper(r.rest[:min(len(r.rest), 6)]), "NOLOCK"):
		r.function()
		return
	case r.isCommon(parts):
		table = derived
	case len(parts) > 1 || r.now.word != "INSERTED" && r.now.word != "DELETED":
		add(&r.Reads, table)
	}

	r.aliases[strings.ToLower(parts[len(parts)-1])] = table
	r.alias(table)
}

// alias notes another name for a table, if one follows.
func (r *reader) alias(table Name) {
	r.skip("AS")
	if r.isName() {
		r.aliases[strings.ToLower(r.ahead.parts[0])] = table
	}
}

func (r *reader) function() {
	name := strings.ToUpper(r.now.parts[len(r.now.parts)-1])
	switch {
	case builtIn[name]:
	case len(r.now.parts) == 1:
		r.Unknown = append(r.Unknown, "what "+name+" reaches")
	default:
		add(&r.Procedures, r.qualify(r.now.parts))
	}
}

// change reads the table that a statement writes.
func (r *reader) change(word string) {
	if r.skip("TOP") {
		r.skipBrackets()
	}
	r.skip("PERCENT", "INTO", "FROM")
	if !r.isName() {
		return
	}

	r.step()
	switch {
	case strings.HasPrefix(r.now.word, "OPEN") && r.ahead.word == "(":
		r.function()
	case word == "UPDATE" || word == "DELETE" || r.isCommon(r.now.parts):
		r.target = r.now.parts
	case word == "MERGE":
		r.merged = r.qualify(r.now.parts)
		add(&r.Writes, r.merged)
	default:
		add(&r.Writes, r.qualify(r.now.parts))
	}
}

// define reads what follows TRUNCATE, CREATE, ALTER or DROP.
func (r *reader) define(word string) {
	r.skip("OR", "ALTER")
	if r.ahead.word == "SYNONYM" || r.ahead.word == "SCHEMA" && word == "ALTER" {
		r.Unknown = append(r.Unknown, "a table that gets another name")
		return
	}
	if !r.skip("TABLE", "VIEW") {
		return
	}

	r.skip("IF", "EXISTS")
	for r.isName() {
		r.step()
		add(&r.Writes, r.qualify(r.now.parts))
		if word != "DROP" || r.ahead.word != "," {
			return
		}
		r.step()
	}
}

func (r *reader) endStatement() {
	if r.target != nil {
		table, aliased := r.aliases[strings.ToLower(r.target[0])]
		if !aliased || len(r.target) > 1 {
			table = r.qualify(r.target)
		}

		if table == derived || r.isCommon(r.target) {
			r.Unknown = append(r.Unknown, "the table that is written through "+r.target[0])
		} else {
			add(&r.Writes, table)
		}
		if r.outputs && table != derived {
			add(&r.Reads, table)
		}
	}

	r.target = nil
	r.aliases = map[string]Name{}
	r.outputs = false
	r.merged = Name{}
}

func (r *reader) execute() {
	if r.ahead.word == "AS" || r.ahead.word == "ON" {
		return
	}
	isVariable := r.ahead.word == "?" || strings.HasPrefix(r.ahead.word, "@")
	if isVariable && strings.HasPrefix(strings.TrimSpace(r.rest), "=") {
		r.step()
		r.step()
	}

	var name Name
	if r.isName() {
		r.step()
		name = r.qualify(r.now.parts)
	}
	if name.IsZero() || strings.EqualFold(name.Object, "sp_executesql") {
		r.Unknown = append(r.Unknown, "dynamic SQL")
	} else {
		r.Procedures = append(r.Procedures, name)
	}
}
