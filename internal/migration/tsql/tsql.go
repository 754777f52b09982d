package tsql

import (
	"strings"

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
	// verbs start a statement.
	verbs = `SELECT INSERT UPDATE DELETE MERGE TRUNCATE CREATE ALTER DROP EXEC EXECUTE DECLARE FETCH IF WHILE BEGIN
		RETURN PRINT GO USE GRANT REVOKE DBCC BULK COMMIT ROLLBACK WAITFOR RAISERROR THROW OPEN CLOSE DEALLOCATE
		CHECKPOINT BACKUP RESTORE `
	// clauses end a FROM clause.
	clauses       = "WHERE GROUP ORDER HAVING UNION EXCEPT INTERSECT OPTION FOR SET OUTPUT VALUES "
	otherKeywords = `FROM INTO JOIN INNER LEFT RIGHT FULL CROSS OUTER APPLY ON USING WITH AS WHEN THEN ELSE END AND OR
		TOP PIVOT UNPIVOT TABLESAMPLE DEFAULT STATISTICS TABLE`
)

var (
	isVerb   = words.Set(verbs)
	endsFrom = words.Set(verbs + clauses)
	// reserved has the words that cannot name a table without quotes.
	reserved = words.Set(verbs + clauses + otherKeywords)

	hasFromClause = words.Set("SELECT UPDATE DELETE")
	hasColumnList = words.Set("SELECT UPDATE INSERT")
	joinsSelects  = words.Set("UNION ALL EXCEPT INTERSECT")

	// builtIn has the functions that read no table.
	builtIn = words.Set("STRING_SPLIT OPENJSON OPENXML GENERATE_SERIES VALUE QUERY EXIST NODES MODIFY")
)

// maxDepth limits the nesting of brackets. It is far more than a server accepts.
const maxDepth = 10_000

// frame is the state within one pair of brackets: the latest verb, and whether a FROM clause is being read.
type frame struct {
	verb   string
	inFrom bool
}

// reader goes through a batch token by token, and collects its Use.
type reader struct {
	Use
	scanner
	previous, current, ahead token
	// frames has one for the statement itself, and one for each open bracket.
	frames []frame

	// The fields below are about the current statement. The keys of the maps are in lower case.

	// commonTables has the names that WITH has declared.
	commonTables map[string]bool
	aliases      map[string]Name
	// target is what an UPDATE or a DELETE names. It may be an alias that is declared later.
	target    []string
	hasOutput bool
	// merged is the target of a MERGE, whose old rows an OUTPUT clause can pass on.
	merged Name
}

// Read returns what a batch touches.
func Read(batch string) Use {
	r := &reader{
		scanner:      newScanner(batch),
		frames:       []frame{{}},
		commonTables: map[string]bool{},
		aliases:      map[string]Name{},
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

// beginBatch reads a procedure that is called without EXEC, as the first statement of a batch may be.
func (r *reader) beginBatch() {
	word := r.ahead.word
	isLabel := strings.HasPrefix(r.rest, ":")
	isCount := word != "" && '0' <= word[0] && word[0] <= '9' // as in GO 2
	if r.nameIsAhead() && !isLabel && !isCount && word != "CALL" {
		r.execute()
	}
}

// step moves on by one token, and reports whether there was one.
func (r *reader) step() bool {
	r.previous = r.current
	r.current = r.ahead
	r.ahead = r.next()
	return !r.current.isEnd()
}

// skip passes over each of the words that comes next, in their order. It reports whether any did.
func (r *reader) skip(optional ...string) bool {
	skipped := false
	for _, word := range optional {
		if r.ahead.word == word {
			r.step()
			skipped = true
		}
	}
	return skipped
}

// skipBrackets passes over a pair of brackets and all that is in them, if one comes next.
func (r *reader) skipBrackets() {
	if !r.skip("(") {
		return
	}

	depth := 1
	for depth > 0 && !r.ahead.isEnd() {
		r.step()
		switch r.current.word {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
}

func (r *reader) nameIsAhead() bool { return r.ahead.parts != nil && !reserved[r.ahead.word] }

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

// take acts on the current token.
func (r *reader) take() {
	word := r.current.word
	in := &r.frames[len(r.frames)-1]
	if strings.HasPrefix(r.ahead.word, "##") {
		r.Unknown = append(r.Unknown, "who else uses "+r.ahead.parts[0])
	}
	if isVerb[word] && r.continuesStatement(in.verb) {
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
		r.commonTables = map[string]bool{}
		if word == "GO" {
			r.beginBatch()
		}
	case "USE":
		// Within brackets it is a hint, as in OPTION (USE PLAN …).
		if len(r.frames) == 1 && r.nameIsAhead() {
			r.step()
			r.Database = r.current.parts[0]
		}
	case "BEGIN":
		if len(r.ahead.parts) > 1 {
			r.execute() // Oracle calls a procedure as BEGIN package.name; END
		}
	case "OUTPUT":
		r.hasOutput = true
	case "FROM":
		in.inFrom = hasFromClause[in.verb]
		if in.inFrom && r.previous.word != "DISTINCT" {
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
	case "EXEC", "EXECUTE":
		r.execute()
	case "CALL":
		// CALL is not reserved, so it may also be a column.
		if r.nameIsAhead() && !hasColumnList[in.verb] {
			r.execute()
		}
	default:
		if len(r.current.parts) > 1 {
			r.takeDottedName(in.verb)
		}
	}
}

// takeDottedName acts on a name of several parts that follows no keyword: a column, or the call of a function.
func (r *reader) takeDottedName(verb string) {
	if strings.EqualFold(r.current.parts[0], "deleted") {
		add(&r.Reads, r.merged)
	}
	if r.ahead.word == "(" && r.previous.word != "REFERENCES" && verb != "CREATE" {
		r.function()
	}
}

// continuesStatement reports whether the current verb belongs to the statement that began with an earlier verb, as in
// WHEN MATCHED THEN UPDATE.
func (r *reader) continuesStatement(verb string) bool {
	switch r.previous.word {
	case "THEN", "ON", "GRANT", "REVOKE":
		return true
	case ",":
		return verb == "GRANT" || verb == "REVOKE"
	}

	switch r.current.word {
	case "UPDATE":
		return r.previous.word == "FOR"
	case "MERGE":
		return r.ahead.word == "JOIN" || r.ahead.word == "RANGE"
	}
	return false
}

// nextStatement ends the statement that began with a verb, since a semicolon need not. Its common tables stay known
// only for a SELECT that belongs to it.
func (r *reader) nextStatement(verb string) {
	r.endStatement()

	belongs := r.current.word == "SELECT" && (verb == "INSERT" || joinsSelects[r.previous.word])
	if verb != "" && !belongs {
		clear(r.commonTables)
	}
}
