package orchestrator

// This file decides when a run starts and ends.
//
// A fire passes two gates. The scenario's overlap may hold it behind its period's run before. Then max_runs may hold
// it until another run, of any period, has ended.

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

var notStarted = &decision.Reason{Code: decision.NotStarted}

// handleFire decides what becomes of a trigger's wish for a run. Overlap goes by the last of its periods.
func (o *orchestrator) handleFire(period int, fire *event.Decision) {
	if !o.state.Kept.Has(period) {
		return
	}

	d := decision.Decision{Period: period, Earlier: o.state.stillKept(fire.Earlier.Items()), Trigger: fire.Trigger}
	p := o.state.period(period)
	mayRun := p.Active == 0 || o.plan.Overlap == plan.Parallel

	switch {
	case mayRun && o.state.hasRoom() && len(o.state.Admission) == 0:
		d.Verb = decision.StartRun
		o.startRun(&d)
		o.dispatchNow()
		return
	case mayRun:
		d.Verb = decision.AwaitRoom
	case o.plan.Overlap == plan.Drop && fire.Trigger != decision.ByHand:
		d.Verb = decision.Drop
	case o.plan.Overlap == plan.Queue, o.plan.Overlap == plan.Drop:
		d.Verb = decision.Queue
	case len(d.Earlier) == 0 && p.Admitting > 0:
		d.Verb = decision.Join
		d.Reason = notStarted
	case len(d.Earlier) == 0 && p.LastStart == o.now():
		d.Verb = decision.Join
	default:
		d.Verb = decision.Merge
	}
	o.decide(&d)

	if d.Verb == decision.Drop {
		o.tellUnread(d.Earlier, period)
	}
}

// admitRuns starts the runs that wait for room, in the order of their fires.
func (o *orchestrator) admitRuns() {
	if o.isDown() {
		return
	}

	for o.canAdmitRun() {
		next := &o.state.Admission[0]
		if next.IsSolo {
			o.admitTask(next.Task, next.Period)
			continue
		}

		o.startRun(&decision.Decision{
			Verb:    decision.StartQueuedRun,
			Period:  next.Period,
			Earlier: next.Earlier,
			Trigger: next.Trigger,
		})
	}
}

func (o *orchestrator) canAdmitRun() bool {
	return len(o.state.Admission) > 0 && o.state.hasRoom()
}

// offerRoom wakes the triggers that wait for a run's turn, if no run is in line for it.
func (o *orchestrator) offerRoom() {
	for i := range o.controls {
		c := &o.controls[i]
		if o.state.Triggers[i].WantsRoom && c.HasRoom() {
			c.decide(&decision.Decision{Verb: decision.OfferRoom, Period: -1})
			o.emit(event.Timer, -1, 0, &c.wakeBody)
		}
	}
}

// startRun makes the decision to start a run, and a job of each of its tasks that waits for nothing.
func (o *orchestrator) startRun(d *decision.Decision) {
	d.Run = o.state.Runs.Next()
	o.decide(d)

	body := o.runBodies.New()
	body.Number = d.Run
	body.Earlier = event.ListOf(d.Earlier)
	o.emit(event.RunStarted, d.Period, 0, body)

	waits := o.state.Runs.Get(d.Run).Waits
	for task := range o.plan.Tasks {
		if waits[task] == notWaiting {
			continue
		}

		o.waitOutsideRun(d, task)
		if waits[task] == 0 {
			o.makeJob(d.Run, task, d.Period)
		}
	}
}

// waitOutsideRun makes a task of a new run wait for each input that its run does not make, and that has not ended yet.
// A period before the calendar counts as done, and so does one that has expired.
func (o *orchestrator) waitOutsideRun(start *decision.Decision, task int) {
	for _, need := range o.plan.Tasks[task].Needs {
		if need.InRun() {
			continue
		}

		for period := range byperiod.Each(start.Earlier, start.Period) {
			awaited := o.awaitedPeriod(start, task, need, period)
			if !o.state.Kept.Has(awaited) || o.state.node(need.Task, awaited).hasEnded() {
				continue
			}

			o.decide(&decision.Decision{
				Verb:    decision.Wait,
				Period:  start.Period,
				Task:    task,
				Attempt: decision.Attempt{Run: start.Run},
				Input:   decision.Node{Task: need.Task, Period: awaited},
			})
		}
	}
}

// awaitedPeriod returns the period of the input that a task needs for one period of a new run, or -1 for none.
func (o *orchestrator) awaitedPeriod(start *decision.Decision, task int, need plan.Edge, period int) int {
	awaited := period - need.Lag
	if need.Lag == 0 {
		return awaited
	}

	// The run makes the input itself. Waiting for it is safe only if it cannot be waiting for the task in turn.
	_, isCovered := slices.BinarySearch(start.Earlier, awaited)
	if isCovered && o.plan.Tasks[need.Task].Place >= o.plan.Tasks[task].Place {
		return -1
	}

	if o.plan.Like == plan.Airflow && !isCovered {
		return o.pastInAirflow(start.Trigger, awaited)
	}
	return awaited
}

// pastInAirflow follows depends_on_past, which looks at the run before and not at the period before.
func (o *orchestrator) pastInAirflow(trigger, period int) int {
	var kind plan.TriggerKind
	if trigger != decision.ByHand && trigger < len(o.plan.Triggers) {
		kind = o.plan.Triggers[trigger].Kind
	}

	switch {
	case kind == plan.Updates || kind == plan.Event:
		// A run that an asset starts has no date, and so no run before it.
		return -1
	case kind == plan.Schedule:
		for o.state.Kept.Has(period) && !o.state.period(period).hasRun() {
			period--
		}
	case o.state.Kept.Has(period) && o.state.period(period).Skipped:
		return -1
	}
	return period
}

// endRunIfOver closes a run that has no task left, and gives its place to the next.
func (o *orchestrator) endRunIfOver(number int) {
	r := o.state.Runs.Get(number)
	if r == nil || r.Left > 0 {
		return
	}

	o.decide(&decision.Decision{
		Verb:    decision.EndRun,
		Period:  r.Period,
		Attempt: decision.Attempt{Run: number},
	})
	body := o.runBodies.New()
	body.Number = number
	body.Failed = r.Failed
	body.Skipped = event.ListOf(r.Skipped)
	o.emit(event.RunFinished, r.Period, 0, body)

	if len(o.state.Behind) > 0 && len(o.state.Behind[r.Period]) > 0 {
		o.decide(&decision.Decision{Verb: decision.Release, Period: r.Period})
	}
	o.admitRuns()
	o.offerRoom()
}
