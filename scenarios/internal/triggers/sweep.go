package triggers

import (
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// sweep looks at the sources every so often, and fires each period that has something unread.
type sweep struct {
	base
	// origin is the start of the calendar, from which the looks are counted.
	origin time.Time
	every  time.Duration
	// window is how long after its due time a period is still looked at, or 0 for ever.
	window time.Duration
}

var _ orchestrator.Watcher = (*sweep)(nil)

func newSweep(in *calendar.Calendar, settings *plan.Trigger) *sweep {
	return &sweep{origin: in.Start(0).Time(), every: settings.Every.Duration(), window: settings.Window.Duration()}
}

func (s *sweep) Changed(c *orchestrator.Control, change orchestrator.Change) {
	if change.Unread {
		c.Sweep(change.Period, s.origin, s.every)
	}
}

func (s *sweep) Check(c *orchestrator.Control, period int) {
	switch {
	case !c.Unread(period):
		// Another trigger has fired it in the meantime.
	case s.window > 0 && c.Now().Sub(c.Due(period)) > s.window:
		c.Hold(period, orchestrator.Reason{Code: decision.OutsideWindow, Span: s.window})
	default:
		c.Fire(period, "a sweep found something unread")
	}
}
