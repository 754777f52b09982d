package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/location"
)

var (
	declaresInteger = regexp.MustCompile(`(?i)int`)
	declaresFloat   = regexp.MustCompile(`(?i)real|float|double`)
)

// classesHeld lists the storage classes of a column's values. An integer that is 0 or 1 has the class "bit".
const classesHeld = "group_concat(DISTINCT iif(typeof(%[1]s) = 'integer' AND %[1]s IN (0, 1), 'bit', nullif(typeof(%[1]s), 'null')))"

// Survey gives each column the kind of its declaration, if that holds all its values, and else a kind that does.
func (s *source) Survey(ctx context.Context, index int) ([]engine.Column, error) {
	table := &s.tables[index]
	declared, _, err := location.SQLiteColumns(ctx, s.tx, table.Relation)
	if err != nil {
		return nil, fmt.Errorf("cannot read the columns of %s: %w", table.Relation, err)
	}

	var selected []string
	for _, column := range table.Columns {
		selected = append(selected, fmt.Sprintf(classesHeld, "t."+location.Quote(column.Name)))
	}
	held, err := queryText(ctx, s.tx, "SELECT "+strings.Join(selected, ", ")+" FROM "+table.Relation.SQL()+" AS t")
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", table.Relation, err)
	}

	columns := slices.Clone(table.Columns)
	for i := range columns {
		classes := strings.FieldsFunc(held[0][i], func(r rune) bool { return r == ',' })
		columns[i].Type.Kind = kindThatHolds(classes, columns[i].Type.Declared, declaredKinds[declared[i].Type])
	}
	return columns, nil
}

func kindThatHolds(classes []string, declaration string, declared engine.Kind) engine.Kind {
	only := func(allowed ...string) bool {
		return !slices.ContainsFunc(classes, func(class string) bool { return !slices.Contains(allowed, class) })
	}
	// A column that is declared as a number of any kind may get fractions later, though it has only integers so far.
	valuesDecide := len(classes) > 0 && declared != engine.Decimal

	switch {
	case declared == engine.Boolean && only("bit"):
		return engine.Boolean
	case declared == engine.Text && len(classes) == 0:
		return engine.Text
	case only("bit", "integer") && (valuesDecide || declaresInteger.MatchString(declaration)):
		return engine.Integer
	case only("real") && (valuesDecide || declaresFloat.MatchString(declaration)):
		return engine.Float
	case only("blob") && (len(classes) > 0 || declared == engine.Binary):
		return engine.Binary
	case only("bit", "integer", "real"):
		return engine.Decimal
	}
	return engine.Text
}
