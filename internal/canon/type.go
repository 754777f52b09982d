// Package canon is the canonical form of a table's cells: the text that two
// cells share exactly when they are equal. Hashes of it are kept as evidence,
// so it is a format with a version, which docs/reconcile.md spells out.
package canon

// Version changes whenever some cell would get another canonical form, or some row another hash.
const Version = 1

// Type is how a column's cells are read.
type Type string

// The types. Under Auto each cell stands for itself: a number, an instant or text.
const (
	Auto    Type = "auto"
	Text    Type = "text"
	Number  Type = "number"
	Instant Type = "instant"
	Date    Type = "date"
	Time    Type = "time"
	Boolean Type = "boolean"
	Binary  Type = "binary"
	UUID    Type = "uuid"
	JSON    Type = "json"
)

// Types lists the values of Type.
var Types = []Type{Auto, Text, Number, Instant, Date, Time, Boolean, Binary, UUID, JSON}
