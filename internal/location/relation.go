package location

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/suggest"
)

// relation is a table or a view, as a database's catalogue lists it.
type relation struct {
	schema, name string
	// visible is set if the name alone finds it.
	visible bool
	// table is unset for a view, and for a partition of another table.
	table bool
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (r relation) sql() string { return quote(r.schema) + "." + quote(r.name) }

// String returns a name by which findRelation finds it.
func (r relation) String() string {
	plain := func(name string) string {
		if strings.ContainsAny(name, `".`) {
			return quote(name)
		}
		return name
	}
	if r.visible {
		return plain(r.name)
	}
	return plain(r.schema) + "." + plain(r.name)
}

var qualifiedName = regexp.MustCompile(`^(?:("(?:[^"]|"")+"|[^".][^.]*)\.)?("(?:[^"]|"")+"|[^".][^.]*)$`)

// findRelation finds table or schema.table, as written and else as the database
// folds a name that is not quoted. With no name, it finds the only table.
func findRelation(database, name string, all []relation, folded func(written, stored string) bool) (relation, error) {
	var names []string
	var tables []relation
	for _, r := range all {
		if names = append(names, r.String()); r.table {
			tables = append(tables, r)
		}
	}
	switch {
	case len(all) == 0:
		return relation{}, fmt.Errorf("%s has no tables: check that it is the right database", database)
	case name == "" && len(tables) == 1:
		return tables[0], nil
	case name == "":
		return relation{}, fmt.Errorf("%s: say which table with --table: %s", database, listNames(names))
	}
	parts := qualifiedName.FindStringSubmatch(name)
	for _, same := range []func(written, stored string) bool{func(a, b string) bool { return a == b }, folded} {
		is := func(written, stored string) bool {
			return written == quote(stored) || written[0] != '"' && same(written, stored)
		}
		at := slices.IndexFunc(all, func(r relation) bool {
			return len(parts) == 3 && is(parts[2], r.name) && (parts[1] == "" && r.visible || parts[1] != "" && is(parts[1], r.schema))
		})
		if at < 0 {
			// The dots and quotes may be the name's own.
			at = slices.IndexFunc(all, func(r relation) bool { return r.visible && same(name, r.name) })
		}
		if at >= 0 {
			return all[at], nil
		}
	}
	hint := suggest.Hint(name, names)
	if at := slices.IndexFunc(all, func(r relation) bool { return strings.EqualFold(r.name, name) }); at >= 0 {
		hint = fmt.Sprintf("did you mean %q?", names[at])
	}
	return relation{}, fmt.Errorf("%s has no table %q: %s", database, name, hint)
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
