package orchestrator

import (
	"strings"
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Trigger decides when runs start. It sees only the past, and acts through its
// Control, which is valid only during the call. To keep a run repeatable, it
// uses no real clock and no unseeded randomness. Periods are numbered from 0.
type Trigger interface {
	// Start is called once, before anything arrives.
	Start(c *Control)
	// Notified is called for each notification, repeated ones too.
	Notified(c *Control, n Notice)
	// Woken is called at a time that the trigger asked for with Wake.
	Woken(c *Control, period int)
}

// Notice is the news of a chunk, or of a marker such as _SUCCESS.
type Notice struct {
	Period int
	Source string
	Marker bool
}

// Load is what is known of a period, summed over the sources.
type Load struct {
	Chunks      int
	Rows, Bytes int64
}

func (l *Load) add(gain Load) {
	l.Chunks += gain.Chunks
	l.Rows += gain.Rows
	l.Bytes += gain.Bytes
}

// watcher is a trigger that looks at the source again and again. Stepping
// through each look would cost periods × looks. So it is told of every landing,
// wakes only for the looks that will find something, and works out the count at the end.
type watcher interface {
	observe(c *Control, n news)
	looks(c *Control) int64
}

// Control is a trigger's handle on the simulation.
type Control struct {
	o       *orchestrator
	trigger Trigger
	looks   int64
	// timer and fired are bodies that the trigger's events share.
	timer event.Decision
	fired *event.Decision
}

// Now returns the virtual time.
func (c *Control) Now() time.Time { return c.o.now().Time() }

// Periods returns the length of the calendar.
func (c *Control) Periods() int { return c.o.calendar.Len() }

// Due returns when a period's data is promised.
func (c *Control) Due(period int) time.Time { return c.o.calendar.Due(period).Time() }

// Heard returns what the notifications so far say of a period.
func (c *Control) Heard(period int) Load { return c.o.sources.heard.total(period) }

// Look returns what is at the sources now, notified or not. It counts as a look.
func (c *Control) Look(period int) Load {
	c.looks++
	return c.o.sources.landed.total(period)
}

// Over reports whether the last arrival and the last due time have passed. A
// trigger that wakes itself again and again must stop then, or the simulation fails.
func (c *Control) Over() bool {
	return c.o.sources.drained == len(c.o.plan.Sources) && c.o.now() > c.horizon()
}

// Wake asks for a call of Woken with this period, after the arrivals and the finished tasks of that instant.
func (c *Control) Wake(at time.Time, period int) {
	instant := calendar.TimeOf(at)
	if c.o.runaway.allowsWake(c, instant) {
		c.wake(instant, period)
	}
}

// Fire asks for a run of a period. One outside the calendar is ignored.
func (c *Control) Fire(period int, reason string) {
	if period < 0 || period >= c.Periods() || !c.o.runaway.allowsFire() {
		return
	}

	if c.fired == nil || c.fired.Reason != reason {
		c.fired = &event.Decision{Trigger: c.timer.Trigger, Reason: strings.ToValidUTF8(reason, "?")}
	}
	c.o.emit(event.Fired, period, 0, c.fired)

	// The story tells of the decision, and not of its event. That comes after
	// the other arrivals of this instant, which already find the trigger fired.
	if c.o.tells(period) {
		c.o.tell("trigger fires: %s", c.fired.Reason)
	}
}

func (c *Control) wake(at event.Time, period int) { c.o.emitAt(at, event.Timer, period, 0, &c.timer) }

func (c *Control) horizon() event.Time {
	return max(c.o.sources.lastLanding, c.o.calendar.Due(c.Periods()-1))
}

// beat is the instants origin + k × every, for every whole k.
type beat struct {
	origin event.Time
	every  calendar.Span
}

// atOrAfter returns the first beat that is not before t.
func (b beat) atOrAfter(t event.Time) event.Time {
	return b.origin.Add(calendar.Span(calendar.FloorDiv(t.Sub(b.origin)-1, b.every)+1) * b.every)
}

// count returns how many beats lie from first to last, both included.
func (b beat) count(first, last event.Time) int64 {
	return int64(max(calendar.FloorDiv(last.Sub(b.atOrAfter(first)), b.every)+1, 0))
}
