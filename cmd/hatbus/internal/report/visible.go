package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/text/words"
)

// inkless lists the characters that count as printable, and yet draw nothing of their own. The first range has the
// accents that combine with the letter before them, and the second the blank of Braille.
var inkless = []*unicode.RangeTable{
	{R16: []unicode.Range16{{Lo: 0x0300, Hi: 0x036f, Stride: 1}, {Lo: 0x2800, Hi: 0x2800, Stride: 1}}},
	unicode.Variation_Selector,
	unicode.Other_Default_Ignorable_Code_Point,
}

// spelledOut writes a value as it would stand between the quotes of a Go string, so that a tab, a line end, a space
// other than the plain one and an invisible character each show as an escape.
func spelledOut(value string) string {
	quoted := strconv.Quote(value)
	return spelledOutInkless(quoted[1 : len(quoted)-1])
}

// spelledOutInkless finishes text that strconv.Quote has made.
func spelledOutInkless(text string) string {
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

// contrast is two values, cut into what they start with, what each then has of its own, and what they end with.
type contrast struct {
	start, end string
	own        [2]string
}

func contrastOf(left, right string) contrast {
	parting := words.Parting(left, right)
	parting = min(words.RuneStart(left, parting), words.RuneStart(right, parting))
	c := contrast{start: left[:parting]}
	left = left[parting:]
	right = right[parting:]

	shared := 0
	for shared < min(len(left), len(right)) && left[len(left)-1-shared] == right[len(right)-1-shared] {
		shared++
	}
	for shared > 0 && words.RuneStart(left, len(left)-shared) != len(left)-shared {
		shared--
	}
	c.end = left[len(left)-shared:]
	c.own = [2]string{left[:len(left)-shared], right[:len(right)-shared]}
	return c
}

// codePoints names the characters that differ, where they are few and may look alike, as a Latin and a Cyrillic a do.
func (c contrast) codePoints() string {
	const most = 4
	if !strings.ContainsFunc(c.own[0]+c.own[1], func(r rune) bool { return r > unicode.MaxASCII }) {
		return ""
	}

	var named [2]string
	for side, own := range c.own {
		characters := []rune(own)
		if len(characters) == 0 || len(characters) > most || string(characters) != own {
			return ""
		}
		named[side] = strings.Trim(fmt.Sprintf("%U", characters), "[]")
	}
	return named[0] + " against " + named[1]
}
