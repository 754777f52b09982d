package sink

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// This file counts the runs. A run is counted when it ends, and is compared with the ones before it when all have.
// So what it saw of each source need not be kept until the simulation ends.

// run is what one run has seen of its periods.
type run struct {
	// Parts is in order, and the last is of the run's own period.
	Parts []runPart
	// Readers counts its reading tasks that have made an attempt.
	Readers int
	Ended   bool
	// Compared is set once it has been counted as redundant or not.
	Compared bool
}

// runPart is the share of one period in a run.
type runPart struct {
	Period int
	// Seen holds how many versions the run saw, by route.
	Seen []int32
	// Before and After number its neighbours among the period's runs. They are 0 once it has been compared with them.
	Before int
	After  int
}

func (r *run) period() int { return r.Parts[len(r.Parts)-1].Period }

// part returns nil for a period that the run does not cover.
func (r *run) part(period int) *runPart {
	if last := &r.Parts[len(r.Parts)-1]; last.Period == period {
		return last
	}

	i, found := slices.BinarySearchFunc(r.Parts, period, func(p runPart, period int) int { return p.Period - period })
	if !found {
		return nil
	}
	return &r.Parts[i]
}

// periodRuns is what is known of one period's runs.
type periodRuns struct {
	// Latest is the number of the last run that started.
	Latest  int
	Started int32
	// Whole counts the ended runs of only this period that saw all the chunks so far.
	// Shared lists those of several periods that did, of which some may since have left state.WholeRuns.
	Whole  int32
	Shared []int `json:",omitempty"`
}

// runRecord is a Run in the least room.
type runRecord struct {
	StartedAt  event.Time
	FinishedAt event.Time
	Earlier    *event.List `json:",omitempty"`
	Period     int32
	Failed     bool
	// SensorTimedOut is as a Run's.
	SensorTimedOut bool `json:",omitempty"`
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

func (s *Sink) startRun(e *event.Event, body *event.Run) {
	for period := range byperiod.Each(body.Earlier.Items(), e.Period) {
		s.state.reach(period)
	}
	number := s.state.Runs.Next()
	r := s.newRun(len(body.Earlier.Items()) + 1)
	s.state.Runs.Add(r)

	for i := range r.Parts {
		part := &r.Parts[i]
		part.Period = e.Period
		if earlier := body.Earlier.Items(); i < len(earlier) {
			part.Period = earlier[i]
		}
		s.joinPeriod(number, part)
	}

	totals := &s.state.Totals
	totals.Runs++
	s.state.ActiveRuns++
	totals.PeakRuns = max(totals.PeakRuns, s.state.ActiveRuns)

	if !s.plan.Brief {
		record := runRecord{StartedAt: e.At, FinishedAt: calendar.Never, Earlier: body.Earlier, Period: int32(e.Period)}
		s.state.Records = append(s.state.Records, record)
	}
}

// joinPeriod makes a new run the latest of one of its periods.
func (s *Sink) joinPeriod(number int, part *runPart) {
	period := s.state.Periods.At(part.Period, 0)
	part.Before = period.Latest
	if part.Before != 0 {
		s.state.Runs.Get(part.Before).part(part.Period).After = number
	}

	if s.plan.TakenOver != 0 {
		s.state.setPrior(part.Period, false)
	}
	period.Latest = number
	period.Started++
	if period.Started == 2 {
		s.state.Totals.Duplicate++
	}
}

// newRun returns a run of some periods that has seen nothing.
func (s *Sink) newRun(periods int) *run {
	if periods == 1 && len(s.spareRuns) > 0 {
		last := len(s.spareRuns) - 1
		r := s.spareRuns[last]
		s.spareRuns = s.spareRuns[:last]

		seen := r.Parts[0].Seen
		clear(seen)
		r.Parts[0] = runPart{Seen: seen}
		*r = run{Parts: r.Parts}
		return r
	}

	r := s.runMemory.New()
	r.Parts = s.parts.Make(periods)
	for i := range r.Parts {
		r.Parts[i].Seen = s.seen.Make(len(s.routes.all))
	}
	return r
}

// noteSeen records what a run's reading task saw of the run's own periods. Its last attempt counts.
func (s *Sink) noteSeen(task int, w *event.Write) {
	r := s.state.Runs.Get(w.Run)
	if w.Try == 1 {
		r.Readers++
	}

	for _, seen := range w.Saw {
		if part := r.part(int(seen.Period)); part != nil {
			part.Seen[s.routes.find(seen.Source, task)] = seen.To
		}
	}
}

// noteSensorTimeout takes the number of the sensor's run, which is 0 for a repeat.
func (s *Sink) noteSensorTimeout(run int) {
	if !s.plan.Brief && run > s.state.RecordsDropped {
		s.state.Records[run-1-s.state.RecordsDropped].SensorTimedOut = true
	}
}

func (s *Sink) finishRun(e *event.Event, body *event.Run) {
	r := s.state.Runs.Get(body.Number)
	r.Ended = true
	s.state.ActiveRuns--

	saw := s.sightOf(r)
	s.state.Totals.countRun(saw.outcome())
	if saw.outcome() == Whole {
		s.noteWhole(body.Number, r)
	}

	for _, task := range body.Skipped.Items() {
		for _, part := range r.Parts {
			s.state.output(part.Period, task).Skipped = true
		}
	}

	if !s.plan.Brief {
		record := &s.state.Records[body.Number-1-s.state.RecordsDropped]
		record.FinishedAt = e.At
		record.Failed = body.Failed
		record.sight = saw
	}

	// A comparison may forget r, but its parts stay as they are until another run starts.
	s.compareRun(body.Number)
	for _, part := range r.Parts {
		s.compareRun(part.After)
	}
}

// noteWhole remembers a run that has seen all chunks so far, since another chunk will make it partial.
func (s *Sink) noteWhole(number int, r *run) {
	if len(r.Parts) == 1 {
		s.state.Periods.At(r.period(), 0).Whole++
		return
	}

	if s.state.WholeRuns == nil {
		s.state.WholeRuns = map[int]int{}
	}
	s.state.WholeRuns[number] = r.period()
	for _, part := range r.Parts {
		period := s.state.Periods.At(part.Period, 0)
		period.Shared = append(period.Shared, number)
	}
}

func (s *Sink) sightOf(r *run) sight {
	saw := sight{SawAll: true, Blocked: r.Readers < s.routes.readers}
	for i := range r.Parts {
		part := &r.Parts[i]
		for route, seen := range part.Seen {
			whole := s.state.load(part.Period, s.routes.all[route].source).Whole
			saw.SawSome = saw.SawSome || seen > 0
			saw.SawAll = saw.SawAll && seen >= whole
		}
	}
	return saw
}

// compareRun counts a run as redundant if it is, provided that it has ended, and so has the run before it in each of
// its periods. Number 0 is no run.
func (s *Sink) compareRun(number int) {
	r := s.state.Runs.Get(number)
	if r == nil || r.Compared || !r.Ended {
		return
	}
	for i := range r.Parts {
		if before := s.state.Runs.Get(r.Parts[i].Before); before != nil && !before.Ended {
			return
		}
	}

	r.Compared = true
	if s.isRedundant(r) {
		s.state.Totals.Redundant++
	}

	for i := range r.Parts {
		part := &r.Parts[i]
		if before := s.state.Runs.Get(part.Before); before != nil {
			before.part(part.Period).After = 0
			s.forgetIfCompared(part.Before, before)
		}
		part.Before = 0
	}
	s.forgetIfCompared(number, r)
}

// isRedundant reports whether a run saw something, but nothing that its periods' runs before had not seen.
func (s *Sink) isRedundant(r *run) bool {
	sawSome := false
	for i := range r.Parts {
		part := &r.Parts[i]
		before := s.state.Runs.Get(part.Before)

		for route, seen := range part.Seen {
			if seen > 0 && (before == nil || seen > before.part(part.Period).Seen[route]) {
				return false
			}
			sawSome = sawSome || seen > 0
		}
	}
	return sawSome
}

// forgetIfCompared drops a run that no other will be compared with. A period's latest stays for the next.
func (s *Sink) forgetIfCompared(number int, r *run) {
	isNeeded := func(part runPart) bool {
		return part.After != 0 || s.state.Periods.At(part.Period, 0).Latest == number
	}
	if !r.Compared || slices.ContainsFunc(r.Parts, isNeeded) {
		return
	}

	s.state.Runs.Remove(number)
	if len(r.Parts) == 1 {
		s.spareRuns = append(s.spareRuns, r)
	}
}

// makeRunsPartial notes a new chunk, which no ended run of the period can have seen.
func (s *Sink) makeRunsPartial(period int) {
	runs := s.state.Periods.At(period, 0)
	s.state.Totals.Partial += int64(runs.Whole)
	runs.Whole = 0

	for _, number := range runs.Shared {
		if _, isWhole := s.state.WholeRuns[number]; isWhole {
			s.state.Totals.Partial++
			delete(s.state.WholeRuns, number)
		}
	}
	runs.Shared = nil
}

// countOpenRuns adds what has not been counted yet of the runs of the periods before end.
// A run that has not ended counts by what it has seen so far.
func (s *Sink) countOpenRuns(end int, sum *totals) {
	for _, r := range s.state.Runs.All() {
		if r.period() >= end {
			continue
		}

		if !r.Ended {
			sum.countRun(s.sightOf(r).outcome())
		}
		if !r.Compared && s.isRedundant(r) {
			sum.Redundant++
		}
	}
}

// listRuns returns the runs of the periods that are kept. periods is the result's list of those.
func (s *Sink) listRuns(periods []Period) []Run {
	runs := make([]Run, 0, len(s.state.Records))
	kept := s.state.Kept

	for i, record := range s.state.Records {
		if !kept.Has(int(record.Period)) {
			continue
		}

		saw := record.sight
		if record.FinishedAt == calendar.Never {
			saw = s.sightOf(s.state.Runs.Get(s.state.RecordsDropped + 1 + i))
		}
		for period := range byperiod.Each(record.Earlier.Items(), int(record.Period)) {
			if kept.Has(period) && periods[period-kept.First].grewAfter(record.FinishedAt) {
				saw.SawAll = false
			}
		}

		runs = append(runs, Run{
			Period:         periods[int(record.Period)-kept.First].Label,
			Periods:        s.labelsOf(&record),
			StartedAt:      record.StartedAt,
			FinishedAt:     record.FinishedAt,
			Outcome:        saw.outcome(),
			Failed:         record.Failed,
			Blocked:        saw.Blocked,
			SensorTimedOut: record.SensorTimedOut,
		})
	}
	return runs
}

func (p *Period) grewAfter(t event.Time) bool { return p.Chunks > 0 && p.LandedAt > t }

// labelsOf returns nil for a run of one period.
func (s *Sink) labelsOf(record *runRecord) *[]string {
	if record.Earlier == nil {
		return nil
	}

	var labels []string
	for period := range byperiod.Each(*record.Earlier, int(record.Period)) {
		labels = append(labels, s.plan.Calendar.Label(period))
	}
	return &labels
}
