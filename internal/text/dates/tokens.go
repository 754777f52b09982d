package dates

import (
	"strconv"
	"strings"
)

var (
	monthNames = strings.Fields(
		"january february march april may june july august september october november december")
	weekdayNames = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	weekWords    = strings.Fields("w wk week cw kw")
	// zoneNames are the common abbreviations that are not also words.
	zoneNames = strings.Fields(
		"est edt cst cdt mst mdt pst pdt akst akdt hst bst cet cest eet eest msk ist hkt jst kst aest aedt nzst nzdt")

	// escapes are those that Hive, Spark and URLs put for the characters of a date.
	escapes = strings.NewReplacer("%2f", "/", "%5c", "/", "%3d", "=", "%3a", ":", "%20", " ", "%2b", "+", "%2c", ",",
		"%2d", "-", "%2e", ".", "%5f", "_")
)

// normalize returns text as the grammar takes it: in lower case, with no escapes, and with / between folders.
func normalize(text string) string {
	text = strings.ReplaceAll(strings.ToLower(text), `\`, "/")
	if strings.Contains(text, "%") {
		// An inventory escapes the names that Hive has already escaped.
		text = escapes.Replace(strings.ReplaceAll(text, "%25", "%"))
	}
	return text
}

// nameNumber counts from 1, and gives 0 for no name. It accepts any abbreviation of three letters or more.
func nameNumber(names []string, word string) int {
	if len(word) < 3 {
		return 0
	}

	for i, name := range names {
		if name[0] == word[0] && strings.HasPrefix(name, word) {
			return i + 1
		}
	}
	return 0
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= c && c <= 'f' }

// cutWhile splits text after the characters at its start that belong.
func cutWhile(text string, belongs func(byte) bool) (start, rest string) {
	end := 0
	for end < len(text) && belongs(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func cutDigits(text string) (digits, rest string)   { return cutWhile(text, isDigit) }
func cutLetters(text string) (letters, rest string) { return cutWhile(text, isLetter) }

// cutOneOf takes the first character off text if it is in set.
func cutOneOf(text, set string) (taken, rest string) {
	if text != "" && strings.IndexByte(set, text[0]) >= 0 {
		return text[:1], text[1:]
	}
	return "", text
}

func startsWithDigit(text string) bool  { return text != "" && isDigit(text[0]) }
func startsWithLetter(text string) bool { return text != "" && isLetter(text[0]) }

// endsWord and endsFolder take what follows a match.
func endsWord(rest string) bool   { return !startsWithDigit(rest) && !startsWithLetter(rest) }
func endsFolder(rest string) bool { return strings.HasPrefix(rest, "/") }

// number is for text that is known to be a few digits. Empty text is zero.
func number(digits string) int {
	if digits == "" {
		return 0
	}
	value, _ := strconv.Atoi(digits)
	return value
}

// nanoseconds reads the digits after a second's decimal mark.
func nanoseconds(fraction string) int {
	if fraction == "" {
		return 0
	}
	return number((fraction + "000000000")[:9])
}

// fullYear follows POSIX: 69 is 1969 and 68 is 2068.
func fullYear(year int) int {
	if year >= 69 {
		return 1900 + year
	}
	return 2000 + year
}

// isRecentCentury reports whether digits start as a year from 1900 to 2099 does.
func isRecentCentury(digits string) bool {
	return strings.HasPrefix(digits, "19") || strings.HasPrefix(digits, "20")
}
