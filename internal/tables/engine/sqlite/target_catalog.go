package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/internal/merge"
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
	found := t.objects.find(name)
	if found == nil {
		return nil
	}
	catalog := &table.Catalog
	catalog.Exists = true
	catalog.Triggers = found.describeTriggers()

	// This is given only where it is needed, since it also overrides the clauses of the statements inside triggers.
	if hasConflictClause.MatchString(found.definition) {
		catalog.OnConflict = "OR ABORT"
	}
	unique, err := t.Query(ctx, `SELECT 1 FROM pragma_index_list($1, 'main') WHERE "unique" AND origin <> 'pk'`, name)
	if err != nil {
		return err
	}
	catalog.OtherUnique = len(unique) > 0

	columns, key, err := readColumns(ctx, t.conn, name)
	if err != nil {
		return explain(err)
	}
	catalog.PrimaryKey = key
	for _, declared := range columns {
		column := merge.Column{
			Name:      declared.name,
			Type:      safeDeclaration(declared.declared),
			Generated: declared.generated,
		}
		if hasCollation.MatchString(found.definition) {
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
	rows, err := t.Query(ctx,
		fmt.Sprintf("SELECT t.%s FROM %s AS t WHERE false UNION VALUES ('a'), ('A'), ('b'), ('b ')",
			engine.Quote(column), table.SQL()))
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
