// Package estate is the warehouse of a rehearsed migration, and what it adds to each role.
//
// The scenario's own sources, triggers and graph start the new platform's batch, as they would any task. The estate
// wraps each role's step, to give that batch its content and to add all that goes on around it.
package estate

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// Estate is drawn from the seed, and never changes.
type Estate struct {
	*plan.Migration
	plan *plan.Plan
	// models are in an order in which each comes after its inputs, and packages the longest first.
	models    []model
	packages  []oldPackage
	waves     []wave
	defects   []defect
	consumers []consumer
	// months has each night's month, and first the accounting period of month 0.
	months []int
	first  cutover.Period
}

type model struct {
	domain, wave, tables int
	inputs, outputs      []int
	// weight is its flows' share of the old batch. work is in slot-seconds, and takes at least usual seconds.
	weight, work, usual float64
	// ahead is the seconds on the longest path from its start.
	ahead float64
}

type oldPackage struct {
	model  int
	weight float64
}

// wave has the tables from first up to end.
type wave struct {
	first, end int
	needs      []int
}

// New draws the estate of a plan.
func New(p *plan.Plan) *Estate {
	e := &Estate{Migration: p.Migration, plan: p}
	for night := range p.Calendar.Len() {
		period := cutover.PeriodOf(calendar.Wall(p.Calendar.Start(night).Time(), p.Calendar.Zone()))
		e.first = cmp.Or(e.first, period)
		e.months = append(e.months, int(period-e.first))
	}
	e.drawModels(e.random("models"))
	e.drawPackages(e.random("packages"))
	e.planWaves()
	e.drawDefects(e.random("defects"))
	e.drawOldDefects(e.random("old defects"))
	e.drawConsumers(e.random("consumers"))
	return e
}

func (e *Estate) random(purpose string) random.Stream { return e.plan.Random("estate", purpose) }

func below(from *random.Stream, count int) int { return int(from.Between(0, int64(count-1))) }

func (e *Estate) closingDomain() int { return len(e.Domains) - 1 }

// share returns a domain's share of the whole.
func (e *Estate) share(domain int) float64 {
	total := 0.0
	for _, d := range e.Domains {
		total += d.Share
	}
	return e.Domains[domain].Share / total
}

func (e *Estate) drawDomain(from *random.Stream) (domain int) {
	for left := from.Float() - e.share(0); left > 0 && domain < e.closingDomain(); left -= e.share(domain) {
		domain++
	}
	return domain
}

// drawModels lays them in as many levels as the critical path is long. The first of each level is on that path, and the closing domain has the last levels.
func (e *Estate) drawModels(from random.Stream) {
	depth, closing := e.New.CriticalPath, e.closingDomain()
	firstClosing := min(max(int(float64(e.Models)*(1-e.share(closing))), len(e.Waves)-1), e.Models-1)
	start := func(level int) int { return (level*e.Models + depth - 1) / depth }
	e.models = make([]model, e.Models)
	total := make([]float64, len(e.Domains))
	for i := range e.models {
		m, level := &e.models[i], i*depth/e.Models
		for m.domain = closing; i < firstClosing && m.domain == closing && closing > 0; {
			m.domain = e.drawDomain(&from)
		}
		if level > 0 && i == start(level) {
			m.inputs = append(m.inputs, start(level-1))
		}
		for count := from.Between(1, 2); level > 0 && count > 0; count-- {
			m.inputs = append(m.inputs, below(&from, start(level)))
		}
		for _, input := range m.inputs {
			e.models[input].outputs = append(e.models[input].outputs, i)
		}
		m.tables, m.usual, m.work = 1, float64(e.New.Model.Median)/1000, from.LogNormal(1, 3)
		total[m.domain] += m.work
	}
	for range e.Tables - e.Models {
		e.models[below(&from, e.Models)].tables++
	}
	for i := range slices.Backward(e.models) {
		m := &e.models[i]
		m.work *= e.share(m.domain) * e.New.SlotHours * 3600 / total[m.domain]
		for _, output := range m.outputs {
			m.ahead = max(m.ahead, e.models[output].ahead)
		}
		m.ahead += m.usual
	}
}

// drawPackages gives each model a flow or more. A dead package becomes no model, but runs until the one beside it has left.
func (e *Estate) drawPackages(from random.Stream) {
	for i := range e.Packages {
		p := oldPackage{model: i, weight: from.LogNormal(1, 5)}
		if i >= e.Models {
			p.model = below(&from, e.Models)
		}
		if e.packages = append(e.packages, p); i < e.Flows() {
			e.models[p.model].weight += p.weight
		}
	}
	slices.SortStableFunc(e.packages, func(a, b oldPackage) int { return cmp.Compare(b.weight, a.weight) })
}

// planWaves moves the heaviest models first, each after all that it reads, and the closing domain last.
func (e *Estate) planWaves() {
	jobs, pull, order := make([]waves.Job, e.Models), make([]float64, e.Models), []int{}
	for i, m := range slices.Backward(e.models) {
		jobs[i] = waves.Job{Reads: m.inputs, Writes: []int{i}}
		if m.domain == e.closingDomain() && len(e.Domains) > 1 {
			e.models[i].wave = len(e.Waves) - 1
			continue
		}
		pull[i], order = max(pull[i], m.weight), append(order, i)
		for _, input := range m.inputs {
			pull[input] = max(pull[input], pull[i])
		}
	}
	depth, _ := waves.Order(jobs)
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(pull[b], pull[a]), depth[a]-depth[b], a-b) })
	shared := len(e.Waves) - min(len(e.Domains)-1, len(e.Waves)-1, 1)
	for place, i := range order {
		e.models[i].wave = place * shared / len(order)
	}
	e.waves = make([]wave, len(e.Waves))
	for _, m := range e.models {
		w := &e.waves[m.wave]
		w.end += m.tables
		for _, input := range m.inputs {
			if need := e.models[input].wave; need != m.wave && !slices.Contains(w.needs, need) {
				w.needs = append(w.needs, need)
			}
		}
	}
	for i := 1; i < len(e.waves); i++ {
		e.waves[i].first, e.waves[i].end = e.waves[i-1].end, e.waves[i-1].end+e.waves[i].end
	}
}

func (e *Estate) wavesThat(do func(wave int) bool) (waves []int) {
	for wave := range e.waves {
		if do(wave) {
			waves = append(waves, wave)
		}
	}
	return waves
}

func (e *Estate) waveOf(table int) int {
	return slices.IndexFunc(e.waves, func(w wave) bool { return table < w.end })
}

func (e *Estate) isMonthEnd(night int) bool {
	return calendar.Wall(e.plan.Calendar.Start(night+1).Time(), e.plan.Calendar.Zone()).Day() == 1
}
