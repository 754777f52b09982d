package html

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/text/words"
)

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
