package scenarios

import (
	"cmp"
	"reflect"
	"strings"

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
	var shipped file
	goc, err := FindBuiltin("goc")
	if err == nil {
		_, err = config.Decode(goc.Name, goc.Text, &shipped)
	}
	if err != nil {
		return err
	}
	d.Ingest.Method = cmp.Or(d.Ingest.Method, shipped.Ingest.Method)
	d.inherit("migration", reflect.ValueOf(d.Migration).Elem(), reflect.ValueOf(shipped.Migration).Elem())
	return nil
}

func (d *draft) inherit(path string, into, from reflect.Value) {
	for i := range into.NumField() {
		key, _, _ := strings.Cut(into.Type().Field(i).Tag.Get("yaml"), ",")
		switch field := into.Field(i); {
		case key == "-":
		case !d.Has(path+"."+key) && field.IsZero():
			field.Set(from.Field(i))
		case field.Kind() == reflect.Struct && field.Type() != reflect.TypeFor[plan.Spread]():
			d.inherit(path+"."+key, field, from.Field(i))
		}
	}
}

// resolveMigration gives the slots to the new platform, and leaves the graph its one task.
func (d *draft) resolveMigration() error {
	if d.Migration == nil {
		return nil
	}
	err := d.completeMigration()
	if err != nil {
		return err
	}
	p, m := &d.result.plan, *d.Migration
	p.Migration, m.Slots, p.Slots, m.Layers.Append = &m, p.Slots, 0, p.Write == keyed.Append
	switch t := d.Tasks[0]; {
	case p.Calendar.Every() != calendar.Daily || p.Calendar.Len() > maxNights:
		return d.Errorf("calendar", "a migration runs night by night, for at most ten years: give the calendar every: day")
	case p.HasRows():
		return d.Errorf("sources", "a migration has rows of its own: give it sources with a feed, not the water meters")
	case len(d.Tasks) > 1 || t.After != nil || t.Fail+t.Crash > 0:
		return d.Errorf("tasks", "a migration has tasks of its own: leave tasks out")
	}
	p.Tasks[0].Name = payload.Tasks[payload.NewBatch]
	if m.Evenings, err = d.nightly("migration.old.start", m.Old.Start); err != nil {
		return err
	}
	if m.Mornings, err = d.nightly("migration.deadline", m.Deadline); err != nil {
		return err
	}
	if m.Mornings[0] <= m.Evenings[0] {
		return d.Errorf("migration.deadline", "the deadline must come after the old batch starts: write one such as \"+1d 07:00\"")
	}
	if ahead := p.Calendar.Due(0).Sub(m.Evenings[0]); ahead >= 12*calendar.Hour {
		d.warn("migration.old.start is %s before the cutoff; for a time after midnight, write one such as \"+1d 02:00\"", ahead)
	}

	if err := d.checkMigration(&m); err != nil {
		return err
	}
	return d.traceFigures()
}

// nightly places a time, written as a due time is, in each night.
func (d *draft) nightly(path, text string) ([]calendar.Time, error) {
	due, err := calendar.ParseDue(text)
	if err != nil {
		return nil, d.Errorf(path, "%w", err)
	}
	in := d.result.plan.Calendar
	own, err := calendar.New(in.Every(), in.Start(0), in.Start(in.Len()-1), in.Zone(), due, in.Len())
	times := make([]calendar.Time, in.Len())
	for night := 0; err == nil && night < len(times); night++ {
		times[night] = own.Due(night)
	}
	return times, err
}
