package cutover

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
)

func (t *Table) in(schema string) string {
	return location.Relation{Schema: schema, Name: t.Name}.SQL()
}

// Retirement returns the PostgreSQL for the step that a table has just taken.
func (t *Table) Retirement() string {
	retired := location.Relation{Schema: t.Group.Legacy, Name: "retired_" + t.Name}
	if t.retired == Dropped {
		return "DROP TABLE " + retired.SQL() + ";\n"
	}
	return "ALTER TABLE " + t.in(t.Group.Legacy) + " RENAME TO " + location.Quote(retired.Name) + ";\n"
}

// Views returns the PostgreSQL that points each table's name, in a schema, at the owner of the latest period.
// To replace a view keeps its grants, but works only while its columns stay as they are.
func (s *State) Views(schema string) (string, error) {
	var sql strings.Builder
	sql.WriteString("BEGIN;\nCREATE SCHEMA IF NOT EXISTS " + location.Quote(schema) + ";\n")
	for _, g := range s.Groups {
		if schema == g.Legacy || schema == g.New {
			return "", fmt.Errorf("the schema %q has the tables of `%s`, and the views need one of their own: choose another with --schema", schema, g.Name)
		}
		owner := map[Owner]string{Legacy: g.Legacy, New: g.New}[g.Owner(s.Latest())]
		for _, t := range g.Tables {
			view, tag := t.in(schema)+" AS SELECT * FROM "+t.in(owner), "$$"
			for strings.Contains(view, tag) {
				tag = "$_" + tag[1:]
			}
			fmt.Fprintf(&sql, "DO %[1]s BEGIN\n  CREATE OR REPLACE VIEW %[2]s;\nEXCEPTION WHEN invalid_table_definition THEN\n  DROP VIEW %[3]s;\n  CREATE VIEW %[2]s;\nEND %[1]s;\n", tag, view, t.in(schema))
		}
	}
	return sql.String() + "COMMIT;\n", nil
}
