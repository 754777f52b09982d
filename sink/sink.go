// Package sink is the role that stores what tasks write and counts what the
// runs saw. It counts only what reaches it as an event.
package sink

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/arena"
	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/plan"
)

// Sink is the state of one simulation's sink. Its methods must not be called at the same time.
type Sink struct {
	plan *plan.Plan
	// A feed is one source as one task reads it. Those of a task start at firstFeed[task].
	feeds     []int
	firstFeed []int
	// upstream holds the sources that reach each task within its period.
	upstream [][]int

	// These three are by period, and then by source, feed and task.
	loads    []load
	holdings []holding
	outputs  []output
	// rows is nil for volumes.
	rows *store

	runs []run
	// seen holds how many versions each run saw, by run and feed.
	seen    []int32
	periods []Period
	reads   []read
	result  Result

	commits *arena.Pool[event.Commit]
	touched *arena.Pool[event.Output]
}

type run struct {
	started, finished event.Time
	period            int32
	failed            bool
}

// output is what one task has left for one period.
type output struct {
	version int32
	// committed is set once a task that did not fail has written it.
	committed bool
	mark      uint64
	// changed and touched are the IDs of the writes that last did so.
	changed, touched uint64
	// load identifies the load on which the task finished at finishedAt, and
	// basis is changed as it was then: what starts later is built on that load too.
	load       int32
	basis      uint64
	finishedAt event.Time
}

// New returns the sink of p.
func New(p *plan.Plan) *Sink {
	s := &Sink{plan: p, firstFeed: make([]int, len(p.Tasks)+1), upstream: make([][]int, len(p.Tasks))}
	for task := range p.Tasks {
		s.feeds = append(s.feeds, p.Tasks[task].Sources...)
		s.firstFeed[task+1] = len(s.feeds)
		for _, source := range p.Tasks[task].Sources {
			s.spread(source, task)
		}
	}
	// A source that no task reads gets a feed that nothing ever writes, so that its load counts as missing.
	for source := range p.Sources {
		if !slices.Contains(s.feeds, source) {
			s.feeds = append(s.feeds, source)
		}
	}
	periods := p.Calendar.Len()
	s.loads = arena.Make[load](p.Arena(), periods*len(p.Sources))
	s.holdings = arena.Make[holding](p.Arena(), periods*len(s.feeds))
	s.outputs = arena.Make[output](p.Arena(), periods*len(p.Tasks))
	s.runs, s.seen = arena.Make[run](p.Arena(), 2*periods)[:0], arena.Make[int32](p.Arena(), 2*periods)[:0]
	s.commits, s.touched = arena.Of[event.Commit](p.Arena()), arena.Of[event.Output](p.Arena())
	if p.HasRows() {
		s.rows = newStore(p)
	}
	if !p.Brief {
		s.periods = slices.Repeat([]Period{{LandedAt: calendar.Never}}, periods)
	}
	return s
}

func (s *Sink) spread(source, task int) {
	if slices.Contains(s.upstream[task], source) {
		return
	}
	s.upstream[task] = append(s.upstream[task], source)
	for _, next := range s.plan.Tasks[task].Feeds {
		if next.Lag == 0 {
			s.spread(source, next.Task)
		}
	}
}

func (s *Sink) load(period, source int) *load { return &s.loads[period*len(s.plan.Sources)+source] }

func (s *Sink) holding(period, feed int) *holding { return &s.holdings[period*len(s.feeds)+feed] }

func (s *Sink) output(period, task int) *output { return &s.outputs[period*len(s.plan.Tasks)+task] }

func (s *Sink) feed(task int, source int32) int {
	return s.firstFeed[task] + slices.Index(s.plan.Tasks[task].Sources, int(source))
}

// Step is the sink's event.Step.
func (s *Sink) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	switch e.Kind {
	case event.Notified, event.Landed:
		if chunk := e.Body.(*event.Chunk); chunk.Number > 0 && !chunk.Echo {
			s.land(e, chunk.Number)
		}
	case event.Changed:
		return out, s.rows.receive(e)
	case event.RunStarted:
		s.runs = append(s.runs, run{started: e.At, finished: calendar.Never, period: int32(e.Period)})
		for range s.feeds {
			s.seen = append(s.seen, 0)
		}
	case event.RunFinished:
		body := e.Body.(*event.Run)
		s.runs[body.Number-1].finished, s.runs[body.Number-1].failed = e.At, body.Failed
	case event.Done, event.Failed:
		commit, err := s.write(e)
		return append(out, event.Event{Kind: event.Committed, At: e.At, Period: e.Period, Of: e.Of, Body: commit}), err
	case event.Waiting:
		s.periods[e.Period].WaitsFor = e.Body.(*event.Wait).For
	case event.Closed:
		s.close(e)
		s.markUnfinished()
		if s.plan.Brief {
			break
		}
		counts, err := json.Marshal(s.result.Counts)
		return append(out, event.Event{Kind: event.Tallied, At: e.At, Period: -1, Body: (*json.RawMessage)(&counts)}), err
	}
	return out, nil
}

func (s *Sink) land(e *event.Event, chunk int32) {
	l := s.load(e.Period, int(e.Of))
	if l.land(chunk); s.periods == nil {
		return
	}
	p := &s.periods[e.Period]
	if p.Arrivals = append(p.Arrivals, e.At); l.whole == l.versions {
		p.Chunks, p.LandedAt = p.Chunks+1, e.At
	}
}

// Conclude adds a migration's outcome to the result, before the tally is published.
func (s *Sink) Conclude(verdict *Migration, course *Course) {
	s.result.Migration, s.result.Course = verdict, course
}

// Result is complete once the simulation has ended.
func (s *Sink) Result() Result { return s.result }

// Read answers a worker's query on an output or on the change feed.
func (s *Sink) Read(q event.Query) (event.Answer, error) {
	if q.Ask == event.Feed {
		return s.rows.changes(q), nil
	}
	// The clock does not move while an attempt is unanswered, so only a repeat
	// of a message that has been answered can ask for a version that is gone.
	period, task := int(q.Output.Period), int(q.Output.Task)
	if held := s.output(period, task).version; held != q.Output.Version {
		return event.Answer{}, fmt.Errorf("version %d of an output was asked for, and the sink holds %d", q.Output.Version, held)
	}
	return event.Answer{Rows: event.Pack(s.rows.output(period, task))}, nil
}
