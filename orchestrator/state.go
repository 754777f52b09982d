package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/active"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// state is all that the orchestrator knows. Its exported fields are plain data, and are what a snapshot holds.
// Only learn and apply change them.
type state struct {
	// Kept is the periods that the tables hold.
	Kept byperiod.Range
	// Oldest is the first that has not expired. The tables reach back to those before FirstOwn only when they must.
	Oldest   int
	FirstOwn int
	Horizon  plan.Horizon

	// Heard is what notifications have said, and Listed is what listings have shown.
	Heard  view
	Listed view
	// Reads has a column for each source.
	Reads    byperiod.Table[readProgress]
	Triggers []triggerState

	Periods byperiod.Table[period]
	// Nodes has a column for each task.
	Nodes byperiod.Table[node]
	// Runs holds the runs that have not ended.
	Runs active.List[run]
	// Waiters holds, by nodeNumber, the tasks that wait for the first output of one outside their run.
	Waiters map[int][]runTask `json:",omitempty"`

	// Requests counts the runs that have had to wait. Behind holds, by period, those that wait for that period's run
	// before, and Admission those that wait only for room. ActiveRuns counts those that have started and not ended.
	Requests   int
	Behind     map[int][]request `json:",omitempty"`
	Admission  requestHeap       `json:",omitempty"`
	ActiveRuns int
	// Solo holds the jobs that an operator has asked for by themselves. Each counts as an active run.
	Solo map[jobKey]bool `json:",omitempty"`
	// HasCancelled is set once an operator has cancelled a period.
	HasCancelled bool `json:",omitempty"`

	// Pools runs beside the plan's. Readied counts the attempts that have ever been ready, and Ready those that are.
	Pools   []pool
	Readied int64
	Ready   int
	// Running counts the attempts that hold one of the plan's slots, and Started those of each task that hold any.
	Running int
	Started []int32
	// Retrying holds the jobs of which an attempt has failed.
	Retrying map[jobKey]retry `json:",omitempty"`
	// Sensors holds those that are waiting, and SensorsOf lists them by each period that they wait for.
	Sensors   map[jobKey]*sensor `json:",omitempty"`
	SensorsOf map[int][]jobKey   `json:",omitempty"`
	// Dispatching is set while a Dispatch event is on its way.
	Dispatching bool

	// Positions holds, by task, what its last write saved.
	Positions []position
	// Origins holds the position from which a job first read, while it runs and after it has crashed.
	Origins map[jobKey]position `json:",omitempty"`

	// Counts has all failed jobs, looks and skipped ticks so far. Its other counts are those of the periods that have
	// expired.
	Counts event.Summary

	plan *plan.Plan
	// jobs is nil unless a data set has a say in the jobs.
	jobs jobSource
	// learned is the result of learn, which each call uses again.
	learned news
	room    room
}

// room is where the small values that the state points to are allocated.
type room struct {
	runs  slab.Slab[run]
	waits slab.Slab[int32]
	sizes slab.Slab[chunkSize]
}

func (r *room) reset() {
	r.runs.Reset()
	r.waits.Reset()
	r.sizes.Reset()
}

// readProgress counts versions of the chunks of one source's period.
type readProgress struct {
	Landed int32
	// Taken counts those that some job has read, or is about to read.
	Taken     int32
	Committed int32
}

// triggerState is what is kept for one trigger.
type triggerState struct {
	// Watches has one column for a Watcher, and none for any other trigger.
	Watches byperiod.Table[watch]
	// ToSweep holds the periods that the next sweep checks. A timer is set while there are any.
	ToSweep []int `json:",omitempty"`
	// EarliestSweep keeps a second sweep from happening at the instant of the last.
	EarliestSweep event.Time
	// WantsRoom is set while it waits to be woken for another run's turn.
	WantsRoom bool `json:",omitempty"`
	// Memory is what a Durable trigger last saved.
	Memory []byte `json:",omitempty"`
}

// watch is a Status in less room.
type watch struct {
	Fired     bool
	Skipped   bool
	Checking  bool
	InSweep   bool
	SettledAt event.Time
	CheckAt   event.Time
}

// period is the state of one period's runs.
type period struct {
	// Ran is set once a run has started. Live is also set once another period's run has written an output of it.
	Ran  bool
	Live bool
	// Skipped is set if a trigger has given up waiting for it.
	Skipped bool
	// TickSkipped is set if a schedule has left out a tick that would have run it.
	TickSkipped bool `json:",omitempty"`
	// Active counts the runs that it is the last period of, from when they wait only for room. Admitting counts those
	// that still do.
	Active    int32
	Admitting int32
	// Queued counts the runs that cover it, and have not started.
	Queued    int32
	LastStart event.Time
}

// hasRun reports whether a run covers the period, be it over, under way or waiting.
func (p *period) hasRun() bool { return p.Ran || p.Queued > 0 }

// node is one task of one period.
type node struct {
	// Done is set once an attempt that did not fail has written the output, and Version is the output's.
	// Skipped is set once a run has skipped the task.
	Done    bool
	Skipped bool
	// Prior is set if it was done, or not there to do, before the scheduler knew of it. A run takes that back.
	Prior   bool `json:",omitempty"`
	Version int32
	// Jobs counts all its jobs. Busy counts those that are ready, running or between attempts.
	Jobs int32
	Busy int32
	// Waiting counts the runs in which it is not ready yet.
	Waiting int32
	// Changed is the ID of the event at which the output last changed.
	Changed uint64
	// Read is the ID of the event at which the job that wrote the output read its inputs.
	// Built is the same, but also moves on when a job fails.
	Read  uint64
	Built uint64
	// Together is the ID of the latest write that brought the outputs of several periods of one run, and this one too.
	Together uint64
}

// hasEnded reports whether a task outside its run need not wait for it any more.
func (n *node) hasEnded() bool { return n.Done || n.Skipped || n.Prior }

// changedSince reports whether an input of n has changed since an event. What was written with n counts as read by it.
func (n *node) changedSince(input *node, since uint64) bool {
	return input.Changed > since && input.Changed != n.Together
}

// run makes one job of every task. It is active until each has finished, failed, or been called off or skipped.
type run struct {
	// Period is its last, and Earlier lists any others.
	Period  int
	Earlier []int `json:",omitempty"`
	Trigger int
	// Waits counts, for each task, the inputs that it still waits for. It is negative once that is settled.
	// All the inputs of which one success is enough count as one, and Choices follows them.
	Waits   []int32
	Choices map[int]*choice `json:",omitempty"`
	// Left counts the tasks that have not ended.
	Left    int
	Failed  bool
	Skipped []int `json:",omitempty"`
}

// choice is how the inputs of a task have ended so far, if one success among them is enough.
type choice struct {
	Left      int
	Succeeded bool
	Failed    bool
}

// notWaiting marks a run's task that has become a job, or is no part of the run.
const notWaiting = -1

// endedAs returns the mark of a run's task that has ended. endingOf is its inverse.
func endedAs(how ending) int32 { return notWaiting - 1 - int32(how) }

func endingOf(waits int32) (how ending, hasEnded bool) {
	return ending(notWaiting - 1 - waits), waits < notWaiting
}

// retry is a job of which an attempt has failed.
type retry struct {
	jobTimes
	// Next is the attempt to come, while the job waits out its delay. Otherwise it is zero.
	Next event.Attempt
}

// runTask is one task of one run.
type runTask struct {
	Run  int
	Task int
}

// position is how far a task has read: over all its sources and, where they can differ, in each.
type position struct {
	Highest  *int64
	BySource []int64
}

// jobKey names a job, whichever attempt it is at.
type jobKey struct {
	node int
	job  int32
}

// MarshalText lets a jobKey be the key of a JSON object.
func (k jobKey) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d/%d", k.node, k.job), nil
}

// UnmarshalText reads what MarshalText wrote.
func (k *jobKey) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d/%d", &k.node, &k.job)
	return err
}

func newState(p *plan.Plan, controls []Control) state {
	s := state{
		plan:      p,
		Triggers:  make([]triggerState, len(controls)),
		Positions: make([]position, len(p.Tasks)),
		Pools:     make([]pool, len(p.Pools)),
		Started:   make([]int32, len(p.Tasks)),
	}
	s.Reads.Width = len(p.Sources)
	s.Periods.Width = 1
	s.Nodes.Width = len(p.Tasks)

	if !p.Omit.Notifications {
		s.Heard = newView(len(p.Sources))
	}
	if !p.Omit.Listings {
		s.Listed = newView(len(p.Sources))
	}
	for i := range controls {
		if controls[i].watcher != nil {
			s.Triggers[i].Watches.Width = 1
		}
	}

	s.reset()
	return s
}

// reset makes the state what it is before the first event. Only the room that it has grown stays.
func (s *state) reset() {
	s.eachTable(byperiod.Any.Clear)
	clear(s.Heard.Watermarks)
	clear(s.Listed.Watermarks)
	clear(s.Positions)
	clear(s.Started)
	for i, trigger := range s.Triggers {
		s.Triggers[i] = triggerState{Watches: trigger.Watches}
	}
	for i := range s.Pools {
		s.Pools[i] = pool{Ready: s.Pools[i].Ready[:0]}
	}
	s.room.reset()

	first := s.plan.FirstOwn()
	s.eachTable(func(t byperiod.Any) { t.DropBefore(first) })

	*s = state{
		Kept:      byperiod.Range{First: first, End: first},
		FirstOwn:  first,
		Started:   s.Started,
		Horizon:   s.plan.Horizon(),
		Heard:     s.Heard,
		Listed:    s.Listed,
		Reads:     s.Reads,
		Triggers:  s.Triggers,
		Periods:   s.Periods,
		Nodes:     s.Nodes,
		Runs:      s.Runs.Emptied(),
		Pools:     s.Pools,
		Positions: s.Positions,
		plan:      s.plan,
		jobs:      jobSourceOf(s.plan),
		learned:   s.learned,
		room:      s.room,
	}
	if !s.plan.Calendar.Unfolds() {
		s.reach(s.plan.Calendar.Len() - 1)
		s.reach(0)
	}
}

func (s *state) eachTable(do func(byperiod.Any)) {
	do(&s.Heard.Sources)
	do(&s.Heard.Totals)
	do(&s.Listed.Sources)
	do(&s.Listed.Totals)
	do(&s.Reads)
	do(&s.Periods)
	do(&s.Nodes)
	for i := range s.Triggers {
		do(&s.Triggers[i].Watches)
	}
}

// reach makes the tables hold a period, unless it has expired. Pointers into them are not valid afterwards.
func (s *state) reach(period int) {
	if period >= s.Kept.End {
		s.Kept.End = period + 1
		s.eachTable(func(t byperiod.Any) { t.Extend(period + 1) })
	} else if period < s.Kept.First && period >= s.Oldest {
		s.reachBack(period)
	}
}

// reachBack adds periods that were due before the scheduler took over.
func (s *state) reachBack(first int) {
	s.eachTable(func(t byperiod.Any) { t.ExtendBack(first) })
	for period := first; period < s.Kept.First; period++ {
		s.markPrior(period)
	}
	s.Kept.First = first
}

func (s *state) markPrior(period int) {
	nodes := s.Nodes.Row(period)
	for task := range nodes {
		nodes[task].Prior = true
	}
}

func (s *state) period(period int) *period { return s.Periods.At(period, 0) }

func (s *state) node(task, period int) *node { return s.Nodes.At(period, task) }

func (s *state) watch(trigger, period int) *watch { return s.Triggers[trigger].Watches.At(period, 0) }

// nodeOf is the inverse of nodeNumber.
func (s *state) nodeOf(key jobKey) (task, period int) {
	return key.node % len(s.plan.Tasks), key.node / len(s.plan.Tasks)
}

// nodeNumber numbers the nodes in the order of their periods.
func (s *state) nodeNumber(task, period int) int { return period*len(s.plan.Tasks) + task }

func (s *state) jobKey(task, period int, job int32) jobKey {
	return jobKey{node: s.nodeNumber(task, period), job: job}
}

// earlierOf returns the periods that a run covers before its last. Run 0, which stands for no run, has none.
func (s *state) earlierOf(run int) []int {
	if run == 0 {
		return nil
	}
	return s.Runs.Get(run).Earlier
}

// hasRoom reports whether a run could start, were it first in line.
func (s *state) hasRoom() bool {
	return s.plan.RunsAtOnce == 0 || s.ActiveRuns < s.plan.RunsAtOnce
}

// hasUnread reports whether something has landed for a period that no job has taken, and no queued run will take.
func (s *state) hasUnread(period int) bool {
	if s.period(period).Queued > 0 {
		return false
	}

	for _, read := range s.Reads.Row(period) {
		if read.Landed > read.Taken {
			return true
		}
	}
	return false
}

// put sets an entry of a map that stays nil until it is needed.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// readFrom returns where an attempt reads from. After a crash that is where its job first did, because another run may
// since have saved a position past the rows that the crash deleted.
func (s *state) readFrom(j *job) position {
	if origin, ok := s.Origins[s.jobKey(j.Task, j.Period, j.Attempt.Job)]; ok {
		return origin
	}
	return s.Positions[j.Task]
}
