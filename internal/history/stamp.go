package history

import (
	"errors"
	"time"

	"github.com/hatbus/hatbus/internal/calendar"
)

const firstYear, lastYear = 1900, 2999

// These, like the other errors about one cell, read on from the quoted cell.
var (
	errNotTime   = errors.New("is not a date and time: write it as 2026-03-01T18:05:00Z or 2026-03-01 18:05, or remove the line if it is no arrival")
	errNotPeriod = errors.New("is not a period: write a month (2026-03), a day (2026-03-01) or an hour (2026-03-01T05)")
	errNoSuchDay = errors.New("is not a day of the calendar: check the day and the month")
	errYear      = errors.New("is outside the years 1900 to 2999: correct the year")
)

// grain is how much time a date names.
type grain uint8

const (
	dayOrLess grain = iota
	wholeWeek
	wholeMonth
)

// stamp is a date and time as written. Which instant it is may depend on a
// zone, and on the order in which the rest of the file writes its dates.
type stamp struct {
	// millis counts from midnight.
	millis int32
	year   int16
	// offset is in minutes east of UTC, and counts only if zoned is set.
	offset     int16
	month, day uint8
	zoned      bool
	// dotted is set for 01.03.2026.
	dotted bool
	order  order
	grain  grain
}

// newStamp returns the midnight that starts a day.
func newStamp(year, month, day int) (stamp, error) {
	if year < firstYear || year > lastYear {
		return stamp{}, errYear
	}
	if month < 1 || month > 12 || day < 1 || day > 28 && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return stamp{}, errNoSuchDay
	}
	return stamp{year: int16(year), month: uint8(month), day: uint8(day)}, nil
}

func newMonthStamp(year, month int) (stamp, error) {
	s, err := newStamp(year, month, 1)
	s.grain = wholeMonth
	return s, err
}

// stampOf takes t's wall clock and, if zoned, its offset.
func stampOf(t time.Time, zoned bool) (stamp, error) {
	year, month, day := t.Date()
	s, err := newStamp(year, int(month), day)
	hour, minute, second := t.Clock()
	s.setClock(hour, minute, second, t.Nanosecond())
	_, offset := t.Zone()
	s.offset, s.zoned = int16(offset/60), zoned
	return s, err
}

// setClock rounds up, as calendar.TimeOf does.
func (s *stamp) setClock(hour, minute, second, nanos int) {
	s.millis = int32(((hour*60+minute)*60+second)*1000 + (nanos+999_999)/1_000_000)
}

// wall returns what the writer's clock showed, as a time in UTC.
// With swap, a date that reads both ways has its month first.
func (s stamp) wall(swap bool) time.Time {
	if swap && s.order == eitherFirst {
		s.month, s.day = s.day, s.month
	}
	midnight := time.Date(int(s.year), time.Month(s.month), int(s.day), 0, 0, 0, 0, time.UTC)
	return midnight.Add(time.Duration(s.millis) * time.Millisecond)
}

// instant uses zone only if s has no offset.
func (s stamp) instant(swap bool, zone *time.Location) time.Time {
	if s.zoned {
		return s.wall(swap).Add(-time.Duration(s.offset) * time.Minute)
	}
	return calendar.Place(s.wall(swap), zone)
}
