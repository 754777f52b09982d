package cutover

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
)

const defaultLegacy = "legacy"

// old returns where a table lies on the legacy platform. A name such as Sales.Orders says so itself, unless the group has another schema.
func (g *Group) old(name string) location.Relation {
	if r := location.SplitName(name); r.Schema != "" && (g.Legacy == "" || strings.EqualFold(g.Legacy, r.Schema)) {
		return location.Relation{Schema: cmp.Or(g.Legacy, r.Schema), Name: r.Name}
	}
	return location.Relation{Schema: cmp.Or(g.Legacy, defaultLegacy), Name: name}
}

// place is the same for all names of one old table.
func (g *Group) place(name string) string { return strings.ToLower(g.old(name).SQL()) }

// Old returns where the table lies on the legacy platform.
func (t *Table) Old() location.Relation { return t.Group.old(t.Name) }

func (t *Table) in(schema string) string {
	return location.Relation{Schema: schema, Name: t.Old().Name}.SQL()
}

// Retirement returns the PostgreSQL for the step that a table has just taken.
func (t *Table) Retirement() string {
	retired := t.Old()
	if retired.Name = "retired_" + retired.Name; t.retired == Dropped {
		return "DROP TABLE " + retired.SQL() + ";"
	}
	return "ALTER TABLE " + t.Old().SQL() + " RENAME TO " + location.Quote(retired.Name) + ";"
}

// Views returns the PostgreSQL that points each table's name, in a schema, at the owner of the latest period.
// To replace a view keeps its grants, but works only while its columns stay as they are.
func (s *State) Views(schema string) (string, error) {
	var sql strings.Builder
	sql.WriteString("BEGIN;\nCREATE SCHEMA IF NOT EXISTS " + location.Quote(schema) + ";\n")
	named := map[string]*Table{}
	for _, g := range s.Groups {
		for _, t := range g.Tables {
			if schema == t.Old().Schema || schema == g.New {
				return "", fmt.Errorf("the schema %q has the tables of `%s`, and the views need one of their own: choose another with --schema", schema, g.Name)
			} else if other := named[t.Old().Name]; other != nil {
				return "", fmt.Errorf("`%s` and `%s` would have one view: keep the tables of each old schema in a ledger of their own", other.Name, t.Name)
			}
			named[t.Old().Name] = t
			owner := map[Owner]string{Legacy: t.Old().Schema, New: g.New}[g.Owner(s.Latest())]
			view, tag := t.in(schema)+" AS SELECT * FROM "+t.in(owner), "$$"
			for strings.Contains(view, tag) {
				tag = "$_" + tag[1:]
			}
			fmt.Fprintf(&sql, "DO %[1]s BEGIN\n  CREATE OR REPLACE VIEW %[2]s;\nEXCEPTION WHEN invalid_table_definition THEN\n  DROP VIEW %[3]s;\n  CREATE VIEW %[2]s;\nEND %[1]s;\n", tag, view, t.in(schema))
		}
	}
	return sql.String() + "COMMIT;\n", nil
}
