// Package orchestrator is the role that decides when a run starts, by its
// triggers, and which task is next, by the graph. It learns of the world only
// from the events that it is handed.
package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

type orchestrator struct {
	plan     *plan.Plan
	calendar *calendar.Calendar
	// controls holds each trigger with its handle.
	controls []Control
	sources  sources
	graph    graph
	story    []event.Line
	runaway  runaway

	// cause is the event in hand, and out what follows from it so far.
	cause *event.Event
	out   []event.Event
}

// New returns the orchestrator of p. The custom triggers work beside the plan's own.
func New(p *plan.Plan, custom []Trigger) event.Step {
	o := arena.Of[orchestrator](p.Arena()).New()
	o.plan = p
	o.calendar = p.Calendar
	o.controls = make([]Control, 0, len(p.Triggers)+len(custom))

	hears := len(custom) > 0
	looks := len(custom) > 0
	for i := range p.Triggers {
		t := &p.Triggers[i]
		o.add(builtIn(t, p))
		hears = hears || t.Kind == plan.Readiness && t.Poll == 0
		looks = looks || t.Poll > 0
	}
	for _, trigger := range custom {
		o.add(trigger)
	}

	o.sources = newSources(p, hears, looks)
	o.graph = newGraph(o)
	return o.step
}

func builtIn(t *plan.Trigger, p *plan.Plan) Trigger {
	switch t.Kind {
	case plan.Schedule:
		return &schedule{Trigger: t}
	case plan.Event:
		return newOnEvent(t, p.Calendar.Len())
	case plan.Readiness:
		return newReadiness(t, p)
	}
	return &sweep{Trigger: t, listed: make([]bool, p.Calendar.Len())}
}

func (o *orchestrator) add(t Trigger) {
	o.controls = append(o.controls, Control{o: o, trigger: t, timer: event.Decision{Trigger: len(o.controls)}})
}

func (o *orchestrator) step(e *event.Event, out []event.Event) ([]event.Event, error) {
	o.cause = e
	o.out = out

	switch e.Kind {
	case event.Start:
		for i := range o.controls {
			o.controls[i].trigger.Start(&o.controls[i])
		}
	case event.Notified, event.Marked, event.Landed, event.Heartbeat:
		if beat, ok := e.Body.(*event.Beat); !ok || !beat.Probe {
			o.arrive(e)
		}
	case event.Drained:
		o.sources.drained++
	case event.Timer, event.Sweep:
		c := &o.controls[e.Body.(*event.Decision).Trigger]
		c.trigger.Woken(c, e.Period)
	case event.Fired:
		o.runaway.pendingFires--
		o.graph.fire(e.Period)
	case event.Retry:
		o.graph.retry(int(e.Of), e.Period, *e.Body.(*event.Attempt))
	case event.Dispatch:
		o.graph.dispatch()
	case event.Committed:
		o.graph.commit(int(e.Of), e.Period, e.Body.(*event.Commit))
	case event.End:
		o.close()
	}
	return o.out, o.runaway.err
}

func (o *orchestrator) arrive(e *event.Event) {
	n := o.sources.apply(e)
	if o.tells(e.Period) && e.Kind != event.Heartbeat {
		o.tell("%s", o.describe(e))
	}
	for i := range o.controls {
		c := &o.controls[i]
		if w, ok := c.trigger.(watcher); ok {
			w.observe(c, n)
		}
		if e.Kind == event.Notified || e.Kind == event.Marked {
			c.trigger.Notified(c, Notice{Period: e.Period, Source: o.plan.Sources[e.Of].Name, Marker: e.Kind == event.Marked})
		}
	}
}

// leftUnread tells the sweeps of a period whose data a run was to read, and did not.
func (o *orchestrator) leftUnread(period int) {
	for i := range o.controls {
		if s, ok := o.controls[i].trigger.(*sweep); ok {
			s.list(&o.controls[i], period)
		}
	}
}

// close names the periods that wait for ever, and gives the sink the counts that it cannot see.
func (o *orchestrator) close() {
	summary := o.graph.summary()
	for i := range o.controls {
		c := &o.controls[i]
		summary.Looks += c.looks
		if w, ok := c.trigger.(watcher); ok {
			summary.Looks += w.looks(c)
		}
	}
	for period := 0; period < o.calendar.Len() && !o.plan.Brief; period++ {
		if what := o.waitsFor(period); what != "" {
			o.emit(event.Waiting, period, 0, &event.Wait{For: what})
			if o.tells(period) {
				o.tell("the simulation ends, and the period still waits: %s", what)
			}
		}
	}
	summary.Story = o.story
	o.emit(event.Closed, -1, 0, summary)
}

func (o *orchestrator) waitsFor(period int) string {
	if o.graph.periods[period].live {
		return o.graph.waitsFor(period)
	}
	for i := range o.controls {
		if r, ok := o.controls[i].trigger.(*readiness); ok && r.pending(period) {
			return r.lacks(&o.controls[i], period, len(r.Watches))
		}
	}
	return ""
}

func (o *orchestrator) now() event.Time { return o.cause.At }

func (o *orchestrator) emit(kind event.Kind, period, task int, body any) {
	o.emitAt(o.now(), kind, period, task, body)
}

func (o *orchestrator) emitAt(at event.Time, kind event.Kind, period, task int, body any) {
	o.out = append(o.out, event.Event{At: at, Kind: kind, Period: period, Of: int32(task), Body: body})
}

// tells reports whether the period is being explained. Callers ask before they
// call tell, so that no other simulation pays for its arguments.
func (o *orchestrator) tells(period int) bool { return period == o.plan.Explain && period >= 0 }

func (o *orchestrator) tell(format string, args ...any) {
	o.story = append(o.story, event.Line{Cause: o.cause.ID, At: o.now(), Text: fmt.Sprintf(format, args...)})
}
