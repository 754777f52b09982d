package tsql

import (
	"strings"
)

// commonTable notes the name of WITH name (columns) AS (…).
func (r *reader) commonTable() {
	if !r.nameIsAhead() || len(r.ahead.parts) > 1 {
		return
	}

	// A second reader looks past the name, so that this one stays where it is.
	look := reader{scanner: r.scanner}
	look.step()
	if look.skip("(") {
		// Only a list of columns is skipped. Skipping any brackets would take quadratic time.
		for look.nameIsAhead() || look.ahead.word == "," {
			look.step()
		}
		look.skip(")")
	}

	if look.skip("AS") && look.ahead.word == "(" {
		r.commonTables[strings.ToLower(r.ahead.parts[0])] = true
		r.frames[0].verb = ""
	}
}

func (r *reader) isCommon(parts []string) bool {
	return len(parts) == 1 && r.commonTables[strings.ToLower(parts[0])]
}

// derived stands for a subquery or a common table, which is no table of the database.
var derived = Name{Object: "?"}

// source reads what follows FROM or JOIN.
func (r *reader) source() {
	r.skip("{", "OJ")
	for len(r.frames) <= maxDepth && r.ahead.word == "(" {
		r.step()
		r.frames = append(r.frames, frame{inFrom: true})
	}
	if !r.nameIsAhead() && r.ahead.word != "OUTPUT" {
		return
	}

	r.step()
	parts := r.current.parts
	table := r.qualify(parts)
	isTriggerTable := r.current.word == "INSERTED" || r.current.word == "DELETED"
	switch {
	case r.ahead.word == "(" && !r.isNoLockHint():
		r.function()
		return
	case r.isCommon(parts):
		table = derived
	case !isTriggerTable:
		add(&r.Reads, table)
	}

	r.aliases[strings.ToLower(parts[len(parts)-1])] = table
	r.alias(table)
}

// isNoLockHint reports whether the bracket ahead is that of FROM t (NOLOCK), and so holds no arguments.
func (r *reader) isNoLockHint() bool {
	const hint = "NOLOCK"
	return len(r.rest) >= len(hint) && strings.EqualFold(r.rest[:len(hint)], hint)
}

// alias notes another name for a table, if one follows.
func (r *reader) alias(table Name) {
	r.skip("AS")
	if r.nameIsAhead() {
		r.aliases[strings.ToLower(r.ahead.parts[0])] = table
	}
}

// function notes that the current name is that of a function.
func (r *reader) function() {
	name := strings.ToUpper(r.current.parts[len(r.current.parts)-1])
	switch {
	case builtIn[name]:
	case len(r.current.parts) == 1:
		r.Unknown = append(r.Unknown, "what "+name+" reaches")
	default:
		add(&r.Procedures, r.qualify(r.current.parts))
	}
}

// change reads the table that a statement writes.
func (r *reader) change(word string) {
	if r.skip("TOP") {
		r.skipBrackets()
	}
	r.skip("PERCENT", "INTO", "FROM")
	if !r.nameIsAhead() {
		return
	}

	r.step()
	switch {
	case strings.HasPrefix(r.current.word, "OPEN") && r.ahead.word == "(":
		r.function()
	case word == "UPDATE" || word == "DELETE" || r.isCommon(r.current.parts):
		r.target = r.current.parts
	case word == "MERGE":
		r.merged = r.qualify(r.current.parts)
		add(&r.Writes, r.merged)
	default:
		add(&r.Writes, r.qualify(r.current.parts))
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
	for r.nameIsAhead() {
		r.step()
		add(&r.Writes, r.qualify(r.current.parts))
		if word != "DROP" || r.ahead.word != "," {
			return
		}
		r.step()
	}
}

// endStatement resolves the target of an UPDATE or a DELETE, since all aliases are known by then.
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
		if r.hasOutput && table != derived {
			add(&r.Reads, table)
		}
	}

	r.target = nil
	r.aliases = map[string]Name{}
	r.hasOutput = false
	r.merged = Name{}
}

// execute reads what follows EXEC. EXECUTE AS and GRANT EXECUTE ON call nothing.
func (r *reader) execute() {
	if r.ahead.word == "AS" || r.ahead.word == "ON" {
		return
	}

	// Skip the "@status =" of EXEC @status = procedure.
	isVariable := r.ahead.word == "?" || strings.HasPrefix(r.ahead.word, "@")
	if isVariable && strings.HasPrefix(strings.TrimSpace(r.rest), "=") {
		r.step()
		r.step()
	}

	var name Name
	if r.nameIsAhead() {
		r.step()
		name = r.qualify(r.current.parts)
	}
	if name.IsZero() || strings.EqualFold(name.Object, "sp_executesql") {
		r.Unknown = append(r.Unknown, "dynamic SQL")
	} else {
		r.Procedures = append(r.Procedures, name)
	}
}
