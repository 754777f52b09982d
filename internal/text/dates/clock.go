package dates

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// clock is a time of day at the start of a text.
type clock struct {
	time time.Duration
	// fields counts the hour, the minute and the second, as far as they are written.
	fields int
	// hourDigits is 1 for an hour with no leading zero.
	hourDigits int
	// mark stands between the fields. It is empty for 051407.
	mark string
	// twelveHour is set if am or pm follows.
	twelveHour bool
	rest       string
}

// withClock adds to a day the time that follows it, if one does.
func (g grammar) withClock(day match) match {
	separator, text := g.cutClockSeparator(day.rest)
	c, ok := cutClock(text)
	if !ok || separator == "" || separator == "+" && c.fields < 3 {
		return day
	}

	if !g.inPath && (separator == "t" || separator == " ") && c.hasOffsetForMinute() {
		c = clock{time: c.time.Truncate(time.Hour), rest: text[c.hourDigits:]}
	}

	timed := day
	timed.Stamp, timed.rest = g.withZone(day.Stamp, c)
	if !g.inPath || isSurelyTime(separator, c, timed) {
		return timed
	}

	// The 05 of 2026-03-01-05.csv is as often the number of a part. The caller may know which.
	if endsWord(timed.rest) {
		day.Finer = timed.Stamp
		day.HasFiner = true
		day.FinerIsFolder = separator == "/" && c.fields == 1 && endsFolder(timed.rest)
	}
	return day
}

// hasOffsetForMinute detects a 05-08 that ends a cell, which ISO 8601 reads as five o'clock, eight hours behind UTC.
// A path, which may not hold a colon, means eight minutes past by it.
func (c clock) hasOffsetForMinute() bool {
	minutes := c.time % time.Hour / time.Minute
	return c.mark == "-" && c.fields == 2 && c.rest == "" && !c.twelveHour && 1 <= minutes && minutes <= 12
}

// isSurelyTime reports whether the digits after a day in a path can be nothing but its time.
func isSurelyTime(separator string, c clock, timed match) bool {
	hasZone := timed.ZoneName != "" || timed.Zoned && timed.Offset >= 0
	if separator == "t" || c.mark == ":" || c.twelveHour || hasZone {
		return true
	}
	if separator == "/" && c.fields > 1 {
		return false
	}
	return endsFolder(timed.rest) && c.hourDigits == 2
}

// cutClockSeparator reads what stands between a day and its time. A + is how a URL writes a space.
func (g grammar) cutClockSeparator(text string) (separator, rest string) {
	if !g.inPath {
		if !startsWithDigit(strings.TrimPrefix(text, ".")) {
			// Hungarian and Korean end a date with a dot.
			text = strings.TrimPrefix(text, ".")
		}
		text = skipWeekday(text)
	}
	for _, long := range [...]string{", at ", " at ", ", ", " - ", "_t", "-t"} {
		if rest, found := strings.CutPrefix(text, long); found {
			return long, rest
		}
	}
	return cutOneOf(text, "t _-/:.+")
}

// cutClock reads 5, 05:14, 05-14-07, 05.14.07.318, 0514 or 051407, and am or pm after any of them.
func cutClock(text string) (clock, bool) {
	digits, rest := cutDigits(text)
	c := clock{hourDigits: min(len(digits), 2), fields: 1}

	var fields [3]string
	var fraction string
	switch len(digits) {
	case 1, 2:
		fields[0] = digits
		for c.fields < 3 {
			mark, field, afterField := cutClockField(rest, c.mark)
			if field == "" {
				break
			}
			fields[c.fields] = field
			c.fields++
			c.mark = cmp.Or(c.mark, mark)
			rest = afterField
		}
	case 4, 6, 9:
		c.fields = min(len(digits)/2, 3)
		for i := range c.fields {
			fields[i] = digits[2*i : 2*i+2]
		}
		fraction = digits[2*c.fields:]
	default:
		return clock{}, false
	}
	if c.fields == 3 && fraction == "" {
		fraction, rest = cutFraction(rest, c.mark)
	}

	hour := number(fields[0])
	if afternoon, afterHalf, ok := cutHalfOfDay(rest); ok && hour <= 12 {
		hour %= 12
		if afternoon {
			hour += 12
		}
		c.twelveHour = true
		rest = afterHalf
	}

	minute := number(fields[1])
	second := number(fields[2])
	c.time = timeOfDay(hour, minute, second, nanoseconds(fraction))
	c.rest = rest
	return c, hour < 24 && minute < 60 && second < 60
}

// cutClockField reads the minute or the second. previous is the mark before the minute, if that has been read.
func cutClockField(text, previous string) (mark, field, rest string) {
	mark, rest = cutOneOf(text, ":.-_")
	field, rest = cutDigits(rest)

	switch {
	case mark == "", previous != "" && mark != previous && previous+mark != ":.":
	case len(field) != 2 && (len(field) != 1 || mark != ":"), number(field) > 59 && mark != ":":
	case mark == "-" && strings.HasPrefix(rest, ":"):
		// This is the offset of T05-08:00.
	default:
		return mark, field, rest
	}
	return "", "", text
}

// cutFraction reads the .318 of a second. A name that may not hold a dot has the clock's own mark there.
func cutFraction(text, clockMark string) (fraction, rest string) {
	mark, rest := cutOneOf(text, ".,"+clockMark)
	fraction, rest = cutDigits(rest)

	isDecimalMark := mark == "." || mark == ","
	if mark == "" || fraction == "" || !isDecimalMark && len(fraction) != 3 && len(fraction) != 6 {
		return "", text
	}
	return fraction, rest
}

func cutHalfOfDay(text string) (afternoon bool, rest string, ok bool) {
	_, text = cutOneOf(text, " _-")
	half, text := cutOneOf(text, "ap")
	if half == "" {
		return false, "", false
	}

	for _, ending := range [...]string{".m.", ".m", "m.", "m"} {
		if rest, found := strings.CutPrefix(text, ending); found && endsWord(rest) {
			return half == "p", rest, true
		}
	}
	return false, "", false
}

// withZone gives a day its time, and the zone that follows the time if one does.
func (g grammar) withZone(day Stamp, c clock) (stamp Stamp, rest string) {
	stamp = day
	stamp.Time = c.time
	stamp.Grain = Clock

	_, text := cutOneOf(c.rest, " _-")
	word, afterWord := cutLetters(text)
	switch {
	case word == "z" && endsWord(afterWord):
		stamp.Zoned = true
		return stamp, afterWord

	case word == "utc" || word == "gmt":
		stamp.Zoned = true
		c.rest = afterWord

	case slices.Contains(zoneNames, word) && endsWord(afterWord):
		stamp.ZoneName = strings.Clone(word)
		return stamp, afterWord
	}

	offset, rest, ok := g.cutOffset(c)
	if !ok {
		return stamp, c.rest
	}
	stamp.Offset = offset
	stamp.Zoned = true
	return stamp, rest
}

// cutOffset reads the +01, -0800, +5:30 or +05-30 that follows a time.
func (g grammar) cutOffset(c clock) (offset time.Duration, rest string, ok bool) {
	sign, text := cutOneOf(strings.TrimPrefix(c.rest, " "), "+-")
	hours, rest := cutDigits(text)
	if sign == "" || hours == "" || len(hours) > 4 {
		return 0, "", false
	}

	var minutes string
	if len(hours) > 2 {
		minutes = hours[len(hours)-2:]
		hours = hours[:len(hours)-2]
	} else if _, field, afterField := cutClockField(rest, ""); len(field) == 2 {
		minutes = field
		rest = afterField
	}
	if number(hours) > 19 || number(minutes) > 59 {
		return 0, "", false
	}

	offset = time.Duration(60*number(hours)+number(minutes)) * time.Minute
	if sign == "+" {
		return offset, rest, true
	}
	if g.inPath {
		// A hyphen also comes before the number of a part, so the offset must be one that a zone could have.
		possible := len(hours) == 2 && offset <= 12*time.Hour && offset%(30*time.Minute) == 0 && endsWord(rest)
		distinct := minutes != "" && offset > 0 || c.mark == ":" || endsFolder(rest)
		if !possible || !distinct {
			return 0, "", false
		}
	}
	return -offset, rest, true
}
