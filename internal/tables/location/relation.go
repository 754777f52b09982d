package location

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/suggest"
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

// String returns a name by which Catalog.Find finds it.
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

// Catalog lists the tables and views of a database.
type Catalog struct {
	// database is how errors call the database.
	database string
	all      []Relation
	// folds says that the database stores a name in any case, and finds it in any other. Otherwise it stores a name
	// that is not quoted in lower case.
	folds bool
	// byName has the relations by their name in lower case.
	byName map[string][]Relation
}

func newCatalog(database string, all []Relation, folds bool) *Catalog {
	c := &Catalog{database: database, all: all, folds: folds, byName: map[string][]Relation{}}
	for _, r := range all {
		name := LowerASCII(r.Name)
		c.byName[name] = append(c.byName[name], r)
	}
	return c
}

// Find finds table or schema.table, as written and else as the database folds a name that is not quoted.
// With no name, it finds the only table.
func (c *Catalog) Find(name string) (Relation, error) {
	if len(c.all) == 0 {
		return Relation{}, fmt.Errorf("%s has no tables: check that it is the right database", c.database)
	}
	if name == "" {
		return c.onlyTable()
	}

	exact := func(written, stored string) bool { return written == stored }
	folded := func(written, stored string) bool {
		return LowerASCII(written) == stored || c.folds && LowerASCII(written) == LowerASCII(stored)
	}
	for _, same := range []func(written, stored string) bool{exact, folded} {
		if r, found := c.match(name, same); found {
			return r, nil
		}
	}

	hint := suggest.Hint(name, c.names())
	if at := slices.IndexFunc(c.all, func(r Relation) bool { return strings.EqualFold(r.Name, name) }); at >= 0 {
		hint = fmt.Sprintf("did you mean %q?", c.all[at])
	}
	return Relation{}, fmt.Errorf("%s has no table %q: %s", c.database, name, hint)
}

func (c *Catalog) match(name string, same func(written, stored string) bool) (Relation, bool) {
	is := func(written, stored string) bool {
		return written == Quote(stored) || written[0] != '"' && same(written, stored)
	}
	if parts := qualifiedName.FindStringSubmatch(name); parts != nil {
		schema := parts[1]
		for _, r := range c.byName[LowerASCII(SplitName(name).Name)] {
			inSchema := schema == "" && r.Visible || schema != "" && is(schema, r.Schema)
			if inSchema && is(parts[2], r.Name) {
				return r, true
			}
		}
	}

	// The dots and quotes may be the name's own.
	for _, r := range c.byName[LowerASCII(name)] {
		if r.Visible && same(name, r.Name) {
			return r, true
		}
	}
	return Relation{}, false
}

func (c *Catalog) onlyTable() (Relation, error) {
	tables := slices.DeleteFunc(slices.Clone(c.all), func(r Relation) bool { return !r.table || r.Name == StateTable })
	if len(tables) != 1 {
		return Relation{}, fmt.Errorf("%s: say which table with --table: %s", c.database, listNames(c.names()))
	}
	return tables[0], nil
}

func (c *Catalog) names() []string {
	names := make([]string, len(c.all))
	for i, r := range c.all {
		names[i] = r.String()
	}
	return names
}

func listNames(names []string) string {
	const most = 16
	if len(names) > most {
		return "choose from " + strings.Join(names[:most], ", ") + " and others"
	}
	return "choose from " + strings.Join(names, ", ")
}

// LowerASCII folds as both databases do, which leave other letters alone.
func LowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// Unquoted returns the name that PostgreSQL stores for one that is written without quotes.
func Unquoted(name string) string { return LowerASCII(name) }
