package dates

import (
	"strings"
	"time"
)

// digitRun reads a date with no separators: 202603, 20260301, 2026030105, 20260301051407, 01032026 or Unix time.
func (g grammar) digitRun(run part) match {
	m := g.yearFirstDigits(run)
	if m.err == nil {
		return m
	}

	if len(run.digits) == 8 && isRecentCentury(run.digits[4:]) {
		// The month of a date with its year first is never 19 or 20, so no text reads both ways.
		yearLast := matchOf(newYearLast(number(run.digits[:2]), number(run.digits[2:4]), number(run.digits[4:])))
		if yearLast.err == nil {
			return yearLast.before(run.rest).spelled(weak)
		}
	}
	if at, rest, ok := cutUnixTime(run.from); ok && at.Year() < 2100 {
		return matchOf(At(at), nil).before(rest).spelled(unixTime)
	}
	return m
}

func (g grammar) yearFirstDigits(run part) match {
	digits := run.digits
	// With no separators to go by, only two centuries count, so that fewer serial numbers pass for dates.
	if g.inPath && !isRecentCentury(digits) {
		return noMatch
	}

	switch len(digits) {
	case len("202603"):
		return g.monthDigits(run)
	case len("20260301"), len("2026030105"), len("202603010514"), len("20260301051407"), len("20260301051407318"):
	default:
		return noMatch
	}

	m := matchOf(newDay(number(digits[:4]), number(digits[4:6]), number(digits[6:8]))).before(run.rest)
	if m.err != nil || len(digits) == len("20260301") {
		return m
	}
	c, ok := cutClock(run.from[len("20260301"):])
	if !ok {
		return noMatch
	}
	m.Stamp, m.rest = g.withZone(m.Stamp, c)
	return m
}

// monthDigits reads 202603, and 202603/01 where the day is a folder or a whole name.
func (g grammar) monthDigits(run part) match {
	year := number(run.digits[:4])
	month := part{digits: run.digits[4:], value: number(run.digits[4:]), rest: run.rest}

	day := g.next(month)
	if day.isSmall() && day.separator == "/" && g.continuesDate(month, day) {
		return matchOf(newDay(year, month.value, day.value)).before(day.rest)
	}
	return matchOf(newMonth(year, month.value)).before(run.rest)
}

// cutUnixTime reads seconds since 1970, or their thousandths, millionths or billionths.
// From 2001 to 2286 the seconds have ten digits, which tells the unit.
func cutUnixTime(text string) (at time.Time, rest string, ok bool) {
	whole, rest := cutDigits(text)
	if len(whole) < 10 || len(whole) > 19 || len(whole)%3 != 1 || whole[0] == '0' {
		return time.Time{}, "", false
	}

	fraction := whole[10:]
	if afterMark, found := strings.CutPrefix(rest, "."); found && startsWithDigit(afterMark) {
		var decimals string
		decimals, rest = cutDigits(afterMark)
		fraction += decimals
	}
	seconds := int64(number(whole[:5]))*100_000 + int64(number(whole[5:10]))
	return time.Unix(seconds, int64(nanoseconds(fraction))).UTC(), rest, true
}
