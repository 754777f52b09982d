package words

import (
	"strings"
	"unicode/utf8"
)

// Excerpt returns text or, if it is longer than size bytes, a copy of about that many around a place in it.
// It cuts between characters, and keeps bytes that are not UTF-8.
func Excerpt(text string, around, size int) string {
	if len(text) <= size {
		return text
	}
	start := min(max(around-size/2, 0), len(text))
	end := RuneStart(text, min(start+size, len(text)))
	start = min(RuneStart(text, start), end)

	excerpt := strings.Clone(text[start:end])
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if end < len(text) {
		excerpt += "…"
	}
	return excerpt
}

// RuneStart moves an index of text back to the start of the character that it lies in.
func RuneStart(text string, at int) int {
	for start := at; start >= 0 && start > at-utf8.UTFMax; start-- {
		if start == len(text) || utf8.RuneStart(text[start]) {
			return start
		}
	}
	return at
}

// Parting returns the index of the first byte in which two texts differ, which is the length of their common prefix.
func Parting(a, b string) int {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at
}
