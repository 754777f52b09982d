package report

import (
	"strconv"
	"strings"
	"unicode"
)

// inkless lists the characters that count as printable, and yet draw nothing of their own. The first range has the
// accents that combine with the letter before them, and the second the blank of Braille.
var inkless = []*unicode.RangeTable{
	{R16: []unicode.Range16{{Lo: 0x0300, Hi: 0x036f, Stride: 1}, {Lo: 0x2800, Hi: 0x2800, Stride: 1}}},
	unicode.Variation_Selector,
	unicode.Other_Default_Ignorable_Code_Point,
}

// SpelledOut writes a value as it would stand between the quotes of a Go string, so that a tab, a line end, a space
// other than the plain one and an invisible character each show as an escape.
func SpelledOut(value string) string {
	quoted := strconv.Quote(value)
	return SpelledOutInkless(quoted[1 : len(quoted)-1])
}

// SpelledOutInkless finishes text that strconv.Quote has made.
func SpelledOutInkless(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.In(r, inkless...) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
