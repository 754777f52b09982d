package triggers

import (
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// schedule fires by the clock, whatever has arrived: at each due time, or at each tick of a cron expression.
type schedule struct {
	base
	settings *plan.Trigger
	calendar *calendar.Calendar
}

func (s *schedule) Start(c *orchestrator.Control) {
	s.setTimer(c, 0, s.calendar.Due(0)-1)
}

func (*schedule) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	c.Hold(n.Period, orchestrator.Reason{Code: decision.ByClock})
}

func (s *schedule) Woken(c *orchestrator.Control, period int) {
	first := max(period-s.settings.Lookback, 0)
	for earlier := first; earlier < min(period, c.Periods()); earlier++ {
		c.Fire(earlier, "the schedule looks back")
	}
	c.Fire(period, "it is the scheduled time")

	tick := calendar.TimeOf(c.Now()).Add(-s.settings.Offset)
	s.setTimer(c, period+1, tick)
}

// setTimer waits for the due time of a period or, with a cron expression, for the first tick after lastTick.
func (s *schedule) setTimer(c *orchestrator.Control, period int, lastTick calendar.Time) {
	tick := s.calendar.Due(period)
	if s.settings.Ticks != nil {
		tick = s.settings.Ticks.After(lastTick, s.calendar.Zone())
		if tick == calendar.Never {
			return
		}
		period = s.calendar.LatestDue(tick)
	}

	// A look-back goes on past the calendar, so that the last period gets all its runs.
	if period-s.settings.Lookback < c.Periods() {
		c.Wake(tick.Add(s.settings.Offset).Time(), period)
	}
}
