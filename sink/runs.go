package sink

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/active"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// runs is what the sink knows of the runs. A run is counted when it ends, so
// that what it saw of each source need not be kept until the simulation does.
type runs struct {
	active  active.List[run]
	periods []periodRuns
	// records is by number, in pages, so that millions are never copied. It is kept only if the result lists the runs.
	records [][]runRecord
	// readers counts the tasks that read a source.
	readers int

	// spare holds runs that have been counted and compared, for new ones to use.
	spare  []*run
	memory *arena.Pool[run]
	seen   *arena.Pool[int32]
}

// run is what one run has seen of its period.
type run struct {
	number, period int
	// seen holds how many versions it saw, by feed.
	seen []int32
	// readers counts its reading tasks that have made an attempt.
	readers int
	ended   bool
	// before and after are its neighbours among its period's runs, until it has been compared with them.
	before, after *run
}

type periodRuns struct {
	latest  *run
	started int32
	// whole counts the runs that saw all the chunks so far. One more chunk makes them partial.
	whole int32
}

// runRecord is a Run in the least room.
type runRecord struct {
	started, finished event.Time
	period            int32
	sawSome, sawAll   bool
	failed, blocked   bool
}

const recordsInAPage = 1 << 14

func (r *runs) addRecord(record runRecord) {
	if len(r.records) == 0 || len(r.records[len(r.records)-1]) == recordsInAPage {
		r.records = append(r.records, nil)
	}

	page := &r.records[len(r.records)-1]
	*page = append(*page, record)
}

func (r *runs) record(number int) *runRecord {
	return &r.records[(number-1)/recordsInAPage][(number-1)%recordsInAPage]
}

func newRuns(p *plan.Plan) runs {
	memory := p.Arena()
	r := runs{
		active:  active.In(arena.Make[*run](memory, 2*p.Calendar.Len())),
		periods: arena.Make[periodRuns](memory, p.Calendar.Len()),
		spare:   arena.Make[*run](memory, p.Calendar.Len())[:0],
		memory:  arena.Of[run](memory),
		seen:    arena.Of[int32](memory),
	}
	for task := range p.Tasks {
		if len(p.Tasks[task].Sources) > 0 {
			r.readers++
		}
	}
	return r
}

// blank returns a run that has seen nothing.
func (r *runs) blank(feeds int) *run {
	if len(r.spare) == 0 {
		made := r.memory.New()
		made.seen = r.seen.Make(feeds)
		return made
	}

	used := r.spare[len(r.spare)-1]
	r.spare = r.spare[:len(r.spare)-1]
	clear(used.seen)
	*used = run{seen: used.seen}
	return used
}

// release takes back a run that has ended, unless a neighbour is still to be compared with it.
func (r *runs) release(ended *run) {
	if ended.before == nil && ended.after == nil && r.periods[ended.period].latest != ended {
		r.spare = append(r.spare, ended)
	}
}

func (s *Sink) startRun(e *event.Event) {
	r := s.runs.blank(len(s.feeds))
	r.number = s.runs.active.Add(r)
	r.period = e.Period

	p := &s.runs.periods[e.Period]
	if p.latest != nil {
		r.before = p.latest
		p.latest.after = r
	}
	p.latest = r
	p.started++

	s.result.Tally.Runs++
	if p.started == 2 {
		s.result.Tally.Duplicate++
	}
	if !s.plan.Brief {
		s.runs.addRecord(runRecord{started: e.At, period: int32(e.Period)})
	}
}

// noteSeen records what a run's reading task saw of the run's own period. Its last try counts.
func (s *Sink) noteSeen(task int, w *event.Write) {
	r := s.runs.active.Get(w.Run)
	if w.Try == 1 {
		r.readers++
	}

	for _, seen := range w.Saw {
		if int(seen.Period) == r.period {
			r.seen[s.feed(task, seen.Source)] = seen.To
		}
	}
}

func (s *Sink) finishRun(e *event.Event) {
	body := e.Body.(*event.Run)
	s.countRun(s.runs.active.Get(body.Number), e.At, body.Failed)
	s.runs.active.Remove(body.Number)
}

// countRun adds a run that will see nothing more to the tally.
func (s *Sink) countRun(r *run, finished event.Time, failed bool) {
	sawSome := false
	sawAll := true
	for feed, seen := range r.seen {
		sawSome = sawSome || seen > 0
		sawAll = sawAll && seen >= s.load(r.period, s.feeds[feed]).whole
	}
	blocked := r.readers < s.runs.readers

	switch outcomeOf(sawSome, sawAll, blocked) {
	case Empty:
		s.result.Tally.Empty++
	case Partial:
		s.result.Tally.Partial++
	case Whole:
		s.runs.periods[r.period].whole++
	}

	r.ended = true
	if r.before != nil && r.before.ended {
		s.countRedundant(r.before, r)
	}
	if r.after != nil && r.after.ended {
		s.countRedundant(r, r.after)
	}

	if !s.plan.Brief {
		record := s.runs.record(r.number)
		record.finished = finished
		record.sawSome = sawSome
		record.sawAll = sawAll
		record.failed = failed
		record.blocked = blocked
	}
}

// outcomeOf calls a run empty only if all its reading tasks looked.
func outcomeOf(sawSome, sawAll, blocked bool) Outcome {
	switch {
	case sawSome && sawAll:
		return Whole
	case sawSome:
		return Partial
	case blocked:
		return Blocked
	}
	return Empty
}

// countRedundant compares two runs of a period that followed one another, and have both ended.
func (s *Sink) countRedundant(earlier, later *run) {
	earlier.after = nil
	later.before = nil
	s.runs.release(earlier)
	s.runs.release(later)

	sawSome := false
	for feed, seen := range later.seen {
		if seen > earlier.seen[feed] {
			return
		}
		sawSome = sawSome || seen > 0
	}
	if sawSome {
		s.result.Tally.Redundant++
	}
}

// outgrow notes a new chunk, which no run of the period that has ended can have seen.
func (s *Sink) outgrow(period int) {
	p := &s.runs.periods[period]
	s.result.Tally.Partial += int64(p.whole)
	p.whole = 0
}

// closeRuns counts the runs that wait for ever, and lists them all. The periods must have their labels.
func (s *Sink) closeRuns() {
	for r := range s.runs.active.All() {
		s.countRun(r, calendar.Never, false)
	}
	if s.plan.Brief {
		return
	}

	s.result.Runs = make([]Run, s.result.Tally.Runs)
	for i := range s.result.Runs {
		record := s.runs.record(i + 1)
		period := &s.periods[record.period]
		sawAll := record.sawAll && record.finished >= period.LandedAt
		s.result.Runs[i] = Run{
			Period:     period.Label,
			StartedAt:  record.started,
			FinishedAt: record.finished,
			Outcome:    outcomeOf(record.sawSome, sawAll, record.blocked),
			Failed:     record.failed,
			Blocked:    record.blocked,
		}
	}
}
