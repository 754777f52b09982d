package html

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hatbus/hatbus/internal/text/words"
)

// contrast is two values, cut into what both start with, what each then has of its own, and what both end with.
// The cuts lie between characters.
type contrast struct {
	prefix      string
	left, right string
	suffix      string
}

func contrastOf(left, right string) contrast {
	parting := words.Parting(left, right)
	parting = min(words.RuneStart(left, parting), words.RuneStart(right, parting))
	prefix := left[:parting]
	left = left[parting:]
	right = right[parting:]

	suffix := commonSuffix(left, right)
	return contrast{
		prefix: prefix,
		left:   strings.TrimSuffix(left, suffix),
		right:  strings.TrimSuffix(right, suffix),
		suffix: suffix,
	}
}

// commonSuffix returns the whole characters that both texts end with.
func commonSuffix(a, b string) string {
	size := 0
	for size < min(len(a), len(b)) && a[len(a)-1-size] == b[len(b)-1-size] {
		size++
	}

	start := len(a) - size
	for start < len(a) && words.RuneStart(a, start) != start {
		start++
	}
	return a[start:]
}

// shortened keeps only what lies near the start of the difference.
func (c contrast) shortened() contrast {
	return contrast{
		prefix: lastBytes(c.prefix, contextBytes),
		left:   words.Excerpt(c.left, 0, 2*contextBytes),
		right:  words.Excerpt(c.right, 0, 2*contextBytes),
		suffix: words.Excerpt(c.suffix, 0, contextBytes),
	}
}

func lastBytes(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return "…" + text[words.RuneStart(text, len(text)-size):]
}

// codePoints names the characters that differ, where they are few and may look alike, as a Latin and a Cyrillic a do.
func (c contrast) codePoints() string {
	isBeyondASCII := func(r rune) bool { return r > unicode.MaxASCII }
	if !strings.ContainsFunc(c.left+c.right, isBeyondASCII) {
		return ""
	}

	left := fewCodePoints(c.left)
	right := fewCodePoints(c.right)
	if left == "" || right == "" {
		return ""
	}
	return left + " against " + right
}

// fewCodePoints writes text as in "U+0061 U+0430". It returns nothing for text that is long, or is not UTF-8.
func fewCodePoints(text string) string {
	const maxCharacters = 4

	characters := []rune(text)
	if len(characters) > maxCharacters || string(characters) != text {
		return ""
	}
	return strings.Trim(fmt.Sprintf("%U", characters), "[]")
}
