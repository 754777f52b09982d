package orchestrator

// This file carries the state over to an edited plan.
//
// An edit changes only the future. Jobs go on where they are. A run that is active takes on the new tasks and edges,
// and periods with no such run do without the new tasks. A new trigger hears of all that no run has read.

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// rearrange gives a state that was saved under the edit's old plan the shape of its own plan.
// blank is a state of that plan that has had no event.
func (s *state) rearrange(edit *plan.Edit, blank *state) {
	s.Heard.rearrange(s.Kept, edit.Sources)
	s.Listed.rearrange(s.Kept, edit.Sources)
	s.Reads = s.Reads.Rearranged(s.Kept, edit.Sources.Old)

	s.Triggers = plan.Rearrange(s.Triggers, edit.Triggers)
	for i, old := range edit.Triggers.Old {
		if old < 0 {
			watches := &s.Triggers[i].Watches
			*watches = byperiod.Table[watch]{First: s.Kept.First, Width: blank.Triggers[i].Watches.Width}
			watches.Extend(s.Kept.End)
		}
	}

	s.rearrangeNodes(edit)
	s.rearrangeJobs(edit)
	s.rearrangePools(edit)
	s.rearrangeRequests(edit)

	s.ActiveRuns = len(s.Solo)
	for _, r := range s.Runs.All() {
		s.ActiveRuns++
		s.rearrangeRun(r, edit)
	}
}

func (v *view) rearrange(kept byperiod.Range, sources plan.Mapping) {
	v.Sources = v.Sources.Rearranged(kept, sources.Old)
	v.Watermarks = plan.Rearrange(v.Watermarks, sources)

	v.Totals = v.Totals.Rearranged(kept, []int{-1})
	for period := kept.First; period < kept.End; period++ {
		for _, known := range v.Sources.Row(period) {
			v.Totals.At(period, 0).add(known.Load)
		}
	}
}

func (s *state) rearrangeNodes(edit *plan.Edit) {
	before := s.Nodes
	s.Nodes = before.Rearranged(s.Kept, edit.Tasks.Old)

	isPrior := func(n node) bool { return n.Prior }
	for period := s.Kept.First; period < s.Kept.End; period++ {
		isPast := s.period(period).Live || slices.ContainsFunc(before.Row(period), isPrior)
		for task, old := range edit.Tasks.Old {
			if old < 0 {
				s.node(task, period).Prior = isPast
			}
		}
	}
}

// rearrangeJobs forgets the jobs of the tasks that are gone, and the positions that now mean something else.
func (s *state) rearrangeJobs(edit *plan.Edit) {
	s.Solo = rekey(s, s.Solo, edit)
	s.Retrying = rekey(s, s.Retrying, edit)
	s.Origins = rekey(s, s.Origins, edit)
	s.Sensors = rekey(s, s.Sensors, edit)

	s.SensorsOf = nil
	for _, key := range s.sensorKeys() {
		waiting := s.Sensors[key]
		waiting.Job.Task = edit.Tasks.New[waiting.Job.Task]
		for _, period := range waiting.Periods {
			put(&s.SensorsOf, period, append(s.SensorsOf[period], key))
		}
	}

	s.Positions = plan.Rearrange(s.Positions, edit.Tasks)
	for task := range s.Positions {
		if !edit.ReadsAlike(s.plan, task) {
			s.Positions[task] = position{}
		}
	}
	maps.DeleteFunc(s.Origins, func(key jobKey, _ position) bool {
		task, _ := s.nodeOf(key)
		return !edit.ReadsAlike(s.plan, task)
	})
}

func rekey[V any](s *state, byJob map[jobKey]V, edit *plan.Edit) (rekeyed map[jobKey]V) {
	tasks := len(edit.Old.Tasks)
	for key, value := range byJob {
		if task := edit.Tasks.New[key.node%tasks]; task >= 0 {
			put(&rekeyed, s.jobKey(task, key.node/tasks, key.job), value)
		}
	}
	return rekeyed
}

// sensorKeys returns the keys of the sensors that wait, in the order in which they got ready.
func (s *state) sensorKeys() []jobKey {
	return slices.SortedFunc(maps.Keys(s.Sensors), func(a, b jobKey) int {
		return int(s.Sensors[a].Job.Number - s.Sensors[b].Job.Number)
	})
}

// rearrangePools moves each job that is ready or started to the pool that its task now has.
func (s *state) rearrangePools(edit *plan.Edit) {
	before := s.Pools
	s.Pools = make([]pool, len(s.plan.Pools))

	s.Ready = 0
	for _, p := range before {
		for _, j := range p.Ready {
			j.Task = edit.Tasks.New[j.Task]
			j.Age = 0
			if j.Task >= 0 {
				s.Ready++
				s.enterPool(&j)
			}
		}
	}

	started := plan.Rearrange(s.Started, edit.Tasks)
	s.Started = make([]int32, len(started))
	s.Running = 0
	for task, count := range started {
		s.holdSlots(task, 0, int(count))
	}
}

func (s *state) rearrangeRequests(edit *plan.Edit) {
	for _, line := range append(slices.Collect(maps.Values(s.Behind)), s.Admission) {
		for i := range line {
			r := &line[i]
			r.Trigger = triggerAfter(edit, r.Trigger)
			if r.IsSolo {
				r.Task = edit.Tasks.New[r.Task]
			}
		}
	}

	s.Admission = slices.DeleteFunc(s.Admission, func(r request) bool { return r.Task < 0 })
	heap.Init(&s.Admission)
}

// triggerAfter returns what has become of a trigger. What one that is gone has asked for counts as asked by hand.
func triggerAfter(edit *plan.Edit, old int) int {
	if old == decision.ByHand || edit.Triggers.New[old] < 0 {
		return decision.ByHand
	}
	return edit.Triggers.New[old]
}

// rearrangeRun leaves the new tasks waiting. What for is worked out by relinkRun.
func (s *state) rearrangeRun(r *run, edit *plan.Edit) {
	r.Trigger = triggerAfter(edit, r.Trigger)
	r.Skipped = edit.Tasks.Translate(r.Skipped)
	r.Waits = plan.Rearrange(r.Waits, edit.Tasks)

	r.Left = 0
	for task, waits := range r.Waits {
		if _, hasEnded := endingOf(waits); !hasEnded {
			r.Left++
		}
		if edit.Tasks.Old[task] >= 0 {
			continue
		}

		for period := range byperiod.Each(r.Earlier, r.Period) {
			s.node(task, period).Waiting++
			s.node(task, period).Prior = false
		}
	}
}

// catchUpWithEdit makes the decisions that follow from an edit. They build on the rearranged state, and so cannot be
// applied to one that was saved before it.
func (o *orchestrator) catchUpWithEdit() {
	s := &o.state
	s.Waiters = nil
	for number, r := range s.Runs.All() {
		o.countWaitsAgain(number, r)
	}
	for number, r := range s.Runs.All() {
		o.relinkRun(number, r)
	}
	// Only now may a run end, since that starts others, which are linked already.
	for number := range s.Runs.All() {
		o.endRunIfOver(number)
	}
	o.offerRoom()

	for _, key := range s.sensorKeys() {
		waiting := s.Sensors[key]
		o.pokeIfReady(waiting, o.plan.Tasks[waiting.Job.Task].WaitsFor.Index)
	}

	for _, trigger := range o.newTriggers {
		c := &o.controls[trigger]
		s.Triggers[trigger].EarliestSweep = o.now()
		c.trigger.Start(c)
		for period := s.Kept.First; period < s.Kept.End; period++ {
			o.tellOfUnread(c, period)
		}
	}
	o.newTriggers = nil
}

// countWaitsAgain makes each task of a run that has no job yet wait for all its inputs, as if none had ended.
func (o *orchestrator) countWaitsAgain(number int, r *run) {
	start := decision.Decision{Period: r.Period, Earlier: r.Earlier, Trigger: r.Trigger}
	start.Run = number

	r.Choices = nil
	for task := range r.Waits {
		inputs := r.countInputs(task, &o.plan.Tasks[task])
		if r.Waits[task] > notWaiting {
			r.Waits[task] = inputs
			o.waitOutsideRun(&start, task)
		}
	}
}

// relinkRun tells a run's waiting tasks of those that have ended.
func (o *orchestrator) relinkRun(number int, r *run) {
	before := slices.Clone(r.Waits)
	for task, waits := range before {
		if how, hasEnded := endingOf(waits); hasEnded {
			o.state.passOn(number, task, how, false)
		}
	}
	for task, waits := range before {
		if how, hasEnded := endingOf(waits); hasEnded && how != succeeded {
			o.dropDependents(number, task, r.Period, how)
		}
	}

	for task := range r.Waits {
		if r.Waits[task] == 0 {
			o.makeJob(number, task, r.Period)
		}
	}
}

// tellOfUnread tells a new trigger of a period's data that no run has read, as if that had just arrived.
func (o *orchestrator) tellOfUnread(c *Control, period int) {
	s := &o.state
	if !s.hasUnread(period) {
		return
	}

	for source, read := range s.Reads.Row(period) {
		if read.Landed <= read.Taken {
			continue
		}

		change := Change{Period: period, Source: source, NewData: true, Chunk: int(read.Landed), modified: o.now()}
		for _, via := range []Via{Notifications, Listings} {
			change.Via = via
			change.Unread = via == Listings
			change.Watermark = max(s.view(via).Watermarks[source], s.Kept.First)
			if c.watcher != nil {
				c.watcher.Changed(c, change)
			}
		}
		c.trigger.Notified(c, Notice{Period: period, Source: o.plan.Sources[source].Name})
	}
}
