package scenarios

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/keyed"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/settings"
	"github.com/hatbus/hatbus/scenarios/internal/audit"
	"github.com/hatbus/hatbus/scenarios/internal/estate"
	"github.com/hatbus/hatbus/scenarios/internal/note"
	"github.com/hatbus/hatbus/sink"
)

// maxNights is ten years.
const maxNights = 3660

// IsMigration reports whether the scenario rehearses one.
func (s *Scenario) IsMigration() bool { return s.plan.Migration != nil }

// migrate wraps a simulation's roles in the estate's. The audit sees all that the sink does, and gives its verdict with the tally.
func migrate(p *plan.Plan, sim *bus.Simulation, store *sink.Sink) {
	e, judge, graph := estate.New(p), audit.New(p), sim.Worker
	books := e.Sink(sim.Sink)
	sim.Begin, sim.Tasks = min(sim.Begin, p.Migration.Evenings[0]), note.Tasks
	sim.Producer, sim.Orchestrator, sim.Store = e.Producer(sim.Producer), e.Orchestrator(sim.Orchestrator), books.Read
	sim.Worker = func(task int, read event.Reader) event.Step { return e.Worker(task, read, graph(note.NewBatch, read)) }
	sim.Sink = func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		if err := judge.Observe(cause); err != nil {
			return out, err
		}
		if cause.Kind == event.Closed {
			store.Conclude(judge.Verdict())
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
		_, err = settings.Decode(goc.Name, goc.Text, &shipped)
	}
	if err != nil {
		return err
	}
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
	p.Tasks[0].Name = note.Tasks[note.NewBatch]
	if m.Evenings, err = d.nightly("migration.old.start", m.Old.Start); err != nil {
		return err
	}
	if m.Mornings, err = d.nightly("migration.deadline", m.Deadline); err != nil {
		return err
	}
	if m.Mornings[0] <= m.Evenings[0] {
		return d.Errorf("migration.deadline", "the deadline must come after the old batch starts: write one such as \"+1d 07:00\"")
	}
	return d.checkMigration(&m)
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

func (d *draft) checkMigration(m *plan.Migration) error {
	count := func(path string, value, low, high int) error { return between(d, "migration."+path, value, low, high) }
	amount := func(path string, value, low float64) error { return between(d, "migration."+path, value, low, 1e9) }
	const tiny = 1e-6
	errs := []error{
		count("tables", m.Tables, 2, 50_000), count("models", m.Models, max(len(m.Waves), 2), min(m.Tables, 5000)), count("packages", m.Packages, m.Models, 50_000),
		count("months", m.Months, 1, 120), count("proof_periods", m.ProofPeriods, 0, 120), d.chance("migration.dead", m.Dead),
		count("old.slots", m.Old.Slots, 1, 1000), d.spread("migration.old.duration", m.Old.Duration),
		amount("new.slot_hours", m.New.SlotHours, tiny), count("new.critical_path", m.New.CriticalPath, 1, m.Models), d.spread("migration.new.model", m.New.Model),
		count("new.month_end_slots", m.New.MonthEndSlots, 0, plan.MaxNodes), amount("new.month_end_work", m.New.MonthEndWork, tiny),
		count("differences.per_wave", m.Differences.PerWave, 0, 1000), count("differences.sample_rows", m.Differences.SampleRows, 2, 100),
		d.spread("migration.differences.mend", m.Differences.Mend), d.chance("migration.differences.late", m.Differences.Late),
		count("consumers.reports", m.Consumers.Reports, 0, 100_000), count("consumers.systems", m.Consumers.Systems, 0, 1000),
		count("consumers.copy_back", m.Consumers.CopyBack, 0, m.Consumers.Systems), d.spread("migration.consumers.repoint", m.Consumers.Repoint),
		amount("cost.slot_hour", m.Cost.SlotHour, 0), amount("cost.terabyte", m.Cost.Terabyte, 0), amount("cost.copy_back", m.Cost.CopyBack, 0),
		d.chance("migration.cost.runaway", m.Cost.Runaway), amount("cost.runaway_tb", m.Cost.RunawayTB, 0),
		count("layers.people", m.Layers.People, 1, 2000), count("layers.orders", m.Layers.Orders, 1, 200),
		count("layers.erasures", m.Layers.Erasures, 0, min(m.Layers.People-1, 100)), count("layers.bad_nights", m.Layers.BadNights, 0, maxNights),
	}
	for i, q := range []plan.Queries{m.Cost.Analysts, m.Cost.Pipelines} {
		path := [...]string{"cost.analysts.", "cost.pipelines."}[i]
		errs = append(errs, count(path+"daily", q.Daily, 0, 20_000), amount(path+"median_tb", q.MedianTB, tiny), amount(path+"p95_tb", q.P95TB, q.MedianTB), amount(path+"cap_tb", q.CapTB, 0))
	}
	for i, domain := range m.Domains {
		errs = append(errs, between(d, at("migration.domains", i, "share"), domain.Share, 0.001, 1000), amount(at("domains", i, "budget"), domain.Budget, tiny))
	}
	switch {
	case len(m.Domains) < 2 || len(m.Domains) > 100:
		return d.Errorf("migration.domains", "give 2 to 100 domains, with the one that closes the books last")
	case len(m.Waves) == 0 || len(m.Waves) > 100 || m.Waves[0] < 1 || !slices.IsSorted(m.Waves):
		return d.Errorf("migration.waves", "give the month in which each of up to 100 waves starts, in order and from 1, such as [1, 2, 3]")
	case m.New.Model.Median == 0:
		return d.Errorf("migration.new.model", "a model takes some time, such as 2m")
	}
	return cmp.Or(errs...)
}
