package sink

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/active"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// state is all that the sink knows. It is plain data, and is what a snapshot holds.
type state struct {
	// Now and LastEvent are the time and the ID of the latest event.
	Now       event.Time
	LastEvent uint64
	// Kept is the periods that the tables hold.
	Kept byperiod.Range
	// Oldest is the first that has not expired. The tables reach back to those before FirstOwn only when they must.
	// Earliest is the first that they have ever held.
	Oldest   int
	FirstOwn int
	Earliest int

	// Loads has a column for each source, Holdings for each route, and Outputs for each task.
	Loads    byperiod.Table[load]
	Holdings byperiod.Table[holding]
	Outputs  byperiod.Table[output]
	Periods  byperiod.Table[periodRuns]
	// Runs holds those that have not ended, or have yet to be compared with a neighbour.
	Runs active.List[run]
	// ActiveRuns counts those that have not ended.
	ActiveRuns int64
	// WholeRuns holds, by number, the last period of each ended run of several periods that saw all chunks so far.
	WholeRuns map[int]int `json:",omitempty"`
	Totals    totals

	// Summary is the orchestrator's latest, and Waits is what it said with that of each waiting period.
	Summary event.Summary
	Waits   []wait `json:",omitempty"`
	// NextWaits collects those that belong to the summary to come.
	NextWaits []wait `json:",omitempty"`

	// The rest is kept only for a result that lists periods and runs.
	Timelines byperiod.Table[timeline]
	// Jobs has a column for each task.
	Jobs byperiod.Table[jobTimes]
	// Records lists the runs by number, from RecordsDropped + 1 on.
	Records        []runRecord `json:",omitempty"`
	RecordsDropped int
	// Reads lists the attempts that read the period being explained.
	Reads []read `json:",omitempty"`

	// Rows is the data set's store, or nil for volumes.
	Rows rowStore `json:",omitempty"`
}

// output is what one task has left for one period.
type output struct {
	Version int32
	// Committed is set once an attempt that did not fail has written it.
	// Skipped is set once a run has skipped the task.
	Committed bool
	Skipped   bool
	// Prior is set if it was done, or not there to do, before the scheduler knew of it. A run takes that back.
	Prior bool `json:",omitempty"`
	// Mark stands for its content, if that is not computed.
	Mark uint64
	// Changed is the ID of the write that last changed it, and Touched that of the last write.
	Changed uint64
	Touched uint64

	// FinishedAt is when the task first finished on the load that FinishedOn identifies.
	FinishedAt event.Time
	FinishedOn int32
	// Basis is Changed as it was then. An attempt that starts later is built on that load too.
	Basis uint64
}

func (o *output) hasEnded() bool { return o.Committed || o.Skipped || o.Prior }

// timeline is when a period's chunks landed.
type timeline struct {
	Arrivals []event.Time
	Chunks   int
	// LandedAt is when the latest chunk first arrived.
	LandedAt event.Time
}

type wait struct {
	Period int
	For    string
}

func newState(p *plan.Plan, routes int) state {
	var s state
	s.Loads.Width = len(p.Sources)
	s.Holdings.Width = routes
	s.Outputs.Width = len(p.Tasks)
	s.Periods.Width = 1
	if !p.Brief {
		s.Timelines.Width = 1
		s.Jobs.Width = len(p.Tasks)
	}
	if len(p.Sources) > 1 {
		s.Totals.Sources = make([]completeness, len(p.Sources))
	}

	s.reset(p)
	return s
}

// reset makes the state what it is before the first event. Only the room that it has grown stays.
func (s *state) reset(p *plan.Plan) {
	s.eachTable(byperiod.Any.Clear)
	clear(s.Totals.Sources)

	first := p.FirstOwn()
	s.eachTable(func(t byperiod.Any) { t.DropBefore(first) })

	*s = state{
		Kept:      byperiod.Range{First: first, End: first},
		FirstOwn:  first,
		Earliest:  first,
		Now:       p.Calendar.Start(0),
		Loads:     s.Loads,
		Holdings:  s.Holdings,
		Outputs:   s.Outputs,
		Periods:   s.Periods,
		Runs:      s.Runs.Emptied(),
		Totals:    totals{Sources: s.Totals.Sources},
		Timelines: s.Timelines,
		Jobs:      s.Jobs,
		Rows:      rowStoreOf(p),
	}
	if !p.Calendar.Unfolds() {
		s.reach(p.Calendar.Len() - 1)
		s.reach(0)
	}
}

func (s *state) eachTable(do func(byperiod.Any)) {
	do(&s.Loads)
	do(&s.Holdings)
	do(&s.Outputs)
	do(&s.Periods)
	do(&s.Timelines)
	do(&s.Jobs)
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
		s.setPrior(period, true)
	}
	s.Kept.First = first
	s.Earliest = first
}

func (s *state) setPrior(period int, isPrior bool) {
	outputs := s.Outputs.Row(period)
	for task := range outputs {
		outputs[task].Prior = isPrior
	}
}

// dropBefore forgets the periods before first, and their runs.
func (s *state) dropBefore(first int) {
	s.Kept.First = first
	s.Oldest = first
	s.eachTable(func(t byperiod.Any) { t.DropBefore(first) })

	for number, r := range s.Runs.All() {
		if r.period() >= first {
			r.Parts = slices.DeleteFunc(r.Parts, func(part runPart) bool { return part.Period < first })
			continue
		}

		s.Runs.Remove(number)
		if !r.Ended {
			s.ActiveRuns--
		}
	}
	maps.DeleteFunc(s.WholeRuns, func(_, period int) bool { return period < first })

	// A record behind one that is kept stays for now, so that the numbers hold. The result leaves it out.
	for len(s.Records) > 0 && int(s.Records[0].Period) < first {
		s.Records = s.Records[1:]
		s.RecordsDropped++
	}
}

func (s *state) load(period, source int) *load { return s.Loads.At(period, source) }

func (s *state) holding(period, route int) *holding { return s.Holdings.At(period, route) }

func (s *state) output(period, task int) *output { return s.Outputs.At(period, task) }

func (s *state) save() (*event.Snapshot, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, fmt.Errorf("save the sink: %w", err)
	}
	return &event.Snapshot{State: data}, nil
}

// restore is for a sink that has had no event yet.
func (s *Sink) restore(snapshot *event.Snapshot) error {
	widths := s.state.widths()
	s.state = state{Rows: s.state.Rows}
	if err := json.Unmarshal(snapshot.State, &s.state); err != nil {
		return fmt.Errorf("restore the sink: %w", err)
	}

	if snapshot.Edit != nil {
		s.rearrange(snapshot.Edit)
	}
	if s.state.widths() != widths {
		return errors.New("restore the sink: the state was saved with other sources or tasks")
	}
	return nil
}

func (s *state) widths() [4]int {
	return [4]int{s.Loads.Width, s.Holdings.Width, s.Outputs.Width, s.Timelines.Width}
}
