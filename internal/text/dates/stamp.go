package dates

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The errors of this package have no subject. The caller puts the quoted text in front: "soon" is not a date and time.
var (
	ErrNotTime = errors.New("is not a date and time: write it as 2026-03-01T18:05:00Z or 2026-03-01 18:05, " +
		"or remove the line if it is no arrival")
	ErrNotPeriod = errors.New("is not a period: write a month (2026-03), a day (2026-03-01) or an hour (2026-03-01T05)")
	ErrNoSuchDay = errors.New("is not a day of the calendar: check the day and the month")
	ErrYear      = errors.New("is outside the years 1900 to 2999: correct the year")
	ErrZoneName  = errors.New("ends in a word that is not UTC or an offset: write an offset such as -05:00, " +
		"or drop the zone's name and give it as --listing-timezone")

	// errNoMatch says that a text does not start with anything that has the shape of a date.
	errNoMatch = errors.New("has no date")
)

// Grain is how much time a stamp names. A longer grain is greater.
type Grain uint8

// The values of Grain. Clock is for a date with a time of day.
const (
	Clock Grain = iota
	Day
	Week
	Month
	Quarter
)

// Order is what a date shows about whether its writer puts the day or the month first.
type Order uint8

// The values of Order.
const (
	// NoOrder is for dates that read one way only and show nothing: 2026-03-04, 4 Mar 2026, 03/03/2026.
	NoOrder Order = iota
	DayFirst
	MonthFirst
	// EitherFirst is for 03/04/2026. Its stamp holds the reading with the day first.
	EitherFirst
)

// Stamp is a date and time as written. Which instant it is may depend on a zone, and on the order of day and month.
// A week is held as its Monday, and a month or a quarter as its first day.
type Stamp struct {
	Year, Month, Day int
	// Time counts from midnight.
	Time  time.Duration
	Grain Grain

	// Offset is east of UTC, and counts only if Zoned is set.
	Offset time.Duration
	Zoned  bool
	// ZoneName is an abbreviation such as "est", which means nothing until ResolveZoneName is given a zone.
	ZoneName string

	Order Order
	// Dotted is set for 01.03.2026, which by custom has the day first.
	Dotted bool
}

// At returns the wall clock and the offset of t.
func At(t time.Time) Stamp {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	_, offset := t.Zone()

	return Stamp{
		Year: year, Month: int(month), Day: day,
		Time:   timeOfDay(hour, minute, second, t.Nanosecond()),
		Offset: time.Duration(offset) * time.Second, Zoned: true,
	}
}

// timeOfDay rounds up to a millisecond, so that nothing is seen before it happened.
func timeOfDay(hour, minute, second, nanos int) time.Duration {
	exact := time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(nanos)
	return (exact + time.Millisecond - 1).Truncate(time.Millisecond)
}

func midnight(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

func dayOf(t time.Time) Stamp {
	year, month, day := t.Date()
	return Stamp{Year: year, Month: int(month), Day: day, Grain: Day}
}

func newDay(year, month, day int) (Stamp, error) {
	stamp := Stamp{Year: year, Month: month, Day: day, Grain: Day}
	if month < 1 || month > 12 || day < 1 || day > 28 && midnight(year, month, day).Day() != day {
		return stamp, ErrNoSuchDay
	}
	return stamp, nil
}

func newMonth(year, month int) (Stamp, error) {
	stamp, err := newDay(year, month, 1)
	stamp.Grain = Month
	return stamp, err
}

// newWeek returns an ISO week. Week 1 is the one that holds 4 January.
func newWeek(year, week int) (Stamp, error) {
	day := midnight(year, 1, 4+7*(week-1))
	sinceMonday := (int(day.Weekday()) + 6) % 7

	stamp := dayOf(day.AddDate(0, 0, -sinceMonday))
	stamp.Grain = Week
	if _, actual := day.ISOWeek(); actual != week {
		return stamp, ErrNotPeriod
	}
	return stamp, nil
}

func newDayOfYear(year, day int) (Stamp, error) {
	stamp := dayOf(midnight(year, 1, day))
	if stamp.Year != year {
		return stamp, ErrNoSuchDay
	}
	return stamp, nil
}

// newYearLast returns a date such as 25/03/2026, 03/25/2026 or 03/04/2026.
func newYearLast(first, second, year int) (Stamp, error) {
	if second > 12 {
		stamp, err := newDay(year, first, second)
		stamp.Order = MonthFirst
		return stamp, err
	}

	stamp, err := newDay(year, second, first)
	switch {
	case first > 12:
		stamp.Order = DayFirst
	case first != second:
		stamp.Order = EitherFirst
	}
	return stamp, err
}

// CheckYear refuses a year that no record of arrivals could have.
func (s Stamp) CheckYear() error {
	if s.Year < 1900 || s.Year > 2999 {
		return ErrYear
	}
	return nil
}

// WithMonthFirst returns the other reading of a date that reads both ways, and any other date as it is.
func (s Stamp) WithMonthFirst() Stamp {
	if s.Order != EitherFirst {
		return s
	}

	swapped := s
	swapped.Month = s.Day
	swapped.Day = s.Month
	swapped.Order = MonthFirst
	return swapped
}

// Wall returns what the writer's clock showed, as a time in UTC.
func (s Stamp) Wall() time.Time {
	return midnight(s.Year, s.Month, s.Day).Add(s.Time)
}

// WallEnd returns when the period that s names is over, on the same clock. A time of day has no length.
func (s Stamp) WallEnd() time.Time {
	switch s.Grain {
	case Quarter:
		return s.Wall().AddDate(0, 3, 0)
	case Month:
		return s.Wall().AddDate(0, 1, 0)
	case Week:
		return s.Wall().AddDate(0, 0, 7)
	case Day:
		return s.Wall().AddDate(0, 0, 1)
	}
	return s.Wall()
}

// contains reports whether other is a shorter period that starts within s.
func (s Stamp) contains(other Stamp) bool {
	startsInside := func(wall time.Time) bool { return !wall.Before(s.Wall()) && wall.Before(s.WallEnd()) }
	return other.Grain < s.Grain && (startsInside(other.Wall()) || startsInside(other.WithMonthFirst().Wall()))
}

// ResolveZoneName turns an abbreviation into an offset, if zone uses it in that year's winter or summer.
// Without a zone to go by it cannot be done: CST is the name of three.
func (s Stamp) ResolveZoneName(zone *time.Location) (Stamp, error) {
	if s.ZoneName == "" {
		return s, nil
	}

	for _, month := range []int{1, 7} {
		name, offset := midnight(s.Year, month, 1).In(zone).Zone()
		if strings.EqualFold(name, s.ZoneName) {
			s.ZoneName = ""
			s.Offset = time.Duration(offset) * time.Second
			s.Zoned = true
			return s, nil
		}
	}
	return s, fmt.Errorf("names the zone %s, which is not what the clocks of %s show: "+
		"give the --timezone that it stands for, or write an offset such as -05:00", strings.ToUpper(s.ZoneName), zone)
}
