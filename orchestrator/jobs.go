package orchestrator

// This file decides which job is next.

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

var (
	noSlot      = &decision.Reason{Code: decision.NoSlot}
	nothingToDo = &decision.Reason{Code: decision.NothingToDo}
)

// makeJob queues the first attempt of a new job. With run 0, the job is a repeat or starts by the clock.
func (o *orchestrator) makeJob(run, task, period int) {
	s := &o.state
	d := decision.Decision{Verb: decision.Ready, Period: period, Task: task, Attempt: decision.Attempt{Run: run}}

	if s.jobs != nil && !s.jobs.Prepare(task, period, run) {
		d.Verb = decision.SkipTask
		d.Reason = nothingToDo
		o.decide(&d)
		o.dropDependents(run, task, period, skipped)
		o.endRunIfOver(run)
		return
	}

	d.Job = s.node(task, period).Jobs + 1
	d.Try = 1
	if o.plan.Slots > 0 && s.Running+s.Ready >= o.plan.Slots && !o.plan.PoolOf(task).OfSensors {
		d.Reason = noSlot
	}
	o.decide(&d)
}

// makeUnblockedJobs makes a job of each task whose last input has come in this step.
func (o *orchestrator) makeUnblockedJobs() {
	// Making a job may unblock more.
	learned := &o.state.learned
	for i := 0; i < len(learned.unblocked); i++ { //nolint:intrange // the list grows meanwhile
		next := learned.unblocked[i]
		if o.state.isWaiting(next) {
			o.makeJob(next.Run, next.Task, o.state.Runs.Get(next.Run).Period)
		}
	}
	learned.unblocked = learned.unblocked[:0]
}

// setTaskTimer sets the timer of a task that starts by the clock. Each timer sets the next period's when it rings.
func (o *orchestrator) setTaskTimer(task, period int) {
	if period < o.plan.Calendar.Len() {
		o.emitAt(o.plan.Tasks[task].StartAt.Of(o.plan.Calendar, period), event.TaskDue, period, task, nil)
	}
}

// dispatchNow starts the ready jobs. If they are ranked, a better one may yet get ready at this instant, so it waits.
func (o *orchestrator) dispatchNow() {
	if !o.plan.Ranked {
		o.startReadyJobs()
	}
}

// dispatchSoon asks for the runs and jobs that can start to be started, once all writes of this instant are in.
func (o *orchestrator) dispatchSoon() {
	isAnyWaiting := o.state.Ready > 0 || len(o.state.Admission) > 0
	if !isAnyWaiting || o.state.Dispatching || o.nextJob() == nil && !o.canAdmitRun() {
		return
	}

	o.decide(&decision.Decision{Verb: decision.Dispatch, Period: -1})
	if o.plan.Ranked {
		o.emit(event.Allot, -1, 0, nil)
	} else {
		o.emit(event.Dispatch, -1, 0, nil)
	}
}

// startReadyJobs gives out the free slots. It is called only once all writes of the instant are in, so the versions
// that it names are those that the sink holds.
func (o *orchestrator) startReadyJobs() {
	o.makeUnblockedJobs()
	for next := o.nextJob(); next != nil; next = o.nextJob() {
		o.startJob(*next)
	}
}

// nextJob returns the first of the ready jobs for which there is a slot, or nil.
func (o *orchestrator) nextJob() *job {
	if o.state.Ready == 0 {
		return nil
	}
	hasSlot := o.plan.Slots == 0 || o.state.Running < o.plan.Slots

	var best *job
	for i := range o.state.Pools {
		if !hasSlot && !o.plan.Pools[i].OfSensors {
			continue
		}

		first := o.firstThatFits(&o.state.Pools[i], &o.plan.Pools[i])
		if first != nil && (best == nil || first.goesBefore(best)) {
			best = first
		}
	}
	return best
}

// firstThatFits passes over the jobs that need more slots than their pool has free, as Airflow does.
func (o *orchestrator) firstThatFits(p *pool, settings *plan.Pool) *job {
	fits := func(j *job) bool { return settings.Slots == 0 || p.Used+j.Needs <= settings.Slots }

	switch {
	case len(p.Ready) == 0:
		return nil
	case fits(&p.Ready[0]):
		return &p.Ready[0]
	case p.Used >= settings.Slots && o.state.jobs == nil:
		return nil
	}

	var best *job
	for i := range p.Ready {
		if j := &p.Ready[i]; fits(j) && (best == nil || j.goesBefore(best)) {
			best = j
		}
	}
	return best
}

func (o *orchestrator) startJob(j job) {
	if j.Attempt.Try == 1 {
		j.StartedAt = o.now()
	}

	d := decision.Decision{
		Verb:    decision.StartJob,
		Period:  j.Period,
		Task:    j.Task,
		Attempt: decision.Attempt(j.Attempt),
	}
	waited := j.StartedAt.Sub(j.ReadyAt)
	if waited > 0 && j.Attempt.Try == 1 && o.plan.PoolOf(j.Task).Slots > 0 && o.records(j.Period) {
		d.Reason = &decision.Reason{Code: decision.WaitedForPool, Span: waited.Duration()}
	}
	o.decide(&d)

	if o.plan.Tasks[j.Task].WaitsFor != nil {
		o.startSensor(&j)
	} else {
		o.handToWorker(&j)
	}
}

// handToWorker returns the body of the message, which names all that the attempt depends on.
func (o *orchestrator) handToWorker(j *job) *event.Job {
	from := o.state.readFrom(j)

	body := o.jobBodies.New()
	body.Attempt = j.Attempt
	body.Position = from.Highest
	body.Positions = from.BySource
	body.Inputs = o.inputsOf(j.Task, j.Period)
	body.Waited = int64(j.StartedAt.Sub(j.ReadyAt))
	body.Spent = int64(o.now().Sub(j.StartedAt))

	for _, period := range o.state.earlierOf(j.Attempt.Run) {
		body.Earlier = append(body.Earlier, event.JobPart{Period: period, Inputs: o.inputsOf(j.Task, period)})
	}
	if o.state.jobs != nil {
		body.Orders = o.state.jobs.Orders(j.Task, j.Period, j.Attempt.Run)
	}

	o.emit(event.Task, j.Period, j.Task, body)
	return body
}

// inputsOf names the version of each output that a task reads for a period.
func (o *orchestrator) inputsOf(task, period int) []event.Output {
	needs := o.plan.Tasks[task].Needs
	inputs := o.inputs.Make(len(needs))

	for i, need := range needs {
		earlier := period - need.Lag
		inputs[i] = event.Output{Task: int32(need.Task), Period: int32(earlier)}
		if o.state.Kept.Has(earlier) {
			inputs[i].Version = o.state.node(need.Task, earlier).Version
		}
	}
	return inputs
}
