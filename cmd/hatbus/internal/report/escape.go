package report

import (
	"strconv"
	"strings"
	"unicode"
)

// invisible lists the characters that count as printable, and yet draw nothing of their own.
var invisible = []*unicode.RangeTable{
	{R16: []unicode.Range16{
		{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // accents that combine with the letter before them
		{Lo: 0x2800, Hi: 0x2800, Stride: 1}, // the blank of Braille
	}},
	unicode.Variation_Selector,
	unicode.Other_Default_Ignorable_Code_Point,
}

// Escape writes a value as it would stand between the quotes of a Go string, so that a tab, a line end, a space
// other than the plain one and an invisible character can each be seen.
func Escape(value string) string {
	quoted := strconv.Quote(value)
	return EscapeInvisible(quoted[1 : len(quoted)-1])
}

// EscapeInvisible escapes the invisible characters that strconv.Quote leaves as they are.
func EscapeInvisible(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.In(r, invisible...) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
