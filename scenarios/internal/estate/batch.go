package estate

import (
	"cmp"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/random"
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

// scheduler plays one night of the new batch: it starts models on slots, and moves on to the next that finishes.
type scheduler struct {
	*Estate
	waves    []int
	monthEnd bool
	seed     random.Stream

	// now is in seconds from the start of the batch.
	now                 float64
	allSlots, freeSlots float64

	// unfinishedInputs is by model. ready is in the order of compareReady.
	unfinishedInputs []int
	ready            []int
	running          []runningModel

	// slotSeconds is by domain.
	slotSeconds []int64
}

type runningModel struct {
	model int
	slots float64
	end   float64
}

// timeNewBatch returns how long the new batch takes to run some waves, and the slot-seconds that each domain uses.
func (e *Estate) timeNewBatch(night int, waves []int) (calendar.Span, []int64) {
	s := &scheduler{
		Estate:           e,
		waves:            waves,
		monthEnd:         e.isMonthEnd(night),
		seed:             e.random("new batch").Split(int64(night)),
		allSlots:         float64(cmp.Or(e.Slots, math.MaxInt32)),
		unfinishedInputs: make([]int, len(e.models)),
		slotSeconds:      make([]int64, len(e.Domains)),
	}
	if s.monthEnd {
		s.allSlots += float64(e.New.MonthEndSlots)
	}
	s.freeSlots = s.allSlots

	for i, m := range e.models {
		for _, input := range m.inputs {
			if s.includes(input) {
				s.unfinishedInputs[i]++
			}
		}
		s.enqueueIfReady(i)
	}

	for len(s.ready) > 0 || len(s.running) > 0 {
		s.startWhatFits()
		s.finishNext()
	}
	return wholeSeconds(s.now), s.slotSeconds
}

func (s *scheduler) includes(model int) bool { return slices.Contains(s.waves, s.models[model].wave) }

// closesBooks reports whether a model has the extra work of a month's end tonight.
func (s *scheduler) closesBooks(model int) bool {
	return s.monthEnd && s.models[model].domain == s.closingDomain()
}

// compareReady puts the models that close the books first, and then those with the longest path ahead.
func (s *scheduler) compareReady(a, b int) int {
	switch {
	case s.closesBooks(a) && !s.closesBooks(b):
		return -1
	case s.closesBooks(b) && !s.closesBooks(a):
		return 1
	}
	return cmp.Or(cmp.Compare(s.models[b].secondsAhead, s.models[a].secondsAhead), a-b)
}

func (s *scheduler) enqueueIfReady(model int) {
	if s.unfinishedInputs[model] > 0 || !s.includes(model) {
		return
	}
	at, _ := slices.BinarySearchFunc(s.ready, model, s.compareReady)
	s.ready = slices.Insert(s.ready, at, model)
}

// startWhatFits starts each ready model for which enough slots are free. A model asks for the slots that would finish
// it in its usual time, or for all slots if that is more than there are.
func (s *scheduler) startWhatFits() {
	waiting := s.ready[:0]
	for _, model := range s.ready {
		m := &s.models[model]
		work := m.work
		if s.closesBooks(model) {
			work *= s.New.MonthEndWork
		}

		slots := min(max(math.Ceil(work/m.usualSeconds), 1), s.allSlots)
		if slots <= s.freeSlots {
			s.start(model, work, slots)
		} else {
			waiting = append(waiting, model)
		}
	}
	s.ready = waiting
}

func (s *scheduler) start(model int, work, slots float64) {
	m := &s.models[model]
	from := s.seed.Split(int64(model))
	slowdown := float64(s.New.Model.Draw(&from)) / float64(s.New.Model.Median)
	end := s.now + max(work/slots, m.usualSeconds)*slowdown

	s.freeSlots -= slots
	s.slotSeconds[m.domain] += int64(work * slowdown)
	s.running = append(s.running, runningModel{model: model, slots: slots, end: end})
}

func (s *scheduler) finishNext() {
	next := 0
	for i, r := range s.running {
		if r.end < s.running[next].end {
			next = i
		}
	}
	done := s.running[next]
	s.running = slices.Delete(s.running, next, next+1)

	s.now = done.end
	s.freeSlots += done.slots
	for _, output := range s.models[done.model].outputs {
		s.unfinishedInputs[output]--
		s.enqueueIfReady(output)
	}
}
