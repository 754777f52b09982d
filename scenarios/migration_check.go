package scenarios

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// maxLate is what reconcile allows by default. A wave's sample is too small to be held to it night by night.
const maxLate = 0.01

func (d *draft) checkMigration(m *plan.Migration) error {
	count := func(path string, value, low, high int) error { return between(d, "migration."+path, value, low, high) }
	amount := func(path string, value, low float64) error { return between(d, "migration."+path, value, low, 1e9) }
	// atMost names the figure that bounds another, since either may be the one to change.
	atMost := func(path string, value int, bound string, limit int) error {
		if value > limit {
			return d.Errorf("migration."+path, "migration.%s is %d, and may not be above %s, %d: change one of them", path, value, bound, limit)
		}
		return nil
	}
	const tiny = 1e-6
	errs := []error{
		count("tables", m.Tables, 2, 50_000), count("models", m.Models, 2, 5000), count("packages", m.Packages, 2, 50_000),
		count("months", m.Months, 1, 120), count("proof_periods", m.ProofPeriods, 0, 120), d.chance("migration.dead", m.Dead),
		count("old.slots", m.Old.Slots, 1, 1000), d.spread("migration.old.duration", m.Old.Duration),
		count("old.defects", m.Old.Defects, 0, 1000),
		amount("new.slot_hours", m.New.SlotHours, tiny), count("new.critical_path", m.New.CriticalPath, 1, 5000), d.spread("migration.new.model", m.New.Model),
		count("new.month_end_slots", m.New.MonthEndSlots, 0, plan.MaxNodes), amount("new.month_end_work", m.New.MonthEndWork, tiny),
		count("differences.per_wave", m.Differences.PerWave, 0, 1000), count("differences.sample_rows", m.Differences.SampleRows, 2, 100),
		d.spread("migration.differences.mend", m.Differences.Mend), between(d, "migration.differences.late", m.Differences.Late, 0, maxLate),
		count("consumers.reports", m.Consumers.Reports, 0, 100_000), count("consumers.systems", m.Consumers.Systems, 0, 1000),
		count("consumers.copy_back", m.Consumers.CopyBack, 0, 1000), d.spread("migration.consumers.repoint", m.Consumers.Repoint),
		amount("cost.slot_hour", m.Cost.SlotHour, 0), amount("cost.terabyte", m.Cost.Terabyte, 0), amount("cost.copy_back", m.Cost.CopyBack, 0),
		d.chance("migration.cost.runaway", m.Cost.Runaway), amount("cost.runaway_tb", m.Cost.RunawayTB, 0),
		count("layers.people", m.Layers.People, 2, 2000), count("layers.orders", m.Layers.Orders, 1, 200),
		count("layers.erasures", m.Layers.Erasures, 1, 100), count("layers.bad_nights", m.Layers.BadNights, 1, maxNights),

		atMost("models", m.Models, "migration.tables", m.Tables),
		atMost("models", m.Models, "the migration.packages that are not dead", m.Flows()),
		atMost("new.critical_path", m.New.CriticalPath, "migration.models", m.Models),
		atMost("consumers.copy_back", m.Consumers.CopyBack, "migration.consumers.systems", m.Consumers.Systems),
		atMost("layers.erasures", m.Layers.Erasures, "all but one of migration.layers.people", m.Layers.People-1),
	}
	for i, q := range []plan.Queries{m.Cost.Analysts, m.Cost.Pipelines} {
		path := [...]string{"cost.analysts.", "cost.pipelines."}[i]
		errs = append(errs, count(path+"daily", q.Daily, 0, 20_000), amount(path+"median_tb", q.MedianTB, tiny), amount(path+"p95_tb", q.P95TB, q.MedianTB), amount(path+"cap_tb", q.CapTB, 0))
	}
	for i, domain := range m.Domains {
		errs = append(errs, between(d, at("migration.domains", i, "share"), domain.Share, 0.001, 1000), amount(at("domains", i, "budget"), domain.Budget, tiny))
		if domain.Name == "" || slices.ContainsFunc(m.Domains[:i], func(other plan.Domain) bool { return other.Name == domain.Name }) {
			errs = append(errs, d.Errorf(at("migration.domains", i, "name"), "domain %d is called %.60q: give each a name of its own", i+1, domain.Name))
		}
	}
	switch {
	case len(m.Domains) < 2 || len(m.Domains) > 100:
		return d.Errorf("migration.domains", "give 2 to 100 domains, with the one that closes the books last")
	case len(m.Waves) == 0 || len(m.Waves) > 100 || m.Waves[0] < 1 || !slices.IsSorted(m.Waves):
		return d.Errorf("migration.waves", "give the month in which each of up to 100 waves starts, in order and from 1, such as [1, 2, 3]")
	case len(m.Waves) > m.Models && m.Models > 0:
		return d.Errorf("migration.waves", "there are %d waves, and migration.models is %d: each wave needs a model", len(m.Waves), m.Models)
	case m.New.Model.Median == 0:
		return d.Errorf("migration.new.model", "a model takes some time, such as 2m")
	}
	return cmp.Or(errs...)
}
