package canon

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
)

// otherDate matches a date that is not written as ISO 8601 has it, such as 03/04/2026 1:00 PM or 2026/4/3.
var otherDate = regexp.MustCompile(
	`^(?:(\d\d?)[./-](\d\d?)[./-](\d{4})|(\d{4})/(\d\d?)/(\d\d?))(?:[ T](\d\d?)(:\d\d.*?)( ?[AP]M)?)?$`)

// The groups of otherDate. The first three are set if the year comes last, and the next three if it comes first.
const (
	firstNumber = 1 + iota
	secondNumber
	trailingYear
	leadingYear
	monthAfterYear
	dayAfterYear
	hourOfDay
	afterHour
	halfOfDay
)

// mayBeOtherDate spares most cells the pattern.
func mayBeOtherDate(cell []byte) bool {
	const tooLong = 40

	number, rest := digits(cell)
	if len(cell) < len("1/1/2026") || len(cell) >= tooLong || len(rest) == 0 {
		return false
	}
	if rest[0] == '/' {
		return len(number) <= 4
	}
	return len(number) <= 2 && (rest[0] == '.' || rest[0] == '-')
}

// HasOtherDate reports whether a cell is a date in a layout that needs a date order.
func HasOtherDate(cell []byte) bool { return mayBeOtherDate(cell) && otherDate.Match(cell) }

// isoDate rewrites a date in another layout, if the rule says how to read it.
func (r *Rule) isoDate(cell []byte) []byte {
	if r.DateOrder == "" || !mayBeOtherDate(cell) {
		return cell
	}
	groups := otherDate.FindSubmatch(cell)
	if groups == nil {
		return cell
	}
	number := func(group int) int {
		n, _ := strconv.Atoi(string(groups[group])) // the pattern admits only digits
		return n
	}

	const format = "%04d-%02d-%02d"
	var iso []byte
	switch {
	case groups[leadingYear] != nil:
		iso = fmt.Appendf(nil, format, number(leadingYear), number(monthAfterYear), number(dayAfterYear))
	case r.DateOrder == "mdy":
		iso = fmt.Appendf(nil, format, number(trailingYear), number(firstNumber), number(secondNumber))
	default:
		iso = fmt.Appendf(nil, format, number(trailingYear), number(secondNumber), number(firstNumber))
	}
	if groups[hourOfDay] == nil {
		return iso
	}

	hour := number(hourOfDay)
	if groups[halfOfDay] != nil && hour <= 12 {
		hour %= 12
		if bytes.HasSuffix(groups[halfOfDay], []byte("PM")) {
			hour += 12
		}
	}
	return fmt.Appendf(iso, " %02d%s", hour, groups[afterHour])
}
