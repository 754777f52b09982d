// Package words writes counts, lists and users' text as a reader needs them.
package words

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Number writes n with its thousands set apart.
func Number[N int | int32 | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count writes n with a noun whose plural adds an s.
func Count[N int | int32 | int64](n N, noun string) string {
	return Number(n) + " " + Pick(n, noun, noun+"s")
}

// Pick returns the form that goes with n.
func Pick[N int | int32 | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List joins items as in "a, b and c".
func List(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// Safe spells out the characters that a terminal would obey instead of showing.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			quoted := strconv.QuoteRuneToASCII(r)
			safe.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return safe.String()
}

// Cell keeps a spreadsheet from running text as a formula.
func Cell(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}

// Shell quotes text as one word of a POSIX shell, if it needs it.
func Shell(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+=.,/:@", r)
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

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

// Parting returns the index at which two texts stop being the same.
func Parting(a, b string) (at int) {
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at
}

// Set returns the words of a text.
func Set(text string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		all[word] = true
	}
	return all
}
