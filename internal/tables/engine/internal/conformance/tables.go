package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
)

// Null stands for NULL in the rows of a Table.
const Null = `\N`

// Table is a table in neutral terms. Its first column is its key.
type Table struct {
	Name    string
	Columns []Column
	// Rows has each value as its column's engine.Kind writes it, or Null.
	Rows [][]string
}

// Column is a column of a Table.
type Column struct {
	Name string
	Kind engine.Kind
}

// letters is the table of the tests in which types and names do not matter.
var letters = Table{
	Name:    "t",
	Columns: []Column{{Name: "id", Kind: engine.Integer}, {Name: "v", Kind: engine.Text}},
	Rows:    [][]string{{"1", "a"}, {"2", "b"}, {"3", "c"}},
}

// awkward has names that break a statement unless they are quoted, and that a format or a placeholder could swallow.
var awkward = Table{
	Name: `a.b "c"; DROP TABLE t --%s`,
	Columns: []Column{
		{Name: "select", Kind: engine.Integer},
		{Name: `x'y "z" %d $1 ?`, Kind: engine.Text},
		{Name: "Şehir Adı", Kind: engine.Text},
		{Name: "c0", Kind: engine.Text},
	},
	Rows: [][]string{{"1", "a", "İzmir", "b"}},
}

// everyKind has a column of each kind, with a usual value, one at an edge, and NULL.
var everyKind = func() Table {
	columns := []struct {
		name  string
		kind  engine.Kind
		usual string
		edge  string
	}{
		{name: "word", kind: engine.Text, usual: "İğne,\t\"a\"\r\n\\b'", edge: ""},
		{name: "code", kind: engine.Text, usual: "007", edge: "1.10 "},
		{name: "whole", kind: engine.Integer, usual: "9007199254740993", edge: "-9223372036854775808"},
		{name: "ratio", kind: engine.Float, usual: "0.1", edge: "-1e-300"},
		{name: "amount", kind: engine.Decimal, usual: "12.30", edge: "-123456789012345678901234567890.000000001"},
		{name: "flag", kind: engine.Boolean, usual: "t", edge: "f"},
		{name: "bytes", kind: engine.Binary, usual: `\x00ff5c`, edge: `\x`},
		{name: "day", kind: engine.Date, usual: "2026-03-01", edge: "0001-01-01"},
		{name: "clock", kind: engine.Time, usual: "08:43:00.5", edge: "23:59:59.999999"},
		{name: "wall", kind: engine.Timestamp, usual: "2026-03-01 08:43:00.000001", edge: "1969-12-31 23:59:59.5"},
		{name: "moment", kind: engine.Instant, usual: "2026-03-01 08:43:00.5+00", edge: "9999-12-31 23:59:59+00"},
		{name: "doc", kind: engine.JSON, usual: `{"a": [1.5, null, "é"]}`, edge: "7"},
		{
			name:  "token",
			kind:  engine.UUID,
			usual: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
			edge:  "00000000-0000-0000-0000-000000000000",
		},
	}

	table := Table{
		Name:    "kinds",
		Columns: []Column{{Name: "id", Kind: engine.Integer}},
		Rows:    [][]string{{"1"}, {"2"}, {"3"}},
	}
	for _, c := range columns {
		table.Columns = append(table.Columns, Column{Name: c.name, Kind: c.kind})
		table.Rows[0] = append(table.Rows[0], c.usual)
		table.Rows[1] = append(table.Rows[1], c.edge)
		table.Rows[2] = append(table.Rows[2], Null)
	}
	return table
}()

// with returns the table with other rows.
func (table Table) with(rows ...[]string) Table {
	table.Rows = rows
	return table
}

func (table Table) names() []string {
	var names []string
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	return names
}

// neutral returns the column as an engine would describe it that no other engine knows.
func (c Column) neutral() engine.Column {
	described := engine.Type{Kind: c.Kind, Dialect: "conformance"}
	if c.Kind == engine.Float {
		described.Bits = 64
	}
	return engine.Column{Name: c.Name, Type: described}
}

// line joins the canonical forms of a row's cells, so that two spellings of one value are equal. A nil cell is NULL.
func (table Table) line(t *testing.T, cells [][]byte) string {
	t.Helper()
	if len(cells) != len(table.Columns) {
		t.Fatalf("got the cells %q, want one for each of %q", cells, table.names())
	}

	var forms []string
	for i, cell := range cells {
		rule := canon.Rule{Type: table.Columns[i].neutral().ForScan().Type, Zone: time.UTC}
		form, kind, err := rule.Append(nil, cell)
		check(t, err)
		if kind == canon.IsNull {
			form = []byte(Null)
		}
		forms = append(forms, string(form))
	}
	return strings.Join(forms, "|")
}

// lines returns the line of each of the table's own rows.
func (table Table) lines(t *testing.T) []string {
	t.Helper()
	var lines []string
	for _, row := range table.Rows {
		lines = append(lines, table.line(t, cellsOf(encode(row...))))
	}
	return lines
}

// encode returns the data of a frame.
func encode(texts ...string) []byte {
	var data []byte
	for _, text := range texts {
		value := engine.TextOf(text)
		if text == Null {
			value = engine.Value{Class: engine.NullValue}
		}
		data = engine.AppendValues(data, value)
	}
	return data
}

// cellsOf returns the values of a frame as a scan would give them.
func cellsOf(data []byte) [][]byte {
	var cells [][]byte
	for _, value := range engine.DecodeValues(nil, data) {
		switch value.Class {
		case engine.NullValue:
			cells = append(cells, nil)
		case engine.BytesValue:
			cells = append(cells, canon.AppendBinary(nil, value.Data))
		default:
			cells = append(cells, value.Data)
		}
	}
	return cells
}
