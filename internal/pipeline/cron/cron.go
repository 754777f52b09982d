// Package cron reads cron expressions, and finds their ticks on the wall clock of a zone. It does both by hatbus's own
// rules, or by those of Airflow, Dagster, Prefect or cron(8). The first three read an expression with croniter.
package cron

import (
	"math/bits"
	"slices"
	"sort"
	"time"
)

// Schedule is a parsed expression.
type Schedule struct {
	Seconds, Minutes, Hours, Days, Months, Weekdays Set
	// Years is nil if any year will do.
	Years []int

	// LastDay adds the last day of each month to Days.
	LastDay bool
	// Nearest, if it is not 0, stands in for Days: the working day that is nearest to this day of the month.
	Nearest int
	// Nth holds, for each weekday, which of a month's such days tick. If any does, it stands in for Weekdays.
	Nth [7]Set
	// Either says that a day need match only one of the day of the month and the day of the week.
	Either bool

	// Tool is the scheduler whose rules apply when the clocks change.
	Tool Tool
	// EveryHour says that the tool takes the schedule for one that goes on through a clock change, and not for one of
	// fixed times of day.
	EveryHour bool
	// Simple says that Dagster finds the ticks without croniter.
	Simple bool
}

// lastInMonth is the value in Nth for a month's last Monday, Tuesday and so on.
const lastInMonth = 6

// Set holds numbers from 0 to 62.
type Set uint64

func setOf(values ...int) (s Set) {
	for _, value := range values {
		s |= 1 << value
	}
	return s
}

func (s Set) has(value int) bool { return s&(1<<value) != 0 }

func (s Set) size() int { return bits.OnesCount64(uint64(s)) }

// from returns the lowest number that is not below value, and whether there is one.
func (s Set) from(value int) (int, bool) {
	rest := uint64(s) >> value
	return value + bits.TrailingZeros64(rest), rest != 0
}

// TicksADay returns how often the schedule ticks on a day on which it does, if the clocks do not change.
func (s *Schedule) TicksADay() int { return s.Hours.size() * s.Minutes.size() * s.Seconds.size() }

// longestGap is more years than lie between any two ticks, or between the first and the last year that can be named.
const longestGap = 130

// next returns the first tick after a reading of the wall clock, which is given in UTC, or else the zero time.
func (s *Schedule) next(wall time.Time) time.Time {
	wall = wall.Truncate(time.Second).Add(time.Second)
	day := wall.Truncate(24 * time.Hour)
	earliest := wall.Sub(day)

	lastYear := day.Year() + longestGap
	for day.Year() <= lastYear {
		if s.ticksOn(day) {
			timeOfDay, found := s.timeFrom(earliest)
			if found {
				return day.Add(timeOfDay)
			}
		}
		day = day.Add(24 * time.Hour)
		earliest = 0
	}
	return time.Time{}
}

// previous returns the last tick before a reading of the wall clock, which is given in UTC, or else the zero time.
func (s *Schedule) previous(wall time.Time) time.Time {
	day := wall.Truncate(24 * time.Hour)
	end := wall.Sub(day)

	firstYear := day.Year() - longestGap
	for day.Year() >= firstYear {
		if s.ticksOn(day) {
			timeOfDay, found := s.timeBefore(end)
			if found {
				return day.Add(timeOfDay)
			}
		}
		day = day.Add(-24 * time.Hour)
		end = 24 * time.Hour
	}
	return time.Time{}
}

// timeBefore returns the last time of day that ticks and is before end.
func (s *Schedule) timeBefore(end time.Duration) (time.Duration, bool) {
	const secondsADay = 24 * 60 * 60

	// This is the first second from which on nothing ticks before end. The second before it is the tick.
	second := sort.Search(secondsADay, func(second int) bool {
		tick, found := s.timeFrom(time.Duration(second) * time.Second)
		return !found || tick >= end
	})
	return time.Duration(second-1) * time.Second, second > 0
}

// timeFrom returns the first time of day that ticks and is not before earliest.
func (s *Schedule) timeFrom(earliest time.Duration) (time.Duration, bool) {
	for earliest < 24*time.Hour {
		thisHour := int(earliest / time.Hour)
		thisMinute := int(earliest % time.Hour / time.Minute)
		minute, minuteLeft := s.Minutes.from(thisMinute)
		second, secondLeft := s.Seconds.from(int(earliest % time.Minute / time.Second))

		switch {
		case !s.Hours.has(thisHour) || !minuteLeft:
			earliest = earliest.Truncate(time.Hour) + time.Hour
		case minute > thisMinute:
			earliest = earliest.Truncate(time.Hour) + time.Duration(minute)*time.Minute
		case !secondLeft:
			earliest = earliest.Truncate(time.Minute) + time.Minute
		default:
			return earliest.Truncate(time.Minute) + time.Duration(second)*time.Second, true
		}
	}
	return 0, false
}

func (s *Schedule) ticksOn(date time.Time) bool {
	year, month, day := date.Date()
	if !s.Months.has(int(month)) || s.Years != nil && !slices.Contains(s.Years, year) {
		return false
	}
	lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()

	byDay := s.Days.has(day) || s.LastDay && day == lastDay
	if s.Nearest > 0 {
		byDay = day == nearestWorkingDay(year, month, min(s.Nearest, lastDay), lastDay)
	}

	byWeekday := s.Weekdays.has(int(date.Weekday()))
	if s.Nth != [7]Set{} {
		nth := s.Nth[date.Weekday()]
		byWeekday = nth.has((day+6)/7) || nth.has(lastInMonth) && day+7 > lastDay
	}

	if s.Either {
		return byDay || byWeekday
	}
	return byDay && byWeekday
}

// nearestWorkingDay returns the day from Monday to Friday that is nearest to a day, within its month.
func nearestWorkingDay(year int, month time.Month, day, lastDay int) int {
	weekday := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday()
	switch {
	case weekday == time.Saturday && day == 1:
		return day + 2
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == lastDay:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

// sameTicks compares two schedules of five fields. The days of the week repeat in the calendar after 28 years.
func (s *Schedule) sameTicks(other *Schedule) bool {
	if s.Minutes != other.Minutes || s.Hours != other.Hours {
		return false
	}

	first := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	for day := first; day.Year() < first.Year()+28; day = day.Add(24 * time.Hour) {
		if s.ticksOn(day) != other.ticksOn(day) {
			return false
		}
	}
	return true
}
