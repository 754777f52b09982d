package canon

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
)

// A far year is one after 9999 or before 1. The canonical form writes it with as many digits as it needs, and counts
// as ISO 8601 does: 1 BC is 0000, and 44 BC is -0043.

// farDate matches a year, a month and a day, DuckDB's era, the time, and PostgreSQL's era.
var farDate = regexp.MustCompile(`^([-+]?\d{4,9})(-\d\d-\d\d)( \(BC\))?(.*?)( BC)?$`)

// The calendar repeats after cycleYears, weekdays and so the rules of zones included. A far year is read as one of
// the cycle that starts with pastCycle, before any zone's first change, or with futureCycle, after any zone's last.
const (
	cycleYears  = 400
	pastCycle   = 400
	futureCycle = 2400
)

// moveNear rewrites a date of a far year as one with four digits, and says how many years were taken off.
func moveNear(cell []byte) (near []byte, moved int, ok bool) {
	// Most text that starts with a digit is spared the pattern.
	if len(cell) <= dateLength || HasISODate(cell) && !bytes.Contains(cell, []byte("BC")) {
		return nil, 0, false
	}
	parts := farDate.FindSubmatch(cell)
	if parts == nil {
		return nil, 0, false
	}

	year, _ := strconv.Atoi(string(parts[1])) // the pattern admits only digits
	monthAndDay := parts[2]
	timeOfDay := parts[4]
	beforeChrist := parts[3] != nil || parts[5] != nil
	if beforeChrist {
		if year < 1 {
			return nil, 0, false
		}
		year = 1 - year
	}

	nearYear := year
	if year < 1 {
		nearYear = pastCycle + (year%cycleYears+cycleYears)%cycleYears
	} else if year > 9999 {
		nearYear = futureCycle + year%cycleYears
	}
	return fmt.Appendf(nil, "%04d%s%s", nearYear, monthAndDay, timeOfDay), year - nearYear, true
}

// appendFarYear appends a date or an instant of a far year, by a function that reads those with four digits.
func appendFarYear(out, cell []byte, appendNear func(out, cell []byte) ([]byte, bool)) ([]byte, bool) {
	near, moved, ok := moveNear(cell)
	if !ok {
		return out, false
	}
	canonical, ok := appendNear(nil, near)
	if !ok {
		return out, false
	}

	yearDigits, rest := digits(canonical)
	year, _ := strconv.Atoi(string(yearDigits)) // a canonical date starts with its year
	return fmt.Appendf(out, "%.4d%s", year+moved, rest), true
}
