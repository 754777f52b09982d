package sink

// This file carries the state over to an edited plan. An edit changes only the future, so what the target held of a
// period it still holds, and a new task has missed nothing.

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// rearrange gives a state that was saved under the edit's old plan the shape of the sink's own.
func (s *Sink) rearrange(edit *plan.Edit) {
	old := &Sink{plan: edit.Old, routes: newRoutes(edit.Old), state: s.state}
	routes := s.routesBefore(edit, &old.routes)

	now := &s.state
	now.Loads = now.Loads.Rearranged(now.Kept, edit.Sources.Old)
	now.Holdings = now.Holdings.Rearranged(now.Kept, routes.Old)
	now.Outputs = now.Outputs.Rearranged(now.Kept, edit.Tasks.Old)
	now.Jobs = now.Jobs.Rearranged(now.Kept, edit.Tasks.Old)

	// With one source, the totals of all are its own.
	bySource := now.Totals.Sources
	if len(bySource) == 0 {
		bySource = []completeness{now.Totals.All}
	}
	now.Totals.Sources = nil
	if len(s.plan.Sources) > 1 {
		now.Totals.Sources = plan.Rearrange(bySource, edit.Sources)
	}

	for period := now.Kept.First; period < now.Kept.End; period++ {
		s.carryOutputs(old, period, edit.Tasks)
	}
	for _, r := range now.Runs.All() {
		for i := range r.Parts {
			r.Parts[i].Seen = plan.Rearrange(r.Parts[i].Seen, routes)
			if !r.Ended {
				now.setPrior(r.Parts[i].Period, false)
			}
		}
		r.Readers += max(s.routes.readers-old.routes.readers, 0)
	}
}

// routesBefore finds the old route that each of the sink's goes on from: the same, or else another from its source.
func (s *Sink) routesBefore(edit *plan.Edit, old *routes) plan.Mapping {
	before := slices.Repeat([]int{-1}, len(s.routes.all))

	for i, next := range s.routes.all {
		source := edit.Sources.Old[next.source]
		if source < 0 {
			continue
		}

		for _, candidate := range old.bySource[source] {
			isSame := next.task != noTask && candidate.task == edit.Tasks.Old[next.task]
			if before[i] < 0 || isSame {
				before[i] = candidate.number
			}
		}
	}
	return plan.Mapping{Old: before}
}

func (s *Sink) carryOutputs(old *Sink, period int, tasks plan.Mapping) {
	isPast := s.state.Periods.At(period, 0).Started > 0 ||
		slices.ContainsFunc(old.state.Outputs.Row(period), func(o output) bool { return o.Prior })

	for task, before := range tasks.Old {
		o := s.state.output(period, task)
		switch {
		case before < 0:
			o.Prior = isPast
		case o.FinishedOn == old.loadID(period, before):
			o.FinishedOn = s.loadID(period, task)
		default:
			o.FinishedOn = 0
		}
	}
}
