package orchestrator

// This file decides which job is next, and what follows from the end of an attempt.

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

var (
	noSlot  = &decision.Reason{Code: decision.NoSlot}
	crashed = &decision.Reason{Code: decision.Crashed}
)

// makeJob queues the first attempt of a new job. With run 0 the job is a repeat.
func (o *orchestrator) makeJob(run, task, period int) {
	d := decision.Decision{
		Verb:    decision.Ready,
		Period:  period,
		Task:    task,
		Attempt: decision.Attempt{Run: run, Job: o.state.node(task, period).Jobs + 1, Try: 1},
	}
	if o.plan.Slots > 0 && o.state.Running+len(o.state.Ready) >= o.plan.Slots {
		d.Reason = noSlot
	}
	o.decide(&d)
}

func (o *orchestrator) canStartJob() bool {
	hasSlot := o.plan.Slots == 0 || o.state.Running < o.plan.Slots
	return hasSlot && len(o.state.Ready) > 0
}

// startReadyJobs gives the free slots to the oldest ready jobs. It is called only once all writes of the instant are
// in, so the versions that it names are those that the sink holds.
func (o *orchestrator) startReadyJobs() {
	for o.canStartJob() {
		o.startJob(o.state.Ready[0])
	}
}

func (o *orchestrator) startJob(j job) {
	o.decide(&decision.Decision{
		Verb:    decision.StartJob,
		Period:  j.Period,
		Task:    j.Task,
		Attempt: decision.Attempt(j.Attempt),
	})

	from := o.state.readFrom(j)
	body := o.jobBodies.New()
	body.Attempt = j.Attempt
	body.Position = from.Highest
	body.Positions = from.BySource
	body.Inputs = o.inputsOf(j)
	o.emit(event.Task, j.Period, j.Task, body)
}

// inputsOf names the version of each output that a job reads.
func (o *orchestrator) inputsOf(j job) []event.Output {
	needs := o.plan.Tasks[j.Task].Needs
	inputs := o.inputs.Make(len(needs))

	for i, need := range needs {
		period := j.Period - need.Lag
		inputs[i] = event.Output{Task: int32(need.Task), Period: int32(period)}
		if o.state.Kept.Has(period) {
			inputs[i].Version = o.state.node(need.Task, period).Version
		}
	}
	return inputs
}

// handleCommit decides what follows from the end of an attempt.
func (o *orchestrator) handleCommit(commit *event.Commit, learned *news) {
	task := int(o.cause.Of)
	period := o.cause.Period

	for _, next := range learned.unblocked {
		o.makeJob(next.Run, next.Task, o.state.Runs.Get(next.Run).Period)
	}

	// A crash is the worker's fault and not the task's, so it uses up no retry.
	hasRetry := commit.Crashed || int(commit.Failures) < o.plan.Tasks[task].Retries
	switch {
	case commit.Failed && hasRetry:
		o.retry(task, period, commit)
	case commit.Failed:
		o.giveUp(task, period, commit)
		o.followJob(commit.Run, task, period)
	default:
		o.followJob(commit.Run, task, period)
	}

	for _, output := range commit.Outputs {
		if int(output.Period) != period {
			o.repeatOutdatedDependents(task, int(output.Period))
		}
	}

	if !o.state.Dispatching && o.canStartJob() {
		o.decide(&decision.Decision{Verb: decision.Dispatch, Period: -1})
		o.emit(event.Dispatch, -1, 0, nil)
	}
}

func (o *orchestrator) retry(task, period int, commit *event.Commit) {
	d := decision.Decision{
		Verb:    decision.Retry,
		Period:  period,
		Task:    task,
		Attempt: decision.Attempt(commit.Attempt),
		Until:   o.now().Add(o.plan.Tasks[task].RetryDelay),
	}
	d.Try++
	if commit.Crashed {
		d.Reason = crashed
	} else {
		d.Failures++
	}

	o.decide(&d)
	o.emitAt(d.Until, event.Retry, period, task, new(event.Attempt(d.Attempt)))
}

func (o *orchestrator) giveUp(task, period int, commit *event.Commit) {
	o.decide(&decision.Decision{
		Verb:    decision.GiveUp,
		Period:  period,
		Task:    task,
		Attempt: decision.Attempt(commit.Attempt),
	})

	if len(o.plan.Tasks[task].Sources) > 0 {
		o.tellUnread(period)
	}
	if commit.Run > 0 {
		o.callOffDependents(commit.Run, task, period)
	}
}

// followJob ends the run of a job that has ended, if that was its last, and repeats what is now out of date.
func (o *orchestrator) followJob(run, task, period int) {
	if run > 0 {
		o.endRunIfOver(run)
	}

	o.repeatIfOutdated(task, period)
	o.repeatOutdatedDependents(task, period)
}

func (o *orchestrator) repeatOutdatedDependents(task, period int) {
	for _, next := range o.plan.Tasks[task].Dependents {
		o.repeatIfOutdated(next.Task, period+next.Lag)
	}
}

// repeatIfOutdated repeats a task whose inputs have changed since it read them.
// It holds back while the task or an input has a job, because the end of that job leads here again.
func (o *orchestrator) repeatIfOutdated(task, period int) {
	s := &o.state
	if !s.Kept.Has(period) {
		return
	}
	n := s.node(task, period)
	if n.Waiting > 0 || n.Busy > 0 || !s.period(period).Live {
		return
	}

	outdated := false
	for _, need := range o.plan.Tasks[task].Needs {
		earlier := period - need.Lag
		if !s.Kept.Has(earlier) {
			continue
		}

		input := s.node(need.Task, earlier)
		if !input.Done || input.Busy > 0 {
			return
		}
		outdated = outdated || input.Changed > n.Built
	}

	if outdated {
		o.makeJob(0, task, period)
	}
}
