package triggers

import (
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// readiness fires once for a period, when it is ready. It goes by the notifications or, with a poll, by the listings.
// With refire it fires again when more data comes.
type readiness struct {
	base
	plan     *plan.Plan
	settings *plan.Trigger
	until    condition
	// timeout is the setting, as the scenario's scheduler takes it.
	timeout time.Duration
}

var _ orchestrator.Watcher = (*readiness)(nil)

// sourcesInAHold is how many sources the reason for a hold names. There is one hold for each arrival.
const sourcesInAHold = 10

func newReadiness(p *plan.Plan, settings *plan.Trigger) *readiness {
	r := &readiness{plan: p, settings: settings, until: newCondition(p, settings)}
	if settings.Timeout != nil {
		r.timeout = p.GiveUpAfter(*settings.Timeout, settings.Poll).Duration()
	}
	return r
}

func (r *readiness) Start(c *orchestrator.Control) {
	first := 0
	if r.plan.TakenOver != 0 {
		timedOut := r.plan.Calendar.LatestDue(r.plan.TriggersFrom.Add(-calendar.SpanOf(r.timeout)) - 1)
		first = max(r.plan.FirstOwn(), timedOut+1)
	}
	r.setTimeout(c, first)
}

// setTimeout sets the timer of one period. Each timer sets the next period's when it rings.
func (r *readiness) setTimeout(c *orchestrator.Control, period int) {
	if r.settings.Timeout != nil && period < c.Periods() {
		c.Wake(c.Due(period).Add(r.timeout), period)
	}
}

func (r *readiness) Changed(c *orchestrator.Control, change orchestrator.Change) {
	if change.Via != r.until.via || !r.until.watches(change.Source) {
		return
	}

	if r.settings.Until.Sign == plan.Watermark {
		for passed := change.Watermark; passed < c.Periods() && r.until.isMet(c, passed); passed++ {
			if r.plan.TakenOver == 0 || passed >= r.plan.FirstOwn() || c.Unread(passed) {
				r.consider(c, passed, false)
			}
		}
	}

	if change.Period >= c.Oldest() && change.Period < c.Periods() {
		r.consider(c, change.Period, change.NewData)
	}
}

// consider fires a period that should run, or leaves that to the poll's next look.
func (r *readiness) consider(c *orchestrator.Control, period int, newData bool) {
	status := c.Status(period)
	if status.Checking && !c.Explains(period) {
		return
	}

	// A run that fired at this instant has not read yet, so it will see the new data too.
	justFired := status.Fired && status.SettledAt.Equal(c.Now())
	hasMore := newData && !justFired || status.Checking

	switch {
	case !r.shouldRun(c, period, status, hasMore):
		r.hold(c, period, status)
	case r.settings.Poll == 0:
		r.fire(c, period, status)
	case !status.Checking:
		next := r.nextLook(c, period)
		c.CheckAt(next, period)
		c.Hold(period, orchestrator.Reason{Code: decision.NextLook, Until: next})
	}
}

// nextLook returns when the poll next looks at a period. It first does so at the due time.
func (r *readiness) nextLook(c *orchestrator.Control, period int) time.Time {
	due := calendar.TimeOf(c.Due(period))
	looks := calendar.Series{Origin: due, Every: r.settings.Poll}
	return looks.AtOrAfter(max(due, calendar.TimeOf(c.Now()))).Time()
}

// Check is a look of the poll.
func (r *readiness) Check(c *orchestrator.Control, period int) {
	status := c.Status(period)
	hasMore := status.Fired && r.until.changedAfter(c, period, status.SettledAt)

	if r.shouldRun(c, period, status, hasMore) {
		r.fire(c, period, status)
	}
}

// Woken is a period's time-out. A look of the same instant comes first, whichever of the two timers rings first.
func (r *readiness) Woken(c *orchestrator.Control, period int) {
	status := c.Status(period)
	if status.Checking && !status.CheckAt.After(c.Now()) {
		r.Check(c, period)
		status = c.Status(period)
	}
	r.setTimeout(c, period+1)

	switch {
	case status.Fired || status.Skipped:
	case r.settings.OnTimeout == plan.Run:
		c.Fire(period, "the wait has timed out")
	default:
		var reason orchestrator.Reason
		if c.Explains(period) {
			reason = r.until.lacks(c, period, len(r.settings.Watches))
		}
		reason.Span = r.timeout
		c.Skip(period, reason)
	}
}

func (r *readiness) WaitsFor(c *orchestrator.Control, period int) (orchestrator.Reason, bool) {
	if !r.isWaiting(c.Status(period)) {
		return orchestrator.Reason{}, false
	}
	return r.until.lacks(c, period, len(r.settings.Watches)), true
}

// isWaiting reports whether the period's first fire is still to come.
func (r *readiness) isWaiting(status orchestrator.Status) bool {
	return !status.Fired && (!status.Skipped || r.settings.Refire)
}

// shouldRun reports whether a period is ready for its first fire, or has more data for another.
func (r *readiness) shouldRun(c *orchestrator.Control, period int, status orchestrator.Status, hasMore bool) bool {
	if r.isWaiting(status) {
		return r.until.isMet(c, period)
	}
	return r.settings.Refire && hasMore
}

func (*readiness) fire(c *orchestrator.Control, period int, status orchestrator.Status) {
	if status.Fired {
		c.Fire(period, "more has come since it last fired")
	} else {
		c.Fire(period, "the period is ready")
	}
}

func (r *readiness) hold(c *orchestrator.Control, period int, status orchestrator.Status) {
	switch {
	case !c.Explains(period):
	case r.isWaiting(status):
		c.Hold(period, r.until.lacks(c, period, sourcesInAHold))
	case status.Skipped:
		c.Hold(period, orchestrator.Reason{Code: decision.TimedOut})
	case r.settings.Refire || status.SettledAt.Equal(c.Now()):
		c.Hold(period, orchestrator.Reason{Code: decision.NothingNew})
	default:
		c.Hold(period, orchestrator.Reason{Code: decision.FiredOnce})
	}
}
