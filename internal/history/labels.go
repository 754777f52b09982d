package history

import (
	"time"

	"github.com/hatbus/hatbus/internal/calendar"
)

// labels places periods' labels in a zone, and works out what length of period they show.
type labels struct {
	zone *time.Location
	swap bool
	// dates is set if every label is a midnight as written. Each then names that
	// day in zone, whatever its offset: exports write a date as 2026-03-01T00:00:00Z.
	dates bool

	// last saves placing a label again for each line of its period.
	last      stamp
	lastStart calendar.Time

	firstDay time.Time
	// The rest are set by the first label that has the property.
	hours, otherDay, otherWeekday, midMonth, notWeek, notMonth bool
}

// start returns the first instant of the hour, day, week or month that s names.
func (l *labels) start(s stamp) calendar.Time {
	if s == l.last {
		return l.lastStart
	}
	l.last = s
	s.zoned = s.zoned && !l.dates
	start := s.instant(l.swap, l.zone)
	wall := calendar.Wall(start, l.zone)
	day := wall.Truncate(24 * time.Hour)
	// Where the zone skips midnight, a day starts at another time.
	if !l.dates && !start.Equal(calendar.Place(day, l.zone)) {
		l.hours = true
		start = start.Add(-wall.Sub(wall.Truncate(time.Hour)))
	}
	if l.firstDay.IsZero() {
		l.firstDay = day
	}
	l.otherDay = l.otherDay || !day.Equal(l.firstDay)
	l.otherWeekday = l.otherWeekday || day.Weekday() != l.firstDay.Weekday()
	l.midMonth = l.midMonth || day.Day() != 1
	l.notWeek = l.notWeek || s.grain != wholeWeek
	l.notMonth = l.notMonth || s.grain != wholeMonth
	l.lastStart = calendar.TimeOf(start)
	return l.lastStart
}

func (l *labels) every() calendar.Every {
	switch {
	case l.hours:
		return calendar.Hourly
	case !l.notWeek:
		return calendar.Weekly
	case !l.notMonth, l.otherDay && !l.midMonth:
		return calendar.Monthly
	case l.otherDay && !l.otherWeekday:
		return calendar.Weekly
	}
	return calendar.Daily
}
