package orchestrator

import (
	"strings"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// readiness fires once for a period, when it is ready. It goes by the
// notifications or, with a poll, by what its looks find.
type readiness struct {
	*plan.Trigger
	periods []vigil
	// watched says, by source, whether it is among Watches.
	watched []bool
	// sums holds each period's load over the watched sources. It is nil unless the trigger waits for a count.
	sums []Load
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
	// laggard is the place in Watches of the source that was last found not to have signalled.
	laggard int
}

type vigilState uint8

const (
	waiting vigilState = iota
	skipped
	fired
)

func newReadiness(t *plan.Trigger, p *plan.Plan) *readiness {
	r := &readiness{Trigger: t, periods: make([]vigil, p.Calendar.Len()), watched: make([]bool, len(p.Sources))}
	for _, source := range t.Watches {
		r.watched[source] = true
	}

	if t.Until.Sign == "" && !t.WaitsForManifest() {
		r.sums = make([]Load, p.Calendar.Len())
	}
	return r
}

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
	learned := n.heard
	if r.Poll > 0 {
		learned = n.landed
	}
	if !learned.known || !r.watched[n.source] {
		return
	}

	for r.Until.Sign == plan.Watermark && r.passed < c.Periods() && r.allSignalled(c, r.passed) {
		r.passed++
		r.consider(c, r.passed-1)
	}
	if n.period >= c.Periods() {
		return
	}

	if r.sums != nil {
		r.sums[n.period].add(learned.gain)
	}
	// A run that fired at this instant has not read yet, so it will see this too.
	v := &r.periods[n.period]
	justFired := v.state == fired && v.settledAt == c.o.now()
	if learned.fresh && !justFired {
		v.fresh = true
	}
	r.consider(c, n.period)
}

// consider fires if the period wants a run, or leaves that to the poll's next look.
func (r *readiness) consider(c *Control, period int) {
	v := &r.periods[period]
	switch {
	case v.looking && !c.o.tells(period):
		// The look decides, so there is nothing to do but tell.
	case !r.wants(c, period):
		if c.o.tells(period) {
			c.o.tell("trigger holds: %s", r.whyNot(c, period))
		}
	case r.Poll == 0:
		r.fire(c, period)
	case !v.looking:
		due := c.o.calendar.Due(period)
		v.looking = true
		v.lookAt = beat{origin: due, every: r.Poll}.atOrAfter(max(due, c.o.now()))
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
		c.o.tell("trigger times out %s after the due time, and skips the period: %s",
			*r.Timeout, r.lacks(c, period, len(r.Watches)))
	}
}

func (r *readiness) ready(c *Control, period int) bool {
	if r.sums == nil {
		return r.allSignalled(c, period)
	}

	have := r.sums[period]
	return have.Rows >= r.Until.Rows && have.Bytes >= r.Until.Bytes && int64(have.Chunks) >= r.Until.Chunks
}

// allSignalled starts with the source that held the period up last time.
// So an arrival costs a check or two, however many sources there are.
func (r *readiness) allSignalled(c *Control, period int) bool {
	v := &r.periods[period]
	for range r.Watches {
		if !r.signalled(c, period, r.Watches[v.laggard]) {
			return false
		}
		v.laggard = (v.laggard + 1) % len(r.Watches)
	}
	return true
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
		return r.lacks(c, period, sourcesInALine)
	case r.periods[period].state == skipped:
		return "it has timed out, and refire is off"
	case r.Refire || r.periods[period].settledAt == c.o.now():
		return "it has fired, and this is nothing that the run lacks"
	}
	return "it has fired once, and refire is off"
}

// sourcesInALine is how many sources the story names each time that the trigger holds, which is once an arrival.
const sourcesInALine = 10

// lacks says what a period has of what it waits for. It names at most that many sources.
func (r *readiness) lacks(c *Control, period, most int) string {
	var parts []string
	if r.sums != nil {
		parts = r.lacksInSum(period)
	} else {
		parts = r.lacksBySource(c, period, most)
	}

	switch {
	case len(parts) == 0:
		return "no look has found it ready"
	case r.Until.Sign == plan.Watermark:
		return "nothing of a later period" + strings.Join(parts, " or") + " has moved the watermark"
	}
	return words.List(parts, "and")
}

func (r *readiness) lacksInSum(period int) (parts []string) {
	have := r.sums[period]
	if have.Rows < r.Until.Rows {
		parts = append(parts, share(have.Rows, r.Until.Rows, "row"))
	}
	if have.Bytes < r.Until.Bytes {
		parts = append(parts, share(have.Bytes, r.Until.Bytes, "byte"))
	}
	if int64(have.Chunks) < r.Until.Chunks {
		parts = append(parts, share(int64(have.Chunks), r.Until.Chunks, "chunk"))
	}
	return parts
}

func (r *readiness) lacksBySource(c *Control, period, most int) (parts []string) {
	others := 0
	for _, source := range r.Watches {
		switch {
		case r.signalled(c, period, source):
		case len(parts) == most:
			others++
		default:
			parts = append(parts, r.lacksOf(c, period, source)+c.o.from(source))
		}
	}

	switch {
	case others == 0:
		return parts
	case r.Until.Sign == plan.Watermark:
		return append(parts, " from "+words.Count(others, "other source"))
	}
	return append(parts, "too little from "+words.Count(others, "other source"))
}

// lacksOf says what a source that has not signalled has. For a watermark, the source's name says it all.
func (r *readiness) lacksOf(c *Control, period, source int) string {
	l := r.view(c).of(period, source)
	switch {
	case r.Until.Sign == plan.Watermark:
		return ""
	case r.WaitsForManifest() && l.declared > 0:
		return share(int64(l.Chunks), int64(l.declared), "chunk")
	case l.Chunks == 0:
		return "no chunk"
	}
	return "no _SUCCESS marker"
}

func share(have, want int64, noun string) string {
	return words.Number(have) + " of " + words.Count(want, noun)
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
