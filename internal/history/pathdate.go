package history

import "strings"

// dateAt reads the date with which a part of a path starts, and returns what follows it.
func dateAt(text string) (s stamp, rest string, ok bool) {
	number := leadingDigits(text)
	rest = text[len(number):]
	err := errNoDate
	switch {
	case len(number) == 4 && rest != "" && strings.Contains("-_./", rest[:1]):
		s, rest, err = yearFirstAt(atoi(number), rest)
	case len(number) == 2 && rest != "" && strings.Contains("-_.", rest[:1]):
		s, rest, err = yearLastAt(atoi(number), rest)
	case len(number) < 6 || len(number) > 14 || len(number)%2 != 0 || number[:2] != "19" && number[:2] != "20":
		// With no separators to go by, only two centuries count, so that fewer serial numbers pass for dates.
	case len(number) == 6:
		s, err = newMonthStamp(atoi(number[:4]), atoi(number[4:]))
	default:
		s, err = newStamp(atoi(number[:4]), atoi(number[4:6]), atoi(number[6:8]))
		if len(number) > 8 {
			hour := atoi(number[8:10])
			s.setClock(hour, 0, 0, 0)
			return s, rest, err == nil && hour < 24
		}
	}
	if err == nil && s.grain == dayOrLess {
		var hour int
		hour, rest = hourAt(rest)
		s.setClock(hour, 0, 0, 0)
	}
	return s, rest, err == nil
}

func yearFirstAt(year int, text string) (s stamp, rest string, err error) {
	if week, rest, ok := fieldAt(text, "-w"); ok {
		s, err = newWeekStamp(year, week)
		return s, rest, err
	}
	month, rest, ok := fieldAt(text, text[:1])
	if !ok {
		return stamp{}, "", errNoDate
	}
	day, afterDay, ok := fieldAt(rest, text[:1])
	if !ok {
		day, afterDay, ok = folderAt(rest, "/")
	}
	if !ok {
		s, err = newMonthStamp(year, month)
		return s, rest, err
	}
	s, err = newStamp(year, month, day)
	return s, afterDay, err
}

func yearLastAt(first int, text string) (s stamp, rest string, err error) {
	second, rest, ok := fieldAt(text, text[:1])
	rest, separated := strings.CutPrefix(rest, text[:1])
	year := leadingDigits(rest)
	// In 01-02-2026-03-01 the year belongs to what follows.
	if _, _, startsADate := dateAt(rest[:min(len(rest), len("2026-03-01x"))]); !ok || !separated || len(year) != 4 || startsADate {
		return stamp{}, "", errNoDate
	}
	s, err = newYearLastStamp(first, second, atoi(year), text[0])
	return s, rest[len(year):], err
}

// hourAt reads the hour that follows a day, or gives 0. In a file's name only a
// T or a colon marks one, since the 05 of 2026-03-01-05.csv is as often a part's number.
func hourAt(text string) (hour int, rest string) {
	if len(text) >= 3 && isDigit(text[1]) && isDigit(text[2]) && (text[0] == 't' || strings.HasPrefix(text[3:], ":")) {
		if hour := atoi(text[1:3]); hour < 24 {
			return hour, strings.TrimLeft(text[3:], "0123456789:z")
		}
	}
	for _, separator := range []string{"/", "-", "_"} {
		if hour, rest, ok := folderAt(text, separator); ok && hour < 24 && len(text)-len(rest) == len("/05") {
			return hour, rest
		}
	}
	return 0, text
}

// fieldAt reads a separator and two digits, or one digit that ends a folder's name.
func fieldAt(text, separator string) (value int, rest string, ok bool) {
	text, separated := strings.CutPrefix(text, separator)
	number := leadingDigits(text)
	rest = text[len(number):]
	if !separated || len(number) != 2 && (len(number) != 1 || !strings.HasPrefix(rest, "/")) {
		return 0, "", false
	}
	return atoi(number), rest, true
}

// folderAt is fieldAt for a number that ends a folder's name.
func folderAt(text, separator string) (value int, rest string, ok bool) {
	value, rest, ok = fieldAt(text, separator)
	return value, rest, ok && strings.HasPrefix(rest, "/")
}
