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
	"github.com/hatbus/hatbus/sink"
)

// maxNights is ten years.
const maxNights = 3660

// IsMigration reports whether the scenario rehearses one.
func (s *Scenario) IsMigration() bool { return s.plan.Migration != nil }

// migration is the data set of a rehearsed migration.
type migration struct {
	estate    *estate.Estate
	conductor *estate.Conductor
}

// newMigration gives a plan the graph of a night, and plugs the estate into its orchestrator.
func newMigration(p *plan.Plan) *migration {
	m := &migration{estate: estate.New(p)}
	m.conductor = m.estate.NewConductor()
	p.DataSet.Jobs = m.conductor
	return m
}

// wrap puts the estate around a simulation's roles.
// The audit sees all that the sink does, and gives its verdict with the tally.
func (m *migration) wrap(p *plan.Plan, sim *bus.Simulation, store *sink.Sink) {
	sim.Begin = min(sim.Begin, p.Migration.Evening.Of(p.Calendar, 0))
	sim.Tasks, sim.LocalTasks = m.estate.Subjects()
	sim.Producer = m.estate.Producer(sim.Producer)
	sim.Orchestrator = m.conductor.Wrap(sim.Orchestrator)

	newWorker := sim.Worker
	sim.Worker = func(task int, read event.Reader) event.Step {
		return m.estate.Worker(read, newWorker(task, read))
	}

	books := m.estate.Sink(sim.Sink)
	auditor := audit.New(p)
	sim.Store = books.Read
	sim.Sink = func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		// The audit knows the tasks only by their kind.
		shown := *cause
		if cause.Kind == event.Done {
			shown.Of = m.estate.KindOf(cause.Of)
		}
		if err := auditor.Observe(&shown); err != nil {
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

// resolveMigration gives the slots to the new platform, and leaves the graph its one task, which reads.
// The rest of the graph depends on the seed, and is made for each simulation.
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

	if err := d.readSurvey(); err != nil {
		return err
	}

	p := &d.result.plan
	m := new(*d.Migration)
	m.Slots = p.Slots
	m.Layers.Append = p.Write == keyed.Append

	p.Migration = m
	p.Slots = 0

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
	case !p.Calendar.Days().IsZero():
		return d.Errorf(d.businessDaysPath(), "a migration runs every night: leave out days and except")
	case p.HasRows():
		return d.Errorf("sources",
			"a migration has rows of its own: give it sources with a feed, not the water meters")
	case len(d.Tasks) > 1 || first.After != nil || first.Fail+first.Crash > 0,
		first.WaitsFor != nil || first.Timeout > 0 || first.Deadline != "":
		return d.Errorf("tasks", "a migration has tasks of its own: leave tasks out")
	case len(d.Pools) > 0:
		return d.Errorf("pools", "a migration has one pool of its own, whose size is slots: leave pools out")
	case d.Repeat != nil && *d.Repeat:
		return d.Errorf("repeat", "a migration repeats no task, since its next batch catches up: leave repeat out")
	case len(d.Calendar.Days)+len(d.Calendar.Except) > 0:
		return d.Errorf("calendar", "a migration runs every night: leave days and except out")
	}
	return nil
}

// resolveNights works out when each night's old batch starts, and when its results are needed.
func (d *draft) resolveNights(m *plan.Migration) (err error) {
	m.Evening, err = calendar.ParseDue(m.Old.Start)
	if err != nil {
		return d.Errorf("migration.old.start", "%w", err)
	}
	m.Morning, err = calendar.ParseDue(m.Deadline)
	if err != nil {
		return d.Errorf("migration.deadline", "%w", err)
	}

	nights := d.result.plan.Calendar
	firstEvening := m.Evening.Of(nights, 0)
	if m.Morning.Of(nights, 0) <= firstEvening {
		return d.Errorf("migration.deadline",
			`the deadline must come after the old batch starts: write one such as "+1d 07:00"`)
	}
	if ahead := nights.Due(0).Sub(firstEvening); ahead >= 12*calendar.Hour {
		d.warn(`migration.old.start is %s before the cutoff; for a time after midnight, write one such as "+1d 02:00"`,
			ahead)
	}
	return nil
}
