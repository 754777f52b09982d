package canon

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// These are parsed by hand because trying layouts of time.Parse in turn costs
// more than all the rest of a comparison, and because it stops at nanoseconds.

const (
	dateLength = len(time.DateOnly)
	// seconds is a canonical instant up to its fraction.
	seconds = "2006-01-02T15:04:05"
)

var endless = map[string]string{"infinity": "infinity", "-infinity": "-infinity"}

// two reads two digits, and returns 100 if they are not.
func two(text []byte) int {
	if len(text) < 2 || !isDigit(text[0]) || !isDigit(text[1]) {
		return 100
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

// dateOf returns the date that text starts with, if it is one that exists.
func dateOf(text []byte) (year, month, day int, ok bool) {
	if len(text) < dateLength || text[4] != '-' || text[7] != '-' {
		return 0, 0, 0, false
	}
	century, inCentury := two(text), two(text[2:])
	year, month, day = century*100+inCentury, two(text[5:]), two(text[8:])
	ok = century < 100 && inCentury < 100 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= 28 || day <= time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day())
	return year, month, day, ok
}

func isDate(text []byte) bool {
	_, _, _, ok := dateOf(text)
	return ok
}

// clock is a time of day.
type clock struct {
	hour, minute, second int
	fraction             []byte
}

func cutClock(text []byte) (c clock, rest []byte, ok bool) {
	if len(text) < len("15:04") || text[2] != ':' {
		return c, nil, false
	}
	if c.hour, c.minute, rest = two(text), two(text[3:]), text[5:]; len(rest) >= 3 && rest[0] == ':' {
		if c.second, rest = two(rest[1:]), rest[3:]; len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
			c.fraction, rest = digits(rest[1:])
		}
	}
	return c, rest, c.hour < 24 && c.minute < 60 && c.second < 60
}

func (c clock) appendTo(out []byte) []byte {
	pair := func(n int) (byte, byte) { return '0' + byte(n/10), '0' + byte(n%10) }
	h1, h2 := pair(c.hour)
	m1, m2 := pair(c.minute)
	s1, s2 := pair(c.second)
	return appendFraction(append(out, h1, h2, ':', m1, m2, ':', s1, s2), c.fraction)
}

// offsetOf reads Z, UTC, +03, +0300, +03:00 or +03:00:00, in seconds.
func offsetOf(text []byte) (offset int, ok bool) {
	if text = bytes.TrimPrefix(text, []byte(" ")); string(text) == "Z" || string(text) == "z" || string(text) == "UTC" {
		return 0, true
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	rest := text[1:]
	for unit := 3600; unit > 0 && len(rest) > 0; unit /= 60 {
		if unit < 3600 && rest[0] == ':' {
			rest = rest[1:]
		}
		part := two(rest)
		if part >= 60 || part*unit >= 24*3600 {
			return 0, false
		}
		offset, rest = offset+part*unit, rest[2:]
	}
	if text[0] == '-' {
		offset = -offset
	}
	return offset, len(rest) == 0
}

// appendInstant appends RFC 3339 in UTC. A wall-clock time that the zone skips
// is no instant: it gets no Z, and so equals only the same wall-clock time.
func appendInstant(out, cell []byte, zone *time.Location) ([]byte, bool) {
	year, month, day, ok := dateOf(cell)
	if !ok || len(cell) == dateLength || cell[dateLength] != ' ' && cell[dateLength]|0x20 != 't' {
		return out, false
	}
	c, rest, ok := cutClock(cell[dateLength+1:])
	offset, zoned := offsetOf(rest)
	if !ok || !zoned && len(rest) > 0 {
		return out, false
	}
	asWritten := func() []byte { return c.appendTo(append(append(out, cell[:dateLength]...), 'T')) }
	if offset == 0 && (zoned || zone == time.UTC) {
		return append(asWritten(), 'Z'), true
	}
	wall := time.Date(year, time.Month(month), day, c.hour, c.minute, c.second, 0, time.UTC)
	at := wall.Add(-time.Duration(offset) * time.Second)
	if !zoned {
		if at = calendar.Place(wall, zone).UTC(); !calendar.Wall(at, zone).Equal(wall) {
			return asWritten(), true
		}
	}
	out = at.AppendFormat(out, time.RFC3339)
	return append(appendFraction(out[:len(out)-1], c.fraction), 'Z'), true
}

// SplitInstant returns the whole seconds of a canonical instant, and the digits of its fraction.
func SplitInstant(canonical []byte) (whole time.Time, fraction []byte, ok bool) {
	moved := 0
	if !isDate(canonical) {
		canonical, moved, _ = moveNear(canonical)
	}
	year, month, day, ok := dateOf(canonical)
	if !ok || len(canonical) <= len(seconds) {
		return whole, nil, false
	}

	c, rest, ok := cutClock(canonical[dateLength+1:])
	whole = time.Date(year+moved, time.Month(month), day, c.hour, c.minute, c.second, 0, time.UTC)
	return whole, c.fraction, ok && string(rest) == "Z"
}

// appendDate also takes a midnight with no zone, as which many programs export a date.
func appendDate(out, cell []byte) ([]byte, bool) {
	if !isDate(cell) {
		return out, false
	}
	if len(cell) > dateLength {
		c, rest, ok := cutClock(cell[dateLength+1:])
		if !ok || len(rest) > 0 || c.hour+c.minute+c.second+len(trimZeros(c.fraction)) > 0 {
			return out, false
		}
	}
	return append(out, cell[:dateLength]...), true
}

func appendTime(out, cell []byte) ([]byte, bool) {
	c, rest, ok := cutClock(cell)
	if endOfDay := c.hour == 24 && c.minute+c.second == 0; !ok && !endOfDay || len(rest) > 0 {
		return out, false
	}
	return c.appendTo(out), true
}

var otherDate = regexp.MustCompile(`^(?:(\d\d?)[./-](\d\d?)[./-](\d{4})|(\d{4})/(\d\d?)/(\d\d?))(?:[ T](\d\d?)(:\d\d.*?)( ?[AP]M)?)?$`)

// mayBeOtherDate spares most cells the pattern.
func mayBeOtherDate(cell []byte) bool {
	run, rest := digits(cell)
	return len(cell) >= len("1/1/2026") && len(cell) < 40 && len(rest) > 0 &&
		(len(run) <= 2 && (rest[0] == '.' || rest[0] == '-') || len(run) <= 4 && rest[0] == '/')
}

// HasOtherDate reports whether a cell is a date in a layout that needs a date order.
func HasOtherDate(cell []byte) bool { return mayBeOtherDate(cell) && otherDate.Match(cell) }

// HasISODate reports whether a cell starts with a date such as 2026-03-01.
func HasISODate(cell []byte) bool { return isDate(cell) }

// isoDate rewrites a date in another layout, if the rule says how to read it.
func (r *Rule) isoDate(cell []byte) []byte {
	if r.DateOrder == "" || !mayBeOtherDate(cell) {
		return cell
	}
	parts := otherDate.FindSubmatch(cell)
	if parts == nil {
		return cell
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(parts[i])) // the pattern admits only digits
		return n
	}
	year, month, day := number(3), number(2), number(1)
	if parts[4] != nil {
		year, month, day = number(4), number(5), number(6)
	} else if r.DateOrder == "mdy" {
		month, day = day, month
	}
	iso := fmt.Appendf(nil, "%04d-%02d-%02d", year, month, day)
	if hour := number(7); parts[7] != nil {
		if parts[9] != nil && hour <= 12 {
			if hour %= 12; bytes.HasSuffix(parts[9], []byte("PM")) {
				hour += 12
			}
		}
		iso = fmt.Appendf(iso, " %02d%s", hour, parts[8])
	}
	return iso
}
