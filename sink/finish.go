package sink

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// This file follows when each task first finished on a period's whole load.

// jobTimes is the times of one job. The zero value is no job.
type jobTimes struct {
	ReadyAt    event.Time
	StartedAt  event.Time
	FinishedAt event.Time
	// FailedAt is when its last failed attempt ended, or 0. If the job then waited for a repair, others went ahead.
	FailedAt event.Time
	Ran      bool
	Failed   bool
	TimedOut bool
}

func (j *jobTimes) endedAt(t event.Time) bool {
	return j.Ran && (j.FinishedAt == t || j.FailedAt == t && t != 0)
}

func timesOf(e *event.Event, w *event.Write) jobTimes {
	startedAt := e.At.Add(-calendar.Span(w.Spent))
	return jobTimes{
		ReadyAt:    startedAt.Add(-calendar.Span(w.Waited)),
		StartedAt:  startedAt,
		FinishedAt: e.At,
		Ran:        true,
		Failed:     e.Kind == event.Failed,
		TimedOut:   w.TimedOut,
	}
}

// noteFailure keeps the times of a failed attempt, for as long as its task has no better ones.
func (s *Sink) noteFailure(e *event.Event, w *event.Write) {
	if s.plan.Brief {
		return
	}

	parts := []runPart{{Period: e.Period}}
	if w.Run > 0 {
		parts = s.state.Runs.Get(w.Run).Parts
	}
	for _, part := range parts {
		if !s.state.output(part.Period, int(e.Of)).Committed {
			times := s.state.Jobs.At(part.Period, int(e.Of))
			*times = timesOf(e, w)
			times.FailedAt = e.At
		}
	}
}

// wholeFinish returns when a task first finished on all of a period's chunks so far, or Never.
func (s *Sink) wholeFinish(period, task int) event.Time {
	o := s.state.output(period, task)
	if o.FinishedOn != s.loadID(period, task) {
		return calendar.Never
	}
	return o.FinishedAt
}

// loadID identifies the load that has so far reached a task's period. It grows with each new chunk, and is never 0.
func (s *Sink) loadID(period, task int) int32 {
	id := int32(1)
	for _, source := range s.routes.upstream[task] {
		id += s.state.load(period, source).Chunks
	}
	return id
}

// noteFinish records the first time that a task finishes on all the chunks so far.
// Whether they are the whole load shows only later. The times of that job are kept, or else those of the last.
func (s *Sink) noteFinish(e *event.Event, w *event.Write, period int) {
	task := int(e.Of)
	o := s.state.output(period, task)
	loadID := s.loadID(period, task)
	if o.FinishedOn == loadID {
		return
	}

	if !s.plan.Brief {
		times := s.state.Jobs.At(period, task)
		failedAt := times.FailedAt
		*times = timesOf(e, w)
		times.FailedAt = failedAt
	}
	if !s.isBuiltOnWholeLoad(task, period, w.Began) {
		return
	}

	o.FinishedOn = loadID
	o.FinishedAt = e.At
	o.Basis = o.Changed
}

// isBuiltOnWholeLoad reports whether the sources and the inputs of an attempt held all the chunks so far.
// began is the ID of the event that started it.
func (s *Sink) isBuiltOnWholeLoad(task, period int, began uint64) bool {
	for _, route := range s.routes.ofTask(task) {
		if !s.state.holding(period, route.number).isWhole(s.state.load(period, route.source)) {
			return false
		}
	}

	settings := &s.plan.Tasks[task]
	if !settings.When.NeedsAllInputs() {
		return s.hasEachSource(task, period, began)
	}

	for _, need := range settings.Needs {
		if need.Lag == 0 && !s.wasWhole(need.Task, period, began) {
			return false
		}
	}
	return true
}

// wasWhole reports whether a task had finished on all the chunks so far by the time of an event.
func (s *Sink) wasWhole(task, period int, id uint64) bool {
	o := s.state.output(period, task)
	return o.FinishedOn == s.loadID(period, task) && id >= o.Basis
}

// hasEachSource is for a task that may run without some of its inputs. Each source must have reached it by some way.
func (s *Sink) hasEachSource(task, period int, began uint64) bool {
	settings := &s.plan.Tasks[task]

	for _, source := range s.routes.upstream[task] {
		brings := func(need plan.Edge) bool {
			_, isUpstream := slices.BinarySearch(s.routes.upstream[need.Task], source)
			return need.Lag == 0 && isUpstream && s.wasWhole(need.Task, period, began)
		}

		hasData := s.state.load(period, source).Chunks > 0
		if hasData && !slices.Contains(settings.Sources, source) && !slices.ContainsFunc(settings.Needs, brings) {
			return false
		}
	}
	return true
}
