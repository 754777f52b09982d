package canon

import (
	"bytes"
	"fmt"
	"time"
)

// Rule says how the cells of one column of one table are read.
type Rule struct {
	Type Type
	// Lenient keeps a cell that is not of the type as text, where it is otherwise an error.
	Lenient bool
	// Literal keeps a number as text unless it stands for itself as under Auto, so that the text 007 is not 7.
	Literal bool
	// Padded drops trailing spaces.
	Padded bool
	// Null, unless it is nil, is the text that stands for NULL.
	Null []byte
	// Comma also allows a decimal comma. DateOrder, "dmy" or "mdy", also allows dates such as 03/04/2026.
	Comma     bool
	DateOrder string
	// Zone is that of an instant that names none.
	Zone *time.Location
}

// Kind is what a cell turned out to be.
type Kind uint8

// The kinds. IsText stands for all types but numbers and instants.
const (
	IsNull Kind = iota
	IsText
	IsNumber
	IsInstant
)

// Append appends a cell's canonical form to out. A nil cell is NULL, which has none.
func (r *Rule) Append(out, cell []byte) ([]byte, Kind, error) {
	if r.Padded && cell != nil {
		cell = cell[:len(bytes.TrimRight(cell, " "))]
	}
	switch {
	case cell == nil || r.Null != nil && bytes.Equal(cell, r.Null):
		return out, IsNull, nil
	case r.Type == Text || len(cell) == 0:
		return append(out, cell...), IsText, nil
	case r.Type == Auto || r.Literal && r.Type == Number:
		out, kind := r.appendAuto(out, cell)
		return out, kind, nil
	}
	if done, kind, ok := r.appendTyped(out, bytes.TrimSpace(cell)); ok {
		return done, kind, nil
	}
	if r.Lenient {
		return append(out, cell...), IsText, nil
	}
	return out, IsText, fmt.Errorf("%.60q is not %s", cell, articles[r.Type])
}

var articles = map[Type]string{
	Number: "a number", Instant: "a date and time as 2026-03-01 08:43:00", Date: "a date as 2026-03-01", Time: "a time as 08:43:00",
	Boolean: "true or false", Binary: `bytes as \x00ff`, UUID: "a UUID", JSON: "JSON",
}

func (r *Rule) appendAuto(out, cell []byte) ([]byte, Kind) {
	if first := cell[0]; isDigit(first) || first == '-' || first == '.' {
		if dated := len(cell) > dateLength && cell[4] == '-'; !dated {
			if done, ok := appendNumber(out, cell, r.Comma, false); ok {
				return done, IsNumber
			}
		}
		iso := r.isoDate(cell)
		if done, ok := appendInstant(out, iso, r.Zone); ok {
			return done, IsInstant
		}
		if len(iso) == dateLength && isDate(iso) {
			cell = iso
		}
	}
	return append(out, cell...), IsText
}

func (r *Rule) appendTyped(out, cell []byte) (done []byte, kind Kind, ok bool) {
	switch r.Type {
	case Number:
		done, ok = appendNumber(out, cell, r.Comma, true)
		return done, IsNumber, ok
	case Instant:
		if cell = r.isoDate(cell); len(cell) == dateLength {
			cell = append(cell[:dateLength:dateLength], " 00:00"...)
		}
		if done, ok = appendInstant(out, cell, r.Zone); ok {
			return done, IsInstant, true
		}
		done, ok = appendWord(out, cell, endless)
	case Date:
		if done, ok = appendDate(out, r.isoDate(cell)); !ok {
			done, ok = appendWord(out, cell, endless)
		}
	case Time:
		done, ok = appendTime(out, cell)
	case Boolean:
		done, ok = appendWord(out, cell, booleans)
	case Binary:
		done, ok = appendBinary(out, cell)
	case UUID:
		done, ok = appendUUID(out, cell)
	case JSON:
		done, ok = appendJSON(out, cell)
	}
	return done, IsText, ok
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// digits returns the run of digits that text starts with, and the rest.
func digits(text []byte) (run, rest []byte) {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func trimZeros(fraction []byte) []byte {
	for len(fraction) > 0 && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	return fraction
}

// appendFraction appends a point and the digits, without trailing zeros. If none are left, it appends nothing.
func appendFraction(out, fraction []byte) []byte {
	if fraction = trimZeros(fraction); len(fraction) == 0 {
		return out
	}
	return append(append(out, '.'), fraction...)
}
