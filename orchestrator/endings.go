package orchestrator

// This file decides what follows from the end of an attempt.

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// ending is how a task of a run has ended, or is bound to.
type ending uint8

const (
	succeeded ending = iota
	failed
	skipped
)

var (
	crashed      = &decision.Reason{Code: decision.Crashed}
	tookTooLong  = &decision.Reason{Code: decision.TookTooLong}
	lostTooOften = &decision.Reason{Code: decision.LostTooOften}
)

func (o *orchestrator) handleCommit(commit *event.Commit) {
	task := int(o.cause.Of)
	period := o.cause.Period
	earlier := o.state.earlierOf(commit.Run)
	if commit.Final == plan.Cancelled {
		o.abandon(task, period, commit.Attempt)
		o.leaveRun(commit.Run)
		return
	}

	hasEnded := !commit.Failed || o.handleFailure(task, period, commit)
	o.makeUnblockedJobs()

	if hasEnded {
		o.leaveRun(commit.Run)
		for covered := range byperiod.Each(earlier, period) {
			o.repeatIfOutdated(task, covered)
			o.repeatOutdatedDependents(task, covered)
		}
	}

	for _, output := range commit.Outputs {
		if int(output.Period) != period {
			o.repeatOutdatedDependents(task, int(output.Period))
		}
	}
	if o.plan.NoRepeats && commit.Run == 0 && !commit.Failed {
		o.resumeDependents(task, period)
	}
}

// leaveRun follows the end of a job. One that belongs to no run may have held a run's place.
func (o *orchestrator) leaveRun(number int) {
	if number > 0 {
		o.endRunIfOver(number)
	} else if o.plan.RunsAtOnce > 0 {
		o.offerRoom()
	}
}

// handleFailure reports whether the attempt was its job's last.
func (o *orchestrator) handleFailure(task, period int, commit *event.Commit) (hasEnded bool) {
	settings := &o.plan.Tasks[task]
	d := decision.Decision{Period: period, Task: task, Attempt: decision.Attempt(commit.Attempt)}
	if commit.TimedOut {
		d.Reason = tookTooLong
	}

	// To try a sensor again would only be a longer time-out.
	waitedInVain := commit.TimedOut && settings.WaitsFor != nil

	switch {
	case commit.Final == plan.LostTooOften:
		d.Verb = decision.GiveUp
		d.Reason = lostTooOften
		o.endJobEarly(&d, failed)
		return true
	case commit.Crashed:
		// A crash is the worker's fault and not the task's, so it uses up no retry.
		d.Verb = decision.Retry
		d.Reason = crashed
		o.tryAgain(&d, settings.RetryDelay)
	case waitedInVain && settings.WaitsFor.OnTimeout == plan.SkipSensor:
		d.Verb = decision.SkipTask
		o.endJobEarly(&d, skipped)
		return true
	case !waitedInVain && int(commit.Failures) < settings.Retries:
		d.Verb = decision.Retry
		d.Failures++
		o.tryAgain(&d, settings.DelayAfter(int(d.Failures)))
	case settings.Repair > 0 && !commit.Repaired:
		d.Verb = decision.Repair
		d.Failures++
		d.Repaired = true
		o.tryAgain(&d, settings.Repair)
	default:
		d.Verb = decision.GiveUp
		o.endJobEarly(&d, failed)
		return true
	}
	return false
}

// tryAgain makes a decision to try a job again, after a delay.
func (o *orchestrator) tryAgain(d *decision.Decision, delay calendar.Span) {
	d.Try++
	d.Until = o.now().Add(delay)
	o.decide(d)
	o.emitAt(d.Until, event.Retry, d.Period, d.Task, new(event.Attempt(d.Attempt)))
}

// endJobEarly makes a decision to end a job that has no output.
func (o *orchestrator) endJobEarly(d *decision.Decision, how ending) {
	o.decide(d)

	// A skip is a choice not to read, which a sweep should not undo.
	if how == failed && len(o.plan.Tasks[d.Task].Sources) > 0 {
		o.tellUnread(o.state.earlierOf(d.Run), d.Period)
	}
	o.dropDependents(d.Run, d.Task, d.Period, how)
}

// dropDependents takes out of a run all tasks that can no longer start, because one has failed or been skipped.
func (o *orchestrator) dropDependents(run, ended, period int, how ending) {
	if run == 0 {
		return
	}

	for _, next := range o.plan.Tasks[ended].Dependents {
		dependent := runTask{Run: run, Task: next.Task}
		if !next.InRun() || !o.state.isWaiting(dependent) {
			continue
		}
		fate := o.state.fateOf(dependent, how)
		if fate == succeeded {
			continue
		}

		d := decision.Decision{
			Verb:    decision.CallOff,
			Period:  period,
			Task:    next.Task,
			Attempt: decision.Attempt{Run: run},
			Input:   decision.Node{Task: ended, Period: period},
		}
		if fate == skipped {
			d.Verb = decision.SkipTask
		}
		o.endJobEarly(&d, fate)

		for covered := range byperiod.Each(o.state.earlierOf(run), period) {
			o.repeatIfOutdated(next.Task, covered)
		}
	}
}

// fateOf returns how a waiting task must end, now that an input has ended without success.
// It returns succeeded if the task may yet run.
func (s *state) fateOf(waiter runTask, input ending) ending {
	switch s.plan.Tasks[waiter.Task].When {
	case plan.AllDone:
		return succeeded
	case plan.NoneFailed:
		if input == skipped {
			return succeeded
		}
	case plan.OneSuccess:
		c := s.Runs.Get(waiter.Run).Choices[waiter.Task]
		if c.Succeeded || c.Left > 0 {
			return succeeded
		}
		if c.Failed {
			return failed
		}
	}
	return input
}

// passOn tells the tasks that come next in a run how one has ended. It only ever unblocks them.
// wasRepaired is set if that task has ended once before, and all_done has taken that for its end.
func (s *state) passOn(run, task int, how ending, wasRepaired bool) {
	if run == 0 {
		return
	}
	s.Runs.Get(run).Waits[task] = endedAs(how)

	for _, next := range s.plan.Tasks[task].Dependents {
		if !next.InRun() {
			continue
		}

		var counts bool
		switch s.plan.Tasks[next.Task].When {
		case plan.AllDone:
			counts = !wasRepaired
		case plan.NoneFailed:
			counts = how != failed
		case plan.OneSuccess:
			counts = s.Runs.Get(run).Choices[next.Task].add(how)
		default:
			counts = how == succeeded
		}

		if counts {
			s.satisfy(runTask{Run: run, Task: next.Task})
		}
	}
}

// add notes the end of one input, and reports whether that is the first success.
func (c *choice) add(how ending) bool {
	isFirstSuccess := how == succeeded && !c.Succeeded

	c.Left--
	c.Succeeded = c.Succeeded || how == succeeded
	c.Failed = c.Failed || how == failed
	return isFirstSuccess
}
