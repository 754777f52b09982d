package live

// This file shows parts of a pipeline. The cost of each view depends on what it shows, and not on the history.

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

// Standing is how a task of a period stands, or a whole period. The values are in the order of their weight: a period
// stands as its weightiest task does.
type Standing uint8

// The values of Standing.
const (
	// Absent has no data, and nothing has run.
	Absent Standing = iota
	// Prior was taken as done, or the task was not there yet.
	Prior
	Skipped
	// Empty has run on no data.
	Empty
	Whole
	// PastDeadline has finished on all its data, but after its deadline.
	PastDeadline
	// Stale is built on an old version of a chunk, or on an old input.
	Stale
	// Partial has finished without some of the chunks.
	Partial
	// Early has data, and is not due yet.
	Early
	// Missing has data, and has never finished.
	Missing
	// Queued has a job, or a run that is going to make one.
	Queued
	// Broken has had a job fail or be cancelled, and no success since.
	Broken
	Working
)

// Column is one period.
type Column struct {
	Label    string
	DueAt    calendar.Time
	Standing Standing
	// Tasks is by task.
	Tasks []Standing
}

// Grid is some periods in a row.
type Grid struct {
	Definition *Definition
	Columns    []Column
	// Earlier and Later are the labels with which the grids beside it end. Each is empty if there is none.
	Earlier string
	Later   string
}

// Brief returns a status without its waiting periods.
func (d *Driver) Brief() *Status {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.brief(max(d.now(), d.p.At))
}

// Grid returns so many periods, up to the last that a label names. With no label it ends with the present one.
// A label outside the periods that are kept stands for the nearest.
func (d *Driver) Grid(label string, count int) (*Grid, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	p := d.p
	in := p.plan.Calendar
	now := max(d.now(), p.At)

	present := max(min(max(in.Index(now), in.LatestDue(now)), in.Len()-1), p.Oldest)
	last := present
	if label != "" {
		_, end, err := calendar.ParseLabel(label, in.Zone())
		if err != nil {
			return nil, RefusedError{err}
		}
		last = max(min(in.Index(end), in.Len()-1, present+furthestAhead), min(p.Oldest+count-1, present))
	}
	first := max(last-count+1, p.Oldest)

	grid := &Grid{Definition: p.definition}
	if first > p.Oldest {
		grid.Earlier = in.Label(first - 1)
	}
	if last < present {
		grid.Later = in.Label(min(last+count, present))
	}

	for period := first; period <= last; period++ {
		column, _, err := p.columnOf(period, now)
		if err != nil {
			return nil, err
		}
		grid.Columns = append(grid.Columns, column)
	}
	return grid, nil
}

// Columns returns the periods of some labels that the calendar has written.
func (d *Driver) Columns(labels []string) (columns []Column, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()

	for _, label := range labels {
		column, _, err := d.p.columnOf(d.p.names.period(label), max(d.now(), d.p.At))
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (p *Pipeline) columnOf(period int, now calendar.Time) (_ Column, state sink.State, err error) {
	question := &event.Event{Kind: event.Asked, At: now, Period: period, Body: &event.ByTask{}}
	held, err := answerTo(question, p.sink.Step)
	if err != nil {
		return Column{}, "", err
	}
	planned, err := answerTo(question, p.orchestrator)
	if err != nil {
		return Column{}, "", err
	}

	in := p.plan.Calendar
	column := Column{Label: in.Label(period), DueAt: in.Due(period), Tasks: make([]Standing, len(p.plan.Tasks))}
	lastEnds := p.lastEndsOf(period)
	hasData := held.State != string(sink.Absent)

	for _, task := range p.plan.Order {
		var outlook event.TaskOutlook
		if held.Tasks != nil {
			outlook = held.Tasks[task]
		}
		if planned.Tasks != nil {
			outlook.HasJob = planned.Tasks[task].HasJob
			outlook.IsOutdated = planned.Tasks[task].IsOutdated
		}
		outlook.HasJob = outlook.HasJob || planned.IsQueued && !outlook.HasOutput

		// What is built on something stale is stale too.
		for _, need := range p.plan.Tasks[task].Needs {
			outlook.IsStale = outlook.IsStale || need.Lag == 0 && column.Tasks[need.Task] == Stale
		}

		lastEnd, hasTried := lastEnds[p.plan.Tasks[task].Name]
		column.Tasks[task] = standingOf(&outlook, hasData, hasTried, lastEnd)
		if column.Tasks[task] == Missing && now < column.DueAt {
			column.Tasks[task] = Early
		}
	}

	column.Standing = slices.Max(column.Tasks)
	return column, sink.State(held.State), nil
}

// lastEndsOf returns how each task's last attempt for a period has ended. That is empty if any has yet to.
func (p *Pipeline) lastEndsOf(period int) map[string]Outcome {
	ends := map[string]Outcome{}
	for _, a := range p.attemptsCovering(period) {
		if before, has := ends[a.Task]; !has || before != "" {
			ends[a.Task] = a.Outcome
		}
	}
	return ends
}

func standingOf(o *event.TaskOutlook, periodHasData, hasTried bool, lastEnd Outcome) Standing {
	switch {
	case hasTried && lastEnd == "":
		return Working
	case o.HasJob:
		return Queued
	case o.IsSkipped && !o.HasOutput:
		return Skipped
	case hasTried && lastEnd != Success:
		return Broken
	case o.IsPrior && !o.HasOutput && periodHasData && o.IsStale:
		return Stale
	case o.IsPrior && !o.HasOutput && periodHasData:
		return Prior
	case !o.HasOutput && periodHasData:
		return Missing
	case !o.HasOutput:
		return Absent
	case !periodHasData:
		return Empty
	case !o.IsWhole && o.HasData && !o.IsPrior:
		return Partial
	case o.IsStale || o.IsOutdated:
		return Stale
	case o.IsLate:
		return PastDeadline
	}
	return Whole
}

// Period is all that is known of one, but for its story and its logs.
type Period struct {
	Column
	Definition *Definition
	AsOf       calendar.Time
	// Deadline is the first of its tasks', or Never.
	Deadline calendar.Time
	State    sink.State
	// Before and After label its neighbours. Each is empty if that is not kept.
	Before, After string

	// WaitsFor is empty if it is done, or not due and without data. IsBusy is set if there is something to cancel.
	WaitsFor string
	IsBusy   bool
	Alerts   []Alert
	// Arrivals has each version of each object, and each marker, in order.
	Arrivals []Arrival
	Attempts []Running
	// Told lists the positions before the records of its story.
	Told []uint64
}

// Arrival is an Input that may also be a marker.
type Arrival struct {
	Input
	IsMarker bool
	IsPrior  bool
}

// Period returns the one that a user's label names.
func (d *Driver) Period(label string) (*Period, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	p := d.p
	in := p.plan.Calendar
	now := max(d.now(), p.At)

	period, err := p.heldPeriod(label, now)
	if err != nil {
		return nil, err
	}
	view := &Period{
		Definition: p.definition,
		AsOf:       now,
		Arrivals:   p.arrivalsOf(period),
		Attempts:   p.attemptsCovering(period),
	}
	view.Deadline = calendar.Never
	for _, limit := range p.limits()[1:] {
		if period >= p.plan.FirstOwn() {
			view.Deadline = min(view.Deadline, limit(period))
		}
	}
	if view.Column, view.State, err = p.columnOf(period, now); err != nil {
		return nil, err
	}

	if p.whyNotKept(in.Start(period-1), now) == "" {
		view.Before = in.Label(period - 1)
	}
	if p.whyNotKept(in.Start(period+1), now) == "" {
		view.After = in.Label(period + 1)
	}

	// The attempts of a run of several periods are told under its last.
	for _, last := range append([]int{period}, p.CoveredBy[period]...) {
		view.Told = append(view.Told, p.Told[last]...)
	}
	slices.Sort(view.Told)
	view.Told = slices.Compact(view.Told)

	for _, open := range p.Alerts.Open[period] {
		if !open.IsMuted {
			view.Alerts = append(view.Alerts, open.Alert)
		}
	}
	view.IsBusy = view.isBusy()
	view.WaitsFor, err = p.waitsFor(period, &view.Column, view.State, now)
	return view, err
}

// heldPeriod is keptPeriod, but also finds one that is past keep and has not been dropped yet.
func (p *Pipeline) heldPeriod(label string, now calendar.Time) (int, error) {
	in := p.plan.Calendar
	start, err := p.definition.PeriodAt(label)
	if err != nil {
		return 0, err
	}

	if period := in.Index(start); in.Holds(start) && start <= now && period >= p.Oldest && period < in.Len() {
		return period, nil
	}
	return p.keptPeriodAt(start, now)
}

func (c *Column) isBusy() bool { return c.Standing == Working || slices.Contains(c.Tasks, Queued) }

// WaitsFor returns that of the Period of a column's label.
func (d *Driver) WaitsFor(label string) (string, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	now := max(d.now(), d.p.At)
	period := d.p.names.period(label)

	column, state, err := d.p.columnOf(period, now)
	if err != nil {
		return "", err
	}
	return d.p.waitsFor(period, &column, state, now)
}

func (p *Pipeline) waitsFor(period int, column *Column, state sink.State, now calendar.Time) (string, error) {
	w, err := p.waitOf(period, now)
	switch {
	case column.isBusy():
		return w.text, err
	case state == sink.Missing || state == sink.Stale:
		return cmp.Or(w.text, noTrigger), err
	case state == sink.Absent && period >= p.plan.FirstOwn():
		return "nothing has arrived for it", err
	}
	return "", err
}

func (p *Pipeline) arrivalsOf(period int) (all []Arrival) {
	for i := range p.plan.Sources {
		source := p.plan.Sources[i].Name
		d := p.inventoryOf(source).Periods[period]
		if d == nil {
			continue
		}

		for j := range d.Versions {
			a := d.arrival(period, &d.Versions[j])
			all = append(all, Arrival{Input: inputOf(source, "", &a), IsMarker: a.Marker, IsPrior: a.Prior})
		}
	}

	slices.SortStableFunc(all, func(a, b Arrival) int { return cmp.Compare(a.ArrivedAt, b.ArrivedAt) })
	return all
}

// ReadBy returns the sources that an attempt's task reads, and what it was told to read of one period that it covers.
func (d *Driver) ReadBy(attempt *Running, label string) (sources []string, inputs []Input) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	p := d.p

	task, isKnown := p.names.tasks.indexes[attempt.Task]
	if !isKnown {
		return nil, nil
	}

	for _, source := range p.plan.Tasks[task].Sources {
		name := p.plan.Sources[source].Name
		sources = append(sources, name)
		inputs = append(inputs, p.inputsAt(name, p.names.period(label), attempt.StartedAt)...)
	}
	return sources, inputs
}

// nextDeadline returns the first that is still to come, or Never.
func (p *Pipeline) nextDeadline(now calendar.Time) calendar.Time {
	next := calendar.Never
	for _, limit := range p.limits()[1:] {
		if period := p.firstFrom(limit, now); period < p.plan.Calendar.Len() {
			next = min(next, limit(period))
		}
	}
	return next
}
