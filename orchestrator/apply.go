package orchestrator

// This file changes the state by what has been decided. It never asks whether a decision was right, so a recorded one
// has the same effect under other triggers, limits or retries.

import (
	"maps"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

func (s *state) apply(d *decision.Decision) {
	switch d.Verb {
	case decision.Hold, decision.Wake, decision.Drop, decision.Join:
		// These are only for the record.
	case decision.Fire, decision.Skip, decision.Check, decision.Sweep:
		s.applyWatch(d)
	case decision.Look:
		s.Counts.Looks++
	case decision.Remember:
		s.Triggers[d.Trigger].Memory = d.Memory

	case decision.StartRun:
		s.applyStartRun(d)
	case decision.StartQueuedRun:
		s.period(d.Period).Queued--
		s.applyStartRun(d)
	case decision.Queue:
		s.period(d.Period).Queued++
	case decision.Merge:
		s.period(d.Period).Queued = 1
	case decision.EndRun:
		s.period(d.Period).Active--
		s.Runs.Remove(d.Run)

	case decision.Wait:
		s.applyWait(d)
	case decision.Ready:
		s.applyReady(d)
	case decision.Dispatch:
		s.Dispatching = true
	case decision.StartJob:
		s.applyStartJob(d)
	case decision.Retry:
		s.applyRetry(d)
	case decision.GiveUp:
		s.applyGiveUp(d)
	case decision.CallOff:
		s.applyCallOff(d)

	case decision.Expire:
		s.applyExpire(d.Period)
	}
}

// applyWatch keeps a Watcher's status of a period.
func (s *state) applyWatch(d *decision.Decision) {
	trigger := &s.Triggers[d.Trigger]
	if trigger.Watches.Width == 0 {
		return
	}

	s.reach(d.Period)
	w := s.watch(d.Trigger, d.Period)
	switch d.Verb {
	case decision.Check:
		w.Checking = true
		w.CheckAt = d.Until
	case decision.Sweep:
		w.InSweep = true
		trigger.ToSweep = append(trigger.ToSweep, d.Period)
	default:
		w.Fired = d.Verb == decision.Fire
		w.Skipped = d.Verb == decision.Skip
		w.SettledAt = d.At
	}
}

func (s *state) applyStartRun(d *decision.Decision) {
	p := s.period(d.Period)
	p.Ran = true
	p.Live = true
	p.Active++
	p.LastStart = d.At

	tasks := s.plan.Tasks
	r := s.room.runs.New()
	r.Period = d.Period
	r.Waits = s.room.waits.Make(len(tasks))
	r.Left = len(tasks)
	s.Runs.Add(r)

	nodes := s.Nodes.Row(d.Period)
	for task := range tasks {
		nodes[task].Waiting++
		for _, need := range tasks[task].Needs {
			if need.Lag == 0 {
				r.Waits[task]++
			}
		}
	}

	reads := s.Reads.Row(d.Period)
	for source := range reads {
		reads[source].Taken = reads[source].Landed
	}
}

func (s *state) applyWait(d *decision.Decision) {
	s.Runs.Get(d.Run).Waits[d.Task]++
	if s.Waiters == nil {
		s.Waiters = map[int][]runTask{}
	}

	// A node that never finishes would otherwise keep every failed run that once waited for it.
	// Clearing the list only when its length reaches a power of two keeps the cost low.
	number := s.nodeNumber(d.Input.Task, d.Input.Period)
	waiters := s.Waiters[number]
	if count := len(waiters); count&(count-1) == 0 {
		waiters = slices.DeleteFunc(waiters, func(w runTask) bool { return !s.isWaiting(w) })
	}
	s.Waiters[number] = append(waiters, runTask{Run: d.Run, Task: d.Task})
}

func (s *state) applyReady(d *decision.Decision) {
	n := s.node(d.Task, d.Period)
	n.Jobs++
	n.Busy++
	if d.Run > 0 {
		n.Waiting--
		s.Runs.Get(d.Run).Waits[d.Task] = notWaiting
	}

	s.Ready = append(s.Ready, jobOf(d))
}

func jobOf(d *decision.Decision) job {
	return job{Task: d.Task, Period: d.Period, Attempt: event.Attempt(d.Attempt)}
}

func (s *state) applyStartJob(d *decision.Decision) {
	started := jobOf(d)
	s.removeReady(started)
	s.Running++

	sources := s.plan.Tasks[d.Task].Sources
	for _, source := range sources {
		read := s.Reads.At(d.Period, source)
		read.Taken = read.Landed
	}

	hasPosition := len(sources) > 0 && s.plan.Ingest.Method != plan.ByPeriod
	if !hasPosition {
		return
	}
	if s.Origins == nil {
		s.Origins = map[jobKey]position{}
	}
	s.Origins[s.jobKey(d.Task, d.Period, d.Job)] = s.readFrom(started)
}

func (s *state) removeReady(started job) {
	place := slices.Index(s.Ready, started)

	// Taking the oldest of many moves no other. Moving a few keeps the room for the next.
	const few = 16
	if place == 0 && len(s.Ready) > few {
		s.Ready = s.Ready[1:]
	} else {
		s.Ready = slices.Delete(s.Ready, place, place+1)
	}
}

// applyRetry takes the next attempt. That reads from the latest position, unless an earlier one crashed.
func (s *state) applyRetry(d *decision.Decision) {
	neverCrashed := d.Failures == d.Try-1
	if neverCrashed {
		delete(s.Origins, s.jobKey(d.Task, d.Period, d.Job))
	}
}

func (s *state) applyGiveUp(d *decision.Decision) {
	s.Counts.Failed++
	s.endJob(d.Task, d.Period, event.Attempt(d.Attempt))
	s.giveBack(d.Task, d.Period)

	if d.Run > 0 {
		s.Runs.Get(d.Run).Failed = true
	}
}

func (s *state) applyCallOff(d *decision.Decision) {
	r := s.Runs.Get(d.Run)
	r.Waits[d.Task] = notWaiting
	r.Left--

	s.node(d.Task, d.Period).Waiting--
	s.giveBack(d.Task, d.Period)
}

// giveBack notes that a task will not read what was taken for it.
func (s *state) giveBack(task, period int) {
	for _, source := range s.plan.Tasks[task].Sources {
		read := s.Reads.At(period, source)
		read.Taken = read.Committed
	}
}

// applyExpire keeps the counts of the periods before first, and forgets all else of them.
func (s *state) applyExpire(first int) {
	s.reach(first)
	for period := s.Kept.First; period < first; period++ {
		s.countUnfinished(period, &s.Counts)
	}

	for number, r := range s.Runs.All() {
		if r.Period < first {
			s.Runs.Remove(number)
		}
	}

	// A run that waits for an expired period goes on waiting, as it would if the period were kept.
	maps.DeleteFunc(s.Waiters, func(number int, _ []runTask) bool { return number < s.nodeNumber(0, first) })

	s.Kept.First = first
	s.eachTable(func(t byperiod.Any) { t.DropBefore(first) })
}
