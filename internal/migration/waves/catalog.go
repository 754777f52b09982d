package waves

import (
	"path"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/migration/tsql"
)

// table is a table, a view or a procedure in one place. A server or a database that the files do not tell is empty, and
// may then be any: such a table may be the same as several others.
type table struct {
	// name is as it was first spelled, and key is in lower case.
	name, key tsql.Name
	// label is the name with only as many parts as tell it from the others.
	label string
	// number counts the tables from 0.
	number int

	writers, readers []*Package
	// same has the tables that it may be, itself among them.
	same []*table
	// described is true if --source or --lineage says what is behind it.
	described, ignored, consumed bool
}

// catalog has every table that a package uses.
type catalog struct {
	servers *servers
	all     []*table
	byKey   map[tsql.Name]*table
	// namesakes has the tables of each schema.table, in lower case.
	namesakes map[string][]*table
}

func (c *catalog) keyOf(name tsql.Name) tsql.Name {
	return tsql.Name{
		Server:   c.servers.name(name.Server),
		Database: strings.ToLower(name.Database),
		Schema:   strings.ToLower(name.Schema),
		Object:   strings.ToLower(name.Object),
	}
}

// add returns the tables of these names, each once.
func (c *catalog) add(names []tsql.Name) []*table {
	slices.SortStableFunc(names, func(a, b tsql.Name) int { return strings.Compare(a.Short(), b.Short()) })

	var tables []*table
	added := map[*table]bool{}
	for _, name := range names {
		key := c.keyOf(name)
		t := c.byKey[key]
		if t == nil {
			name.Server = key.Server
			t = &table{name: name, key: key, number: len(c.all)}
			c.all = append(c.all, t)
			c.byKey[key] = t
			c.namesakes[key.Short()] = append(c.namesakes[key.Short()], t)
		}

		if !added[t] {
			added[t] = true
			tables = append(tables, t)
		}
	}
	return tables
}

// mayEqual reports whether two servers, or two databases, may be the same. An empty name is unknown, and may be any.
func mayEqual(a, b string) bool {
	return a == b || a == "" || b == ""
}

// finish relates and labels the tables, once all have their readers and writers.
func (c *catalog) finish() {
	for _, namesakes := range c.namesakes {
		for _, t := range namesakes {
			t.same = c.sameAs(t, namesakes)
		}
		label(namesakes)
	}
}

func (c *catalog) sameAs(t *table, namesakes []*table) []*table {
	if t.key.Server == "" || t.key.Database == "" {
		return slices.DeleteFunc(slices.Clone(namesakes), func(other *table) bool {
			return !mayEqual(t.key.Server, other.key.Server) || !mayEqual(t.key.Database, other.key.Database)
		})
	}

	var same []*table
	for _, server := range []string{t.key.Server, ""} {
		for _, database := range []string{t.key.Database, ""} {
			key := tsql.Name{Server: server, Database: database, Schema: t.key.Schema, Object: t.key.Object}
			if c.byKey[key] != nil {
				same = append(same, c.byKey[key])
			}
		}
	}
	return same
}

// label names tables that share a schema.table. It adds the database and the server only where they tell them apart.
func label(namesakes []*table) {
	first := namesakes[0].name
	byDatabase := map[string][]*table{}
	for _, t := range namesakes {
		byDatabase[t.key.Database] = append(byDatabase[t.key.Database], t)
	}
	needsDatabase := differ(namesakes, func(t *table) string { return t.key.Database })
	needsPlace := needsDatabase || differ(namesakes, serverOf)

	for database, tables := range byDatabase {
		needsServer := differ(tables, serverOf) || (database == "" && differ(namesakes, serverOf))
		for _, t := range tables {
			name := tsql.Name{Schema: first.Schema, Object: first.Object}
			if needsPlace {
				name.Database = tables[0].name.Database
			}
			if needsServer {
				name.Server = t.key.Server
			}
			t.label = name.String()
		}
	}
}

func serverOf(t *table) string {
	return t.key.Server
}

// differ reports whether a part of their place tells some tables apart. It does if it has two values, and also if a
// package copies between a table that has the part and one that lacks it.
func differ(tables []*table, part func(*table) string) bool {
	values := map[string]bool{}
	readsUnplaced := map[*Package]bool{}
	writesUnplaced := map[*Package]bool{}
	for _, t := range tables {
		if part(t) != "" {
			values[part(t)] = true
			continue
		}
		for _, p := range t.readers {
			readsUnplaced[p] = true
		}
		for _, p := range t.writers {
			writesUnplaced[p] = true
		}
	}

	return len(values) > 1 || slices.ContainsFunc(tables, func(t *table) bool {
		copiedTo := slices.ContainsFunc(t.writers, func(p *Package) bool { return readsUnplaced[p] })
		copiedFrom := slices.ContainsFunc(t.readers, func(p *Package) bool { return writesUnplaced[p] })
		return part(t) != "" && (copiedTo || copiedFrom)
	})
}

func labels(tables []*table) []string {
	var all []string
	for _, t := range tables {
		all = append(all, t.label)
	}
	return sortedSet(all)
}

// liveWriters returns the live packages that may write the table.
func (t *table) liveWriters() []*Package {
	var writers []*Package
	for _, same := range t.same {
		writers = append(writers, onlyLive(same.writers)...)
	}
	return writers
}

// isWritten reports whether a live package is known to write it. One whose database is only perhaps the same is not.
func (t *table) isWritten() bool {
	return slices.ContainsFunc(t.same, func(same *table) bool {
		return same.key.Database == t.key.Database && len(onlyLive(same.writers)) > 0
	})
}

// isSystem is true of the server's own catalog, behind which there is no table of a package.
func (t *table) isSystem() bool {
	return t.key.Schema == "sys" || t.key.Schema == "information_schema"
}

// match returns the tables that a user's name may mean. In each part, a * stands for any text. A name with no server or
// no database means the tables of all. A table whose place is unknown is among them only if orUnknown is true.
func (c *catalog) match(name tsql.Name, orUnknown bool) []*table {
	want := c.keyOf(name)
	candidates := c.namesakes[want.Short()]
	if strings.Contains(want.Short(), "*") {
		candidates = c.all
	}

	var found []*table
	for _, t := range candidates {
		if matchesName(want, t.key, orUnknown) || strings.EqualFold(t.label, name.String()) {
			found = append(found, t)
		}
	}
	return found
}

func matchesName(pattern, key tsql.Name, orUnknown bool) bool {
	matchesPlace := func(pattern, part string) bool {
		return pattern == "" || (part == "" && orUnknown) || matchesStars(pattern, part)
	}
	return matchesStars(pattern.Schema, key.Schema) && matchesStars(pattern.Object, key.Object) &&
		matchesPlace(pattern.Server, key.Server) && matchesPlace(pattern.Database, key.Database)
}

// globEscaper leaves only the * to path.Match, and lets it match a slash as well.
var globEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`, "/", "\x00")

func matchesStars(pattern, text string) bool {
	matched, _ := path.Match(globEscaper.Replace(pattern), strings.ReplaceAll(text, "/", "\x00")) // it is escaped
	return matched
}
