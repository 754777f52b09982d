// Package tsql finds the tables that a batch of T-SQL reads and writes. It follows the few words that
// come before a table's name, and is no parser: those reject the ? that most statements of a package hold.
package tsql

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/text/words"
)

// Use is what a batch touches, in the order of the text and with repeats.
type Use struct {
	Reads, Writes []Name
	// Procedures includes functions, which hide their tables as well.
	Procedures []Name
	// Unknown says what else cannot be told from the text.
	Unknown []string
	// Database is the one that the last USE chose. The names after a USE have its database.
	Database string
}

const (
	verbs   = "SELECT INSERT UPDATE DELETE MERGE TRUNCATE CREATE ALTER DROP EXEC EXECUTE DECLARE FETCH IF WHILE BEGIN RETURN PRINT GO USE GRANT REVOKE DBCC BULK COMMIT ROLLBACK WAITFOR RAISERROR THROW OPEN CLOSE DEALLOCATE CHECKPOINT BACKUP RESTORE "
	clauses = "WHERE GROUP ORDER HAVING UNION EXCEPT INTERSECT OPTION FOR SET OUTPUT VALUES "
)

var (
	isVerb, endsFrom = words.Set(verbs), words.Set(verbs + clauses)
	reserved         = words.Set(verbs + clauses + "FROM INTO JOIN INNER LEFT RIGHT FULL CROSS OUTER APPLY ON USING WITH AS WHEN THEN ELSE END AND OR TOP PIVOT UNPIVOT TABLESAMPLE DEFAULT STATISTICS TABLE")
	// These give rows, and read no table.
	builtIn = words.Set("STRING_SPLIT OPENJSON OPENXML GENERATE_SERIES VALUE QUERY EXIST NODES MODIFY")
)

// maxDepth is far past what a server takes.
const maxDepth = 10_000

// frame is what is open within one pair of brackets.
type frame struct {
	verb   string
	inFrom bool
}

type reader struct {
	Use
	scanner
	before, now, ahead token
	frames             []frame
	// These last for a statement. target is what an UPDATE or a DELETE names, which may be an alias that comes later.
	common  map[string]bool
	aliases map[string]Name
	target  []string
	outputs bool
	// merged is the target of a MERGE, whose old rows an OUTPUT clause can pass on.
	merged Name
}

// Read analyses a batch.
func Read(batch string) Use {
	r := &reader{
		scanner: scanner{rest: batch},
		frames:  []frame{{}},
		common:  map[string]bool{},
		aliases: map[string]Name{},
	}
	r.step()
	r.beginBatch()

	for r.step() {
		r.take()
		if len(r.frames) > maxDepth {
			r.Unknown = append(r.Unknown, "SQL that is nested too deep")
			break
		}
	}

	r.endStatement()
	return r.Use
}

// beginBatch takes a first name for a procedure with no EXEC.
func (r *reader) beginBatch() {
	if r.isName() && !strings.HasPrefix(r.rest, ":") && r.ahead.word != "CALL" && !unicode.IsDigit(rune(cmp.Or(r.ahead.word, "a")[0])) {
		r.execute()
	}
}

func (r *reader) step() bool {
	r.before, r.now, r.ahead = r.now, r.ahead, r.next()
	return r.now.word != "" || r.now.parts != nil
}

// skip passes over those of the words that come next, in their order.
func (r *reader) skip(optional ...string) (skipped bool) {
	for _, word := range optional {
		if r.ahead.word == word {
			skipped = r.step()
		}
	}
	return skipped
}

func (r *reader) skipBrackets() {
	for depth := 0; (depth > 0 || r.ahead.word == "(") && r.step(); {
		if depth += strings.Count(r.now.word, "(") - strings.Count(r.now.word, ")"); depth == 0 {
			return
		}
	}
}

func (r *reader) isName() bool { return r.ahead.parts != nil && !reserved[r.ahead.word] }

func add(list *[]Name, name Name) {
	if !name.IsZero() {
		*list = append(*list, name)
	}
}

// qualify gives a name the database of the last USE, unless it has its own.
func (r *reader) qualify(parts []string) Name {
	name := nameOf(parts)
	if name.Server == "" && name.Database == "" {
		name.Database = r.Database
	}
	return name
}

// take acts on the token in hand.
func (r *reader) take() {
	word := r.now.word
	in := &r.frames[len(r.frames)-1]
	if strings.HasPrefix(r.ahead.word, "##") {
		r.Unknown = append(r.Unknown, "who else uses "+r.ahead.parts[0])
	}
	if isVerb[word] && r.isPartOf(in.verb) {
		return
	}

	if endsFrom[word] {
		in.inFrom = false
	}
	if isVerb[word] {
		if len(r.frames) == 1 {
			r.nextStatement(in.verb)
		}
		in.verb = word
	}

	switch word {
	case "(":
		r.frames = append(r.frames, frame{})
	case ")":
		r.frames = r.frames[:max(len(r.frames)-1, 1)]
		if len(r.frames) == 1 && r.frames[0].inFrom {
			r.alias(derived)
		}
	case ";", "GO":
		r.endStatement()
		r.frames = []frame{{}}
		r.common = map[string]bool{}
		if word == "GO" {
			r.beginBatch()
		}
	case "USE":
		// Within brackets it is a hint, as in OPTION (USE PLAN …).
		if len(r.frames) == 1 && r.isName() {
			r.step()
			r.Database = r.now.parts[0]
		}
	case "BEGIN":
		if len(r.ahead.parts) > 1 {
			r.execute() // as Oracle has it
		}
	case "OUTPUT":
		r.outputs = true
	case "FROM":
		in.inFrom = slices.Contains([]string{"SELECT", "UPDATE", "DELETE"}, in.verb)
		if in.inFrom && r.before.word != "DISTINCT" {
			r.source()
		}
	case "JOIN", "APPLY", "USING":
		r.source()
	case "WITH", ",":
		if word == "," && in.inFrom {
			r.source()
		} else if len(r.frames) == 1 {
			r.commonTable()
		}
	case "INSERT", "INTO", "MERGE", "UPDATE", "DELETE":
		r.change(word)
	case "TRUNCATE", "CREATE", "ALTER", "DROP":
		r.define(word)
	case "TO":
		if in.verb == "ALTER" && len(r.Writes) > 0 {
			// A partition is switched out of the table that was named first.
			r.Reads = append(r.Reads, r.Writes[len(r.Writes)-1])
			r.change(word)
		}
	case "EXEC", "EXECUTE", "CALL":
		if word != "CALL" || r.isName() && !slices.Contains([]string{"SELECT", "UPDATE", "INSERT"}, in.verb) {
			r.execute()
		}
	default:
		if len(r.now.parts) < 2 {
			return
		}
		if strings.EqualFold(r.now.parts[0], "deleted") {
			add(&r.Reads, r.merged)
		}
		if r.ahead.word == "(" && r.before.word != "REFERENCES" && in.verb != "CREATE" {
			r.function()
		}
	}
}

// isPartOf reports whether the verb in hand starts no statement of its own.
func (r *reader) isPartOf(verb string) bool {
	switch r.before.word {
	case "THEN", "ON", "GRANT", "REVOKE":
		return true
	case ",":
		return verb == "GRANT" || verb == "REVOKE"
	}
	return r.before.word == "FOR" && r.now.word == "UPDATE" || r.now.word == "MERGE" && (r.ahead.word == "JOIN" || r.ahead.word == "RANGE")
}

// nextStatement forgets the common tables once the statement that they belong to has ended, with or without a semicolon.
func (r *reader) nextStatement(verb string) {
	r.endStatement()
	goesOn := r.now.word == "SELECT" && (verb == "INSERT" || slices.Contains([]string{"UNION", "ALL", "EXCEPT", "INTERSECT"}, r.before.word))
	if verb != "" && !goesOn {
		clear(r.common)
	}
}
