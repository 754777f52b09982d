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
	"nan":       "NaN",
	"-nan":      "NaN",
	"inf":       "Infinity",
	"+inf":      "Infinity",
	"infinity":  "Infinity",
	"+infinity": "Infinity",
	"-inf":      "-Infinity",
	"-infinity": "-Infinity",
}

// grouped is a number with a decimal comma whose thousands are set apart.
var grouped = regexp.MustCompile(`^-?\d{1,3}([. ]\d{3})+,\d+$`)

// numberSyntax says which ways of writing a number are read.
type numberSyntax struct {
	// declared allows a plus, leading zeros, an exponent and the words for NaN and infinity. Where nothing says that a
	// cell is a number, these are as likely to be part of a code.
	declared bool
	// comma also allows a decimal comma.
	comma bool
}

var declaredNumber = numberSyntax{declared: true}

// appendNumber appends an exact decimal, with no exponent and no zero to spare.
func appendNumber(out, cell []byte, syntax numberSyntax) ([]byte, bool) {
	rest := cell
	negative := startsWith(rest, '-')
	if negative || syntax.declared && startsWith(rest, '+') {
		rest = rest[1:]
	}

	whole, rest := digits(rest)
	var fraction []byte
	if startsWith(rest, '.') || syntax.comma && startsWith(rest, ',') {
		fraction, rest = digits(rest[1:])
		if len(fraction) == 0 && !syntax.declared {
			return out, false
		}
	}

	hasDigits := len(whole)+len(fraction) > 0
	hasLeadingZero := len(whole) > 1 && whole[0] == '0'
	switch {
	case !hasDigits && syntax.declared:
		return appendWord(out, cell, nonFinite)
	case !hasDigits || hasLeadingZero && !syntax.declared:
		return out, false
	case len(rest) == 0:
		return appendDecimal(out, negative, whole, fraction), true
	case syntax.comma && grouped.Match(cell):
		isSeparator := func(b byte) bool { return b == '.' || b == ' ' }
		return appendNumber(out, slices.DeleteFunc(slices.Clone(cell), isSeparator), syntax)
	case !syntax.declared || rest[0] != 'e' && rest[0] != 'E':
		return out, false
	}

	exponent, err := strconv.Atoi(string(rest[1:]))
	if err != nil || exponent < -maxExponent || exponent > maxExponent {
		return out, false
	}
	whole, fraction = shiftPoint(whole, fraction, exponent)
	return appendDecimal(out, negative, whole, fraction), true
}

// appendDecimal appends the canonical form of a number that is given by its digits.
func appendDecimal(out []byte, negative bool, whole, fraction []byte) []byte {
	for startsWith(whole, '0') {
		whole = whole[1:]
	}
	fraction = trimZeros(fraction)

	if negative && len(whole)+len(fraction) > 0 {
		out = append(out, '-')
	}
	if len(whole) == 0 {
		out = append(out, '0')
	}
	out = append(out, whole...)
	return appendFraction(out, fraction)
}

// shiftPoint moves the decimal point to the right, or by a negative number of places to the left.
func shiftPoint(whole, fraction []byte, places int) (newWhole, newFraction []byte) {
	all := slices.Concat(whole, fraction)
	point := len(whole) + places
	if point < 0 {
		return nil, slices.Concat(zeros(-point), all)
	}
	if point > len(all) {
		all = append(all, zeros(point-len(all))...)
	}
	return all[:point], all[point:]
}

func zeros(count int) []byte { return bytes.Repeat([]byte("0"), count) }

// HasDecimalComma reports whether a cell is a number only if its comma is a decimal one.
func HasDecimalComma(cell []byte) bool {
	if bytes.IndexByte(cell, ',') < 0 {
		return false
	}
	_, ok := appendNumber(nil, cell, numberSyntax{comma: true})
	return ok
}

// Decimals returns how many digits a number or an instant is written with after its point, trailing zeros included.
func Decimals(cell []byte, kind Kind) int {
	count := 0

	// In an instant, a point before the first colon belongs to the date.
	point := bytes.LastIndexAny(cell, ".,")
	if point >= 0 && (kind == IsNumber || bytes.IndexByte(cell[:point], ':') >= 0) {
		fraction, _ := digits(cell[point+1:])
		count = len(fraction)
	}

	if at := bytes.IndexAny(cell, "eE"); at >= 0 && kind == IsNumber {
		exponent, _ := strconv.Atoi(string(cell[at+1:])) // the cell has been read as a number
		count -= exponent
	}
	return count
}
