// Package sink is the role that stores what tasks write and counts what the
// runs saw. It counts only what reaches it as an event.
package sink

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// Sink is the state of one simulation's sink. Its methods must not be called at the same time.
type Sink struct {
	plan *plan.Plan
	// A feed is one source as one task reads it. Those of a task start at firstFeed[task].
	feeds     []int
	firstFeed []int
	// readers holds, for each source, its feeds in order.
	readers [][]reader
	// upstream holds the sources that reach each task within its period.
	upstream [][]int

	// These three are by period, and then by source, feed and task.
	loads    []load
	holdings []holding
	outputs  []output
	// rows is nil for volumes.
	rows *store

	runs    runs
	periods []Period
	reads   []read
	result  Result

	commits *arena.Pool[event.Commit]
	touched *arena.Pool[event.Output]
}

// reader is a feed with its task, which is noTask for a source that nothing reads.
type reader struct{ task, feed int }

const noTask = -1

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
	periods := p.Calendar.Len()
	memory := p.Arena()

	s := arena.Of[Sink](memory).New()
	s.plan = p
	s.numberFeeds()
	s.loads = arena.Make[load](memory, periods*len(p.Sources))
	s.holdings = arena.Make[holding](memory, periods*len(s.feeds))
	s.outputs = arena.Make[output](memory, periods*len(p.Tasks))
	s.runs = newRuns(p)
	s.commits = arena.Of[event.Commit](memory)
	s.touched = arena.Of[event.Output](memory)

	if p.HasRows() {
		s.rows = newStore(p)
	}
	if !p.Brief {
		s.periods = slices.Repeat([]Period{{LandedAt: calendar.Never}}, periods)
	}
	return s
}

// numberFeeds works out which task reads which source, and which tasks each source then reaches.
func (s *Sink) numberFeeds() {
	tasks := s.plan.Tasks
	s.firstFeed = make([]int, len(tasks)+1)
	s.readers = make([][]reader, len(s.plan.Sources))
	for task := range tasks {
		for _, source := range tasks[task].Sources {
			s.addFeed(task, source)
		}
		s.firstFeed[task+1] = len(s.feeds)
	}

	s.upstream = make([][]int, len(tasks))
	for source, readers := range s.readers {
		for _, r := range readers {
			s.spread(source, r.task)
		}
		// A source that no task reads gets a feed that nothing ever writes, so that its load counts as missing.
		if len(readers) == 0 {
			s.addFeed(noTask, source)
		}
	}
}

func (s *Sink) addFeed(task, source int) {
	s.readers[source] = append(s.readers[source], reader{task: task, feed: len(s.feeds)})
	s.feeds = append(s.feeds, source)
}

// spread notes that a source reaches a task and all that come after it. Sources are spread in order.
func (s *Sink) spread(source, task int) {
	known := s.upstream[task]
	if len(known) > 0 && known[len(known)-1] == source {
		return
	}

	s.upstream[task] = append(known, source)
	for _, next := range s.plan.Tasks[task].Feeds {
		if next.Lag == 0 {
			s.spread(source, next.Task)
		}
	}
}

func (s *Sink) load(period, source int) *load { return &s.loads[period*len(s.plan.Sources)+source] }

func (s *Sink) holding(period, feed int) *holding { return &s.holdings[period*len(s.feeds)+feed] }

func (s *Sink) output(period, task int) *output { return &s.outputs[period*len(s.plan.Tasks)+task] }

// feed returns the feed through which a task reads one of its sources.
func (s *Sink) feed(task int, source int32) int {
	readers := s.readers[source]
	if len(readers) == 1 {
		return readers[0].feed
	}

	place := sort.Search(len(readers), func(i int) bool { return readers[i].task >= task })
	return readers[place].feed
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
		s.startRun(e)
	case event.RunFinished:
		s.finishRun(e)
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
	l.land(chunk)
	grew := l.whole == l.versions
	if grew {
		s.outgrow(e.Period)
	}
	if s.periods == nil {
		return
	}

	p := &s.periods[e.Period]
	p.Arrivals = append(p.Arrivals, e.At)
	if grew {
		p.Chunks++
		p.LandedAt = e.At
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
