package sink

// This file counts the runs. A run is counted when it ends, and is compared with the one before it when both have.
// So what it saw of each source need not be kept until the simulation ends.

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// run is what one run has seen of its period.
type run struct {
	Period int
	// Seen holds how many versions it saw, by route.
	Seen []int32
	// Readers counts its reading tasks that have made an attempt.
	Readers int
	Ended   bool
	// Before and After number its neighbours among its period's runs. They are 0 once it has been compared with them.
	Before int
	After  int
}

// periodRuns is what is known of one period's runs.
type periodRuns struct {
	// Latest is the number of the last run that started.
	Latest  int
	Started int32
	// Whole counts the ended runs that saw all the chunks so far.
	Whole int32
}

// runRecord is a Run in the least room.
type runRecord struct {
	StartedAt  event.Time
	FinishedAt event.Time
	Period     int32
	Failed     bool
	sight
}

// sight is how much of its period's load a run saw.
type sight struct {
	SawSome bool
	SawAll  bool
	// Blocked is set if one of its reading tasks made no attempt.
	Blocked bool
}

// outcome calls a run empty only if all its reading tasks looked.
func (s sight) outcome() Outcome {
	switch {
	case s.SawSome && s.SawAll:
		return Whole
	case s.SawSome:
		return Partial
	case s.Blocked:
		return Blocked
	}
	return Empty
}

func (s *Sink) startRun(e *event.Event) {
	s.state.reach(e.Period)
	period := s.state.Periods.At(e.Period, 0)
	number := s.state.Runs.Next()

	r := s.newRun()
	r.Period = e.Period
	r.Before = period.Latest
	s.state.Runs.Add(r)
	if r.Before != 0 {
		s.state.Runs.Get(r.Before).After = number
	}
	period.Latest = number
	period.Started++

	s.state.Totals.Runs++
	if period.Started == 2 {
		s.state.Totals.Duplicate++
	}

	if !s.plan.Brief {
		record := runRecord{StartedAt: e.At, FinishedAt: calendar.Never, Period: int32(e.Period)}
		s.state.Records = append(s.state.Records, record)
	}
}

// newRun returns a run that has seen nothing.
func (s *Sink) newRun() *run {
	if len(s.spareRuns) == 0 {
		r := s.runMemory.New()
		r.Seen = s.seen.Make(len(s.routes.all))
		return r
	}

	last := len(s.spareRuns) - 1
	r := s.spareRuns[last]
	s.spareRuns = s.spareRuns[:last]

	clear(r.Seen)
	*r = run{Seen: r.Seen}
	return r
}

// noteSeen records what a run's reading task saw of the run's own period. Its last attempt counts.
func (s *Sink) noteSeen(task int, w *event.Write) {
	r := s.state.Runs.Get(w.Run)
	if w.Try == 1 {
		r.Readers++
	}

	for _, seen := range w.Saw {
		if int(seen.Period) == r.Period {
			r.Seen[s.routes.find(seen.Source, task)] = seen.To
		}
	}
}

func (s *Sink) finishRun(e *event.Event, body *event.Run) {
	r := s.state.Runs.Get(body.Number)
	r.Ended = true

	saw := s.sightOf(r)
	s.state.Totals.countRun(saw.outcome())
	if saw.outcome() == Whole {
		s.state.Periods.At(r.Period, 0).Whole++
	}

	if !s.plan.Brief {
		record := &s.state.Records[body.Number-1-s.state.RecordsDropped]
		record.FinishedAt = e.At
		record.Failed = body.Failed
		record.sight = saw
	}

	// The first comparison may already forget r, unless it has a later neighbour.
	after := r.After
	s.compareRuns(r.Before, body.Number)
	s.compareRuns(body.Number, after)
}

func (s *Sink) sightOf(r *run) sight {
	saw := sight{SawAll: true, Blocked: r.Readers < s.routes.readers}
	for route, seen := range r.Seen {
		whole := s.state.load(r.Period, s.routes.all[route].source).Whole
		saw.SawSome = saw.SawSome || seen > 0
		saw.SawAll = saw.SawAll && seen >= whole
	}
	return saw
}

// compareRuns counts the later of two neighbours as redundant if it is, provided that both exist and have ended.
func (s *Sink) compareRuns(earlierNumber, laterNumber int) {
	earlier := s.state.Runs.Get(earlierNumber)
	later := s.state.Runs.Get(laterNumber)
	if earlier == nil || later == nil || !earlier.Ended || !later.Ended {
		return
	}

	if isRedundant(earlier, later) {
		s.state.Totals.Redundant++
	}

	earlier.After = 0
	later.Before = 0
	s.forgetIfCompared(earlierNumber, earlier)
	s.forgetIfCompared(laterNumber, later)
}

// isRedundant reports whether a run saw something, but nothing that the one before it had not seen.
func isRedundant(earlier, later *run) bool {
	sawSome := false
	for route, seen := range later.Seen {
		if seen > earlier.Seen[route] {
			return false
		}
		sawSome = sawSome || seen > 0
	}
	return sawSome
}

// forgetIfCompared drops an ended run that no other will be compared with. A period's latest stays for the next.
func (s *Sink) forgetIfCompared(number int, r *run) {
	if r.Before == 0 && r.After == 0 && s.state.Periods.At(r.Period, 0).Latest != number {
		s.state.Runs.Remove(number)
		s.spareRuns = append(s.spareRuns, r)
	}
}

// makeRunsPartial notes a new chunk, which no ended run of the period can have seen.
func (s *Sink) makeRunsPartial(period int) {
	runs := s.state.Periods.At(period, 0)
	s.state.Totals.Partial += int64(runs.Whole)
	runs.Whole = 0
}

// countOpenRuns adds what has not been counted yet of the runs of the periods before end.
// A run that has not ended counts by what it has seen so far.
func (s *Sink) countOpenRuns(end int, sum *totals) {
	for _, r := range s.state.Runs.All() {
		if r.Period >= end {
			continue
		}

		if !r.Ended {
			sum.countRun(s.sightOf(r).outcome())
		}
		if r.Before != 0 && isRedundant(s.state.Runs.Get(r.Before), r) {
			sum.Redundant++
		}
	}
}

// listRuns returns the runs of the periods that are kept. periods is the result's list of those.
func (s *Sink) listRuns(periods []Period) []Run {
	runs := make([]Run, 0, len(s.state.Records))

	for i, record := range s.state.Records {
		if !s.state.Kept.Has(int(record.Period)) {
			continue
		}
		period := &periods[int(record.Period)-s.state.Kept.First]

		saw := record.sight
		if record.FinishedAt == calendar.Never {
			saw = s.sightOf(s.state.Runs.Get(s.state.RecordsDropped + 1 + i))
		} else if period.LandedAt > record.FinishedAt {
			saw.SawAll = false
		}

		runs = append(runs, Run{
			Period:     period.Label,
			StartedAt:  record.StartedAt,
			FinishedAt: record.FinishedAt,
			Outcome:    saw.outcome(),
			Failed:     record.Failed,
			Blocked:    saw.Blocked,
		})
	}
	return runs
}
