package sink

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// Sink is the sink of one simulation. Its methods must not be called at the same time.
type Sink struct {
	plan   *plan.Plan
	routes routes
	// deadlines lists the tasks that have one.
	deadlines []int
	state     state

	// result is what Result returns until the next event, if hasResult is set.
	result    Result
	hasResult bool

	// spareRuns holds runs that are no longer needed, for new ones to use.
	spareRuns []*run
	runMemory slab.Slab[run]
	parts     slab.Slab[runPart]
	seen      slab.Slab[int32]
	commits   slab.Slab[event.Commit]
	touched   slab.Slab[event.Output]
}

// New returns the sink of a plan.
func New(p *plan.Plan) *Sink {
	s := &Sink{plan: p, routes: newRoutes(p), deadlines: tasksWithDeadlines(p)}
	s.state = newState(p, len(s.routes.all))
	return s
}

// Step is the sink's event.Step.
func (s *Sink) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	s.hasResult = false

	switch e.Kind {
	case event.Save:
		snapshot, err := s.state.save()
		return append(out, event.Event{Kind: event.Saved, At: e.At, Period: -1, Body: snapshot}), err
	case event.Restore:
		return out, s.restore(e.Body.(*event.Snapshot))
	case event.Reset:
		s.reset()
		return out, nil
	case event.Asked:
		// A sink that lives on need not hold the lists of its last result.
		s.result = Result{}
		return append(out, event.Event{Kind: event.Answered, At: e.At, Period: e.Period, Body: s.outlookOf(e)}), nil
	}

	s.state.Now = e.At
	s.state.LastEvent = e.ID

	switch e.Kind {
	case event.Notified, event.Landed:
		s.land(e, e.Body.(*event.Chunk))
	case event.Changed:
		return out, s.state.Rows.Receive(e)
	case event.RunStarted:
		s.startRun(e, e.Body.(*event.Run))
	case event.RunFinished:
		s.finishRun(e, e.Body.(*event.Run))
	case event.Done, event.Failed:
		commit, err := s.write(e, e.Body.(*event.Write))
		return append(out, event.Event{Kind: event.Committed, At: e.At, Period: e.Period, Of: e.Of, Body: commit}), err
	case event.Expired:
		s.expire(e.Period)
	case event.Waiting:
		s.state.NextWaits = append(s.state.NextWaits, wait{Period: e.Period, For: e.Body.(*event.Wait).For})
	case event.Closed:
		return s.publishTally(e, out)
	}
	return out, nil
}

func (s *Sink) reset() {
	s.state.reset(s.plan)
	s.result = Result{}

	s.spareRuns = s.spareRuns[:0]
	s.runMemory.Reset()
	s.parts.Reset()
	s.seen.Reset()
	s.commits.Reset()
	s.touched.Reset()
}

// land adds a version of a chunk to its period's load. A placeholder and a repeated notification add nothing.
func (s *Sink) land(e *event.Event, chunk *event.Chunk) {
	s.state.reach(e.Period)
	if chunk.Number == 0 || chunk.Echo || !s.state.Kept.Has(e.Period) {
		return
	}

	l := s.state.load(e.Period, int(e.Of))
	isNewChunk := l.land(chunk.Number)
	if isNewChunk {
		l.LandedAt = e.At
	}
	if s.routes.isSignal(int(e.Of)) {
		return
	}

	switch {
	case chunk.Prior:
		s.takeAsLoaded(e, l)
	case isNewChunk:
		s.makeRunsPartial(e.Period)
		if s.plan.TakenOver != 0 && s.state.Periods.At(e.Period, 0).Started == 0 {
			s.state.setPrior(e.Period, false)
		}
	}
	if s.plan.Brief {
		return
	}

	times := s.state.Timelines.At(e.Period, 0)
	times.Arrivals = append(times.Arrivals, e.At)
	if isNewChunk {
		times.Chunks++
		times.LandedAt = e.At
	}
}

// takeAsLoaded is for a load that was there when the scheduler took over. It adds no delay.
func (s *Sink) takeAsLoaded(e *event.Event, l *load) {
	wholeAt := min(e.At, s.plan.Calendar.Due(e.Period))
	for _, route := range s.routes.bySource[e.Of] {
		held := holding{Held: l.Versions, Fresh: l.Versions, WholeOf: l.Whole, WholeAt: wholeAt}
		*s.state.holding(e.Period, route.number) = held
	}

	// What a new source brings along does not undo the finishes of a period that has run.
	if s.state.Periods.At(e.Period, 0).Started == 0 {
		s.state.setPrior(e.Period, true)
		return
	}
	for task := range s.plan.Tasks {
		if o := s.state.output(e.Period, task); o.FinishedOn > 0 && o.FinishedOn == s.loadID(e.Period, task)-1 {
			o.FinishedOn++
		}
	}
}

// expire moves the counts of the periods before first into the totals, and forgets those periods.
func (s *Sink) expire(first int) {
	s.state.reach(first)
	s.countUpTo(first, &s.state.Totals)
	s.state.dropBefore(first)
}

// publishTally takes in the orchestrator's summary, and answers with the counts.
func (s *Sink) publishTally(e *event.Event, out []event.Event) ([]event.Event, error) {
	s.state.Summary = *e.Body.(*event.Summary)
	s.state.Waits = s.state.NextWaits
	s.state.NextWaits = nil
	if s.plan.Brief {
		return out, nil
	}

	counts, err := json.Marshal(s.Result().Counts)
	return append(out, event.Event{Kind: event.Tallied, At: e.At, Period: -1, Body: new(json.RawMessage(counts))}), err
}

// Conclude adds a migration's outcome to the result, before the tally is published.
func (s *Sink) Conclude(verdict *Migration, course *Course) {
	s.result.Migration = verdict
	s.result.Course = course
}

// Result returns the result as of the latest event. It is final once the simulation has ended.
//
// The counts Failed, Blocked, Unfinished, Looks, Outdated and SkippedTicks, and what each period waits for, come from
// the orchestrator. They are as of its latest summary, which it gives for each End event.
func (s *Sink) Result() Result {
	if !s.hasResult {
		s.drawUpResult()
		s.hasResult = true
	}
	return s.result
}

// Read answers a worker's query on an output or on the change feed.
func (s *Sink) Read(q event.Query) (event.Answer, error) {
	if s.state.Rows == nil {
		return event.Answer{}, errors.New("rows were asked for, and the sink holds only volumes")
	}

	// The clock does not move while an attempt is unanswered, so only a repeat
	// of a message that has been answered can ask for a version that is gone.
	if q.Ask == event.Stored {
		held := s.state.output(int(q.Output.Period), int(q.Output.Task)).Version
		if held != q.Output.Version {
			return event.Answer{}, fmt.Errorf("version %d of an output was asked for, and the sink holds %d",
				q.Output.Version, held)
		}
	}
	return s.state.Rows.Read(q), nil
}
