package calendar

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"time"
)

// Calendar numbers periods from zero. Its methods also answer for periods
// before and after it, which a look-back and a delay reach. It never changes
// once made, so simulations may share it.
type Calendar struct {
	every Every
	zone  *time.Location
	due   Due
	days  Days
	grid  *grid
	// open is nil if every day has periods. Then each period is the slot of the same number.
	open   *openDays
	length int
	// unfolds is set if the periods come with time.
	unfolds bool
	// dues holds the due times of the calendar's periods and of a few more.
	dues []Time
}

const duesPastTheEnd = 8

// endlessLength is the length of a calendar with no end: 200,000 years of hours, or 4,000 of minutes.
const endlessLength = math.MaxInt32

// ErrNoPeriods says that the days of a calendar leave nothing between its bounds.
var ErrNoPeriods = errors.New("the calendar has no periods")

// New returns the calendar whose first period holds from and whose last holds
// to. A week starts on the day of from. It refuses more than limit periods.
func New(every Every, from, to Time, zone *time.Location, due Due, limit int) (*Calendar, error) {
	return NewOnDays(every, Days{}, from, to, zone, due, limit)
}

// NewOnDays returns a calendar as New does, but only with the periods that start on some days.
// Unless those are all days, a period must be a day or shorter.
func NewOnDays(every Every, days Days, from, to Time, zone *time.Location, due Due, limit int) (*Calendar, error) {
	c := &Calendar{every: every, zone: zone, due: due, days: days, grid: newGrid(every, from, zone)}

	lastSlot := c.grid.slotAt(to)
	if lastSlot < 0 {
		return nil, fmt.Errorf("the last period, %s, is before the first, %s: check from and to",
			c.slotLabel(lastSlot), c.slotLabel(0))
	}
	if !days.IsZero() {
		c.open = newOpenDays(c.grid, days)
	}

	c.length = c.periodOf(lastSlot) + 1
	if c.length < 1 {
		return nil, fmt.Errorf("%w: days and except leave out all from %s to %s. Widen from and to, or allow more days",
			ErrNoPeriods, c.slotLabel(0), c.slotLabel(lastSlot))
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
func (c *Calendar) Endless() *Calendar { return c.Unfolding(endlessLength) }

// Unfolding returns the calendar that starts as c does, and whose periods come with time, until there are so many.
func (c *Calendar) Unfolding(length int) *Calendar {
	unfolding := *c
	unfolding.length = length
	unfolding.unfolds = true
	return &unfolding
}

// Unfolds reports whether the periods come with time, and are not all there from the start.
// Nothing may then be done for each of them, since there may be no end.
func (c *Calendar) Unfolds() bool { return c.unfolds }

// Len returns the number of periods.
func (c *Calendar) Len() int { return c.length }

// Every returns the length of a period.
func (c *Calendar) Every() Every { return c.every }

// Zone returns the zone in which days start and due times are read.
func (c *Calendar) Zone() *time.Location { return c.zone }

// DueRule returns the rule that gives each period its due time.
func (c *Calendar) DueRule() Due { return c.due }

// Days returns the days that have periods. The caller must not change them.
func (c *Calendar) Days() Days { return c.days }

func (c *Calendar) slotOf(period int) int {
	if c.open == nil {
		return period
	}
	return c.open.slotOf(period)
}

// periodOf returns the latest period whose slot is not after this one.
func (c *Calendar) periodOf(slot int) int {
	if c.open == nil {
		return slot
	}
	return c.open.periodOf(slot)
}

// Start returns the first instant of a period.
func (c *Calendar) Start(period int) Time { return c.grid.start(c.slotOf(period)) }

// End returns the first instant after a period. Before a day with no periods, the next period starts later than that.
func (c *Calendar) End(period int) Time { return c.grid.start(c.slotOf(period) + 1) }

// LatestEnded returns the last period that has ended at t. With a lag, it counts back that many more days, hours or
// whatever the periods are long, those that are no periods included, and takes the latest period at or before that.
// A lag of -1 gives what Index does.
func (c *Calendar) LatestEnded(t Time, lag int) int { return c.periodOf(c.grid.slotAt(t) - 1 - lag) }

// Index returns the period that holds t. On a day with no periods, it returns the last period before t.
func (c *Calendar) Index(t Time) int { return c.periodOf(c.grid.slotAt(t)) }

// Holds reports whether some period holds t, within the calendar or beyond it. None does on a day with no periods.
func (c *Calendar) Holds(t Time) bool {
	return c.open == nil || c.open.isOpen(c.grid.dayOf(c.grid.slotAt(t)))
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

// Label names a period: 2026-Q1, 2026-03, 2026-03-01, 2026-03-01T05 or 2026-03-01T05:15. The first of two
// periods that read alike on the wall clock also carries its offset, and an hour
// shows its minutes once the zone has shifted by part of one.
func (c *Calendar) Label(period int) string { return c.slotLabel(c.slotOf(period)) }

// LabelAt names the period that holds t, or that would hold it if its day had periods.
func (c *Calendar) LabelAt(t Time) string { return c.slotLabel(c.grid.slotAt(t)) }

func (c *Calendar) slotLabel(slot int) string {
	start := c.grid.start(slot).Time().In(c.zone)
	switch c.every {
	case Quarterly:
		return fmt.Sprintf("%04d-Q%d", start.Year(), (int(start.Month())+2)/3)
	case Monthly:
		return start.Format("2006-01")
	case Weekly, Daily:
		return start.Format(time.DateOnly)
	}

	layout := "2006-01-02T15"
	if c.every != Hourly || start.Minute() != 0 {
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
