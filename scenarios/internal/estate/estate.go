package estate

import (
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/migration/cutover"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// Estate is a warehouse and the plan for moving it. It is drawn from the seed, and never changes afterwards.
type Estate struct {
	*plan.Migration
	plan *plan.Plan

	// models is ordered so that each model comes after its inputs.
	models []model
	// packages is ordered by weight, the heaviest first.
	packages  []oldPackage
	waves     []wave
	defects   []defect
	consumers []consumer

	// monthOf has each night's month, counted from 0. firstPeriod is the accounting period of month 0.
	monthOf     []int
	firstPeriod cutover.Period
	// monthEnds says, by night, whether it is its month's last.
	monthEnds []bool

	// usualModel is the median of a model's duration, and modelSeed decides each night's.
	usualModel calendar.Span
	modelSeed  random.Stream
	// tasks runs beside those of the plan.
	tasks []task
}

// wave is a set of tables that switch together.
type wave struct {
	// Its tables have the numbers from first up to, but not including, end.
	first, end int
	// needs lists the other waves whose tables it reads.
	needs []int
}

func (w wave) size() int { return w.end - w.first }

// New draws the estate of a plan, and replaces the plan's one task with the graph of a night.
func New(p *plan.Plan) *Estate {
	e := &Estate{Migration: p.Migration, plan: p}

	e.firstPeriod = cutover.PeriodOf(e.dateOf(0))
	for night := range p.Calendar.Len() {
		period := cutover.PeriodOf(e.dateOf(night))
		e.monthOf = append(e.monthOf, int(period-e.firstPeriod))
		e.monthEnds = append(e.monthEnds, e.dateOf(night+1).Day() == 1)
	}
	e.usualModel = e.New.Model.Typical()
	e.modelSeed = e.random("new batch")

	if e.Surveyed == nil {
		e.drawModels(e.random("models"))
		e.drawPackages(e.random("packages"))
		e.planWaves()
	} else {
		e.takeModels(e.random("models"))
		e.drawPackages(e.random("packages"))
	}
	e.describeWaves()
	e.scaleWork()
	e.measurePaths()

	e.drawDefects(e.random("defects"))
	e.drawOldDefects(e.random("old defects"))
	e.drawConsumers(e.random("consumers"))
	e.addTasks()
	return e
}

func (e *Estate) random(purpose string) random.Stream { return e.plan.Random("estate", purpose) }

// drawIndex returns a number from 0 to count-1.
func drawIndex(from *random.Stream, count int) int { return int(from.Between(0, int64(count-1))) }

// closingDomain returns the domain that closes the books, which is the last.
func (e *Estate) closingDomain() int { return len(e.Domains) - 1 }

// share returns a domain's share of the whole, from 0 to 1.
func (e *Estate) share(domain int) float64 {
	total := 0.0
	for _, d := range e.Domains {
		total += d.Share
	}
	return e.Domains[domain].Share / total
}

// drawDomain picks a domain with a chance equal to its share.
func (e *Estate) drawDomain(from *random.Stream) int {
	left := from.Float()
	for domain := range e.closingDomain() {
		left -= e.share(domain)
		if left <= 0 {
			return domain
		}
	}
	return e.closingDomain()
}

func (e *Estate) wavesWhere(keep func(wave int) bool) []int {
	var waves []int
	for wave := range e.waves {
		if keep(wave) {
			waves = append(waves, wave)
		}
	}
	return waves
}

func (e *Estate) waveOf(table int) int {
	return slices.IndexFunc(e.waves, func(w wave) bool { return table < w.end })
}

// hasStarted reports whether the new platform builds a wave in a month. The scenario counts months from 1.
func (e *Estate) hasStarted(wave, month int) bool { return e.Waves[wave] <= month+1 }

func (e *Estate) periodOf(month int) cutover.Period { return e.firstPeriod + cutover.Period(month) }

// dateOf returns the business day that a night follows, in the calendar's zone.
func (e *Estate) dateOf(night int) time.Time {
	return calendar.Wall(e.plan.Calendar.Start(night).Time(), e.plan.Calendar.Zone())
}

func (e *Estate) isMonthEnd(night int) bool { return e.monthEnds[night] }

func (e *Estate) lastNight() int { return len(e.monthOf) - 1 }
