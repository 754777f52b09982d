package orchestrator

// This file decides when a run starts and ends.

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// handleFire applies the scenario's overlap to a trigger's wish for a run.
func (o *orchestrator) handleFire(period int) {
	if !o.state.Kept.Has(period) {
		return
	}

	p := o.state.period(period)
	switch {
	case p.Active == 0 || o.plan.Overlap == plan.Parallel:
		o.startRun(period, decision.StartRun)
		o.startReadyJobs()
	case o.plan.Overlap == plan.Drop:
		o.decide(&decision.Decision{Verb: decision.Drop, Period: period})
		o.tellUnread(period)
	case o.plan.Overlap == plan.Queue:
		o.decide(&decision.Decision{Verb: decision.Queue, Period: period})
	case p.LastStart == o.now():
		o.decide(&decision.Decision{Verb: decision.Join, Period: period})
	default:
		o.decide(&decision.Decision{Verb: decision.Merge, Period: period})
	}
}

// startRun starts a run, and makes a job of each of its tasks that waits for nothing.
func (o *orchestrator) startRun(period int, verb decision.Verb) {
	number := o.state.Runs.Next()
	o.decide(&decision.Decision{Verb: verb, Period: period, Attempt: decision.Attempt{Run: number}})

	body := o.runBodies.New()
	body.Number = number
	o.emit(event.RunStarted, period, 0, body)

	waits := o.state.Runs.Get(number).Waits
	for task := range o.plan.Tasks {
		o.waitForEarlierPeriods(number, task, period)
		if waits[task] == 0 {
			o.makeJob(number, task, period)
		}
	}
}

// waitForEarlierPeriods makes a run's task wait for each earlier period that it names, and that has no output yet.
// A period before the calendar counts as done, and so does one that has expired.
func (o *orchestrator) waitForEarlierPeriods(run, task, period int) {
	for _, need := range o.plan.Tasks[task].Needs {
		earlier := period - need.Lag
		if need.Lag == 0 || !o.state.Kept.Has(earlier) || o.state.node(need.Task, earlier).Done {
			continue
		}

		o.decide(&decision.Decision{
			Verb:    decision.Wait,
			Period:  period,
			Task:    task,
			Attempt: decision.Attempt{Run: run},
			Input:   decision.Node{Task: need.Task, Period: earlier},
		})
	}
}

// callOffDependents takes out of a run all tasks that come after one that has failed or been called off.
func (o *orchestrator) callOffDependents(run, failed, period int) {
	for _, next := range o.plan.Tasks[failed].Dependents {
		if next.Lag > 0 || !o.state.isWaiting(runTask{Run: run, Task: next.Task}) {
			continue
		}

		o.decide(&decision.Decision{
			Verb:    decision.CallOff,
			Period:  period,
			Task:    next.Task,
			Attempt: decision.Attempt{Run: run},
			Input:   decision.Node{Task: failed, Period: period},
		})
		if len(o.plan.Tasks[next.Task].Sources) > 0 {
			o.tellUnread(period)
		}

		o.callOffDependents(run, next.Task, period)
		o.repeatIfOutdated(next.Task, period)
	}
}

// endRunIfOver closes a run that has no task left, and starts the next one of its period's queue.
func (o *orchestrator) endRunIfOver(number int) {
	r := o.state.Runs.Get(number)
	if r.Left > 0 {
		return
	}

	o.decide(&decision.Decision{Verb: decision.EndRun, Period: r.Period, Attempt: decision.Attempt{Run: number}})
	body := o.runBodies.New()
	body.Number = number
	body.Failed = r.Failed
	o.emit(event.RunFinished, r.Period, 0, body)

	if o.state.period(r.Period).Queued > 0 {
		o.startRun(r.Period, decision.StartQueuedRun)
	}
}
