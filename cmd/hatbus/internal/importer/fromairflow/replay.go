package fromairflow

import (
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/workers"
)

// endOfRun names a task that the back-test adds after all others. Its start is the simulated finish of its run. It
// lasts until the real finish, so that an error in one run's length does not shift all the runs that wait behind it.
// No task of Airflow has a space in its id.
const endOfRun = "end of run"

// outcome is how the last simulated attempt at a task ended.
type outcome uint8

const (
	notStarted outcome = iota
	succeeded
	failed
)

// replay answers the simulator's attempts from the record.
type replay struct {
	*translation
	*past
	// periods is the back-test's own calendar. The spare periods lie before epoch, and nothing real happens before it.
	periods *calendar.Calendar
	epoch   calendar.Time
	// periodOf has the spare period of each event, by its id.
	periodOf map[int]int
	// pending has the passes that have not finished, in order, by the label of their period.
	pending map[string][]*pass
}

// passOf returns the pass that an attempt belongs to, or nil if the simulator has made a run that never was.
func (r *replay) passOf(attempt workers.Attempt) *pass {
	passes := r.pending[attempt.Period]
	if len(passes) == 0 || calendar.TimeOf(attempt.At) < r.epoch {
		return nil
	}
	return passes[0]
}

func (r *replay) answers() map[string]workers.Task {
	answers := map[string]workers.Task{endOfRun: r.finish}
	for task := range r.dag.Tasks {
		answers[r.dag.Tasks[task].ID] = func(attempt workers.Attempt) (time.Duration, bool) {
			p := r.passOf(attempt)
			if p == nil {
				return 0, false
			}

			length, fails := r.answer(p, task, attempt)
			p.outcomes[task] = succeeded
			if fails {
				p.outcomes[task] = failed
			}
			return length.Duration(), fails
		}
	}
	return answers
}

func (r *replay) finish(attempt workers.Attempt) (time.Duration, bool) {
	p := r.passOf(attempt)
	if p == nil {
		return 0, false
	}
	r.pending[attempt.Period] = r.pending[attempt.Period][1:]
	p.finishedAt = calendar.TimeOf(attempt.At)
	return max(p.end.Sub(p.finishedAt), 0).Duration(), false
}

// answer says how long an attempt takes and whether it fails. A task that was skipped succeeds. If a task was tried
// more often than its retries allow, because someone cleared it, its last attempt stands for all the rest.
func (r *replay) answer(p *pass, task int, attempt workers.Attempt) (length calendar.Span, fails bool) {
	tries := r.triesOf(p.run, task, p.beforeClear)
	state := r.instance(p.run, task).state
	fails = state == airflow.Failed || state == airflow.UpstreamFailed && !r.followsFromGraph(p.run, task)
	if p.beforeClear {
		fails = len(tries) > 0 && tries[len(tries)-1].state == airflow.Failed
	}

	last := min(len(tries), r.allowedTries(task))
	if success := slices.IndexFunc(tries[:last], func(t try) bool { return t.state != airflow.Failed }); success >= 0 {
		last = success + 1
	}
	switch {
	case attempt.Try < last:
		return tries[attempt.Try-1].length(), true
	case attempt.Try > last:
		return 0, fails
	}

	start := tries[last-1].start
	if r.dag.Tasks[task].Sensor != nil && state == airflow.Success {
		// What the sensor waited for came at a certain time, whenever it began to wait.
		start = calendar.TimeOf(attempt.At)
	}
	return max(tries[len(tries)-1].end.Sub(start), 0), fails
}

// followsFromGraph reports whether the scenario can know when a task is called off. It cannot if it lacks the task's
// trigger rule, or takes a skip before it for a success.
func (r *replay) followsFromGraph(run, task int) bool {
	definition := &r.dag.Tasks[task]
	_, isExact := when(definition.TriggerRule)
	wasSkipped := func(id string) bool { return r.instance(run, r.taskIndex[id]).state == airflow.Skipped }
	return isExact && !slices.ContainsFunc(definition.Upstream, wasSkipped)
}

// leaves returns the tasks that decide the state of a run: those that nothing comes after but a teardown.
func (r *replay) leaves() []int {
	counts := func(id string) bool {
		task := &r.dag.Tasks[r.taskIndex[id]]
		return !task.Teardown || task.FailsRun
	}

	var leaves, ends []int
	for i, task := range r.dag.Tasks {
		if counts(task.ID) && !slices.ContainsFunc(task.Downstream, counts) {
			leaves = append(leaves, i)
		}
		if len(task.Downstream) == 0 {
			ends = append(ends, i)
		}
	}
	if len(leaves) == 0 {
		return ends
	}
	return leaves
}

// stateOf returns the state that Airflow would give a simulated pass.
func (r *replay) stateOf(p *pass, leaves []int) string {
	for _, leaf := range leaves {
		if p.outcomes[leaf] != succeeded && r.instance(p.run, leaf).state != airflow.Skipped {
			return airflow.Failed
		}
	}
	return airflow.Success
}
