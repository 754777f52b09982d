package estate

import (
	"cmp"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// oldSpan runs the packages of some waves, the longest first, each on the slot that is free first. It returns how long that takes, in weights.
func (e *Estate) oldSpan(runs func(wave int) bool) float64 {
	slots := make([]float64, e.Old.Slots)
	for _, p := range e.packages {
		if runs(e.models[p.model].wave) {
			slots[slices.Index(slots, slices.Min(slots))] += p.weight
		}
	}
	return slices.Max(slots)
}

// runOld returns how long the old batch takes. Its duration is set for all the waves.
func (e *Estate) runOld(night int, waves []int) calendar.Span {
	luck := e.random("old batch").Split(int64(night))
	part := e.oldSpan(func(wave int) bool { return slices.Contains(waves, wave) }) / e.oldSpan(func(int) bool { return true })
	return wholeSeconds(part * float64(e.Old.Duration.Draw(&luck)) / 1000)
}

func wholeSeconds(seconds float64) calendar.Span {
	return calendar.Span(min(math.Ceil(seconds), float64(calendar.MaxSpan/calendar.Second))) * calendar.Second
}

// runNew runs the models of some waves on the slots. It returns how long that takes, and each domain's slot-seconds.
// A model takes the slots that would finish it in its usual time, or all of them. Of those that are ready and fit, the one with the longest path ahead starts.
func (e *Estate) runNew(night int, waves []int) (calendar.Span, []int64) {
	type running struct {
		model      int
		slots, end float64
	}
	var (
		luck, monthEnd = e.random("new batch").Split(int64(night)), e.isMonthEnd(night)
		slots, now     = float64(cmp.Or(e.Slots, math.MaxInt32)), 0.0
		waits, used    = make([]int, len(e.models)), make([]int64, len(e.Domains))
		ready          []int
		started        []running
	)
	if monthEnd {
		slots += float64(e.New.MonthEndSlots)
	}
	closes := func(i int) bool { return monthEnd && e.models[i].domain == e.closingDomain() }
	release := func(i int) {
		at, _ := slices.BinarySearchFunc(ready, i, func(a, b int) int {
			if closes(a) && !closes(b) {
				return -1
			} else if closes(b) && !closes(a) {
				return 1
			}
			return cmp.Or(cmp.Compare(e.models[b].ahead, e.models[a].ahead), a-b)
		})
		ready = slices.Insert(ready, at, i)
	}
	runs := func(i int) bool { return slices.Contains(waves, e.models[i].wave) }
	for i, m := range e.models {
		for _, input := range m.inputs {
			if runs(input) {
				waits[i]++
			}
		}
		if runs(i) && waits[i] == 0 {
			release(i)
		}
	}
	for free := slots; len(ready)+len(started) > 0; {
		ready = slices.DeleteFunc(ready, func(i int) bool {
			m, work := &e.models[i], e.models[i].work
			if closes(i) {
				work *= e.New.MonthEndWork
			}
			width := min(max(math.Ceil(work/m.usual), 1), slots)
			if width > free {
				return false
			}
			own := luck.Split(int64(i))
			slower := float64(e.New.Model.Draw(&own)) / float64(e.New.Model.Median)
			free, used[m.domain] = free-width, used[m.domain]+int64(work*slower)
			started = append(started, running{i, width, now + max(work/width, m.usual)*slower})
			return true
		})
		done := slices.MinFunc(started, func(a, b running) int { return cmp.Compare(a.end, b.end) })
		started, now, free = slices.DeleteFunc(started, func(r running) bool { return r == done }), done.end, free+done.slots
		for _, output := range e.models[done.model].outputs {
			if waits[output]--; waits[output] == 0 && runs(output) {
				release(output)
			}
		}
	}
	return wholeSeconds(now), used
}
