package dates

import (
	"errors"
	"slices"
	"strings"
)

// grammar reads a date at the start of a normalized text.
type grammar struct {
	// inPath says that other words and numbers may surround the date. In a cell there is nothing else.
	inPath bool
}

// match is a date at the start of a text.
type match struct {
	Label
	// rest is the text after the date.
	rest string
	// err is errNoMatch if there is no date, and another error for one that does not exist, such as 2026-02-30.
	err      error
	spelling spelling
}

// spelling says how far a match can be trusted among other numbers.
type spelling uint8

const (
	// plain is for spellings that are hardly ever anything but a date.
	plain spelling = iota
	// weak is for those that a serial number or a version may have by chance, such as 01032026.
	weak
	// unixTime is a count of seconds since 1970.
	unixTime
)

var noMatch = match{err: errNoMatch}

func (m match) found() bool { return !errors.Is(m.err, errNoMatch) }

// matchOf takes what a constructor of stamps returns.
func matchOf(stamp Stamp, err error) match { return match{Label: Label{Stamp: stamp}, err: err} }

// before returns the match with the text that follows it.
func (m match) before(rest string) match {
	m.rest = rest
	return m
}

func (m match) spelled(how spelling) match {
	m.spelling = how
	return m
}

// scan reads a date, and the time of day that may follow it.
func (g grammar) scan(text string) match {
	m := g.date(text)
	if m.err == nil && m.Grain == Day {
		return g.withClock(m)
	}
	return m
}

// part is one of the two or three numbers and names that make a date.
type part struct {
	// separator stands before it.
	separator string
	// digits is empty for a month's name.
	digits string
	value  int
	// from is the text from its start on, and rest the text after it.
	from, rest string
}

func (p part) isYear() bool  { return len(p.digits) == 4 }
func (p part) isSmall() bool { return len(p.digits) == 1 || len(p.digits) == 2 }
func (p part) isName() bool  { return p.digits == "" && p.value > 0 }

func (g grammar) date(text string) match {
	first := g.part(text)
	switch {
	case len(first.digits) > 4:
		return g.digitRun(first)
	case first.isYear():
		return g.yearFirst(first)
	case first.isSmall(), first.isName():
		return g.yearLast(first)
	}
	return g.weekFirst(text)
}

// part reads a number or a month's name. It returns the zero part if text starts with neither.
func (g grammar) part(text string) part {
	digits, rest := cutDigits(text)
	if digits == "" {
		word, rest := cutLetters(text)
		month := g.month(word)
		if month == 0 {
			return part{}
		}
		return part{value: month, from: text, rest: rest}
	}

	p := part{digits: digits, from: text, rest: rest}
	if len(digits) <= 4 {
		p.value = number(digits)
	}
	suffix, afterSuffix := cutLetters(rest)
	if p.isSmall() && (suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th") {
		p.rest = afterSuffix
	}
	return p
}

// month returns the number of a month's name, or 0. In a path only the usual abbreviations count, so Marc is no month.
func (g grammar) month(word string) int {
	month := nameNumber(monthNames, word)
	if g.inPath && month > 0 && len(word) > 3 && word != "sept" && word != monthNames[month-1] {
		return 0
	}
	return month
}

// next reads the separator and the part that follow another part.
func (g grammar) next(previous part) part {
	separator, text := cutWhile(previous.rest, func(c byte) bool { return strings.IndexByte("-/._ ,", c) >= 0 })
	if g.inPath && len(separator) > 1 && separator != ", " && separator != ". " {
		return part{}
	}

	p := g.part(text)
	p.separator = separator
	switch {
	case !p.isSmall() && !p.isName():
		return p
	case p.isSmall() && strings.HasSuffix(separator, " ") && strings.HasPrefix(p.rest, ":"):
		// This is the hour of "Mar 26 18:05".
		return part{}
	case g.inPath && g.belongsToOtherWord(p):
		return part{}
	}
	return p
}

// belongsToOtherWord tells the 1 of 2026/03/1a2b.csv, of 2026-03-1h.csv and of 2026/03/1-3-2026.csv from a day.
func (g grammar) belongsToOtherWord(p part) bool {
	if p.separator == "/" && !endsFolder(p.rest) {
		name, _, _ := strings.Cut(p.from, "/")
		if g.date(name).err == nil {
			return true
		}
		// Writers number their files 0.parquet and 1_0_0.parquet.
		_, afterMark := cutOneOf(p.rest, "_-")
		if p.digits == "0" || len(p.digits) == 1 && startsWithDigit(afterMark) {
			return true
		}
	}

	word, afterWord := cutLetters(p.rest)
	if word == "" || word == "t" && startsWithDigit(afterWord) || g.month(word) > 0 {
		return false
	}
	return p.separator == "/" || len(p.digits) == 1
}

// yearFirst reads 2026-03-01, 2026/Mar/1, 2026-03, 2026-W10, 2026/060 and 2026/0301.
func (g grammar) yearFirst(year part) match {
	_, afterSeparator := cutOneOf(year.rest, "-_/. ")
	if week, rest, ok := cutWeek(afterSeparator); ok {
		return weekOrItsDay(year.value, week, rest)
	}

	month := g.next(year)
	if !month.isSmall() && !month.isName() {
		return g.dayInYear(year, month)
	}

	day := g.next(month)
	if day.isSmall() && g.continuesDate(month, day) {
		return matchOf(newDay(year.value, month.value, day.value)).before(day.rest)
	}

	switch {
	case !g.inPath && month.separator == "." && month.digits == "1":
		// 2026.1 may be what a spreadsheet has left of 2026.10.
		return noMatch
	case g.inPath && len(month.digits) == 1 && !isRecentCentury(year.digits):
		return noMatch
	}
	return matchOf(newMonth(year.value, month.value)).before(month.rest)
}

// continuesDate tells a day from the number of a part, as in 2026-03_01.csv.
func (g grammar) continuesDate(month, day part) bool {
	switch {
	case !g.inPath, endsFolder(day.rest), day.separator == month.separator, month.separator == "/":
		return true
	case day.separator == "/":
		return len(day.digits) == 2 && day.value > 0 && strings.HasPrefix(day.rest, ".")
	}
	return month.isName()
}

// dayInYear reads 2026-060 and 2026/0301. In a path they must end a folder, unlike invoice-2026-060.pdf.
func (g grammar) dayInYear(year, day part) match {
	var m match
	switch {
	case g.inPath && !endsFolder(day.rest):
		return noMatch
	case len(day.digits) == 3:
		m = matchOf(newDayOfYear(year.value, day.value))
	case len(day.digits) == 4:
		m = matchOf(newDay(year.value, day.value/100, day.value%100))
	default:
		return noMatch
	}

	if m.err != nil {
		return noMatch
	}
	return m.before(day.rest).spelled(weak)
}

// cutWeek reads w10, wk10 or week_10. A third digit is left in rest, since it is the weekday of 2026w103.
func cutWeek(text string) (week int, rest string, ok bool) {
	word, rest := cutLetters(text)
	if !slices.Contains(weekWords, word) {
		return 0, "", false
	}

	_, rest = cutOneOf(rest, "-_ ")
	digits, _ := cutDigits(rest)
	if digits == "" || len(digits) > 3 {
		return 0, "", false
	}
	size := min(len(digits), 2)
	return number(digits[:size]), rest[size:], true
}

// weekOrItsDay reads what follows a week's number: nothing, or the weekday of 2026-W10-3.
func weekOrItsDay(year, week int, rest string) match {
	m := matchOf(newWeek(year, week)).before(rest)
	weekday, afterWeekday := cutDigits(strings.TrimPrefix(rest, "-"))
	if m.err != nil || len(weekday) != 1 || weekday < "1" || weekday > "7" {
		return m
	}
	return matchOf(dayOf(m.Wall().AddDate(0, 0, number(weekday)-1)), nil).before(afterWeekday)
}

// weekFirst reads W10-2026 and "week 10, 2026".
func (g grammar) weekFirst(text string) match {
	week, rest, ok := cutWeek(text)
	if !ok {
		return noMatch
	}

	year := g.next(part{rest: rest})
	if !year.isYear() || year.separator == "" || g.startsOtherDate(year, Month) {
		return noMatch
	}
	return matchOf(newWeek(year.value, week)).before(year.rest)
}

// yearLast reads 25.03.2026, 3/25/26, 23MAR2021, "March 25th, 2026", 03/2026, March_2026 and Mar-26.
func (g grammar) yearLast(first part) match {
	second := g.next(first)
	switch {
	case second.isYear():
		return g.monthAndYear(first, second)
	case first.isName() && second.isName(), !second.isSmall() && !second.isName():
		return noMatch
	}

	year := g.next(second)
	switch {
	case year.isYear():
		return g.dayWithFullYear(first, second, year)
	case year.isSmall():
		return g.dayWithShortYear(first, second, year)
	case !g.inPath && len(first.from) == len("mar-26") && first.isName() && second.separator == "-":
		// Excel saves 2026-03 as Mar-26, whereas "Mar 26" is a day with no year.
		return matchOf(newMonth(fullYear(second.value), first.value)).before(second.rest)
	}
	return noMatch
}

func (g grammar) monthAndYear(month, year part) match {
	if g.startsOtherDate(year, Month) {
		return noMatch
	}

	m := matchOf(newMonth(year.value, month.value)).before(year.rest)
	if month.isName() {
		return m
	}
	if g.inPath && year.separator == "/" && len(month.digits) == 1 {
		return noMatch
	}
	return m.spelled(weak)
}

func (g grammar) dayWithFullYear(first, second, year part) match {
	numeric := first.isSmall() && second.isSmall()
	if g.inPath && numeric && second.separator != year.separator {
		return noMatch
	}

	// Folders run from the year down far more often than up to it, so there a mere month is enough to claim the year.
	longest := Week
	if year.separator == "/" {
		longest = Month
	}
	if g.startsOtherDate(year, longest) && !g.startsWithFullClock(year.rest) {
		return noMatch
	}
	return dayOfParts(first, second, year.value).before(year.rest)
}

func (g grammar) dayWithShortYear(first, second, year part) match {
	if first.isSmall() && second.isSmall() {
		// With hyphens, the year is as often first as last. In a path, 1.2.10 is a version.
		mark := second.separator[:1]
		if g.inPath || mark != "/" && mark != "." || !strings.HasPrefix(year.separator, mark) {
			return noMatch
		}
	}
	if g.inPath && (len(year.digits) != 2 || year.separator == "/") {
		return noMatch
	}
	return dayOfParts(first, second, fullYear(year.value)).before(year.rest).spelled(weak)
}

// dayOfParts takes a day and a month in either order.
func dayOfParts(first, second part, year int) match {
	switch {
	case first.isName():
		return matchOf(newDay(year, first.value, second.value))
	case second.isName():
		return matchOf(newDay(year, second.value, first.value))
	}

	m := matchOf(newYearLast(first.value, second.value, year))
	m.Dotted = strings.HasPrefix(second.separator, ".")
	return m
}

// startsOtherDate reports whether a year in a path is the start of a date no longer than longest,
// as in team-01-02-2026-03-01.csv. The numbers before it are then not its day and month.
func (g grammar) startsOtherDate(year part, longest Grain) bool {
	if !g.inPath {
		return false
	}
	m := g.yearFirst(year)
	return m.err == nil && m.spelling == plain && m.Grain <= longest
}

// startsWithFullClock detects the end of 01-03-2026-05-14-07, in which 2026-05-14 is no date.
func (g grammar) startsWithFullClock(text string) bool {
	_, text = cutOneOf(text, "-_. ")
	c, ok := cutClock(text)
	next, _ := cutDigits(strings.TrimLeft(c.rest, "-_."))
	return ok && c.fields == 3 && len(next) != 2
}
