package canon

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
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
	start int
	end   int
	kind  Kind
	// verbatim says that the cell was its own canonical form, where that was plain to see.
	verbatim bool
	// small says that the field is a number of units × 10^-scale.
	small bool
	scale int32
	units int64
}

// Reset empties the row.
func (r *Row) Reset() {
	r.data = r.data[:0]
	r.fields = r.fields[:0]
}

// Add appends a cell.
func (r *Row) Add(rule *Rule, cell []byte) (err error) {
	// The length is filled in once it is known.
	data := binary.BigEndian.AppendUint32(r.data, 0)

	// The field is set in place, since building one and copying it costs a tenth of a comparison's time.
	r.fields = slices.Grow(r.fields, 1)[:len(r.fields)+1]
	f := &r.fields[len(r.fields)-1]
	f.start = len(data)
	f.verbatim = false
	f.small = false
	f.scale = 0

	size := f.shortcut(rule, cell)
	if size > 0 {
		data = append(data, cell[:size]...)
	} else {
		data, f.kind, err = rule.Append(data, cell)
	}
	f.end = len(data)

	length := uint32(f.end - f.start)
	if f.kind == IsNull {
		length = nullLength
	}
	binary.BigEndian.PutUint32(data[f.start-lengthSize:], length)
	r.data = data
	return err
}

// shortcut handles the most common cells without Rule.Append: words, and short decimals. It returns how much of the
// cell's start is its canonical form, or 0 to leave the cell to Append.
func (f *field) shortcut(rule *Rule, cell []byte) int {
	switch {
	case len(cell) == 0 || len(rule.Null) > 0 || rule.Padded || rule.PaddedTo > 0 || rule.AnyLineEnd:
		return 0
	case rule.Type == Text || rule.Type == Auto && cell[0] > '9':
		f.kind = IsText
		f.verbatim = true
		return len(cell)
	case rule.Type != Auto && rule.Type != Number || len(cell) > maxDigits:
		return 0
	}

	// first is the place of the first digit, and point that of the point, or 0.
	first := 0
	if cell[0] == '-' {
		first = 1
	}
	point := 0
	var units int64
	for i := first; i < len(cell); i++ {
		switch {
		case isDigit(cell[i]):
			units = units*10 + int64(cell[i]-'0')
		case cell[i] == '.' && point == 0 && i > first && i < len(cell)-1:
			point = i
		default:
			return 0
		}
	}

	// Zero may have a sign to drop, and a leading zero depends on the type.
	if units == 0 || cell[first] == '0' && point != first+1 {
		return 0
	}
	if (rule.Float32 || rule.Float64) && rule.mayShorten(cell[first:], cmp.Or(point, len(cell))-first) {
		return 0
	}

	size := len(cell)
	if point > 0 {
		fraction := cell[point+1:]
		f.scale = int32(len(fraction))
		size = point
		if kept := len(trimZeros(fraction)); kept > 0 {
			size += 1 + kept
		}
	}
	if first > 0 {
		units = -units
	}

	f.kind = IsNumber
	f.verbatim = size == len(cell)
	f.small = true
	f.units = units
	return size
}

// Field returns the canonical form of a field, and what it is.
func (r *Row) Field(i int) ([]byte, Kind) {
	f := &r.fields[i]
	return r.data[f.start:f.end], f.kind
}

// Respelt reports whether a field's canonical form is not the cell that it came from.
func (r *Row) Respelt(i int, cell []byte) bool {
	f := &r.fields[i]
	return !f.verbatim && f.kind != IsNull && string(r.data[f.start:f.end]) != string(cell)
}

// AddTo adds a field that is a number to a sum, or with a sign of -1 takes it out again.
func (r *Row) AddTo(sum *Sum, i int, sign int64) {
	f := &r.fields[i]
	if f.small && f.scale == sum.scale && sum.hasRoom() {
		sum.units += sign * f.units
		return
	}
	sum.Add(r.data[f.start:f.end], sign)
}

// Framed returns a field with its length, which tells NULL from the empty text.
func (r *Row) Framed(i int) []byte { return r.data[r.fields[i].start-lengthSize : r.fields[i].end] }

// Hash returns the row's SHA-256.
func (r *Row) Hash() [32]byte { return sha256.Sum256(r.data) }
