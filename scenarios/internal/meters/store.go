package meters

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

// store is the sink's part. Its exported fields are its state, which the sink saves.
type store struct {
	// Target is by period, and Outputs by period and task.
	Target     []keyed.Table[Subscriber, Measure]
	Outputs    []*Output
	Surrogates keyed.Sequence
	// Moved counts the rows that the reading task has brought.
	Moved int
	// Feed is the change feed as it came over the bus. A commit's position is its place in it, from 1.
	Feed []feedEntry

	plan   *plan.Plan
	memory *Memory
	// Each call of Ingest uses these again.
	batches []keyed.Batch[Subscriber, Measure]
	changed []bool
}

type feedEntry struct {
	At    event.Time
	Batch Batch
}

func newStore(p *plan.Plan, memory *Memory) *store {
	periods := p.Calendar.Len()
	return &store{
		Target:     memory.target.Make(periods),
		Outputs:    memory.stored.Make(periods * len(p.Tasks)),
		Surrogates: keyed.Sequence{Memory: memory.surrogates},
		Feed:       memory.feed.Make(2 * periods)[:0],
		plan:       p,
		memory:     memory,
	}
}

// emptyOutput is the output of a task that has not written yet.
var emptyOutput = &Output{}

func (s *store) output(task, period int) *Output {
	return cmp.Or(s.Outputs[period*len(s.plan.Tasks)+task], emptyOutput)
}

func (s *store) setOutput(task, period int, output *Output) {
	s.Outputs[period*len(s.plan.Tasks)+task] = output
}

func (s *store) Receive(e *event.Event) error {
	transaction, err := event.Open[Transaction](e.Body.(*event.Change).Changes)
	if err != nil {
		return err
	}

	s.Feed = append(s.Feed, feedEntry{At: e.At, Batch: transaction.Batch(e.Period)})
	return nil
}

func (s *store) Keep(task, period int, rows event.Rows) (changed bool, err error) {
	if s.plan.Tasks[task].Does == "" {
		return false, nil
	}

	output, err := event.Open[Output](rows)
	if err != nil {
		return false, err
	}
	changed = !output.Same(s.output(task, period))
	s.setOutput(task, period, output)
	return changed, nil
}

// Ingest relies on the batches and saw being in the same order of periods.
func (s *store) Ingest(task int, write *event.Write, saw []event.Seen) (took []event.Seen, changed []bool, err error) {
	take, err := event.Open[Take](write.Rows)
	if err != nil {
		return nil, nil, err
	}

	rest := take.Batches
	if s.cursorMissedKeys(take) {
		// The whole table is read again.
		rest = take.Whole
		saw = slices.Clone(saw)
		for i := range saw {
			saw[i].From = 0
		}
	}

	s.changed = s.changed[:0]
	for i, seen := range saw {
		period := int(seen.Period)

		s.batches = s.batches[:0]
		for len(rest) > 0 && rest[0].Period == period {
			s.batches = append(s.batches, rest[0].Keyed())
			s.Moved += len(rest[0].Rows)
			rest = rest[1:]
		}
		if take.Whole != nil {
			gone := Batch{Delete: true, Rows: without(s.Target[period].Rows(), take.Whole[i].Rows)}
			s.batches = append(s.batches, gone.Keyed())
		}
		s.changed = append(s.changed, s.writeTarget(task, period, write.Crashed))
	}
	return saw, s.changed, nil
}

// cursorMissedKeys reports whether the source has a key that neither the target nor the rows past the cursor have.
func (s *store) cursorMissedKeys(take *Take) bool {
	rest := take.Batches
	for _, whole := range take.Whole {
		missed := without(whole.Rows, s.Target[whole.Period].Rows())
		if len(rest) > 0 && rest[0].Period == whole.Period {
			missed = without(missed, rest[0].Rows)
			rest = rest[1:]
		}

		if len(missed) > 0 {
			return true
		}
	}
	return false
}

// writeTarget applies s.batches to a period of the target, and reports whether its rows changed.
func (s *store) writeTarget(task, period int, crashes bool) bool {
	target := &s.Target[period]
	write := keyed.Write[Subscriber, Measure]{
		Mode:     s.plan.Write,
		Batches:  s.batches,
		Complete: s.plan.Ingest.Method == plan.Full,
		Crashes:  crashes,
	}
	if !target.Write(write, &s.Surrogates) {
		return false
	}

	output := s.memory.outputs.New()
	output.Rows = target.Rows()
	s.setOutput(task, period, output)
	return true
}

func (s *store) Read(q event.Query) event.Answer {
	if q.Ask == event.Feed {
		return s.readFeed(q)
	}
	return event.Answer{Rows: event.Pack(s.output(int(q.Output.Task), int(q.Output.Period)))}
}

// readFeed returns the change feed after a position, as it was at an instant.
func (s *store) readFeed(q event.Query) event.Answer {
	take := &Take{}
	answer := event.Answer{Rows: event.Pack(take)}
	byPeriod := make([]event.Seen, len(s.Target))

	for i, entry := range s.Feed {
		if entry.At > q.At {
			break
		}
		position := int64(i + 1)
		answer.Highest = position

		seen := &byPeriod[entry.Batch.Period]
		seen.To++
		if position <= q.Since {
			seen.From++
		} else {
			take.Batches = append(take.Batches, entry.Batch)
		}
	}
	slices.SortStableFunc(take.Batches, func(a, b Batch) int { return cmp.Compare(a.Period, b.Period) })

	for period, seen := range byPeriod {
		seen.Period = int32(period)
		if seen.To > seen.From || period == q.Period || slices.Contains(q.Earlier.Items(), period) {
			answer.Saw = append(answer.Saw, seen)
		}
	}
	return answer
}

func (s *store) Count(counts *sink.Counts) {
	rows := &sink.Rows{Moved: s.Moved}
	counts.Rows = rows

	for period := range s.Target {
		rows.Target += len(s.Target[period].Rows())
		rows.Rekeyed += s.Target[period].Rekeyed()

		for task := range s.plan.Tasks {
			output := s.output(task, period)
			rows.Dropped.Incomplete += output.Dropped.Incomplete
			rows.Dropped.Repeated += output.Dropped.Repeated
			rows.Dropped.Unmatched += output.Dropped.Unmatched
			if s.plan.Tasks[task].Does == plan.Consumption {
				rows.Consumption += len(output.Rows)
			}
		}
	}
	if s.plan.Brief {
		return
	}

	audit := s.judge()
	rows.Missing = audit.Missing
	rows.Wrong = audit.Wrong
	rows.Extra = audit.Extra
	counts.Presentation = audit.Presentation
	counts.Deviation = audit.Deviation
	counts.Checks = audit.Checks
}

// judge compares what the store holds with the source's final rows, which are its change feed played to the end.
func (s *store) judge() Audit {
	truth := make([]Rows, len(s.Target))
	for _, entry := range s.Feed {
		period := entry.Batch.Period
		truth[period] = keyed.Apply(truth[period], entry.Batch.Keyed())
	}

	summaryTask := slices.IndexFunc(s.plan.Tasks, func(t plan.Task) bool { return t.Does == plan.Summary })
	target := make([]Rows, len(s.Target))
	summary := make([]Cells, len(s.Target))
	for period := range s.Target {
		target[period] = s.Target[period].Rows()
		summary[period] = s.output(summaryTask, period).Cells
	}
	return Judge(target, truth, summary)
}
