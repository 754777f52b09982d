package history

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	monthNames   = strings.Fields("january february march april may june july august september october november december")
	weekdayNames = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")

	isoWeek = regexp.MustCompile(`^(\d{4})-?w(\d\d)$`)
)

// parseDate reads a day, a week or a month, in lower case and with no time.
func parseDate(text string) (stamp, error) {
	if week := isoWeek.FindStringSubmatch(text); week != nil {
		return newWeekStamp(atoi(week[1]), atoi(week[2]))
	}
	shape, n := splitDate(text)
	var separator byte
	if i := strings.IndexAny(text, "./-"); i >= 0 {
		separator = text[i]
	}
	switch shape {
	case "Ynn", "YMn":
		return newStamp(n[0], n[1], n[2])
	case "nMY":
		return newStamp(n[2], n[1], n[0])
	case "nMn":
		return newStamp(fullYear(n[2]), n[1], n[0])
	case "MnY":
		return newStamp(n[2], n[0], n[1])
	case "Mnn":
		return newStamp(fullYear(n[2]), n[0], n[1])
	case "nnY":
		return newYearLastStamp(n[0], n[1], n[2], separator)
	case "nnn":
		// With hyphens, the year is as often first as last.
		if strings.Count(text, "/") == 2 || strings.Count(text, ".") == 2 {
			return newYearLastStamp(n[0], n[1], fullYear(n[2]), separator)
		}
	case "Yn", "YM":
		// 2026.1 may be what a spreadsheet has left of 2026.10.
		if !strings.HasSuffix(text, ".1") {
			return newMonthStamp(n[0], n[1])
		}
	case "nY", "MY":
		return newMonthStamp(n[1], n[0])
	case "Mn":
		// Excel saves 2026-03 as Mar-26, whereas "Mar 26" is a day with no year.
		if separator == '-' && len(text) == len("mar-26") {
			return newMonthStamp(fullYear(n[1]), n[0])
		}
	}
	return stamp{}, errNotTime
}

// splitDate returns a letter and a value for each part of a date: Y for four
// digits, n for one or two, M for a month's name. The shape is empty if there is anything else.
func splitDate(text string) (shape string, values []int) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" ,./-", r) }) {
		number := leadingDigits(word)
		suffix := word[len(number):]
		switch {
		case len(number) == 4 && suffix == "":
			shape, values = shape+"Y", append(values, atoi(number))
		case (len(number) == 1 || len(number) == 2) && slices.Contains([]string{"", "st", "nd", "rd", "th"}, suffix):
			shape, values = shape+"n", append(values, atoi(number))
		case nameIndex(monthNames, word) >= 0:
			shape, values = shape+"M", append(values, nameIndex(monthNames, word)+1)
		case nameIndex(weekdayNames, word) < 0:
			return "", nil
		}
		if len(shape) > 3 {
			return "", nil
		}
	}
	return shape, values
}

// nameIndex accepts any abbreviation of three letters or more.
func nameIndex(names []string, word string) int {
	return slices.IndexFunc(names, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

// fullYear follows POSIX: 69 is 1969 and 68 is 2068.
func fullYear(year int) int {
	if year >= 69 {
		return 1900 + year
	}
	return 2000 + year
}

// newWeekStamp returns the Monday of an ISO week. Week 1 is the one that holds 4 January.
func newWeekStamp(year, week int) (stamp, error) {
	day := time.Date(year, time.January, 4+7*(week-1), 0, 0, 0, 0, time.UTC)
	if _, actual := day.ISOWeek(); actual != week {
		return stamp{}, errNotTime
	}
	s, err := stampOf(day.AddDate(0, 0, -(int(day.Weekday())+6)%7), false)
	s.grain = wholeWeek
	return s, err
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end]
}

// atoi is for text that is known to be a few digits, or empty, which is zero.
func atoi(digits string) int {
	if digits == "" {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}
