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
	// hasRun is not set if it was skipped or called off, or waits for its turn.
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
	read.hasRun = !a.Start.IsZero()
	return read
}

// executionsOfRun returns the one execution that a run's own times tell of, or none if it ended without a start.
func executionsOfRun(r *airflow.Run) []execution {
	if r.State != airflow.Success && r.State != airflow.Failed {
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

// executionsOfTasks returns the executions that some tasks of a run have had. A retry is no new one.
func executionsOfTasks(r *airflow.Run, attempts []attempt) []execution {
	isWaiting := func(a attempt) bool { return a.state == history.Unfinished }
	isUnderWay := r.State != airflow.Success && r.State != airflow.Failed && slices.ContainsFunc(attempts, isWaiting)

	attempts = slices.DeleteFunc(attempts, func(a attempt) bool { return !a.hasRun })
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.startedAt, b.startedAt) })
	lastStart := calendar.TimeOf(r.Start)

	var executions []execution
	// standing has the latest attempt at each instance, and fresh those that the execution in hand has made.
	standing := map[instance]execution{}
	fresh := map[instance]execution{}
	for i, next := range attempts {
		before, isRepeat := fresh[next.instance]
		followsSuccess := isRepeat && before.state == history.Succeeded
		followsLastClear := i > 0 && attempts[i-1].startedAt < lastStart && next.startedAt >= lastStart

		if followsSuccess || followsLastClear {
			executions = append(executions, combine(standing))
			clear(fresh)
		}
		standing[next.instance] = next.execution
		fresh[next.instance] = next.execution
	}
	if len(attempts) > 0 {
		executions = append(executions, combine(standing))
	}

	if isUnderWay {
		executions = append(executions, execution{state: history.Unfinished})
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

// withOwnTimes makes the executions of a run's tasks into those of the run. Its own times and state are of the last.
func withOwnTimes(r *airflow.Run, ofTasks []execution) []execution {
	own := executionsOfRun(r)
	ended := slices.DeleteFunc(ofTasks, func(e execution) bool { return e.state == history.Unfinished })
	if len(own) == 0 || len(ended) == 0 {
		return own
	}

	last := &ended[len(ended)-1]
	switch {
	case own[0].state == history.Unfinished && last.finishedAt < calendar.TimeOf(cmp.Or(r.Start, r.Queued)):
		return append(ended, own...)
	case own[0].state == history.Unfinished:
		*last = own[0]
	case len(ended) > 1:
		// After a clear of a run that was still active, its start is that of the first execution.
		if own[0].startedAt >= ended[len(ended)-2].finishedAt {
			last.startedAt = min(last.startedAt, own[0].startedAt)
		}
		last.finishedAt = max(own[0].finishedAt, last.startedAt)
		last.state = own[0].state
	case r.Clears > 0:
		own[0].startedAt = min(own[0].startedAt, last.startedAt)
		return own
	default:
		return own
	}
	return ended
}

// isClearedInPart reports whether a run's last execution builds on an attempt from before its last start.
func isClearedInPart(r *airflow.Run, executions []execution) bool {
	last := executions[len(executions)-1]
	return last.state != history.Unfinished && last.startedAt < calendar.TimeOf(r.Start)
}
