package orchestrator

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

func (s *state) applyWait(d *decision.Decision) {
	s.Runs.Get(d.Run).Waits[d.Task]++

	// A node that never finishes would otherwise keep every failed run that once waited for it.
	// Clearing the list only when its length reaches a power of two keeps the cost low.
	number := s.nodeNumber(d.Input.Task, d.Input.Period)
	waiters := s.Waiters[number]
	if count := len(waiters); count&(count-1) == 0 {
		waiters = slices.DeleteFunc(waiters, func(w runTask) bool { return !s.isWaiting(w) })
	}
	put(&s.Waiters, number, append(waiters, runTask{Run: d.Run, Task: d.Task}))
}

func (s *state) applyReady(d *decision.Decision) {
	s.stopWaiting(d)
	for period := range byperiod.Each(s.earlierOf(d.Run), d.Period) {
		n := s.node(d.Task, period)
		n.Jobs++
		n.Busy++
	}

	s.addReady(&job{
		Task:     d.Task,
		Period:   d.Period,
		Attempt:  event.Attempt(d.Attempt),
		jobTimes: jobTimes{ReadyAt: d.At},
	})
}

// stopWaiting notes that it is settled whether a run's task gets a job.
func (s *state) stopWaiting(d *decision.Decision) {
	if d.Run == 0 {
		return
	}

	r := s.Runs.Get(d.Run)
	r.Waits[d.Task] = notWaiting
	for period := range byperiod.Each(r.Earlier, d.Period) {
		s.node(d.Task, period).Waiting--
	}
}

// addReady gives an attempt its place in the line of its pool.
func (s *state) addReady(j *job) {
	s.Ready++
	s.Readied++
	j.Number = s.Readied
	s.enterPool(j)
}

func (s *state) enterPool(j *job) {
	demand := s.demand(j.Task, j.Period)
	j.Needs = demand.Slots - demand.Extra
	j.Priority = demand.Priority
	if s.plan.Like == plan.Airflow {
		j.Age = j.Period
	}

	s.Pools[s.plan.Tasks[j.Task].PoolIndex].Ready.add(j)
}

func (s *state) applyStartJob(d *decision.Decision) {
	settings := &s.plan.Tasks[d.Task]
	started := s.Pools[settings.PoolIndex].Ready.take(d.Task, d.Period, event.Attempt(d.Attempt))
	s.Ready--
	s.holdSlots(d.Task, d.Period, +1)

	if settings.WaitsFor == nil {
		s.takeSources(&started)
		return
	}

	if d.Try == 1 {
		started.StartedAt = d.At
	}
	s.addSensor(&started, d.At)
}

// holdSlots takes the slots of an attempt with a sign of +1, and gives them back with -1.
func (s *state) holdSlots(task, period, sign int) {
	index := s.plan.Tasks[task].PoolIndex
	settings := &s.plan.Pools[index]

	s.Started[task] += int32(sign)
	if !settings.OfSensors {
		s.Running += sign
	}
	if settings.Slots > 0 {
		s.Pools[index].Used += sign * s.demand(task, period).Slots
	}
}

// takeSources notes what an attempt is about to read, and from where.
func (s *state) takeSources(j *job) {
	sources := s.plan.Tasks[j.Task].Sources
	if len(sources) == 0 {
		return
	}

	for period := range byperiod.Each(s.earlierOf(j.Attempt.Run), j.Period) {
		for _, source := range sources {
			read := s.Reads.At(period, source)
			read.Taken = read.Landed
		}
	}

	if s.plan.Ingest.Method != plan.ByPeriod {
		put(&s.Origins, s.jobKey(j.Task, j.Period, j.Attempt.Job), s.readFrom(j))
	}
}

// applyRetry takes the next attempt. That reads from the latest position, unless an earlier one crashed.
func (s *state) applyRetry(d *decision.Decision) {
	key := s.jobKey(d.Task, d.Period, d.Job)
	s.Retrying[key] = retry{jobTimes: s.Retrying[key].jobTimes, Next: event.Attempt(d.Attempt)}

	neverCrashed := d.Failures == d.Try-1
	if neverCrashed {
		delete(s.Origins, key)
	}
}

// applyRepair counts the job as failed, and keeps it in its run. The tasks that only wait for its end go ahead.
func (s *state) applyRepair(d *decision.Decision) {
	s.applyRetry(d)
	s.Counts.Failed++
	if d.Run == 0 {
		return
	}

	s.Runs.Get(d.Run).Failed = true
	for _, next := range s.plan.Tasks[d.Task].Dependents {
		if next.InRun() && s.plan.Tasks[next.Task].When == plan.AllDone {
			s.satisfy(runTask{Run: d.Run, Task: next.Task})
		}
	}
}

// applyEarlyEnd ends a task with no output. It has had a job only if the decision names one.
func (s *state) applyEarlyEnd(d *decision.Decision) {
	r := s.Runs.Get(d.Run)
	if d.Job > 0 {
		s.endJob(d.Task, d.Period, event.Attempt(d.Attempt))
	} else if r != nil {
		s.stopWaiting(d)
		r.Left--
	}

	how := failed
	if d.Verb == decision.SkipTask {
		how = skipped
	}
	for period := range byperiod.Each(s.earlierOf(d.Run), d.Period) {
		s.giveBack(d.Task, period)
		if how == skipped {
			s.node(d.Task, period).Skipped = true
			s.releaseWaiters(d.Task, period)
		}
	}
	s.passOn(d.Run, d.Task, how, d.Repaired)

	if d.Verb == decision.GiveUp && !d.Repaired {
		s.Counts.Failed++
	}
	if r != nil && d.Verb == decision.GiveUp {
		r.Failed = true
	}
	if r != nil && how == skipped {
		r.Skipped = append(r.Skipped, d.Task)
	}
}

// giveBack notes that a task will not read what was taken for it.
func (s *state) giveBack(task, period int) {
	for _, source := range s.plan.Tasks[task].Sources {
		read := s.Reads.At(period, source)
		read.Taken = read.Committed
	}
}
