package words

import (
	"strings"
	"unicode/utf8"
)

// Fill breaks text into lines of at most width characters, which begin with firstStart and then with laterStart.
// No word is split, so that a long name can still be copied and searched for.
func Fill(firstStart, laterStart, text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		switch {
		case last < 0:
			lines = append(lines, firstStart+word)
		case utf8.RuneCountInString(lines[last]+" "+word) <= width:
			lines[last] += " " + word
		default:
			lines = append(lines, laterStart+word)
		}
	}
	return lines
}
