package sqlite

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/merge"
	"github.com/hatbus/hatbus/internal/tables/location"
)

// declarations has the type of a new column for the values of another engine. The word TEXT keeps SQLite from making a
// number of a value.
var declarations = map[engine.Kind]string{
	engine.Text:      "TEXT",
	engine.Integer:   "INTEGER",
	engine.Float:     "REAL",
	engine.Decimal:   "DECIMAL TEXT",
	engine.Boolean:   "BOOLEAN",
	engine.Binary:    "BLOB",
	engine.Date:      "DATE",
	engine.Time:      "TIME",
	engine.Timestamp: "TIMESTAMP",
	engine.Instant:   "TIMESTAMP",
	engine.JSON:      "JSON TEXT",
	engine.UUID:      "UUID TEXT",
}

// floatDigits is how many digits a decimal may have for a float to hold it.
const floatDigits = 15

func declarationFor(from engine.Type) string {
	switch {
	case from.Dialect == dialect:
		return safeDeclaration(from.Builtin)
	case from.Kind == engine.Decimal && from.Precision > 0 && from.Precision <= floatDigits:
		return fmt.Sprintf("DECIMAL(%d,%d)", from.Precision, from.Scale)
	case from.Padding > 0:
		return fmt.Sprintf("CHAR(%d)", from.Padding)
	}
	return declarations[from.Kind]
}

// strictDeclaration returns the nearest of the few types that a STRICT table knows.
func strictDeclaration(from engine.Type) string {
	switch from.Kind {
	case engine.Integer, engine.Boolean:
		return "INTEGER"
	case engine.Binary:
		return "BLOB"
	case engine.Dynamic, engine.Float:
		// A float may be NaN, which is kept as text.
		return "ANY"
	}
	return "TEXT"
}

var (
	usualDeclaration = regexp.MustCompile(`^(?i)([a-z]\w*( TEXT| PRECISION)? ?(\([\d, ]+\))?)?$`)
	// By SQLite's rules of affinity, these keep a value as it comes, unless they also have INT in them.
	keepsText = regexp.MustCompile(`(?i)char|clob|text|blob|^$`)
)

// safeDeclaration makes a declared type, which may be any text, safe to use in a statement. Outside a STRICT table,
// ANY would make numbers of text, and no type at all keeps values as they are.
func safeDeclaration(declared string) string {
	switch {
	case strings.EqualFold(declared, "ANY"):
		return ""
	case usualDeclaration.MatchString(declared):
		return declared
	}
	return location.Quote(declared)
}

// The values of merge.Column.CheckType. They name the affinity by which a column makes numbers of text.
const (
	numericAffinity = "numeric"
	realAffinity    = "real"
)

func (t *target) Bind(_ context.Context, table *merge.Table) error {
	strict := t.strict[location.LowerASCII(table.Target.Relation.Name)]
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
	return column.CheckType != "" && strings.EqualFold(column.Type, "INTEGER") && slices.Equal(table.Catalog.PrimaryKey, []string{column.Name})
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

var hasTextAffinity = regexp.MustCompile(`(?i)char|clob|text`)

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
	shortest := string(location.AppendFloat(nil, number, bits))

	// SQLite's own text of a float may have too few digits to give it back.
	if column.CheckType == "" && hasTextAffinity.MatchString(column.Type) {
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
