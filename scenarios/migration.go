package scenarios

import (
	"cmp"
	"reflect"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios/internal/estate"
	"github.com/hatbus/hatbus/scenarios/internal/estate/audit"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
	"github.com/hatbus/hatbus/sink"
)

// maxNights is ten years.
const maxNights = 3660

// IsMigration reports whether the scenario rehearses one.
func (s *Scenario) IsMigration() bool { return s.plan.Migration != nil }

// migrate wraps a simulation's roles in the estate's.
// The audit sees all that the sink does, and gives its verdict with the tally.
func migrate(p *plan.Plan, sim *bus.Simulation, store *sink.Sink) {
	warehouse := estate.New(p)
	sim.Begin = min(sim.Begin, p.Migration.Evenings[0])
	sim.Tasks = payload.Tasks
	sim.Producer = warehouse.Producer(sim.Producer)
	sim.Orchestrator = warehouse.Orchestrator(sim.Orchestrator)

	newWorker := sim.Worker
	sim.Worker = func(task int, read event.Reader) event.Step {
		return warehouse.Worker(task, read, newWorker(payload.NewBatch, read))
	}

	books := warehouse.Sink(sim.Sink)
	auditor := audit.New(p)
	sim.Store = books.Read
	sim.Sink = func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		if err := auditor.Observe(cause); err != nil {
			return out, err
		}
		if cause.Kind == event.Closed {
			store.Conclude(auditor.Verdict())
		}
		return books.Step(cause, out)
	}
}

// completeMigration gives each figure that a file leaves out the value that it has in goc.
func (d *draft) completeMigration() error {
	if d.Migration == nil {
		return nil
	}

	goc, err := FindBuiltin("goc")
	if err != nil {
		return err
	}
	var shipped file
	if _, err := config.Decode(goc.Name, goc.Text, &shipped); err != nil {
		return err
	}

	d.Ingest.Method = cmp.Or(d.Ingest.Method, shipped.Ingest.Method)
	d.inherit("migration", reflect.ValueOf(d.Migration).Elem(), reflect.ValueOf(shipped.Migration).Elem())
	return nil
}

// inherit copies into a struct each key that the user has not given. A spread is taken whole or not at all.
func (d *draft) inherit(path string, into, from reflect.Value) {
	for _, key := range config.Keys(into.Type()) {
		field := key.In(into)
		switch {
		case !d.Has(at(path, key.Name)) && field.IsZero():
			field.Set(key.In(from))
		case field.Kind() == reflect.Struct && field.Type() != reflect.TypeFor[plan.Spread]():
			d.inherit(at(path, key.Name), field, key.In(from))
		}
	}
}

// resolveMigration gives the slots to the new platform, and leaves the graph its one task.
func (d *draft) resolveMigration() error {
	if d.Migration == nil {
		return nil
	}
	if err := d.completeMigration(); err != nil {
		return err
	}
	if err := d.checkFitsMigration(); err != nil {
		return err
	}

	p := &d.result.plan
	m := new(*d.Migration)
	m.Slots = p.Slots
	m.Layers.Append = p.Write == keyed.Append

	p.Migration = m
	p.Slots = 0
	p.Tasks[0].Name = payload.Tasks[payload.NewBatch]

	if err := d.resolveNights(m); err != nil {
		return err
	}
	if err := d.checkMigration(m); err != nil {
		return err
	}
	return d.traceFigures()
}

// checkFitsMigration refuses the rest of a scenario, if a migration cannot be rehearsed with it.
func (d *draft) checkFitsMigration() error {
	p := &d.result.plan
	first := d.Tasks[0]

	switch {
	case p.Calendar.Every() != calendar.Daily || p.Calendar.Len() > maxNights:
		return d.Errorf("calendar",
			"a migration runs night by night, for at most ten years: give the calendar every: day")
	case p.HasRows():
		return d.Errorf("sources",
			"a migration has rows of its own: give it sources with a feed, not the water meters")
	case len(d.Tasks) > 1 || first.After != nil || first.Fail+first.Crash > 0:
		return d.Errorf("tasks", "a migration has tasks of its own: leave tasks out")
	}
	return nil
}

// resolveNights works out when each night's old batch starts, and when its results are needed.
func (d *draft) resolveNights(m *plan.Migration) (err error) {
	m.Evenings, err = d.nightly("migration.old.start", m.Old.Start)
	if err != nil {
		return err
	}
	m.Mornings, err = d.nightly("migration.deadline", m.Deadline)
	if err != nil {
		return err
	}

	if m.Mornings[0] <= m.Evenings[0] {
		return d.Errorf("migration.deadline",
			`the deadline must come after the old batch starts: write one such as "+1d 07:00"`)
	}
	if ahead := d.result.plan.Calendar.Due(0).Sub(m.Evenings[0]); ahead >= 12*calendar.Hour {
		d.warn(`migration.old.start is %s before the cutoff; for a time after midnight, write one such as "+1d 02:00"`,
			ahead)
	}
	return nil
}

// nightly places a time, written as a due time is, in each night.
func (d *draft) nightly(path, text string) ([]calendar.Time, error) {
	due, err := calendar.ParseDue(text)
	if err != nil {
		return nil, d.Errorf(path, "%w", err)
	}

	nights := d.result.plan.Calendar
	times := make([]calendar.Time, nights.Len())
	for night := range times {
		times[night] = due.Of(nights, night)
	}
	return times, nil
}
