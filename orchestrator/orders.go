package orchestrator

// This file carries out what an operator orders. A run that an operator asks for passes the same gates as any other.

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

var cancelled = &decision.Reason{Code: decision.Cancelled}

func (o *orchestrator) handleOrder(period int, order *event.Order) {
	switch {
	case !o.state.Kept.Has(period):
	case order.Verb == plan.Cancel:
		for _, last := range o.state.lastPeriodsOf(period) {
			o.cancel(last)
		}
	case order.Task != plan.AllTasks:
		o.decide(&decision.Decision{Verb: decision.QueueTask, Period: period, Task: order.Task})
	case o.runaway.allowsFire():
		const reason = "an operator has asked for it"
		o.decide(&decision.Decision{
			Verb:    decision.Fire,
			Period:  period,
			Trigger: decision.ByHand,
			Reason:  &decision.Reason{Text: reason},
		})
		o.emit(event.Fired, period, 0, &event.Decision{Trigger: decision.ByHand, Reason: reason})
	}
}

// admitTask gives a run's place to a task that is first in line.
func (o *orchestrator) admitTask(task, period int) {
	o.decide(&decision.Decision{Verb: decision.AdmitTask, Period: period, Task: task})
	if o.state.Kept.Has(period) {
		o.makeJob(0, task, period)
	}
}

// lastPeriodsOf returns a period, and the last period of each run that covers it among others, be that active or in
// line. Runs and their jobs go by their last periods.
func (s *state) lastPeriodsOf(period int) []int {
	periods := []int{period}
	for _, r := range s.Runs.All() {
		if slices.Contains(r.Earlier, period) {
			periods = append(periods, r.Period)
		}
	}

	lines := append(slices.Collect(maps.Values(s.Behind)), s.Admission)
	for _, r := range slices.Concat(lines...) {
		if slices.Contains(r.Earlier, period) {
			periods = append(periods, r.Period)
		}
	}

	slices.Sort(periods)
	return slices.Compact(periods)
}

// cancel ends all that a period has under way, but for the attempts that workers have. Their ends come as any other.
// It tells no sweep of what stays unread, since that would undo it.
func (o *orchestrator) cancel(period int) {
	o.decide(&decision.Decision{Verb: decision.Cancel, Period: period})

	var runs []int
	for number, r := range o.state.Runs.All() {
		if r.Period == period {
			runs = append(runs, number)
		}
	}

	for _, run := range runs {
		for task := range o.plan.Tasks {
			if o.state.isWaiting(runTask{Run: run, Task: task}) {
				o.decide(&decision.Decision{
					Verb:    decision.CallOff,
					Period:  period,
					Task:    task,
					Attempt: decision.Attempt{Run: run},
					Reason:  cancelled,
				})
			}
		}
	}
	for _, j := range o.state.idleJobsOf(period) {
		o.abandon(j.Task, period, j.Attempt)
	}

	for _, run := range runs {
		o.endRunIfOver(run)
	}
	o.offerRoom()
}

func (o *orchestrator) abandon(task, period int, attempt event.Attempt) {
	o.decide(&decision.Decision{Verb: decision.Abandon, Period: period, Task: task, Attempt: decision.Attempt(attempt)})
}

// idleJobsOf returns the jobs of a period that no worker has: they wait for a slot, a source or a retry.
func (s *state) idleJobsOf(period int) (jobs []job) {
	for i := range s.Pools {
		jobs = append(jobs, s.Pools[i].Ready...)
	}
	for _, waiting := range s.Sensors {
		jobs = append(jobs, waiting.Job)
	}
	for key, waiting := range s.Retrying {
		if task, period := s.nodeOf(key); waiting.Next.Try > 0 {
			jobs = append(jobs, job{Task: task, Period: period, Attempt: waiting.Next})
		}
	}

	jobs = slices.DeleteFunc(jobs, func(j job) bool { return j.Period != period })
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(a.Task-b.Task, int(a.Attempt.Job-b.Attempt.Job)) })
	return jobs
}

func (s *state) applyOrder(d *decision.Decision) {
	switch d.Verb {
	case decision.QueueTask:
		s.Requests++
		solo := request{Number: s.Requests, Trigger: decision.ByHand, Period: d.Period, IsSolo: true, Task: d.Task}
		heap.Push(&s.Admission, solo)
	case decision.AdmitTask:
		heap.Pop(&s.Admission)
		if s.Kept.Has(d.Period) {
			s.ActiveRuns++
			put(&s.Solo, s.jobKey(d.Task, d.Period, s.node(d.Task, d.Period).Jobs+1), true)
		}
	case decision.Cancel:
		s.applyCancel(d.Period)
	case decision.Abandon:
		s.withdraw(d)
		s.applyEarlyEnd(d)
	}
}

func (s *state) applyCancel(period int) {
	s.HasCancelled = true
	for _, r := range s.Runs.All() {
		r.Failed = r.Failed || r.Period == period
	}

	for _, r := range s.Behind[period] {
		s.countQueued(r.Earlier, period, -1)
	}
	delete(s.Behind, period)

	for _, r := range s.Admission {
		if r.Period == period && !r.IsSolo {
			s.countQueued(r.Earlier, period, -1)
			s.period(period).Active--
			s.period(period).Admitting--
		}
	}
	s.Admission = slices.DeleteFunc(s.Admission, func(r request) bool { return r.Period == period })
	heap.Init(&s.Admission)
}

// withdraw takes a job out of its pool's line, or ends the wait of its sensor.
func (s *state) withdraw(d *decision.Decision) {
	if key := s.jobKey(d.Task, d.Period, d.Job); s.Sensors[key] != nil {
		s.removeSensor(key)
		s.holdSlots(d.Task, d.Period, -1)
		return
	}

	line := &s.Pools[s.plan.Tasks[d.Task].PoolIndex].Ready
	isIt := func(j job) bool { return j.Task == d.Task && j.Period == d.Period && j.Attempt.Job == d.Job }
	if place := slices.IndexFunc(*line, isIt); place >= 0 {
		heap.Remove(line, place)
		s.Ready--
	}
}
