package canon

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
)

// maxExponent is past that of any float, and keeps a short cell from growing into a huge one.
const maxExponent = 1000

var nonFinite = map[string]string{
	"nan": "NaN", "-nan": "NaN", "inf": "Infinity", "+inf": "Infinity", "infinity": "Infinity", "+infinity": "Infinity",
	"-inf": "-Infinity", "-infinity": "-Infinity",
}

// grouped is a number with a decimal comma whose thousands are set apart.
var grouped = regexp.MustCompile(`^-?\d{1,3}([. ]\d{3})+,\d+$`)

// appendNumber appends an exact decimal with no exponent and no zero to spare.
// Unless the cell is declared a number, it must be a plain decimal: a leading
// zero, a plus or an exponent is as likely to be part of a code.
func appendNumber(out, cell []byte, comma, declared bool) ([]byte, bool) {
	rest, negative := cell, len(cell) > 0 && cell[0] == '-'
	if negative || declared && len(cell) > 0 && cell[0] == '+' {
		rest = rest[1:]
	}
	whole, rest := digits(rest)
	var fraction []byte
	if len(rest) > 0 && (rest[0] == '.' || comma && rest[0] == ',') {
		if fraction, rest = digits(rest[1:]); len(fraction) == 0 && !declared {
			return out, false
		}
	}
	switch {
	case len(whole)+len(fraction) == 0 && declared:
		return appendWord(out, cell, nonFinite)
	case len(whole)+len(fraction) == 0 || !declared && len(whole) > 1 && whole[0] == '0':
		return out, false
	case len(rest) == 0:
	case comma && grouped.Match(cell):
		return appendNumber(out, slices.DeleteFunc(slices.Clone(cell), func(b byte) bool { return b == '.' || b == ' ' }), comma, declared)
	case !declared || rest[0]|0x20 != 'e':
		return out, false
	default:
		exponent, err := strconv.Atoi(string(rest[1:]))
		if err != nil || exponent < -maxExponent || exponent > maxExponent {
			return out, false
		}
		whole, fraction = shift(whole, fraction, exponent)
	}

	for len(whole) > 0 && whole[0] == '0' {
		whole = whole[1:]
	}
	if fraction = trimZeros(fraction); negative && len(whole)+len(fraction) > 0 {
		out = append(out, '-')
	}
	if len(whole) == 0 {
		out = append(out, '0')
	}
	return appendFraction(append(out, whole...), fraction), true
}

// shift moves the decimal point to the right.
func shift(whole, fraction []byte, places int) (newWhole, newFraction []byte) {
	all, point := slices.Concat(whole, fraction), len(whole)+places
	if point < 0 {
		return nil, append(bytes.Repeat([]byte("0"), -point), all...)
	}
	all = append(all, bytes.Repeat([]byte("0"), max(point-len(all), 0))...)
	return all[:point], all[point:]
}

// HasDecimalComma reports whether a cell is a number only if its comma is a decimal one.
func HasDecimalComma(cell []byte) bool {
	if bytes.IndexByte(cell, ',') < 0 {
		return false
	}
	_, ok := appendNumber(nil, cell, true, false)
	return ok
}

// Decimals returns how many digits a number or an instant is written with after its point, trailing zeros included.
func Decimals(cell []byte, kind Kind) int {
	count := 0
	if at := bytes.LastIndexAny(cell, ".,"); at >= 0 && (kind == IsNumber || bytes.IndexByte(cell[:at], ':') >= 0) {
		fraction, _ := digits(cell[at+1:])
		count = len(fraction)
	}
	if at := bytes.IndexAny(cell, "eE"); at >= 0 && kind == IsNumber {
		exponent, _ := strconv.Atoi(string(cell[at+1:])) // the cell has been read as a number
		count -= exponent
	}
	return count
}
