package history

import (
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/dates"
)

// label is a period as it is written. All the lines that write it alike share one.
type label struct {
	dates.Label
	// lines counts those that are kept, and example is the object of the first.
	lines   int
	example string
	// start is the first instant of the period that it names, once the label has been placed in a zone.
	start calendar.Time
	// grain is that of the stamp, but a day for a midnight in a history that has no hours.
	grain dates.Grain
}

// labelSet holds each label once.
type labelSet struct {
	all     []*label
	written map[dates.Label]*label
	// A period's lines tend to come together.
	last *label
	// keepMinutes is set if the periods are minutes.
	keepMinutes bool
}

func (s *labelSet) find(written dates.Label) *label {
	// Every zone's hours start on a quarter of an hour, so the rest of a time cannot change its period.
	precision := 15 * time.Minute
	if s.keepMinutes {
		precision = time.Minute
	}
	written.Time = written.Time.Truncate(precision)
	written.Finer.Time = written.Finer.Time.Truncate(precision)
	if s.last != nil && s.last.Label == written {
		return s.last
	}

	s.last = s.written[written]
	if s.last == nil {
		if s.written == nil {
			s.written = map[dates.Label]*label{}
		}
		s.last = &label{Label: written}
		s.written[written] = s.last
		s.all = append(s.all, s.last)
	}
	return s.last
}

// inUse returns the labels that some kept line has.
func (s *labelSet) inUse() (used []*label) {
	for _, l := range s.all {
		if l.lines > 0 {
			used = append(used, l)
		}
	}
	return used
}

// place gives each label its start and its grain. A time of day stands for its hour, unless keepMinutes is set.
// expectsTimes says that the labels are only some of a source's, and that others may have another time of day.
func place(labels []*label, zone *time.Location, keepMinutes, expectsTimes bool) {
	// Exports write a date as 2026-03-01T00:00:00Z. If every label is such a midnight, each names that day in zone.
	onlyDates := !expectsTimes
	for _, l := range labels {
		isFirstHour := !keepMinutes && !l.Zoned && l.Time < time.Hour
		onlyDates = onlyDates && (l.Time == 0 || isFirstHour)
	}

	hasHours := false
	for _, l := range labels {
		stamp := l.Stamp
		if onlyDates {
			stamp.Time = 0
			stamp.Zoned = false
		}

		start := calendar.Instant(stamp, zone)
		wall := calendar.Wall(start, zone)
		// Where the zone skips midnight, a day starts at another time.
		dayStart := calendar.Place(wall.Truncate(24*time.Hour), zone)
		if !keepMinutes && !start.Equal(dayStart) {
			start = start.Add(-wall.Sub(wall.Truncate(time.Hour)))
		}
		l.start = calendar.TimeOf(start)
		hasHours = hasHours || !start.Equal(dayStart)
	}

	for _, l := range labels {
		l.grain = l.Grain
		if !hasHours {
			l.grain = max(l.Grain, dates.Day)
		}
	}
}

// wallDay returns the day on which a placed label starts, as a midnight in UTC.
func (l *label) wallDay(zone *time.Location) time.Time {
	return calendar.Wall(l.start.Time(), zone).Truncate(24 * time.Hour)
}

// shownGrain returns the length of period that placed labels show. Days may show weeks or months by their spacing.
func shownGrain(labels []*label, zone *time.Location) dates.Grain {
	shortest := dates.Quarter
	onlyWeeks := true
	onlyFirsts := true
	oneWeekday := true
	oneDay := true

	firstDay := labels[0].wallDay(zone)
	for _, l := range labels {
		day := l.wallDay(zone)
		shortest = min(shortest, l.grain)
		onlyWeeks = onlyWeeks && l.grain == dates.Week
		onlyFirsts = onlyFirsts && day.Day() == 1
		oneWeekday = oneWeekday && day.Weekday() == firstDay.Weekday()
		oneDay = oneDay && day.Equal(firstDay)
	}

	switch {
	case shortest == dates.Clock, shortest >= dates.Month, onlyWeeks:
		return shortest
	case !oneDay && onlyFirsts:
		return dates.Month
	case !oneDay && oneWeekday:
		return dates.Week
	}
	return dates.Day
}
