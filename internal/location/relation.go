package location

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/suggest"
)

// Relation is a table or a view, as a database's catalogue lists it.
type Relation struct {
	Schema, Name string
	// Visible is set if the name alone finds it.
	Visible bool
	// table is unset for a view, and for a partition of another table.
	table bool
	// lockable is set if PostgreSQL would take LOCK TABLE for it from this user.
	lockable bool
}

// Quote makes any name one identifier of SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// SQL returns its name as a statement takes it.
func (r Relation) SQL() string { return Quote(r.Schema) + "." + Quote(r.Name) }

// Lock returns the statement that keeps it from being truncated or rewritten, or nothing if there is none.
func (r Relation) Lock() string {
	if !r.lockable {
		return ""
	}
	return "LOCK TABLE " + r.SQL() + " IN ACCESS SHARE MODE;"
}

// String returns a name by which findRelation finds it.
func (r Relation) String() string {
	plain := func(name string) string {
		if strings.ContainsAny(name, `".`) {
			return Quote(name)
		}
		return name
	}
	if r.Visible {
		return plain(r.Name)
	}
	return plain(r.Schema) + "." + plain(r.Name)
}

var qualifiedName = regexp.MustCompile(`^(?:("(?:[^"]|"")+"|[^".][^.]*)\.)?("(?:[^"]|"")+"|[^".][^.]*)$`)

// SplitName reads table or schema.table, either of which may be in quotes. Any other text is the name of a table.
func SplitName(name string) Relation {
	parts := qualifiedName.FindStringSubmatch(name)
	if parts == nil {
		return Relation{Name: name}
	}
	for i, part := range parts {
		if i > 0 && strings.HasPrefix(part, `"`) {
			parts[i] = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
		}
	}
	return Relation{Schema: parts[1], Name: parts[2]}
}

// StateTable is where sync keeps what it knows of the tables beside it.
const StateTable = "hatbus_sync"

// findRelation finds table or schema.table, as written and else as the database
// folds a name that is not quoted. With no name, it finds the only table.
func findRelation(database, name string, all []Relation, folded func(written, stored string) bool) (Relation, error) {
	var names []string
	var tables []Relation
	for _, r := range all {
		if names = append(names, r.String()); r.table && r.Name != StateTable {
			tables = append(tables, r)
		}
	}
	switch {
	case len(all) == 0:
		return Relation{}, fmt.Errorf("%s has no tables: check that it is the right database", database)
	case name == "" && len(tables) == 1:
		return tables[0], nil
	case name == "":
		return Relation{}, fmt.Errorf("%s: say which table with --table: %s", database, listNames(names))
	}
	parts := qualifiedName.FindStringSubmatch(name)
	for _, same := range []func(written, stored string) bool{func(a, b string) bool { return a == b }, folded} {
		is := func(written, stored string) bool {
			return written == Quote(stored) || written[0] != '"' && same(written, stored)
		}
		at := slices.IndexFunc(all, func(r Relation) bool {
			return len(parts) == 3 && is(parts[2], r.Name) && (parts[1] == "" && r.Visible || parts[1] != "" && is(parts[1], r.Schema))
		})
		if at < 0 {
			// The dots and quotes may be the name's own.
			at = slices.IndexFunc(all, func(r Relation) bool { return r.Visible && same(name, r.Name) })
		}
		if at >= 0 {
			return all[at], nil
		}
	}
	hint := suggest.Hint(name, names)
	if at := slices.IndexFunc(all, func(r Relation) bool { return strings.EqualFold(r.Name, name) }); at >= 0 {
		hint = fmt.Sprintf("did you mean %q?", names[at])
	}
	return Relation{}, fmt.Errorf("%s has no table %q: %s", database, name, hint)
}

func listNames(names []string) string {
	const most = 16
	if len(names) > most {
		return "choose from " + strings.Join(names[:most], ", ") + " and others"
	}
	return "choose from " + strings.Join(names, ", ")
}

// lowerASCII folds as both databases do, which leave other letters alone.
func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// Unquoted returns the name that PostgreSQL stores for one that is written without quotes.
func Unquoted(name string) string { return lowerASCII(name) }
