package orchestrator

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// schedule fires by the clock, whatever has arrived.
type schedule struct {
	*plan.Trigger
	// tick is the latest of a cron expression's ticks that has had its timer set.
	tick event.Time
}

func (s *schedule) Start(c *Control) {
	s.tick = c.o.calendar.Due(0) - 1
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
		s.tick = s.Ticks.After(s.tick, c.o.calendar.Zone())
		if s.tick == calendar.Never {
			return
		}
		at = s.tick
		period = c.o.calendar.LatestDue(s.tick)
	}

	if period < c.Periods()+s.Lookback {
		c.wake(at.Add(s.Offset), period)
	}
}
