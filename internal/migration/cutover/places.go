package cutover

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// The schemas of a group that names none.
const (
	defaultLegacy = "legacy"
	defaultNew    = "new"
)

// old returns where a table lies on the legacy platform. A name such as Sales.Orders says so itself, unless the group
// has another schema.
func (g *Group) old(name string) engine.Relation {
	if r := engine.SplitName(name); r.Schema != "" && (g.Legacy == "" || strings.EqualFold(g.Legacy, r.Schema)) {
		return engine.Relation{Schema: cmp.Or(g.Legacy, r.Schema), Name: r.Name}
	}
	return engine.Relation{Schema: cmp.Or(g.Legacy, defaultLegacy), Name: name}
}

// place returns a key that is the same for every spelling of one old table.
func (g *Group) place(name string) string { return strings.ToLower(g.old(name).SQL()) }

// Old returns where the ledger says that the table lies on the legacy platform.
func (t *Table) Old() engine.Relation { return t.Group.old(t.Name) }

// named returns where the ledger says that the table lies on a platform.
func (t *Table) named(on Owner) engine.Relation {
	named := t.Old()
	if on == New {
		named.Schema = t.Group.New
	}
	return named
}

// spellings returns a name as it is written, and then as PostgreSQL stores it if some of it was made without quotes.
func spellings(r engine.Relation) (all []engine.Relation) {
	for _, schema := range []string{r.Schema, engine.Unquoted(r.Schema)} {
		for _, name := range []string{r.Name, engine.Unquoted(r.Name)} {
			all = appendNew(all, engine.Relation{Schema: schema, Name: name})
		}
	}
	return all
}

// appendNew appends those that the list does not have yet.
func appendNew(list []engine.Relation, more ...engine.Relation) []engine.Relation {
	for _, r := range more {
		if !slices.Contains(list, r) {
			list = append(list, r)
		}
	}
	return list
}

// candidates lists where a platform's table may lie in PostgreSQL, the likeliest first. Evidence that was taken there
// settles how the ledger's name is spelt. Evidence of another name comes last, because the SQL may run in a database
// that has the table under the ledger's name, and the other name for something else.
func (t *Table) candidates(on Owner) []engine.Relation {
	named := t.named(on)
	side := t.side(on)
	if side == nil || !side.inPostgres() || side.StandsInFor != "" {
		return spellings(named)
	}

	found := []engine.Relation{side.relation()}
	if name := found[0].Name; found[0].Schema == "" {
		found = appendNew(nil,
			engine.Relation{Schema: named.Schema, Name: name},
			engine.Relation{Schema: engine.Unquoted(named.Schema), Name: name})
	}

	switch {
	case side.relation() == named:
		return found
	case side.is(named):
		return appendNew(found, spellings(named)...)
	}
	return appendNew(spellings(named), found...)
}

// OldPlaces lists where the SQL of a retirement looks for the old table, in order.
func (t *Table) OldPlaces() []engine.Relation {
	named := t.Old()
	side := t.oldSide
	switch {
	case side == nil || side.StandsInFor != "":
	case side.inSQLite():
		// SQLite has no blocks to choose in, and takes a name in any case.
		if !side.is(named) {
			named.Name = side.relation().Name
		}
		return []engine.Relation{named}
	case side.inPostgres() && side.is(named) && side.relation().Schema != "":
		return []engine.Relation{side.relation()}
	}
	return t.candidates(Legacy)
}
