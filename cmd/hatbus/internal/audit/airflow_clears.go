package audit

// This file finds each time that one of Airflow's runs was executed.
//
// A clear gives a run a new start, and only the attempts of its tasks tell of the executions before. A clear may also
// leave some tasks as they were. What those have read then still stands, so an execution counts from the oldest
// attempt whose output it builds on.

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// instance is a task, or one of a mapped task's.
type instance struct {
	task     string
	mapIndex int
}

// attempt is one try at an instance.
type attempt struct {
	instance
	execution
	// hasRun is not set if it was skipped or called off, or has yet to end.
	hasRun bool
}

func attemptOf(a *airflow.Attempt) attempt {
	read := attempt{instance: instance{task: a.Task, mapIndex: a.MapIndex}}
	read.startedAt = calendar.TimeOf(a.Start)
	read.finishedAt = max(calendar.TimeOf(a.End), read.startedAt)

	switch {
	case a.State == airflow.Skipped, a.State == airflow.UpstreamFailed, a.State == airflow.Removed:
		return read
	case a.State == airflow.Success:
		read.state = history.Succeeded
	case a.State == airflow.Failed, !a.Latest:
		read.state = history.Failed
	default:
		read.state = history.Unfinished
	}
	read.hasRun = !a.Start.IsZero() && read.state != history.Unfinished
	return read
}

// executionsOfRun returns the one execution that a run's own times tell of, or none if it ended without a start.
func executionsOfRun(r *airflow.Run) []execution {
	if !hasEnded(r) {
		return []execution{{state: history.Unfinished}}
	}
	if r.Start.IsZero() {
		return nil
	}

	own := execution{startedAt: calendar.TimeOf(r.Start), state: history.Succeeded}
	own.finishedAt = max(calendar.TimeOf(r.End), own.startedAt)
	if r.State == airflow.Failed {
		own.state = history.Failed
	}
	return []execution{own}
}

// executionsOfTask returns the executions that one task of a run has had. After a retry, the last attempt counts.
func executionsOfTask(r *airflow.Run, attempts []attempt) []execution {
	isWaiting := func(a attempt) bool { return a.state == history.Unfinished }
	isUnderWay := !hasEnded(r) && (len(attempts) == 0 || slices.ContainsFunc(attempts, isWaiting))

	executions := group(r, attempts, func(_, retry execution) execution { return retry })
	if isUnderWay {
		executions = append(executions, execution{state: history.Unfinished})
	}
	return executions
}

// executionsOfWhole returns the executions of a run. Its own times and state are those of the last.
func executionsOfWhole(r *airflow.Run, attempts []attempt) []execution {
	own := executionsOfRun(r)
	executions := group(r, attempts, func(first, retry execution) execution {
		retry.startedAt = first.startedAt
		return retry
	})
	if len(own) == 0 || len(executions) == 0 {
		return own
	}

	last := &executions[len(executions)-1]
	switch {
	case !hasEnded(r) && last.finishedAt < calendar.TimeOf(cmp.Or(r.Start, r.Queued)):
		// It has been cleared, and no task has ended since.
		return append(executions, own...)
	case !hasEnded(r):
		*last = own[0]
		return executions
	}

	// A run keeps its first start if it is cleared while it is active.
	if len(executions) == 1 || own[0].startedAt >= executions[len(executions)-2].finishedAt {
		last.startedAt = min(last.startedAt, own[0].startedAt)
	}
	last.finishedAt = max(own[0].finishedAt, last.startedAt)
	last.state = own[0].state
	return executions
}

// group divides the attempts that have ended into executions. retried joins an attempt with the next try after it.
func group(r *airflow.Run, attempts []attempt, retried func(first, retry execution) execution) []execution {
	attempts = slices.DeleteFunc(attempts, func(a attempt) bool { return !a.hasRun })
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.startedAt, b.startedAt) })
	lastStart := calendar.TimeOf(r.Start)

	var executions []execution
	// standing has the latest of each instance, and isFresh those that the execution in hand has tried.
	standing := map[instance]execution{}
	isFresh := map[instance]bool{}

	for i, next := range attempts {
		followsSuccess := isFresh[next.instance] && standing[next.instance].state == history.Succeeded
		followsLastClear := i > 0 && attempts[i-1].startedAt < lastStart && next.startedAt >= lastStart
		if followsSuccess || followsLastClear {
			executions = append(executions, combine(standing))
			clear(isFresh)
		}

		if isFresh[next.instance] {
			next.execution = retried(standing[next.instance], next.execution)
		}
		standing[next.instance] = next.execution
		isFresh[next.instance] = true
	}

	if len(attempts) > 0 {
		executions = append(executions, combine(standing))
	}
	return executions
}

// combine returns the execution that is made of some attempts. It has failed if any of them has.
func combine(attempts map[instance]execution) execution {
	all := execution{startedAt: calendar.Never, finishedAt: -calendar.Never}
	for _, a := range attempts {
		all.startedAt = min(all.startedAt, a.startedAt)
		all.finishedAt = max(all.finishedAt, a.finishedAt)
		all.state = max(all.state, a.state)
	}
	return all
}

func hasEnded(r *airflow.Run) bool { return r.State == airflow.Success || r.State == airflow.Failed }

// isClearedInPart reports whether a run's last execution builds on an attempt from before its last start.
func isClearedInPart(r *airflow.Run, executions []execution) bool {
	last := executions[len(executions)-1]
	return last.state != history.Unfinished && last.startedAt < calendar.TimeOf(r.Start)
}
