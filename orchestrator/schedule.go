package orchestrator

import (
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/plan"
)

// schedule fires by the clock, whatever has arrived.
type schedule struct {
	*plan.Trigger
	// wall is the last cron tick on the wall clock, and tick the instant that it was placed at.
	wall time.Time
	tick event.Time
}

func (s *schedule) Start(c *Control) {
	first := c.o.calendar.Due(0)
	// A day early, because a tick in a skipped hour reads earlier on the wall than the instant it happens at.
	s.wall, s.tick = calendar.Wall(first.Time(), c.o.calendar.Zone()).AddDate(0, 0, -1), first-1
	s.next(c, 0)
}

func (*schedule) Notified(c *Control, n Notice) {
	if c.o.tells(n.Period) {
		c.o.tell("trigger holds: a schedule goes by the clock alone")
	}
}

func (s *schedule) Woken(c *Control, period int) {
	for earlier := max(period-s.Lookback, 0); earlier < min(period, c.Periods()); earlier++ {
		c.Fire(earlier, "the schedule looks back")
	}
	c.Fire(period, "it is the scheduled time")
	s.next(c, period+1)
}

// next sets the timer. A look-back goes on past the calendar, so that the last period gets all its runs.
func (s *schedule) next(c *Control, period int) {
	at := c.o.calendar.Due(period)
	if s.Ticks != nil {
		for last := s.tick; s.tick <= last; {
			if s.wall = s.Ticks.Next(s.wall); s.wall.IsZero() {
				return
			}
			s.tick = calendar.TimeOf(calendar.Place(s.wall, c.o.calendar.Zone()))
		}
		at, period = s.tick, c.o.calendar.LatestDue(s.tick)
	}
	if period < c.Periods()+s.Lookback {
		c.wake(at.Add(s.Offset), period)
	}
}
