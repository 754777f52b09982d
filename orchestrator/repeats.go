package orchestrator

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// This file decides which tasks are done again, because an input has changed.

func (o *orchestrator) repeatOutdatedDependents(task, period int) {
	if o.plan.NoRepeats {
		return
	}

	for _, next := range o.plan.Tasks[task].Dependents {
		o.repeatIfOutdated(next.Task, period+next.Lag)
	}
}

// repeatIfOutdated repeats a task whose inputs have changed since it read them.
// It holds back while the task or an input has a job, because the end of that job leads here again.
func (o *orchestrator) repeatIfOutdated(task, period int) {
	if !o.plan.NoRepeats && o.state.canRepeat(task, period) {
		o.makeJob(0, task, period)
	}
}

// resumeDependents lets the tasks go on that never finished, after an operator has run their input again.
// It is for a plan without repeats, in which nothing else would.
func (o *orchestrator) resumeDependents(task, period int) {
	if o.plan.Tasks[task].StartAt != nil {
		return
	}

	for _, next := range o.plan.Tasks[task].Dependents {
		if next.InRun() && !o.state.node(next.Task, period).hasEnded() && o.state.canRepeat(next.Task, period) {
			o.makeJob(0, next.Task, period)
		}
	}
}

func (s *state) canRepeat(task, period int) bool {
	if !s.Kept.Has(period) {
		return false
	}
	n := s.node(task, period)
	if n.Waiting > 0 || n.Busy > 0 || !s.period(period).Live {
		return false
	}

	settings := &s.plan.Tasks[task]
	outdated := false
	for _, need := range settings.Needs {
		earlier := period - need.Lag
		if !s.Kept.Has(earlier) {
			continue
		}

		input := s.node(need.Task, earlier)
		if input.Busy > 0 || !input.Done && !input.Prior && !doesWithout(settings.When, need, n, input) {
			return false
		}
		outdated = outdated || n.changedSince(input, n.Built)
	}
	return outdated
}

// doesWithout reports whether a task may be repeated although one of its inputs has no output.
func doesWithout(when plan.When, need plan.Edge, task, input *node) bool {
	if !need.InRun() {
		return input.Skipped
	}
	// Its rule has already let it run once without.
	return !when.NeedsAllInputs() && task.Jobs > 0
}

// outdatedPeriods lists those before end in which a task was left built on an old input, or on one that was.
func (s *state) outdatedPeriods(end int) (periods []int) {
	// Repeats leave nothing behind, unless one fails. A data set that gives the jobs their orders catches up by itself.
	if !s.plan.NoRepeats && s.Counts.Failed == 0 && !s.HasCancelled || s.jobs != nil {
		return nil
	}

	outdated := byperiod.Table[bool]{First: s.Kept.First, Width: len(s.plan.Tasks)}
	outdated.Extend(end)

	for period := s.Kept.First; period < end; period++ {
		for _, task := range s.plan.Order {
			*outdated.At(period, task) = s.isOutdated(task, period, &outdated)
		}
		if slices.Contains(outdated.Row(period), true) {
			periods = append(periods, period)
		}
	}
	return periods
}

func (s *state) isOutdated(task, period int, outdated *byperiod.Table[bool]) bool {
	n := s.node(task, period)
	if !n.Done {
		return false
	}

	for _, need := range s.plan.Tasks[task].Needs {
		earlier := period - need.Lag
		// A sensor only holds a task back, and gives it nothing to build on.
		if !s.Kept.Has(earlier) || s.plan.Tasks[need.Task].IsBareSensor() {
			continue
		}
		if *outdated.At(earlier, need.Task) || n.changedSince(s.node(need.Task, earlier), n.Read) {
			return true
		}
	}
	return false
}
