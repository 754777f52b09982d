package files_test

import (
	"bytes"
	"encoding/csv"
	"encoding/hex"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/files"
	"github.com/hatbus/hatbus/internal/tables/engine/internal/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	stores := map[string]func(*testing.T, conformance.Table) string{
		"a CSV file":     storeCSV,
		"a Parquet file": storeParquet,
		"a Hive folder":  storeHive,
	}
	for name, store := range stores {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Subject{Engine: files.Engine{}, Store: store})
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeCSV(t *testing.T, folder string, columns []conformance.Column, rows [][]string) string {
	t.Helper()
	var header []string
	for _, column := range columns {
		header = append(header, column.Name)
	}
	var text bytes.Buffer
	must(t, csv.NewWriter(&text).WriteAll(append([][]string{header}, rows...)))

	path := filepath.Join(folder, "t.csv")
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func storeCSV(t *testing.T, table conformance.Table) string {
	t.Helper()
	return writeCSV(t, t.TempDir(), table.Columns, table.Rows)
}

// storeHive gives each row a file of its own, in a folder that holds the value of its last column.
func storeHive(t *testing.T, table conformance.Table) string {
	t.Helper()
	root := t.TempDir()
	last := len(table.Columns) - 1
	folderFor := func(value string) string {
		if value == conformance.Null {
			value = "__HIVE_DEFAULT_PARTITION__"
		}
		return filepath.Join(root, table.Columns[last].Name+"="+url.PathEscape(value))
	}

	writeCSV(t, folderFor("empty"), table.Columns[:last], nil)
	for _, row := range table.Rows {
		writeCSV(t, folderFor(row[last]), table.Columns[:last], [][]string{row[:last]})
	}
	return root
}

// orderedGroup is a schema that keeps its columns in their order. A parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

var parquetTypes = map[engine.Kind]parquet.Node{
	engine.Text:      parquet.String(),
	engine.Integer:   parquet.Int(64),
	engine.Float:     parquet.Leaf(parquet.DoubleType),
	engine.Decimal:   parquet.Decimal(9, 40, parquet.FixedLenByteArrayType(decimalBytes)),
	engine.Boolean:   parquet.Leaf(parquet.BooleanType),
	engine.Binary:    parquet.Leaf(parquet.ByteArrayType),
	engine.Date:      parquet.Date(),
	engine.Time:      parquet.Time(parquet.Microsecond),
	engine.Timestamp: parquet.TimestampAdjusted(parquet.Microsecond, false),
	engine.Instant:   parquet.Timestamp(parquet.Microsecond),
	engine.JSON:      parquet.JSON(),
	engine.UUID:      parquet.UUID(),
}

const decimalBytes = 17

func storeParquet(t *testing.T, table conformance.Table) string {
	t.Helper()
	var schema orderedGroup
	for _, column := range table.Columns {
		alone := parquet.Group{column.Name: parquet.Optional(parquetTypes[column.Kind])}
		schema.fields = append(schema.fields, alone.Fields()...)
	}

	var file bytes.Buffer
	writer := parquet.NewWriter(&file, parquet.NewSchema("t", schema))
	for _, texts := range table.Rows {
		var row parquet.Row
		for i, text := range texts {
			value := parquet.NullValue().Level(0, 0, i)
			if text != conformance.Null {
				value = parquet.ValueOf(parquetValue(t, table.Columns[i].Kind, text)).Level(0, 1, i)
			}
			row = append(row, value)
		}
		_, err := writer.WriteRows([]parquet.Row{row})
		must(t, err)
	}
	must(t, writer.Close())

	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

// parquetValue returns a value as its type in parquetTypes stores it.
func parquetValue(t *testing.T, kind engine.Kind, text string) (value any) {
	t.Helper()
	microseconds := func(layout, text string) int64 {
		at, err := time.Parse(layout, text)
		must(t, err)
		return at.UnixMicro()
	}

	var err error
	switch kind {
	case engine.Integer:
		value, err = strconv.ParseInt(text, 10, 64)
	case engine.Float:
		value, err = strconv.ParseFloat(text, 64)
	case engine.Decimal:
		value = decimalValue(text)
	case engine.Boolean:
		value = text == "t"
	case engine.Binary:
		value, err = hex.DecodeString(strings.TrimPrefix(text, `\x`))
	case engine.Date:
		value = int32(microseconds(time.DateOnly, text) / (24 * time.Hour).Microseconds())
	case engine.Time:
		value = microseconds(time.DateTime, "1970-01-01 "+text)
	case engine.Timestamp, engine.Instant:
		value = microseconds(time.DateTime, strings.TrimSuffix(text, "+00"))
	case engine.UUID:
		var id [16]byte
		_, err = hex.Decode(id[:], []byte(strings.ReplaceAll(text, "-", "")))
		value = id
	default:
		value = text
	}
	must(t, err)
	return value
}

// decimalValue returns a number of billionths, in two's complement.
func decimalValue(text string) (stored [decimalBytes]byte) {
	number, _ := new(big.Rat).SetString(text + "e9")
	modulus := new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)
	new(big.Int).Mod(number.Num(), modulus).FillBytes(stored[:])
	return stored
}
