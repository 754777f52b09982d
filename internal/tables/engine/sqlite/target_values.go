package sqlite

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/internal/merge"
)

// The values of merge.Column.CheckType. They name the affinity by which a column makes numbers of text.
const (
	numericAffinity = "numeric"
	realAffinity    = "real"
)

func (t *target) Bind(_ context.Context, table *merge.Table) error {
	if err := checkColumnNames(table); err != nil {
		return err
	}

	strict := t.strict[engine.Unquoted(table.Target.Relation.Name)]
	for i := range table.Columns {
		column := &table.Columns[i]
		nearest := declarationFor(column.Source)
		switch {
		case column.Missing && strict:
			column.Type = strictDeclaration(column.Source)
		case column.Missing:
			column.Type = nearest
		}
		column.StageType = column.Type
		if column.Type == "ANY" {
			column.StageType = ""
		}

		switch {
		case strings.EqualFold(column.Type, nearest):
		case declaresInteger.MatchString(column.StageType):
			column.CheckType = numericAffinity
		case keepsText.MatchString(column.StageType):
		case declaresFloat.MatchString(column.StageType):
			column.CheckType = realAffinity
		default:
			column.CheckType = numericAffinity
		}
	}
	return nil
}

// checkColumnNames refuses two columns that SQLite would take for one.
func checkColumnNames(table *merge.Table) error {
	spellings := map[string]string{}
	for _, column := range table.Columns {
		folded := engine.Unquoted(column.Name)
		if other, taken := spellings[folded]; taken {
			return fmt.Errorf("SQLite ignores case, and cannot have both the columns %q and %q: "+
				"sync a view that gives one of them another name", other, column.Name)
		}
		spellings[folded] = column.Name
	}
	return nil
}

// convertRow sets the arguments of an INSERT from a row's values.
func convertRow(into merge.Copy, values []engine.Value, arguments []any) error {
	for i, value := range values {
		column := &into.Columns[i]
		argument, fits, err := convert(column, value)
		if err != nil {
			return err
		}
		// SQLite would put a new number in the place of an integer key that is NULL.
		if into.Direct && column.Key && argument == nil {
			return fmt.Errorf("%w, in its column %q", merge.ErrNullKey, column.Name)
		}
		if !fits || isRowID(into.Table, column) && !isWholeNumber(value) {
			return into.Table.WouldChange(column, string(value.Data), merge.DescribeRow(into.Columns, values))
		}
		arguments[i] = argument
	}
	return nil
}

// isRowID reports whether a column is the table's INTEGER PRIMARY KEY, which takes nothing but integers.
func isRowID(table *merge.Table, column *merge.Column) bool {
	return column.CheckType != "" && strings.EqualFold(column.Type, "INTEGER") &&
		slices.Equal(table.Catalog.PrimaryKey, []string{column.Name})
}

func isWholeNumber(value engine.Value) bool {
	if value.Class == engine.NullValue {
		return true
	}
	number, err := strconv.ParseFloat(string(value.Data), 64)
	return err == nil && number == math.Trunc(number)
}

// convert returns a value as the driver takes it, and reports whether the column would keep it as it is.
func convert(column *merge.Column, value engine.Value) (argument any, fits bool, err error) {
	text := string(value.Data)
	kind := column.Source.Kind
	switch {
	case value.Class == engine.NullValue || value.Class == engine.UnchangedValue:
		return nil, true, nil
	case value.Class == engine.BytesValue:
		return []byte(text), true, nil
	case kind == engine.Binary:
		argument, err = hex.AppendDecode([]byte{}, value.Data[len(`\x`):])
		return argument, true, err
	case kind == engine.Boolean:
		return text == "t", true, nil
	case value.Class == engine.FloatValue || kind == engine.Float && text != "NaN":
		// SQLite would make NULL of a NaN, so that stays text.
		return convertFloat(column, text)
	case kind == engine.Instant && strings.HasSuffix(text, "+00"):
		text += ":00" // as SQLite's date functions want it
	}

	fits = column.CheckType == "" || survivesAffinity(column, text)
	if value.Class == engine.IntegerValue || kind == engine.Integer {
		argument, err = strconv.ParseInt(text, 10, 64)
		return argument, fits, err
	}
	return text, fits, nil
}

// convertFloat gives a float of 32 bits the value of its shortest decimal, so that 0.1 stays 0.1.
func convertFloat(column *merge.Column, text string) (argument any, fits bool, err error) {
	bits := 64
	if column.Source.Bits == 32 {
		bits = 32
	}
	number, err := strconv.ParseFloat(text, bits)
	if err != nil {
		return nil, false, err
	}
	shortest := string(engine.AppendFloat(nil, number, bits))

	// SQLite's own text of a float may have too few digits to give it back.
	if column.CheckType == "" && declaresText.MatchString(column.Type) {
		return shortest, true, nil
	}
	number, err = strconv.ParseFloat(shortest, 64)
	return number, true, err
}

// survivesAffinity reports whether a column that makes a number of all that looks like one gives this text back.
func survivesAffinity(column *merge.Column, text string) bool {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && column.CheckType != realAffinity {
		return strconv.FormatInt(n, 10) == text
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return true
	}
	if column.Source.Kind == engine.Decimal && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return strconv.FormatFloat(number, 'f', -1, 64) == text
}
