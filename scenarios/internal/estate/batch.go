package estate

import (
	"cmp"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// timeOldBatch returns how long the old batch takes to run some waves. The scenario gives its duration for all of them.
func (e *Estate) timeOldBatch(night int, waves []int) calendar.Span {
	some := e.oldBatchLength(func(wave int) bool { return slices.Contains(waves, wave) })
	all := e.oldBatchLength(func(int) bool { return true })

	from := e.random("old batch").Split(int64(night))
	milliseconds := float64(e.Old.Duration.Draw(&from))
	return wholeSeconds(some / all * milliseconds / 1000)
}

// oldBatchLength returns how long the packages of some waves take, in the unit of their weights. The heaviest starts
// first, each on the slot that is free first.
func (e *Estate) oldBatchLength(includes func(wave int) bool) float64 {
	busyUntil := make([]float64, e.Old.Slots)
	for _, p := range e.packages {
		if includes(e.models[p.model].wave) {
			slot := slices.Index(busyUntil, slices.Min(busyUntil))
			busyUntil[slot] += p.weight
		}
	}
	return slices.Max(busyUntil)
}

// wholeSeconds rounds up, to at most the longest span.
func wholeSeconds(seconds float64) calendar.Span {
	const most = float64(calendar.MaxSpan / calendar.Second)
	return calendar.Span(min(math.Ceil(seconds), most)) * calendar.Second
}

// runsOn reports whether the new platform runs a model on a night.
func (e *Estate) runsOn(model, night int) bool {
	return e.hasStarted(e.models[model].wave, e.monthOf[night])
}

// closesBooks reports whether a model has the extra work of a month's end on a night.
func (e *Estate) closesBooks(model, night int) bool {
	return e.isMonthEnd(night) && e.models[model].domain == e.closingDomain()
}

// workOf returns the slot-seconds that a model usually needs on a night.
func (e *Estate) workOf(model, night int) float64 {
	if e.closesBooks(model, night) {
		return e.models[model].work * e.New.MonthEndWork
	}
	return e.models[model].work
}

// demandOf asks for the slots that would finish a model in its usual time, or for all if that is more than there are.
// An earlier night goes first. Within one, the models that close the books do, and then those with the longest path
// ahead.
func (e *Estate) demandOf(model, night int) plan.Demand {
	// Each outweighs all that comes after it.
	const (
		closing    = 1 << 42
		olderNight = 2 * closing
	)

	m := &e.models[model]
	demand := plan.Demand{Priority: int(m.secondsAhead) - night*olderNight}
	if e.closesBooks(model, night) {
		demand.Priority += closing
	}
	if e.isMonthEnd(night) {
		demand.Extra = e.New.MonthEndSlots
	}

	allSlots := cmp.Or(e.Slots, math.MaxInt32) + demand.Extra
	demand.Slots = int(min(max(math.Ceil(e.workOf(model, night)/m.usualSeconds), 1), float64(allSlots)))
	return demand
}

// slowdownOf returns how many times its usual length a model takes on a night.
func (e *Estate) slowdownOf(model, night int) float64 {
	from := e.modelSeed.Split(int64(night)).Split(int64(model))
	return float64(e.New.Model.Draw(&from)) / float64(e.usualModel)
}

// timeModel returns how long a model takes once it has its slots.
func (e *Estate) timeModel(model, night int) calendar.Span {
	onItsSlots := e.workOf(model, night) / float64(e.demandOf(model, night).Slots)
	return wholeSeconds(max(onItsSlots, e.models[model].usualSeconds) * e.slowdownOf(model, night))
}

// slotSecondsOf returns what the models of a night use, by domain.
func (e *Estate) slotSecondsOf(night int) []int64 {
	used := make([]int64, len(e.Domains))
	for model := range e.models {
		if e.runsOn(model, night) {
			used[e.models[model].domain] += int64(e.workOf(model, night) * e.slowdownOf(model, night))
		}
	}
	return used
}
