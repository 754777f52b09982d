package orchestrator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/words"
)

// readiness fires once for a period, when it is ready. It goes by the
// notifications or, with a poll, by what its looks find.
type readiness struct {
	*plan.Trigger
	periods []vigil
	// passed counts the periods that the watermark has passed, and timedOut those whose time-out has come.
	passed, timedOut int
}

// vigil is the wait for one period.
type vigil struct {
	state vigilState
	// fresh says that data has come since the last fire, and looking that a timer is set for lookAt.
	fresh, looking bool
	lookAt         event.Time
	// settledAt is when the period last fired or was skipped.
	settledAt event.Time
}

type vigilState uint8

const (
	waiting vigilState = iota
	skipped
	fired
)

func (r *readiness) Start(c *Control) { r.setTimeout(c) }

func (*readiness) Notified(*Control, Notice) {}

func (r *readiness) setTimeout(c *Control) {
	if r.Timeout != nil && r.timedOut < c.Periods() {
		c.wake(c.o.calendar.Due(r.timedOut).Add(*r.Timeout), r.timedOut)
	}
}

func (r *readiness) view(c *Control) *view {
	if r.Poll > 0 {
		return &c.o.sources.landed
	}
	return &c.o.sources.heard
}

func (r *readiness) observe(c *Control, n news) {
	known, fresh := n.heard, n.newlyHeard
	if r.Poll > 0 {
		known, fresh = n.landed, n.newlyLanded
	}
	if !known || !slices.Contains(r.Watches, n.source) {
		return
	}
	if r.Until.Sign == plan.Watermark {
		reached := c.Periods()
		for _, source := range r.Watches {
			reached = min(reached, r.view(c).reached[source])
		}
		for r.passed < reached {
			r.passed++
			r.consider(c, r.passed-1)
		}
	}
	if n.period < c.Periods() {
		// A run that fired at this instant has not read yet, so it will see this too.
		v := &r.periods[n.period]
		v.fresh = v.fresh || fresh && (v.state != fired || v.settledAt != c.o.now())
		r.consider(c, n.period)
	}
}

// consider fires if the period wants a run, or leaves that to the poll's next look.
func (r *readiness) consider(c *Control, period int) {
	switch v := &r.periods[period]; {
	case !r.wants(c, period):
		if c.o.tells(period) {
			c.o.tell("trigger holds: %s", r.whyNot(c, period))
		}
	case r.Poll == 0:
		r.fire(c, period)
	case !v.looking:
		due := c.o.calendar.Due(period)
		v.looking, v.lookAt = true, beat{due, r.Poll}.atOrAfter(max(due, c.o.now()))
		c.wake(v.lookAt, period)
		if c.o.tells(period) {
			c.o.tell("trigger holds until its next look, at %s", c.o.calendar.Clock(v.lookAt))
		}
	}
}

func (r *readiness) pending(period int) bool {
	state := r.periods[period].state
	return state == waiting || state == skipped && r.Refire
}

func (r *readiness) wants(c *Control, period int) bool {
	if r.pending(period) {
		return r.ready(c, period)
	}
	return r.Refire && r.periods[period].fresh
}

func (r *readiness) fire(c *Control, period int) {
	reason := "the period is ready"
	if r.periods[period].state == fired {
		reason = "more has come since it last fired"
	}
	r.settle(c, period, fired)
	c.Fire(period, reason)
}

func (r *readiness) settle(c *Control, period int, state vigilState) {
	v := &r.periods[period]
	v.state, v.fresh, v.settledAt = state, false, c.o.now()
}

// Woken serves a look before a time-out, whichever of the two timers rings first.
func (r *readiness) Woken(c *Control, period int) {
	v := &r.periods[period]
	if v.looking && v.lookAt == c.o.now() {
		if v.looking = false; r.wants(c, period) {
			r.fire(c, period)
		}
	}
	if r.Timeout == nil || period != r.timedOut || c.o.now() < c.o.calendar.Due(period).Add(*r.Timeout) {
		return
	}
	r.timedOut++
	r.setTimeout(c)
	if v.state != waiting {
		return
	}
	if r.OnTimeout == plan.Run {
		r.settle(c, period, fired)
		c.Fire(period, "the wait has timed out")
		return
	}
	r.settle(c, period, skipped)
	if c.o.tells(period) {
		c.o.tell("trigger times out %s after the due time, and skips the period: %s", *r.Timeout, r.lacks(c, period))
	}
}

func (r *readiness) ready(c *Control, period int) bool {
	if r.Until.Sign == "" && !r.WaitsForManifest() {
		have := r.view(c).total(period, r.Watches)
		return have.Rows >= r.Until.Rows && have.Bytes >= r.Until.Bytes && int64(have.Chunks) >= r.Until.Chunks
	}
	return !slices.ContainsFunc(r.Watches, func(source int) bool { return !r.signalled(c, period, source) })
}

func (r *readiness) signalled(c *Control, period, source int) bool {
	switch l := r.view(c).of(period, source); {
	case r.Until.Sign == plan.Watermark:
		return r.view(c).reached[source] > period
	case r.Until.Sign == plan.Marker:
		return l.marker
	case l.declared > 0:
		return l.Chunks >= l.declared
	default:
		// If the source declares totals, a marker that outran every chunk proves nothing.
		return l.marker && (l.Chunks > 0 || !c.o.plan.Sources[source].Declares())
	}
}

func (r *readiness) whyNot(c *Control, period int) string {
	switch {
	case r.pending(period):
		return r.lacks(c, period)
	case r.periods[period].state == skipped:
		return "it has timed out, and refire is off"
	case r.Refire || r.periods[period].settledAt == c.o.now():
		return "it has fired, and this is nothing that the run lacks"
	}
	return "it has fired once, and refire is off"
}

// lacks says what a period has of what it waits for.
func (r *readiness) lacks(c *Control, period int) string {
	var parts, unmoved []string
	share := func(have, want int64, noun, from string) {
		if have < want {
			parts = append(parts, fmt.Sprintf("%s of %s%s", words.Number(have), words.Count(want, noun), from))
		}
	}
	if r.Until.Sign == "" && !r.WaitsForManifest() {
		have := r.view(c).total(period, r.Watches)
		share(have.Rows, r.Until.Rows, "row", "")
		share(have.Bytes, r.Until.Bytes, "byte", "")
		share(int64(have.Chunks), r.Until.Chunks, "chunk", "")
	} else {
		for _, source := range r.Watches {
			switch l, from := r.view(c).of(period, source), c.o.from(source); {
			case r.signalled(c, period, source):
			case r.Until.Sign == plan.Watermark:
				unmoved = append(unmoved, from)
			case r.WaitsForManifest() && l.declared > 0:
				share(int64(l.Chunks), int64(l.declared), "chunk", from)
			case l.Chunks == 0:
				parts = append(parts, "no chunk"+from)
			default:
				parts = append(parts, "no _SUCCESS marker"+from)
			}
		}
	}
	if unmoved != nil {
		return "nothing of a later period" + strings.Join(unmoved, " or") + " has moved the watermark"
	}
	if len(parts) == 0 {
		return "no look has found it ready"
	}
	return words.List(parts, "and")
}

// looks counts each period's looks, from its due time until it is settled. With refire the poll never stops.
func (r *readiness) looks(c *Control) (total int64) {
	for period := 0; r.Poll > 0 && period < len(r.periods); period++ {
		poll := beat{c.o.calendar.Due(period), r.Poll}
		last := poll.atOrAfter(c.horizon() + 1)
		if v := &r.periods[period]; v.state != waiting && !r.Refire {
			last = min(last, v.settledAt)
		}
		total += poll.count(poll.origin, last)
	}
	return total
}
