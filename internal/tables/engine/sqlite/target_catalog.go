package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine/merge"
	"github.com/hatbus/hatbus/internal/tables/location"
)

var (
	hasConflictClause = regexp.MustCompile(`(?i)\bON\s+CONFLICT\b`)
	hasCollation      = regexp.MustCompile(`(?i)\bCOLLATE\b`)
)

func (t *target) ReadCatalog(ctx context.Context, tables []*merge.Table) ([]*merge.ForeignKey, error) {
	strict, err := t.Query(ctx, "SELECT lower(name) FROM pragma_table_list WHERE schema = 'main' AND strict")
	if err != nil {
		return nil, fmt.Errorf("cannot read the target: %w", err)
	}
	t.strict = map[string]bool{}
	for _, row := range strict {
		t.strict[row[0]] = true
	}

	for _, table := range tables {
		if err := t.readTable(ctx, table); err != nil {
			return nil, fmt.Errorf("cannot look at %s in the target: %w", table.Target.Relation, err)
		}
	}
	return nil, nil
}

func (t *target) readTable(ctx context.Context, table *merge.Table) error {
	name := table.Target.Relation.Name
	catalog := &table.Catalog
	definition := ""
	for _, entry := range t.schema[location.LowerASCII(name)] {
		switch entry.kind {
		case "table", "view":
			catalog.Exists = true
			definition = entry.sql
		case "trigger":
			catalog.Triggers = append(catalog.Triggers, entry.trigger())
		}
	}
	if !catalog.Exists {
		return nil
	}

	// This is given only where it is needed, since it also overrides the clauses of the statements inside triggers.
	if hasConflictClause.MatchString(definition) {
		catalog.OnConflict = "OR ABORT"
	}
	unique, err := t.Query(ctx, `SELECT 1 FROM pragma_index_list($1, 'main') WHERE "unique" AND origin <> 'pk'`, name)
	if err != nil {
		return err
	}
	catalog.OtherUnique = len(unique) > 0

	// Hidden 1 is a virtual table's argument, and 2 and 3 are generated columns.
	rows, err := t.Query(ctx, "SELECT name, type, hidden > 1, pk > 0 FROM pragma_table_xinfo($1, 'main') WHERE hidden <> 1 ORDER BY cid", name)
	if err != nil {
		return err
	}
	for _, row := range rows {
		column := merge.Column{Name: row[0], Type: safeDeclaration(row[1]), Generated: row[2] == "1"}
		if row[3] == "1" {
			catalog.PrimaryKey = append(catalog.PrimaryKey, column.Name)
		}
		if hasCollation.MatchString(definition) {
			column.Collation, err = t.findCollation(ctx, table, column.Name)
			if err != nil {
				return err
			}
		}
		catalog.Columns = append(catalog.Columns, column)
	}
	return nil
}

// findCollation tries a column out, since no pragma gives its collation. A UNION compares by that of its first part.
func (t *target) findCollation(ctx context.Context, table *merge.Table, column string) (string, error) {
	rows, err := t.Query(ctx, fmt.Sprintf("SELECT t.%s FROM %s AS t WHERE false UNION VALUES ('a'), ('A'), ('b'), ('b ')",
		location.Quote(column), table.SQL()))
	if err != nil && strings.Contains(err.Error(), "no such collation") {
		// Only the target's application has it. Any statement that needs it will fail and say so.
		return "", nil
	}

	kept := slices.Concat(rows...)
	switch {
	case err != nil:
		return "", err
	case !slices.Contains(kept, "a") || !slices.Contains(kept, "A"):
		return " COLLATE NOCASE", nil
	case !slices.Contains(kept, "b") || !slices.Contains(kept, "b "):
		return " COLLATE RTRIM", nil
	}
	return "", nil
}
