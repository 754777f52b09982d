package canon

import (
	"bytes"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Dates and times are parsed by hand. Trying the layouts of time.Parse in turn would cost more than all the rest of a
// comparison, and it stops at nanoseconds.

const dateLength = len(time.DateOnly)

var infinities = map[string]string{"infinity": "infinity", "-infinity": "-infinity"}

// notDigits is what twoDigits returns for anything else. It is out of range for every part of a date or a time.
const notDigits = 100

// twoDigits reads the number that text starts with.
func twoDigits(text []byte) int {
	if len(text) < 2 || !isDigit(text[0]) || !isDigit(text[1]) {
		return notDigits
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func appendTwoDigits(out []byte, number int) []byte {
	return append(out, '0'+byte(number/10), '0'+byte(number%10))
}

type date struct {
	year  int
	month time.Month
	day   int
}

// parseDate returns the date that text starts with, if it is one that exists.
func parseDate(text []byte) (date, bool) {
	if len(text) < dateLength || text[4] != '-' || text[7] != '-' {
		return date{}, false
	}
	century := twoDigits(text)
	yearInCentury := twoDigits(text[2:])
	if century == notDigits || yearInCentury == notDigits {
		return date{}, false
	}

	d := date{year: century*100 + yearInCentury, month: time.Month(twoDigits(text[5:])), day: twoDigits(text[8:])}
	if d.month < time.January || d.month > time.December || d.day < 1 {
		return date{}, false
	}
	return d, d.day <= 28 || d.day <= time.Date(d.year, d.month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// HasISODate reports whether a cell starts with a date such as 2026-03-01.
func HasISODate(cell []byte) bool {
	_, ok := parseDate(cell)
	return ok
}

// at returns a time of this day in UTC, without its fraction.
func (d date) at(c clock) time.Time {
	return time.Date(d.year, d.month, d.day, c.hour, c.minute, c.second, 0, time.UTC)
}

// clock is a time of day.
type clock struct {
	hour   int
	minute int
	second int
	// fraction has the digits after the point.
	fraction []byte
}

// cutClock reads 15:04, 15:04:05 or 15:04:05.999 from the start of a text.
func cutClock(text []byte) (c clock, rest []byte, ok bool) {
	if len(text) < len("15:04") || text[2] != ':' {
		return c, nil, false
	}
	c.hour = twoDigits(text)
	c.minute = twoDigits(text[3:])
	rest = text[len("15:04"):]

	if len(rest) >= len(":05") && rest[0] == ':' {
		c.second = twoDigits(rest[1:])
		rest = rest[len(":05"):]
		if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
			c.fraction, rest = digits(rest[1:])
		}
	}
	return c, rest, c.hour < 24 && c.minute < 60 && c.second < 60
}

func (c clock) appendTo(out []byte) []byte {
	out = appendTwoDigits(out, c.hour)
	out = append(out, ':')
	out = appendTwoDigits(out, c.minute)
	out = append(out, ':')
	out = appendTwoDigits(out, c.second)
	return appendFraction(out, c.fraction)
}

// parseOffset reads Z, UTC, +03, +0300, +03:00 or +03:00:00, in seconds.
func parseOffset(text []byte) (offset int, ok bool) {
	const hour = 3600

	text = bytes.TrimPrefix(text, []byte(" "))
	if string(text) == "Z" || string(text) == "z" || string(text) == "UTC" {
		return 0, true
	}
	if len(text) < len("+03") || text[0] != '+' && text[0] != '-' {
		return 0, false
	}

	rest := text[1:]
	for unit := hour; unit > 0 && len(rest) > 0; unit /= 60 {
		if unit < hour && rest[0] == ':' {
			rest = rest[1:]
		}
		part := twoDigits(rest)
		if part >= 60 || part*unit >= 24*hour {
			return 0, false
		}
		offset += part * unit
		rest = rest[2:]
	}

	if text[0] == '-' {
		offset = -offset
	}
	return offset, len(rest) == 0
}

// appendInstant appends RFC 3339 in UTC. A wall-clock time that the zone skips is no instant: it gets no Z, and so
// equals only the same wall-clock time.
func appendInstant(out, cell []byte, zone *time.Location) ([]byte, bool) {
	day, ok := parseDate(cell)
	if !ok || len(cell) == dateLength {
		return out, false
	}
	if separator := cell[dateLength]; separator != ' ' && separator != 'T' && separator != 't' {
		return out, false
	}
	c, rest, ok := cutClock(cell[dateLength+1:])
	offset, hasZone := parseOffset(rest)
	if !ok || !hasZone && len(rest) > 0 {
		return out, false
	}

	if offset == 0 && (hasZone || zone == time.UTC) {
		out = appendWallTime(out, cell[:dateLength], c)
		return append(out, 'Z'), true
	}

	wall := day.at(c)
	at := wall.Add(-time.Duration(offset) * time.Second)
	if !hasZone {
		at = calendar.Place(wall, zone).UTC()
		if !calendar.Wall(at, zone).Equal(wall) {
			return appendWallTime(out, cell[:dateLength], c), true
		}
	}

	// The fraction goes before the Z.
	out = at.AppendFormat(out, time.RFC3339)
	out = appendFraction(out[:len(out)-1], c.fraction)
	return append(out, 'Z'), true
}

func appendWallTime(out, day []byte, c clock) []byte {
	out = append(out, day...)
	out = append(out, 'T')
	return c.appendTo(out)
}

// SplitInstant returns the whole seconds of a canonical instant, and the digits of its fraction.
func SplitInstant(canonical []byte) (whole time.Time, fraction []byte, ok bool) {
	movedYears := 0
	if !HasISODate(canonical) {
		canonical, movedYears, _ = moveNear(canonical)
	}
	day, ok := parseDate(canonical)
	if !ok || len(canonical) <= len(time.DateTime) {
		return whole, nil, false
	}
	day.year += movedYears

	c, rest, ok := cutClock(canonical[dateLength+1:])
	return day.at(c), c.fraction, ok && string(rest) == "Z"
}

// appendDate also takes a midnight with no zone, which is how many programs export a date.
func appendDate(out, cell []byte) ([]byte, bool) {
	if !HasISODate(cell) {
		return out, false
	}
	if len(cell) > dateLength {
		c, rest, ok := cutClock(cell[dateLength+1:])
		isMidnight := c.hour == 0 && c.minute == 0 && c.second == 0 && len(trimZeros(c.fraction)) == 0
		if !ok || len(rest) > 0 || !isMidnight {
			return out, false
		}
	}
	return append(out, cell[:dateLength]...), true
}

func appendTime(out, cell []byte) ([]byte, bool) {
	c, rest, ok := cutClock(cell)
	isEndOfDay := c.hour == 24 && c.minute == 0 && c.second == 0
	if !ok && !isEndOfDay || len(rest) > 0 {
		return out, false
	}
	return c.appendTo(out), true
}
