package orchestrator

// This file changes the state by what has been decided. It never asks whether a decision was right, so a recorded one
// has the same effect under other triggers, limits or retries. The decisions about runs are in apply_runs.go,
// and those about jobs in apply_jobs.go.

import (
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

func (s *state) apply(d *decision.Decision) {
	switch d.Verb {
	case decision.Hold, decision.Wake, decision.Drop, decision.Join:
		// These are only for the record.
	case decision.Fire, decision.Check, decision.Sweep:
		s.applyWatch(d)
	case decision.Skip:
		s.applyWatch(d)
		s.applySkip(d.Period)
	case decision.Look:
		s.Counts.Looks++
	case decision.SkipTick:
		s.applySkipTick(d)
	case decision.AskForRoom, decision.OfferRoom:
		s.Triggers[d.Trigger].WantsRoom = d.Verb == decision.AskForRoom
	case decision.Remember:
		s.Triggers[d.Trigger].Memory = d.Memory

	case decision.Queue, decision.Merge:
		s.applyQueue(d)
	case decision.AwaitRoom:
		s.awaitRoom(s.newRequest(d))
	case decision.Release:
		s.applyRelease(d.Period)
	case decision.StartRun, decision.StartQueuedRun:
		s.applyStartRun(d)
	case decision.EndRun:
		s.endRun(d.Run)

	case decision.Wait:
		s.applyWait(d)
	case decision.Ready:
		s.applyReady(d)
	case decision.Dispatch:
		s.Dispatching = true
	case decision.StartJob:
		s.applyStartJob(d)
	case decision.Sense, decision.Poke, decision.EndSense:
		s.applyToSensor(d)
	case decision.Retry:
		s.applyRetry(d)
	case decision.Repair:
		s.applyRepair(d)
	case decision.GiveUp, decision.CallOff, decision.SkipTask:
		s.applyEarlyEnd(d)

	case decision.QueueTask, decision.AdmitTask, decision.Cancel, decision.Abandon:
		s.applyOrder(d)

	case decision.Expire:
		s.applyExpire(d.Period)
	}
}

func (s *state) applySkipTick(d *decision.Decision) {
	s.Counts.SkippedTicks++

	// The last ticks of a look-back lie past the calendar.
	for period := range byperiod.Each(d.Earlier, d.Period) {
		s.reach(min(period, s.plan.Calendar.Len()-1))
		if s.Kept.Has(period) {
			s.period(period).TickSkipped = true
		}
	}
}

// applyWatch keeps a Watcher's status of a period.
func (s *state) applyWatch(d *decision.Decision) {
	if d.Trigger == decision.ByHand || s.Triggers[d.Trigger].Watches.Width == 0 {
		return
	}

	trigger := &s.Triggers[d.Trigger]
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

// applySkip takes a period whose wait was given up for one whose tasks were skipped, where Airflow would.
func (s *state) applySkip(period int) {
	if s.plan.Like != plan.Airflow {
		return
	}

	s.reach(period)
	s.period(period).Skipped = true
	for task := range s.plan.Tasks {
		s.releaseWaiters(task, period)
	}
}

// applyExpire keeps the counts of the periods before first, and forgets all else of them.
func (s *state) applyExpire(first int) {
	s.reach(first)
	s.countPeriods(first, &s.Counts)

	// A run that waits for an expired period goes on waiting, as it would if the period were kept.
	maps.DeleteFunc(s.Waiters, func(number int, _ []runTask) bool { return number < s.nodeNumber(0, first) })

	for number, r := range s.Runs.All() {
		if r.Period < first {
			s.endRun(number)
		}
	}

	s.Kept.First = first
	s.Oldest = first
	s.eachTable(func(t byperiod.Any) { t.DropBefore(first) })
	for _, r := range s.Runs.All() {
		r.Earlier = s.stillKept(r.Earlier)
	}
}

// stillKept returns those of some periods, which are in order, that have not expired.
func (s *state) stillKept(periods []int) []int {
	first, _ := slices.BinarySearch(periods, s.Kept.First)
	return periods[first:]
}
