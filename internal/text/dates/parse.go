package dates

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestCell keeps a cell of prose away from the patterns.
const longestCell = 100

var (
	// As date and git log write it: Mar 1 18:05:00 2026 +0100.
	yearAfterClock = regexp.MustCompile(`^([a-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: [a-z]+)?) (\d{4})( .*)?$`)
	// The days that a spreadsheet counts, from 1982 to 2091.
	serialDay = regexp.MustCompile(`^[3-6]\d{4}(?:[.,]\d+)?$`)
	// A name after an offset adds nothing: +0100 CET, +01:00[Europe/Berlin].
	afterOffset = regexp.MustCompile(`^(?: [a-z]+| [+-]\d+)?(?: ?[(\[].*[)\]])?$`)
	unknownZone = regexp.MustCompile(`^ ?(?:[+-]\d|[a-z]{3})`)
)

// ParseTime reads the time at which something happened. A day alone is its midnight.
func ParseTime(text string) (Stamp, error) {
	if at, rest, ok := cutUnixTime(text); ok && rest == "" {
		return At(at), nil
	}

	stamp, err := parseCell(text)
	switch {
	case errors.Is(err, errNoMatch), errors.Is(err, ErrNotPeriod), stamp.Grain > Day:
		return Stamp{}, ErrNotTime
	case err != nil:
		return Stamp{}, err
	case stamp.ZoneName != "":
		return Stamp{}, ErrZoneName
	}
	return stamp, stamp.CheckYear()
}

// ParseLabel reads the label of a period, in any year: a quarter, a month, a week, a day, or a time of day.
// The label may also be a partition's name, such as year=2026/month=03.
func ParseLabel(text string) (Stamp, error) {
	if strings.Contains(normalize(text), "=") {
		label, err := MinuteInPath(text+"/", "")
		if errors.Is(err, ErrNoDate) {
			label, err = QuarterInPath(text)
		}
		if errors.Is(err, ErrNoDate) || errors.Is(err, ErrTwoDates) {
			return Stamp{}, ErrNotPeriod
		}
		return label.Stamp, err
	}

	stamp, err := parseCell(text)
	if errors.Is(err, errNoMatch) {
		return parseQuarter(text)
	}
	return stamp, err
}

// parseCell reads a text that holds a date and nothing else.
func parseCell(text string) (Stamp, error) {
	if stamp, ok := parseISO(text); ok {
		return stamp, nil
	}
	if len(text) > longestCell {
		return Stamp{}, errNoMatch
	}

	text = strings.Join(strings.Fields(normalize(text)), " ")
	if serialDay.MatchString(text) {
		return serialStamp(text), nil
	}
	text = strings.TrimLeft(skipWeekday(text), " ,.")
	if startsWithLetter(text) {
		text = yearAfterClock.ReplaceAllString(text, "$1 $3 $2$4")
	}

	m := grammar{}.scan(text)
	if m.err != nil {
		return Stamp{}, m.err
	}
	return m.Stamp, checkEnd(m)
}

// checkEnd judges what follows the date in a cell.
func checkEnd(m match) error {
	switch {
	case m.rest == "":
		return nil
	case m.Grain != Clock && (m.rest == "z" || strings.Trim(skipWeekday(m.rest), " ,./") == ""):
		return nil
	case m.Zoned && afterOffset.MatchString(m.rest):
		return nil
	case m.Grain == Clock && unknownZone.MatchString(m.rest):
		return ErrZoneName
	}
	return errNoMatch
}

// parseISO is a short cut for the two spellings that most lines have. The grammar gives the same, more slowly.
func parseISO(text string) (Stamp, bool) {
	if len(text) < len(time.DateTime) || text[4] != '-' {
		return Stamp{}, false
	}

	if len(text) == len(time.DateTime) {
		wall, err := time.Parse(time.DateTime, text)
		stamp := At(wall)
		stamp.Zoned = false
		return stamp, err == nil
	}
	if text[len(time.DateOnly)] != 'T' {
		return Stamp{}, false
	}
	at, err := time.ParseInLocation(time.RFC3339, text, time.UTC)
	return At(at), err == nil
}

// skipWeekday returns what follows a weekday's name at the start of text, or else text.
func skipWeekday(text string) string {
	word, rest := cutLetters(strings.TrimLeft(text, " ,"))
	if nameNumber(weekdayNames, word) == 0 {
		return text
	}
	return rest
}

// serialStamp rounds to a second, since a spreadsheet saves too few digits for more.
func serialStamp(text string) Stamp {
	days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // serialDay admits only numbers
	wall := midnight(1899, 12, 30).Add(time.Duration(math.Round(days*24*60*60)) * time.Second)
	if days == math.Trunc(days) {
		return dayOf(wall)
	}

	stamp := At(wall)
	stamp.Zoned = false
	return stamp
}
