package live

// This file turns the orchestrator's answers into names and labels, and back.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// names relates the indexes of one definition to what the journal writes for them.
type names struct {
	definition *Definition
	calendar   *calendar.Calendar
	sources    nameList
	tasks      nameList
	triggers   nameList
	// err is about the first name that could not be found.
	err error
}

// nameList has no name for the index -1.
type nameList struct {
	names   []string
	indexes map[string]int
}

func (l *nameList) add(name string) {
	if l.indexes == nil {
		l.indexes = map[string]int{"": -1}
	}
	l.indexes[name] = len(l.names)
	l.names = append(l.names, name)
}

func (l *nameList) has(name string) bool {
	_, has := l.indexes[name]
	return has
}

func (l *nameList) name(index int) string {
	if index < 0 {
		return ""
	}
	return l.names[index]
}

func newNames(d *Definition) *names {
	n := &names{definition: d, calendar: d.Plan.Calendar}
	for i := range d.Plan.Sources {
		n.sources.add(d.Plan.Sources[i].Name)
	}
	for i := range d.Plan.Tasks {
		n.tasks.add(d.Plan.Tasks[i].Name)
	}

	// A trigger goes by its kind, and a second of one kind also by a number.
	counts := map[plan.TriggerKind]int{}
	for i := range d.Plan.Triggers {
		kind := d.Plan.Triggers[i].Kind
		counts[kind]++
		if counts[kind] == 1 {
			n.triggers.add(string(kind))
		} else {
			n.triggers.add(fmt.Sprint(kind, " ", counts[kind]))
		}
	}
	return n
}

func (n *names) find(list *nameList, name string) int {
	index, ok := list.indexes[name]
	if !ok {
		n.err = cmp.Or(n.err, fmt.Errorf("it names %.80q, which its definition does not have", name))
	}
	return index
}

func (n *names) label(period int) string {
	if period == -1 {
		return ""
	}
	return n.calendar.Label(period)
}

func (n *names) period(label string) int {
	if label == "" {
		return -1
	}

	start, _, err := calendar.ParseLabel(label, n.calendar.Zone())
	n.err = cmp.Or(n.err, err)
	return n.calendar.Index(start)
}

func mapped[A, B any](items []A, convert func(A) B) (converted []B) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// write names one of the orchestrator's answers at an instant.
func (n *names) write(e *event.Event, now calendar.Time) Answer {
	if d, isDecision := e.Body.(*decision.Decision); isDecision {
		return n.writeDecision(d)
	}

	a := Answer{Event: e.Kind.Traits().Subject, Period: n.label(e.Period)}
	if e.Kind.Traits().OfTask {
		a.Task = n.tasks.name(int(e.Of))
	}
	if e.At > now {
		a.Until = e.At
	}

	switch body := e.Body.(type) {
	case *event.Decision:
		a.Trigger = n.triggers.name(body.Trigger)
		a.IsCheck = body.Check
		a.Earlier = mapped(body.Earlier.Items(), n.label)
		if body.Reason != "" {
			a.Reason = &namedReason{Reason: decision.Reason{Text: body.Reason}}
		}
	case *event.Attempt:
		a.Attempt = decision.Attempt(*body)
	case *event.Run:
		a.Run = body.Number
		a.Failed = body.Failed
		a.Earlier = mapped(body.Earlier.Items(), n.label)
		a.Skipped = mapped(body.Skipped.Items(), n.tasks.name)
	case *event.Job:
		n.writeJob(&a, int(e.Of), body)
	}
	return a
}

func (n *names) writeJob(a *Answer, task int, job *event.Job) {
	a.Attempt = decision.Attempt(job.Attempt)
	a.Work = &namedJob{
		Command:   n.definition.Hashes[task],
		Position:  job.Position,
		Positions: job.Positions,
		TimedOut:  job.TimedOut,
		Waited:    job.Waited,
		Spent:     job.Spent,
	}

	versions := func(inputs []event.Output) []int32 {
		return mapped(inputs, func(input event.Output) int32 { return input.Version })
	}
	for _, part := range job.Earlier {
		a.Earlier = append(a.Earlier, n.label(part.Period))
		a.Work.Inputs = append(a.Work.Inputs, versions(part.Inputs))
	}
	a.Work.Inputs = append(a.Work.Inputs, versions(job.Inputs))
}

func (n *names) writeDecision(d *decision.Decision) Answer {
	a := Answer{
		Verb:    &d.Verb,
		Period:  n.label(d.Period),
		Earlier: mapped(d.Earlier, n.label),
		Attempt: d.Attempt,
		Until:   d.Until,
		Memory:  string(d.Memory),
	}
	if d.Verb.IsOfTrigger() {
		a.Trigger = n.triggers.name(d.Trigger)
	}
	if d.Verb.IsOfTask() {
		a.Task = n.tasks.name(d.Task)
	}
	if d.Input != (decision.Node{}) {
		a.Input = &namedNode{Task: n.tasks.name(d.Input.Task), Period: n.label(d.Input.Period)}
	}

	if d.Reason != nil {
		nameLack := func(l decision.Lack) namedLack { return namedLack{Lack: l, Source: n.sources.name(l.Source)} }
		a.Reason = &namedReason{Reason: *d.Reason, Lacks: mapped(d.Reason.Lacks, nameLack)}
	}
	return a
}

// read is the inverse of write. It sets n.err if it fails.
func (n *names) read(a *Answer, now calendar.Time) event.Event {
	e := event.Event{At: now, Period: n.period(a.Period)}
	if a.Task != "" {
		e.Of = int32(n.find(&n.tasks, a.Task))
	}
	earlier := mapped(a.Earlier, n.period)

	if a.Verb != nil {
		e.Kind = event.Decided
		e.Body = n.readDecision(a, &e, earlier)
		return e
	}

	e.At = max(now, a.Until)
	e.Kind = n.kind(a.Event)
	if e.Kind.Traits().NewBody != nil {
		e.Body = e.Kind.Traits().NewBody()
	}

	switch body := e.Body.(type) {
	case *event.Decision:
		body.Trigger = n.find(&n.triggers, a.Trigger)
		body.Check = a.IsCheck
		body.Earlier = event.ListOf(earlier)
		if a.Reason != nil {
			body.Reason = a.Reason.Text
		}
	case *event.Attempt:
		*body = event.Attempt(a.Attempt)
	case *event.Run:
		body.Number = a.Run
		body.Failed = a.Failed
		body.Earlier = event.ListOf(earlier)
		body.Skipped = event.ListOf(mapped(a.Skipped, func(task string) int { return n.find(&n.tasks, task) }))
	case *event.Job:
		n.readJob(a, &e, earlier, body)
	}
	return e
}

func (n *names) kind(subject string) event.Kind {
	for kind := range event.Kinds {
		if kind.Traits().Subject == subject {
			return kind
		}
	}

	n.err = cmp.Or(n.err, fmt.Errorf("%.40q is no kind of event", subject))
	return event.Dispatch
}

func (n *names) readJob(a *Answer, e *event.Event, earlier []int, job *event.Job) {
	work := a.Work
	job.Attempt = event.Attempt(a.Attempt)
	job.Position = work.Position
	job.Positions = work.Positions
	job.TimedOut = work.TimedOut
	job.Clocked = event.Clocked{Waited: work.Waited, Spent: work.Spent}

	for i, period := range slices.Collect(byperiod.Each(earlier, e.Period)) {
		var inputs []event.Output
		for j, need := range n.definition.Plan.Tasks[e.Of].Needs {
			input := event.Output{Task: int32(need.Task), Period: int32(period - need.Lag), Version: work.Inputs[i][j]}
			inputs = append(inputs, input)
		}

		if period == e.Period {
			job.Inputs = inputs
		} else {
			job.Earlier = append(job.Earlier, event.JobPart{Period: period, Inputs: inputs})
		}
	}
}

func (n *names) readDecision(a *Answer, e *event.Event, earlier []int) *decision.Decision {
	d := &decision.Decision{
		Verb:    *a.Verb,
		At:      e.At,
		Period:  e.Period,
		Earlier: earlier,
		Task:    int(e.Of),
		Attempt: a.Attempt,
		Until:   a.Until,
	}
	if a.Memory != "" {
		d.Memory = []byte(a.Memory)
	}
	if d.Verb.IsOfTrigger() {
		d.Trigger = n.find(&n.triggers, a.Trigger)
	}
	if a.Input != nil {
		d.Input = decision.Node{Task: n.find(&n.tasks, a.Input.Task), Period: n.period(a.Input.Period)}
	}

	if a.Reason != nil {
		d.Reason = new(a.Reason.Reason)
		d.Reason.Lacks = mapped(a.Reason.Lacks, func(l namedLack) decision.Lack {
			l.Lack.Source = n.find(&n.sources, l.Source)
			return l.Lack
		})
	}
	return d
}
