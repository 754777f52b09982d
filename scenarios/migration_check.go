package scenarios

import (
	"cmp"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

const (
	maxDomains = 100
	maxWaves   = 100
)

// checkMigration checks each figure against its own bounds, and then against the other figures.
func (d *draft) checkMigration(m *plan.Migration) error {
	return cmp.Or(
		d.checkDomains(m.Domains),
		d.checkWaves(m),
		between(d, "migration.layers.bad_nights", int64(m.Layers.BadNights), 1, maxNights),
		d.checkNumbers("migration", m),
		d.checkProportions(m),
	)
}

func (d *draft) checkDomains(domains []plan.Domain) error {
	if len(domains) < 2 || len(domains) > maxDomains {
		return d.Errorf("migration.domains",
			"give 2 to %d domains, with the one that closes the books last", maxDomains)
	}

	taken := map[string]bool{}
	for i, domain := range domains {
		if domain.Name == "" || taken[domain.Name] {
			return d.Errorf(at("migration.domains", i, "name"),
				"domain %d is called %.60q: give each a name of its own", i+1, domain.Name)
		}
		taken[domain.Name] = true
	}
	return nil
}

func (d *draft) checkWaves(m *plan.Migration) error {
	if len(m.Waves) == 0 || len(m.Waves) > maxWaves || m.Waves[0] < 1 || !slices.IsSorted(m.Waves) {
		return d.Errorf("migration.waves",
			"give the month in which each of up to %d waves starts, in order and from 1, such as [1, 2, 3]", maxWaves)
	}
	if len(m.Waves) > m.Models && m.Models > 0 {
		return d.Errorf("migration.waves", "there are %d waves, and migration.models is %d: each wave needs a model",
			len(m.Waves), m.Models)
	}
	return nil
}

// checkProportions checks the figures that another figure bounds.
func (d *draft) checkProportions(m *plan.Migration) error {
	if m.New.Model.Typical() == 0 {
		return d.Errorf("migration.new.model", "a model takes some time, such as 2m")
	}

	// The message names both figures, since either may be the one to change.
	atMost := func(key string, value int, bound string, limit int) error {
		if value <= limit {
			return nil
		}
		path := "migration." + key
		return d.Errorf(path, "%s is %d, and may not be above %s, %d: change one of them", path, value, bound, limit)
	}

	return cmp.Or(
		atMost("models", m.Models, "migration.tables", m.Tables),
		atMost("models", m.Models, "the migration.packages that are not dead", m.Flows()),
		atMost("new.critical_path", m.New.CriticalPath, "migration.models", m.Models),
		atMost("consumers.copy_back", m.Consumers.CopyBack, "migration.consumers.systems", m.Consumers.Systems),
		atMost("layers.erasures", m.Layers.Erasures, "all but one of migration.layers.people", m.Layers.People-1),
		between(d, "migration.cost.analysts.p95_tb", m.Cost.Analysts.P95TB, m.Cost.Analysts.MedianTB, math.Inf(1)),
		between(d, "migration.cost.pipelines.p95_tb", m.Cost.Pipelines.P95TB, m.Cost.Pipelines.MedianTB, math.Inf(1)),
	)
}
