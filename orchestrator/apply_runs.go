package orchestrator

import (
	"container/heap"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// newRequest notes a run that has to wait.
func (s *state) newRequest(d *decision.Decision) request {
	s.Requests++
	s.countQueued(d.Earlier, d.Period, +1)
	return request{Number: s.Requests, Trigger: d.Trigger, Period: d.Period, Earlier: d.Earlier}
}

func (s *state) countQueued(earlier []int, last int, change int32) {
	for period := range byperiod.Each(earlier, last) {
		s.period(period).Queued += change
	}
}

// applyQueue puts a run behind its period's run before. Under a merge, one that is there already takes its periods.
func (s *state) applyQueue(d *decision.Decision) {
	queue := s.Behind[d.Period]
	if d.Verb == decision.Queue || len(queue) == 0 {
		put(&s.Behind, d.Period, append(queue, s.newRequest(d)))
		return
	}

	merged := &queue[0]
	s.countQueued(merged.Earlier, merged.Period, -1)

	all := slices.Concat(merged.Earlier, d.Earlier)
	slices.Sort(all)
	merged.Earlier = slices.Compact(all)
	s.countQueued(merged.Earlier, merged.Period, +1)
}

func (s *state) applyRelease(period int) {
	queue := s.Behind[period]
	s.awaitRoom(queue[0])

	if len(queue) == 1 {
		delete(s.Behind, period)
	} else {
		s.Behind[period] = queue[1:]
	}
}

func (s *state) awaitRoom(r request) {
	p := s.period(r.Period)
	p.Active++
	p.Admitting++
	heap.Push(&s.Admission, r)
}

func (s *state) applyStartRun(d *decision.Decision) {
	last := s.period(d.Period)
	if d.Verb == decision.StartQueuedRun {
		heap.Pop(&s.Admission)
		s.countQueued(d.Earlier, d.Period, -1)
		last.Admitting--
	} else {
		last.Active++
	}
	last.LastStart = d.At

	r := s.newRun(d)
	s.Runs.Add(r)
	s.ActiveRuns++

	for period := range byperiod.Each(d.Earlier, d.Period) {
		p := s.period(period)
		p.Ran = true
		p.Live = true

		nodes := s.Nodes.Row(period)
		for task, waits := range r.Waits {
			if waits != notWaiting {
				nodes[task].Waiting++
				nodes[task].Prior = false
			}
		}

		reads := s.Reads.Row(period)
		for source := range reads {
			reads[source].Taken = reads[source].Landed
		}
	}
}

// newRun returns a run in which each task waits for its inputs from the same run.
func (s *state) newRun(d *decision.Decision) *run {
	r := s.room.runs.New()
	r.Period = d.Period
	r.Earlier = d.Earlier
	r.Trigger = d.Trigger
	r.Waits = s.room.waits.Make(len(s.plan.Tasks))

	for task := range s.plan.Tasks {
		if s.plan.Tasks[task].StartAt != nil {
			r.Waits[task] = notWaiting
			continue
		}
		r.Left++
		r.Waits[task] = r.countInputs(task, &s.plan.Tasks[task])
	}
	return r
}

// countInputs returns how many inputs from its own run a task waits for at first, and opens its choice if it has one.
func (r *run) countInputs(task int, settings *plan.Task) (count int32) {
	for _, need := range settings.Needs {
		if need.InRun() {
			count++
		}
	}

	if settings.When == plan.OneSuccess && count > 0 {
		put(&r.Choices, task, &choice{Left: int(count)})
		return 1
	}
	return count
}

func (s *state) endRun(number int) {
	s.period(s.Runs.Get(number).Period).Active--
	s.ActiveRuns--
	s.Runs.Remove(number)
}
