package sink

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

type (
	table = keyed.Table[meters.Subscriber, meters.Measure]
	batch = keyed.Batch[meters.Subscriber, meters.Measure]
)

// store holds the rows: the target, what each stage made of it, and the change feed as it came over the bus.
type store struct {
	plan *plan.Plan
	// complete says that each write brings all that the source has.
	complete bool
	// target is by period, and outputs by period and task.
	target     []table
	outputs    []*meters.Output
	surrogates keyed.Sequence
	moved      int
	// feed is in the order of the commits' positions, which count from 1.
	feed    []change
	scratch []batch
	memory  *arena.Pool[meters.Output]
}

type change struct {
	at event.Time
	meters.Batch
}

func newStore(p *plan.Plan) *store {
	periods := p.Calendar.Len()
	return &store{
		plan: p, complete: p.Ingest.Method == plan.Full,
		target: arena.Make[table](p.Arena(), periods), outputs: arena.Make[*meters.Output](p.Arena(), periods*len(p.Tasks)),
		feed: arena.Make[change](p.Arena(), 2*periods)[:0], memory: arena.Of[meters.Output](p.Arena()),
		surrogates: keyed.Sequence{Memory: arena.Of[uint32](p.Arena())},
	}
}

var nothing = &meters.Output{}

func (s *store) output(period, task int) *meters.Output {
	return cmp.Or(s.outputs[period*len(s.plan.Tasks)+task], nothing)
}

// keep stores a stage's output, and reports whether it differs from the one before.
func (s *store) keep(period, task int, rows event.Rows) (bool, error) {
	next, err := event.Open[meters.Output](rows)
	if err != nil {
		return false, err
	}
	changed := !next.Same(s.output(period, task))
	s.outputs[period*len(s.plan.Tasks)+task] = next
	return changed, nil
}

// taken is the batches of a write that are still to be applied, by period.
type taken []meters.Batch

func (s *store) open(rows event.Rows) (taken, error) {
	take, err := event.Open[meters.Take](rows)
	if err != nil {
		return nil, err
	}
	for _, b := range take.Batches {
		s.moved += len(b.Rows)
	}
	return take.Batches, nil
}

func (t *taken) next(period int) []meters.Batch {
	count := 0
	for count < len(*t) && (*t)[count].Period == period {
		count++
	}
	batches := (*t)[:count]
	*t = (*t)[count:]
	return batches
}

// write applies batches to a period of the target, and reports whether its rows changed.
func (s *store) write(period, task int, batches []meters.Batch, crashes bool) bool {
	s.scratch = s.scratch[:0]
	for _, b := range batches {
		s.scratch = append(s.scratch, b.Keyed())
	}
	changed := s.target[period].Write(keyed.Write[meters.Subscriber, meters.Measure]{
		Mode: s.plan.Write, Batches: s.scratch, Complete: s.complete, Crashes: crashes,
	}, &s.surrogates)
	if changed {
		output := s.memory.New()
		output.Rows, s.outputs[period*len(s.plan.Tasks)+task] = s.target[period].Rows(), output
	}
	return changed
}

func (s *store) receive(e *event.Event) error {
	transaction, err := event.Open[meters.Transaction](e.Body.(*event.Change).Changes)
	if err != nil {
		return err
	}
	s.feed = append(s.feed, change{e.At, transaction.Batch(e.Period)})
	return nil
}

// changes returns the feed after a position, as it was at an instant.
func (s *store) changes(q event.Query) event.Answer {
	var (
		take   meters.Take
		answer event.Answer
		seen   = make([]event.Seen, len(s.target))
	)
	for i, c := range s.feed {
		if c.at > q.At {
			break
		}
		answer.Highest = int64(i + 1)
		if seen[c.Period].To++; answer.Highest <= q.Since {
			seen[c.Period].From++
		} else {
			take.Batches = append(take.Batches, c.Batch)
		}
	}
	slices.SortStableFunc(take.Batches, func(a, b meters.Batch) int { return cmp.Compare(a.Period, b.Period) })
	for period, span := range seen {
		if span.Period = int32(period); span.To > span.From || period == q.Period {
			answer.Saw = append(answer.Saw, span)
		}
	}
	answer.Rows = event.Pack(&take)
	return answer
}

// count fills in what the rows show. The source's final rows are its change feed, played to the end.
func (s *store) count(counts *Counts) {
	rows := &Rows{Moved: s.moved}
	counts.Rows = rows
	target, summary := arena.Make[meters.Rows](s.plan.Arena(), len(s.target)), arena.Make[meters.Cells](s.plan.Arena(), len(s.target))
	for period := range s.target {
		target[period] = s.target[period].Rows()
		rows.Target += len(target[period])
		rows.Rekeyed += s.target[period].Rekeyed()
		for task := range s.plan.Tasks {
			switch output := s.output(period, task); s.plan.Tasks[task].Does {
			case plan.Clean:
				rows.Dropped.Incomplete += output.Dropped.Incomplete
				rows.Dropped.Repeated += output.Dropped.Repeated
			case plan.Consumption:
				rows.Consumption += len(output.Rows)
				rows.Dropped.Unmatched += output.Dropped.Unmatched
			case plan.Summary:
				summary[period] = output.Cells
			}
		}
	}
	if s.plan.Brief {
		return
	}
	truth := make([]meters.Rows, len(s.target))
	for _, c := range s.feed {
		truth[c.Period] = keyed.Apply(truth[c.Period], c.Keyed())
	}
	audit := meters.Judge(target, truth, summary)
	rows.Missing, rows.Wrong, rows.Extra = audit.Missing, audit.Wrong, audit.Extra
	counts.Presentation, counts.Deviation, counts.Checks = audit.Presentation, audit.Deviation, audit.Checks
}
