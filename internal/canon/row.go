package canon

import (
	"crypto/sha256"
	"encoding/binary"
)

const (
	lengthSize = 4
	nullLength = 0xFFFFFFFF
)

// Row is the canonical form of a row: each field after its length in 4
// big-endian bytes, with 0xFFFFFFFF for NULL. It keeps its memory from one row to the next.
type Row struct {
	data   []byte
	fields []field
}

type field struct {
	start, end int
	kind       Kind
}

// Reset empties the row.
func (r *Row) Reset() { r.data, r.fields = r.data[:0], r.fields[:0] }

// Add appends a cell.
func (r *Row) Add(rule *Rule, cell []byte) error {
	start := len(r.data) + lengthSize
	data, kind, err := rule.Append(append(r.data, 0, 0, 0, 0), cell)
	length := uint32(len(data) - start)
	if kind == IsNull {
		length = nullLength
	}
	binary.BigEndian.PutUint32(data[start-lengthSize:], length)
	r.data, r.fields = data, append(r.fields, field{start, len(data), kind})
	return err
}

// Field returns the canonical form of a field, and what it is.
func (r *Row) Field(i int) ([]byte, Kind) {
	f := &r.fields[i]
	return r.data[f.start:f.end], f.kind
}

// Framed returns a field with its length, which tells NULL from the empty text.
func (r *Row) Framed(i int) []byte { return r.data[r.fields[i].start-lengthSize : r.fields[i].end] }

// Hash returns the row's SHA-256.
func (r *Row) Hash() [32]byte { return sha256.Sum256(r.data) }
