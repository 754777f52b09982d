package orchestrator

import (
	"errors"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

type orchestrator struct {
	plan  *plan.Plan
	state state
	// controls holds each trigger with its handle.
	controls []Control
	runaway  runaway
	// newTriggers lists those that an edit has brought, until they are started.
	newTriggers []int
	// nextToExpire is the first period that is kept, and noExpiryBefore when it may expire.
	// They spare most steps from working that out.
	nextToExpire   int
	noExpiryBefore event.Time

	// cause is the event in hand, and out is what follows from it so far.
	cause *event.Event
	out   []event.Event

	runBodies slab.Slab[event.Run]
	jobBodies slab.Slab[event.Job]
	inputs    slab.Slab[event.Output]
}

// New returns the orchestrator of a plan. The triggers are all that it has, the built-in ones included.
func New(p *plan.Plan, triggers []Trigger) event.Step {
	o := &orchestrator{plan: p, nextToExpire: -1, controls: make([]Control, len(triggers))}
	for i, trigger := range triggers {
		o.controls[i] = newControl(o, i, trigger)
	}

	o.state = newState(p, o.controls)
	return o.step
}

func (o *orchestrator) step(e *event.Event, out []event.Event) ([]event.Event, error) {
	o.cause = e
	o.out = out

	var err error
	switch e.Kind {
	case event.Start:
		err = o.start()
	case event.Save:
		err = o.save()
	case event.Restore:
		err = o.restore(e.Body.(*event.Snapshot))
	case event.Reset:
		o.reset()
	case event.End:
		o.summarize()
	case event.Asked:
		o.emit(event.Answered, e.Period, 0, o.outlookOf(e))
	default:
		o.react(o.state.learn(e))
		o.expireOldPeriods()
	}

	if err == nil && o.plan.Journal {
		err = o.rememberTriggers()
	}
	if err == nil {
		err = o.runaway.err
	}
	return o.out, err
}

// reset begins another simulation with the same triggers, whose Start must forget what they remember.
func (o *orchestrator) reset() {
	o.state.reset()
	o.runaway = runaway{}

	o.runBodies.Reset()
	o.jobBodies.Reset()
	o.inputs.Reset()
}

func (o *orchestrator) start() error {
	o.state.learn(o.cause)

	for i := range o.controls {
		c := &o.controls[i]
		if c.durable == nil && o.plan.Calendar.Unfolds() {
			return errors.New("the calendar has no end, so each trigger must implement orchestrator.Durable")
		}
		c.trigger.Start(c)
	}

	for task := range o.plan.Tasks {
		if o.plan.Tasks[task].StartAt != nil {
			o.setTaskTimer(task, 0)
		}
	}
	return nil
}

// react makes the decisions that the event in hand calls for. The state has already learned it.
func (o *orchestrator) react(learned *news) {
	e := o.cause
	switch e.Kind {
	case event.Notified, event.Marked, event.Landed, event.Heartbeat:
		o.tellTriggers(learned)
	case event.Timer, event.Sweep:
		o.wakeTrigger(e.Body.(*event.Decision), learned)
	case event.Fired:
		o.runaway.pendingFires--
		o.handleFire(e.Period, e.Body.(*event.Decision))
	case event.TaskDue:
		o.makeJob(0, int(e.Of), e.Period)
		o.setTaskTimer(int(e.Of), e.Period+1)
	case event.Retry:
		o.dispatchNow()
	case event.Dispatch, event.Allot:
		o.admitRuns()
		o.offerRoom()
		o.startReadyJobs()
	case event.Poke:
		o.handlePoke(int(e.Of), e.Period, e.Body.(*event.Attempt))
	case event.Committed:
		o.handleCommit(e.Body.(*event.Commit))
	case event.Ordered:
		o.handleOrder(e.Period, e.Body.(*event.Order))
	case event.Edited:
		o.catchUpWithEdit()
	}

	if len(learned.unblocked) > 0 {
		o.makeUnblockedJobs()
	}
	o.dispatchSoon()
}

// tellTriggers passes on an arrival. A trigger that is no Watcher hears only of notifications.
func (o *orchestrator) tellTriggers(learned *news) {
	e := o.cause
	isNotification := e.Kind == event.Notified || e.Kind == event.Marked

	for _, change := range learned.changes {
		o.tellSensors(change)
	}

	for i := range o.controls {
		c := &o.controls[i]
		if c.watcher != nil {
			for _, change := range learned.changes {
				c.watcher.Changed(c, change)
			}
		}

		if isNotification && o.state.Kept.Has(e.Period) {
			source := o.plan.Sources[e.Of].Name
			c.trigger.Notified(c, Notice{Period: e.Period, Source: source, Marker: e.Kind == event.Marked})
		}
	}
}

// tellUnread tells the watchers of the periods whose data a run was to read, and will not.
func (o *orchestrator) tellUnread(earlier []int, last int) {
	for i := range o.controls {
		c := &o.controls[i]
		if c.watcher == nil {
			continue
		}

		for period := range byperiod.Each(earlier, last) {
			c.watcher.Changed(c, Change{Via: Listings, Period: period, Source: -1, Unread: true})
		}
	}
}

func (o *orchestrator) wakeTrigger(timer *event.Decision, learned *news) {
	c := &o.controls[timer.Trigger]
	period := o.cause.Period

	switch {
	case o.cause.Kind == event.Timer && !timer.Check:
		c.trigger.Woken(c, period)
	case learned.checkWasMoved:
		o.emitAt(o.state.watch(c.number, period).CheckAt, event.Timer, period, 0, timer)
	default:
		for _, period := range learned.periodsToCheck {
			c.watcher.Check(c, period)
		}
	}
}

// decide makes a decision take effect on the state, and records it if anyone asks for that.
func (o *orchestrator) decide(d *decision.Decision) {
	d.At = o.now()
	if o.plan.Journal || o.plan.Explain >= 0 {
		o.record(d)
	}
	o.state.apply(d)
}

// record emits a decision if it goes into the journal, or concerns the period that is explained.
// The event is then of that period, which may be an earlier one of the decision's run.
func (o *orchestrator) record(d *decision.Decision) {
	earlier := d.Earlier
	if d.Run > 0 && d.Run < o.state.Runs.Next() {
		earlier = o.state.earlierOf(d.Run)
	}

	switch {
	case slices.Contains(earlier, o.plan.Explain):
		o.emit(event.Decided, o.plan.Explain, d.Task, new(*d))
	case o.records(d.Period):
		o.emit(event.Decided, d.Period, d.Task, new(*d))
	}
}

// records reports whether the decisions about a period are recorded.
// A reason that takes work to give is worked out only if they are.
func (o *orchestrator) records(period int) bool {
	return o.plan.Journal || period == o.plan.Explain && period >= 0
}

// isDown reports whether the event in hand falls into a downtime.
func (o *orchestrator) isDown() bool {
	return len(o.plan.Downtimes) > 0 && o.plan.UpAt(o.now()) > o.now()
}

func (o *orchestrator) now() event.Time { return o.cause.At }

func (o *orchestrator) emit(kind event.Kind, period, task int, body any) {
	o.emitAt(o.now(), kind, period, task, body)
}

// emitAt adds an event to the answer. All that starts something passes through an event that the orchestrator sends to
// itself. So a downtime is no more than that those events wait for its end. While that end is not known, it is for the
// clock to hold them back.
func (o *orchestrator) emitAt(at event.Time, kind event.Kind, period, task int, body any) {
	if len(o.plan.Downtimes) > 0 && kind.Traits().To == event.Orchestrator {
		if upAt := o.plan.UpAt(max(at, o.now())); upAt != calendar.Never {
			at = upAt
		}
	}
	o.out = append(o.out, event.Event{At: at, Kind: kind, Period: period, Of: int32(task), Body: body})
}
