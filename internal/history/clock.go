package history

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestTime keeps a cell of prose away from the patterns.
const longestTime = 100

var (
	errZoneName = errors.New("ends in a word that is not UTC or an offset: write an offset such as -05:00, or drop the zone's name and give it as --listing-timezone")

	// The groups are the date, hour, minute, second, fraction, a or p, and zone.
	dateAndClock = regexp.MustCompile(`^(.+)[ t_](\d\d?)(?:[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?)?` +
		`(?: ?([ap])\.?m\.?)? ?((?:[+-]\d|z$|[a-z]{3}).*)?$`)
	// A name after an offset adds nothing: +0100 CET, +01:00[Europe/Berlin].
	zoneOffset = regexp.MustCompile(`^(?:z|utc|gmt|(?:utc|gmt)? ?([+-])([01]?\d)(?::?([0-5]\d))?(?: [a-z]+| [+-]\d+)?)(?: ?[(\[].*[)\]])?$`)
	// As in 20260301T180500Z.
	compactTime = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:[t _-]?(\d\d)(?::?(\d\d)(?::?(\d\d))?)?(\D.*)?)?$`)
	// As date and git log write it: Sun Mar 1 18:05:00 2026 +0100.
	yearAfterClock = regexp.MustCompile(`^([a-z]{3} [a-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: [a-z]+)?) (\d{4})( .*)?$`)
	// The days that a spreadsheet counts, from 1982 to 2091.
	serialDay = regexp.MustCompile(`^[3-6]\d{4}(?:[.,]\d+)?$`)
)

// parseArrival reads the time at which something arrived.
func parseArrival(text string) (stamp, error) {
	if t, ok := parseUnix(text); ok {
		return stampOf(t, true)
	}
	s, err := parseStamp(text)
	if err == nil && s.grain != dayOrLess {
		err = errNotTime
	}
	return s, err
}

// parsePeriod reads a period's label.
func parsePeriod(text string) (stamp, error) {
	if len(text) == len("202603") && leadingDigits(text) == text {
		text = text[:4] + "-" + text[4:]
	}
	s, err := parseStamp(text)
	if errors.Is(err, errNotTime) {
		err = errNotPeriod
	}
	return s, err
}

func parseStamp(text string) (stamp, error) {
	if layout, zoned := isoLayout(text); layout != "" {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return stampOf(t, zoned)
		}
	}
	if len(text) > longestTime {
		return stamp{}, errNotTime
	}
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if serialDay.MatchString(text) {
		return stampOf(serialTime(text), false)
	}
	if p := compactTime.FindStringSubmatch(text); p != nil {
		text = p[1] + "-" + p[2] + "-" + p[3] + "t" + cmp.Or(p[4], "00") + ":" + cmp.Or(p[5], "00") + ":" + cmp.Or(p[6], "00") + p[7]
	} else if p := yearAfterClock.FindStringSubmatch(text); p != nil {
		text = p[1] + " " + p[3] + " " + p[2] + p[4]
	}
	if !strings.Contains(text, ":") {
		if s, err := parseDate(text); !errors.Is(err, errNotTime) {
			return s, err
		}
	}
	return parseDateAndClock(text)
}

// isoLayout picks the one layout that text could have if a program wrote it.
// Most histories take only this path, which is many times quicker than the patterns.
func isoLayout(text string) (layout string, zoned bool) {
	const dateEnd, clockEnd = len(time.DateOnly), len(time.DateTime)
	switch {
	case len(text) < dateEnd || text[4] != '-':
		return "", false
	case len(text) == dateEnd:
		return time.DateOnly, false
	case len(text) == len("2006-01-02T15"):
		return "2006-01-02T15", false
	case len(text) < clockEnd:
		return "2006-01-02 15:04", false
	}
	zoned = strings.ContainsAny(text[clockEnd:], "Z+-")
	switch {
	case text[dateEnd] == 'T' && zoned:
		return time.RFC3339, true
	case text[dateEnd] == 'T':
		return "2006-01-02T15:04:05", false
	case zoned && text[len(text)-len(" -0700")] == ' ':
		return "2006-01-02 15:04:05 -0700", true
	case zoned:
		return "2006-01-02 15:04:05Z07:00", true
	}
	return time.DateTime, false
}

func parseDateAndClock(text string) (stamp, error) {
	p := dateAndClock.FindStringSubmatch(text)
	if p == nil {
		return stamp{}, errNotTime
	}
	s, err := parseDate(strings.TrimSuffix(p[1], " at"))
	if err != nil {
		return stamp{}, err
	}
	hour, minute, second, half, zone := atoi(p[2]), atoi(p[3]), atoi(p[4]), p[6], p[7]
	if s.grain != dayOrLess || hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 {
		return stamp{}, errNotTime
	}
	switch half {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	s.setClock(hour, minute, second, atoi((p[5] + "000000000")[:9]))
	if zone == "" {
		return s, nil
	}
	offset := zoneOffset.FindStringSubmatch(zone)
	if offset == nil {
		return stamp{}, errZoneName
	}
	s.offset, s.zoned = int16(60*atoi(offset[2])+atoi(offset[3])), true
	if offset[1] == "-" {
		s.offset = -s.offset
	}
	return s, nil
}

// serialTime rounds to a second, since a spreadsheet saves too few digits for more.
func serialTime(text string) time.Time {
	days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // serialDay admits only numbers
	dayZero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	return dayZero.Add(time.Duration(math.Round(days*24*60*60)) * time.Second)
}

// parseUnix reads seconds since 1970, or their thousandths, millionths or
// billionths. From 2001 to 2286 the seconds have ten digits, which tells the unit.
func parseUnix(text string) (time.Time, bool) {
	whole := leadingDigits(text)
	if len(whole) < 10 || len(whole) > 19 || len(whole)%3 != 1 {
		return time.Time{}, false
	}
	fraction := strings.TrimPrefix(text[len(whole):], ".")
	if leadingDigits(fraction) != fraction {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(whole[:10], 10, 64) // ten digits fit
	return time.Unix(seconds, int64(atoi((whole[10:] + fraction + "000000000")[:9]))).UTC(), true
}
