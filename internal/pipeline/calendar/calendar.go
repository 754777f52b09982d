package calendar

import (
	"fmt"
	"math"
	"sort"
	"time"
)

// Every is the length of a period.
type Every string

// The lengths that a period can have, shortest first.
const (
	Hourly  Every = "hour"
	Daily   Every = "day"
	Weekly  Every = "week"
	Monthly Every = "month"
)

// Lengths lists the values of Every, shortest first.
var Lengths = []Every{Hourly, Daily, Weekly, Monthly}

// Calendar numbers periods from zero. Its methods also answer for periods
// before and after it, which a look-back and a delay reach. It never changes
// once made, so simulations may share it.
type Calendar struct {
	every Every
	zone  *time.Location
	due   Due
	// first is when period 0 starts: an instant for hours, else a wall-clock midnight.
	first  time.Time
	length int
	// dues holds the due times of the calendar's periods and of a few more.
	dues []Time
}

const duesPastTheEnd = 8

// endlessLength is the length of a calendar with no end: more hours than there are in 200,000 years.
const endlessLength = math.MaxInt32

// New returns the calendar whose first period holds from and whose last holds
// to. A week starts on the day of from. It refuses more than limit periods.
func New(every Every, from, to Time, zone *time.Location, due Due, limit int) (*Calendar, error) {
	c := &Calendar{every: every, zone: zone, due: due}

	wall := Wall(from.Time(), zone)
	switch every {
	case Hourly:
		c.first = from.Time().Add(-wall.Sub(wall.Truncate(time.Hour)))
	case Daily, Weekly:
		c.first = wall.Truncate(24 * time.Hour)
	case Monthly:
		c.first = time.Date(wall.Year(), wall.Month(), 1, 0, 0, 0, 0, time.UTC)
	}

	c.length = c.Index(to) + 1
	if c.length < 1 {
		return nil, fmt.Errorf("the last period, %s, is before the first, %s: check from and to",
			c.Label(c.length-1), c.Label(0))
	}
	if c.length > limit {
		return nil, fmt.Errorf("%s to %s is %d periods, and the limit of 10 million periods × tasks allows %d: "+
			"narrow from and to", c.Label(0), c.Label(c.length-1), c.length, limit)
	}

	c.dues = make([]Time, c.length+duesPastTheEnd)
	for period := range c.dues {
		c.dues[period] = due.Of(c, period)
	}
	return c, nil
}

// Endless returns the calendar that starts as c does, and has no end.
func (c *Calendar) Endless() *Calendar {
	endless := *c
	endless.length = endlessLength
	return &endless
}

// IsEndless reports whether the calendar has no end. Nothing may then be done for each of its periods.
func (c *Calendar) IsEndless() bool { return c.length == endlessLength }

// Len returns the number of periods.
func (c *Calendar) Len() int { return c.length }

// Every returns the length of a period.
func (c *Calendar) Every() Every { return c.every }

// Zone returns the zone in which days start and due times are read.
func (c *Calendar) Zone() *time.Location { return c.zone }

// Start returns the first instant of a period.
func (c *Calendar) Start(period int) Time {
	var months, days int
	switch c.every {
	case Hourly:
		return TimeOf(c.first).Add(Span(period) * Hour)
	case Daily:
		days = period
	case Weekly:
		days = 7 * period
	case Monthly:
		months = period
	}
	return TimeOf(Place(c.first.AddDate(0, months, days), c.zone))
}

// Index returns the period that holds t.
func (c *Calendar) Index(t Time) int {
	if c.every == Hourly {
		return FloorDiv(t.Sub(TimeOf(c.first)), Hour)
	}

	wall := Wall(t.Time(), c.zone)
	if c.every == Monthly {
		return 12*(wall.Year()-c.first.Year()) + int(wall.Month()-c.first.Month())
	}

	size := Day
	if c.every == Weekly {
		size *= 7
	}
	return FloorDiv(TimeOf(wall).Sub(TimeOf(c.first)), size)
}

// FloorDiv returns how many whole steps fit in s, rounding down for negative spans too.
func FloorDiv(s, step Span) int {
	if s < 0 {
		s -= step - 1
	}
	return int(s / step)
}

// Due returns when a period's data is promised.
func (c *Calendar) Due(period int) Time {
	if period >= 0 && period < len(c.dues) {
		return c.dues[period]
	}
	return c.due.Of(c, period)
}

// LatestDue returns the last period that is due at or before t, or -1.
func (c *Calendar) LatestDue(t Time) int {
	if t < c.dues[len(c.dues)-1] {
		return sort.Search(len(c.dues), func(period int) bool { return c.dues[period] > t }) - 1
	}

	// Each period is due about as long after its start as the first is, so this guess is near.
	period := c.Index(t.Add(-c.dues[0].Sub(c.Start(0))))
	for c.Due(period) > t {
		period--
	}
	for c.Due(period+1) <= t {
		period++
	}
	return period
}

// Label names a period: 2026-03, 2026-03-01 or 2026-03-01T05. The first of two
// hours that read alike on the wall clock also carries its offset, and an hour
// shows its minutes once the zone has shifted by part of one.
func (c *Calendar) Label(period int) string {
	start := c.Start(period).Time().In(c.zone)
	switch {
	case c.every == Monthly:
		return start.Format("2006-01")
	case c.every != Hourly:
		return start.Format(time.DateOnly)
	}

	layout := "2006-01-02T15"
	if start.Minute() != 0 {
		layout += ":04"
	}
	if !Place(Wall(start, c.zone), c.zone).Equal(start) {
		layout += "Z07:00"
	}
	return start.Format(layout)
}

// Clock writes t as the calendar's wall clock shows it.
func (c *Calendar) Clock(t Time) string {
	return t.Time().In(c.zone).Format("2006-01-02 15:04:05 MST")
}
