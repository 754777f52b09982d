package engine

import "github.com/hatbus/hatbus/internal/tables/canon"

// Column is a column of a source's table.
type Column struct {
	Name string
	Type Type
}

// Type describes a column so that any engine can choose a type of its own for it.
type Type struct {
	Kind Kind
	// Bits is the width of a Float.
	Bits int
	// Precision and Scale are the declared digits of a Decimal. A Precision of 0 means that there is no bound.
	// For a kind that has a clock, Scale is the number of digits of a second.
	Precision int
	Scale     int
	// Padding is the length to which a Text is filled with spaces that mean nothing, or 0.
	Padding int

	// Dialect names the engine whose words Declared and Builtin are in. Only that engine may read them.
	Dialect string
	// Declared is the type as the table declares it.
	Declared string
	// Builtin is the nearest type that every database of the dialect has, and that loses nothing.
	Builtin string
	// Fields names the parts of a composite type, in the order in which its text has them.
	Fields []string
}

// Kind is a family of types. It fixes how a value of class TextValue is written.
type Kind int

// The kinds. A type that belongs to none of the others, such as an array, is Text.
const (
	Text      Kind = iota
	Integer        // 42
	Float          // 1.5, 1e-320, NaN, -Infinity
	Decimal        // 12.30, NaN
	Boolean        // t or f
	Binary         // \x00ff
	Date           // 2026-03-01
	Time           // 08:43:00.5
	Timestamp      // 2026-03-01 08:43:00.5, in no zone
	Instant        // 2026-03-01 08:43:00.5+00, in UTC
	JSON
	UUID
	// Dynamic is the kind of a column in which each value has a class of its own.
	Dynamic
)

// HasClock reports whether the values of a kind hold a time of day.
func (k Kind) HasClock() bool { return k == Time || k == Timestamp || k == Instant }

// comparedAs has the type under which the values of each kind are compared.
var comparedAs = map[Kind]canon.Type{
	Text:      canon.Text,
	Integer:   canon.Number,
	Float:     canon.Number,
	Decimal:   canon.Number,
	Boolean:   canon.Boolean,
	Binary:    canon.Binary,
	Date:      canon.Date,
	Time:      canon.Time,
	Timestamp: canon.Instant,
	Instant:   canon.Instant,
	JSON:      canon.JSON,
	UUID:      canon.UUID,
	Dynamic:   canon.Auto,
}

// ForScan describes the column for a scan, so that an engine has to map its types only once.
func (c Column) ForScan() ScanColumn {
	return ScanColumn{
		Name:      c.Name,
		Type:      comparedAs[c.Type.Kind],
		Declared:  c.Type.Declared,
		Digits:    c.Type.Scale,
		FloatBits: c.Type.Bits,
		Padded:    c.Type.Padding > 0,
		PaddedTo:  c.Type.Padding,
	}
}
