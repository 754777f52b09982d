package orchestrator

import (
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// Control is a trigger's handle on the orchestrator.
type Control struct {
	o *orchestrator
	// number is the trigger's place in the scenario.
	number  int
	trigger Trigger
	// watcher and durable are the same trigger, or nil if it does not implement them.
	watcher Watcher
	durable Durable

	// A trigger's events share their bodies. The fire's body and reason are made anew when the reason changes.
	wakeBody   event.Decision
	checkBody  event.Decision
	fireBody   *event.Decision
	fireReason *Reason
}

func newControl(o *orchestrator, number int, trigger Trigger) Control {
	watcher, _ := trigger.(Watcher)
	durable, _ := trigger.(Durable)

	return Control{
		o:         o,
		number:    number,
		trigger:   trigger,
		watcher:   watcher,
		durable:   durable,
		wakeBody:  event.Decision{Trigger: number},
		checkBody: event.Decision{Trigger: number, Check: true},
	}
}

// Now returns the time of the event in hand.
func (c *Control) Now() time.Time { return c.o.now().Time() }

// Periods returns the length of the calendar. For one with no end that is more than will ever pass.
func (c *Control) Periods() int { return c.o.plan.Calendar.Len() }

// Oldest returns the first period that has not been forgotten. It is 0 in a rehearsal.
func (c *Control) Oldest() int { return c.o.state.Oldest }

// Due returns when a period's data is promised.
func (c *Control) Due(period int) time.Time { return c.o.plan.Calendar.Due(period).Time() }

// Over reports whether the last arrival and the last due time have passed. A trigger that wakes itself again and again
// must stop then, or the simulation fails. A calendar with no end is never over.
func (c *Control) Over() bool { return c.o.state.Horizon.Passed(c.o.now()) }

// Heard returns what the notifications so far say of a period, summed over the sources.
func (c *Control) Heard(period int) Load { return c.Total(Notifications, period) }

// Look returns what the latest listing shows of a period, notified or not. It counts as a look in the tally.
func (c *Control) Look(period int) Load {
	c.decide(&decision.Decision{Verb: decision.Look, Period: period})
	return c.Total(Listings, period)
}

// Total returns what is known of a period, summed over the sources.
func (c *Control) Total(via Via, period int) Load {
	if !c.o.state.Kept.Has(period) {
		return Load{}
	}
	return *c.o.state.view(via).Totals.At(period, 0)
}

// Source returns what is known of one source's period. Nothing is known of a source that the scenario lacks.
func (c *Control) Source(via Via, period, source int) SourceLoad {
	if source < 0 || source >= len(c.o.plan.Sources) {
		return SourceLoad{}
	}

	view := c.o.state.view(via)
	result := SourceLoad{Passed: view.Watermarks[source] > period}
	if !c.o.state.Kept.Has(period) {
		return result
	}

	known := view.Sources.At(period, source)
	result.Load = known.Load
	result.Declared = known.Declared
	result.Marker = known.Marker
	result.ChangedAt = known.ChangedAt.Time()
	return result
}

// Unread reports whether the latest listing shows data of a period that no run has read or is about to read.
func (c *Control) Unread(period int) bool {
	return c.o.state.Kept.Has(period) && c.o.state.hasUnread(period)
}

// Status returns what a Watcher has decided about a period. For any other trigger it is the zero value.
func (c *Control) Status(period int) Status {
	if c.watcher == nil || !c.o.state.Kept.Has(period) {
		return Status{}
	}

	w := c.o.state.watch(c.number, period)
	return Status{
		Fired:     w.Fired,
		Skipped:   w.Skipped,
		SettledAt: w.SettledAt.Time(),
		Checking:  w.Checking,
		CheckAt:   w.CheckAt.Time(),
	}
}

// Explains reports whether anyone will read the reasons for a period. If not, a trigger need not work them out.
func (c *Control) Explains(period int) bool { return c.o.records(period) }

// HasRoom reports whether a run that fired now would not have to wait for its turn under the scenario's max_runs.
func (c *Control) HasRoom() bool { return c.o.state.hasRoom() && len(c.o.state.Admission) == 0 }

// Fire asks for a run of a period. One outside the calendar is ignored.
func (c *Control) Fire(period int, reason string) {
	if c.canDecide(period) {
		c.fire(nil, period, reason)
	}
}

// FireTogether asks for one run that covers several periods. Those outside the calendar are ignored.
func (c *Control) FireTogether(periods []int, reason string) {
	isOutside := func(period int) bool { return !c.canDecide(period) }
	covered := slices.DeleteFunc(slices.Clone(periods), isOutside)
	slices.Sort(covered)
	covered = slices.Compact(covered)

	if last := len(covered) - 1; last >= 0 {
		c.fire(covered[:last], covered[last], reason)
	}
}

func (c *Control) fire(earlier []int, period int, reason string) {
	if !c.o.runaway.allowsFire() {
		return
	}

	if c.fireBody == nil || c.fireBody.Reason != reason {
		text := strings.ToValidUTF8(reason, "?")
		c.fireBody = &event.Decision{Trigger: c.number, Reason: text}
		c.fireReason = &Reason{Text: text}
	}
	body := c.fireBody
	if len(earlier) > 0 {
		body = &event.Decision{Trigger: c.number, Reason: body.Reason, Earlier: event.ListOf(earlier)}
	}

	c.decide(&decision.Decision{Verb: decision.Fire, Period: period, Earlier: earlier, Reason: c.fireReason})
	c.o.emit(event.Fired, period, 0, body)
}

// SkipTick records that a tick was missed, and will not fire. It would have run the periods from first to last.
// It counts in the tally.
func (c *Control) SkipTick(first, last int, reason Reason) {
	var earlier []int
	for period := max(first, c.Oldest()); period < min(last, c.Periods()); period++ {
		earlier = append(earlier, period)
	}
	c.decide(&decision.Decision{Verb: decision.SkipTick, Period: last, Earlier: earlier, Reason: new(reason)})
}

// Hold records why the trigger does not fire a period yet. It changes nothing.
func (c *Control) Hold(period int, reason Reason) {
	if c.Explains(period) && c.canDecide(period) {
		c.decide(&decision.Decision{Verb: decision.Hold, Period: period, Reason: new(reason)})
	}
}

// Skip records that the trigger has given up waiting for a period. It may still fire it later.
func (c *Control) Skip(period int, reason Reason) {
	if c.canDecide(period) {
		c.decide(&decision.Decision{Verb: decision.Skip, Period: period, Reason: new(reason)})
	}
}

// Wake asks for a call of Woken with this period, after the arrivals and the finished tasks of that instant.
// If the scheduler is down then, the call comes when it is back. So do those of Check, and the runs of any fires.
func (c *Control) Wake(at time.Time, period int) {
	instant := calendar.TimeOf(at)
	if !c.o.runaway.allowsTimer(c, instant) {
		return
	}

	c.decide(&decision.Decision{Verb: decision.Wake, Period: period, Until: instant})
	c.o.emitAt(instant, event.Timer, period, 0, &c.wakeBody)
}

// WakeWithRoom asks for a call of Woken, with the period -1, when the end of a run has made HasRoom true.
func (c *Control) WakeWithRoom() {
	if !c.o.state.Triggers[c.number].WantsRoom {
		c.decide(&decision.Decision{Verb: decision.AskForRoom, Period: -1})
	}
}

// CheckAt asks for a call of a Watcher's Check. A period has one check at a time, so asking again moves it.
func (c *Control) CheckAt(at time.Time, period int) {
	instant := calendar.TimeOf(at)
	if c.watcher == nil || !c.canDecide(period) || !c.o.runaway.allowsTimer(c, instant) {
		return
	}

	// A timer that rings too early is set again, so one that is already on its way will do.
	status := c.Status(period)
	hasTimer := status.Checking && !status.CheckAt.After(at)

	c.decide(&decision.Decision{Verb: decision.Check, Period: period, Until: instant})
	if !hasTimer {
		c.o.emitAt(instant, event.Timer, period, 0, &c.checkBody)
	}
}

// Sweep asks for a call of a Watcher's Check in its next sweep. Sweeps happen at whole multiples of every from origin.
// One checks its periods in order, after all other triggers have had their turn at that instant.
func (c *Control) Sweep(period int, origin time.Time, every time.Duration) {
	if c.watcher == nil || !c.canDecide(period) {
		return
	}
	if c.o.state.Kept.Has(period) && c.o.state.watch(c.number, period).InSweep {
		return
	}

	own := &c.o.state.Triggers[c.number]
	sweeps := calendar.Series{Origin: calendar.TimeOf(origin), Every: max(calendar.SpanOf(every), 1)}
	at := sweeps.AtOrAfter(max(c.o.now(), own.EarliestSweep))
	if !c.o.runaway.allowsTimer(c, at) {
		return
	}

	hasTimer := len(own.ToSweep) > 0
	c.decide(&decision.Decision{Verb: decision.Sweep, Period: period, Until: at})
	if !hasTimer {
		c.o.emitAt(at, event.Sweep, -1, 0, &c.wakeBody)
	}
}

// canDecide reports whether a period is in the calendar, and has not been forgotten.
func (c *Control) canDecide(period int) bool {
	return period >= c.Oldest() && period < c.Periods()
}

func (c *Control) decide(d *decision.Decision) {
	d.Trigger = c.number
	c.o.decide(d)
}
