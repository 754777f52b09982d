package calendar

import (
	"slices"
	"strconv"
	"strings"
)

// Every is the length of a period: one of the names below, or minutes that divide an hour, such as 15m.
type Every string

// The lengths that have a name, shortest first.
const (
	Hourly    Every = "hour"
	Daily     Every = "day"
	Weekly    Every = "week"
	Monthly   Every = "month"
	Quarterly Every = "quarter"
)

var (
	// MinuteLengths lists the lengths that are written in minutes, shortest first.
	MinuteLengths = []Every{"1m", "2m", "3m", "4m", "5m", "6m", "10m", "12m", "15m", "20m", "30m", "60m"}
	// NamedLengths lists the lengths that have a name, shortest first.
	NamedLengths = []Every{Hourly, Daily, Weekly, Monthly, Quarterly}
	// Lengths lists the values of Every, shortest first.
	Lengths = slices.Concat(MinuteLengths, NamedLengths)
)

// InMinutes reports whether the length is written in minutes.
func (e Every) InMinutes() bool { return slices.Contains(MinuteLengths, e) }

// WithinDay reports whether the periods are hours or minutes. Those follow elapsed time, and not the wall clock.
func (e Every) WithinDay() bool { return e == Hourly || e.InMinutes() }

// Months returns how many months a period has, which is 0 for a week or less.
func (e Every) Months() int {
	switch e {
	case Monthly:
		return 1
	case Quarterly:
		return 3
	}
	return 0
}

// Usual returns how long a period usually is. That is exact for hours and minutes.
func (e Every) Usual() Span {
	switch e {
	case Hourly:
		return Hour
	case Daily:
		return Day
	case Weekly:
		return 7 * Day
	case Monthly, Quarterly:
		return Span(e.Months()) * 30 * Day
	}
	minutes, _ := strconv.Atoi(strings.TrimSuffix(string(e), "m")) // what is no length has none
	return Span(minutes) * Minute
}

// Noun returns what a sentence calls one period: "day", or "15-minute period". Its plural adds an s.
func (e Every) Noun() string {
	switch {
	case e == "1m":
		return "minute"
	case e.InMinutes():
		return strings.TrimSuffix(string(e), "m") + "-minute period"
	}
	return string(e)
}
