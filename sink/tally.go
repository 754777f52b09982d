package sink

// This file judges the periods, and draws up the result.

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// totals is the part of the tally that is settled: the runs that have ended, and the periods that have expired.
type totals struct {
	Runs      int64
	Empty     int64
	Partial   int64
	Duplicate int64
	Redundant int64
	PeakRuns  int64
	Late      int64

	// All judges each period by all sources, and Sources by each, if there are several.
	All         completeness
	Sources     []completeness `json:",omitempty"`
	FinishDelay int64
}

func (t *totals) countRun(outcome Outcome) {
	switch outcome {
	case Empty:
		t.Empty++
	case Partial:
		t.Partial++
	}
}

// completeness sums delays exactly, and shows them in whole seconds.
type completeness struct {
	Completeness
	DelayMilliseconds int64
}

func (c *completeness) add(in *calendar.Calendar, period int, judged judgement) {
	switch judged.state {
	case Missing:
		c.Missing++
		return
	case Absent:
		c.Absent++
		return
	case Stale:
		c.Stale++
	}

	due := in.Due(period)
	if judged.wholeAt <= due {
		return
	}

	c.DelayMilliseconds += int64(judged.wholeAt.Sub(due))
	c.DelaySeconds = c.DelayMilliseconds / int64(calendar.Second)
	// Hours may share a due time. Those that share this period's are not later than it.
	c.DelayPeriods += int64(in.LatestDue(judged.wholeAt) - in.LatestDue(due))
}

// judgement is what the target holds of a period.
type judgement struct {
	state State
	// wholeAt is when the whole load was committed, or Never.
	wholeAt event.Time
}

// judge judges a period by some routes. A source that has nothing for the period does not count.
func (s *Sink) judge(period int, routes []route) judgement {
	judged := judgement{state: Absent, wholeAt: calendar.Never}

	for _, route := range routes {
		l := s.state.load(period, route.source)
		h := s.state.holding(period, route.number)
		switch {
		case l.Versions == 0:
			continue
		case !h.isWhole(l):
			return judgement{state: Missing, wholeAt: calendar.Never}
		case judged.state == Absent:
			judged = judgement{state: Complete, wholeAt: h.WholeAt}
		}

		judged.wholeAt = max(judged.wholeAt, h.WholeAt)
		if h.Fresh < l.Versions {
			judged.state = Stale
		}
	}
	return judged
}

// countUpTo adds the kept periods before end to sum, as they stand now.
func (s *Sink) countUpTo(end int, sum *totals) {
	in := s.plan.Calendar
	s.countOpenRuns(end, sum)

	for period := s.state.Kept.First; period < end; period++ {
		judged := s.judge(period, s.routes.all)
		sum.All.add(in, period, judged)
		if judged.wholeAt != calendar.Never {
			delay := s.finishedAt(period, judged.wholeAt).Sub(in.Due(period))
			sum.FinishDelay += int64(max(delay, 0))
		}
		if judged.state != Absent && s.isLate(period) {
			sum.Late++
		}

		for source := range sum.Sources {
			sum.Sources[source].add(in, period, s.judge(period, s.routes.bySource[source]))
		}
	}
}

// finishedAt returns when the last task first finished on a whole period's load.
// If some never did, it is as far as the others got.
func (s *Sink) finishedAt(period int, wholeAt event.Time) event.Time {
	latest := wholeAt
	for task := range s.plan.Tasks {
		if at := s.wholeFinish(period, task); at != calendar.Never {
			latest = max(latest, at)
		}
	}
	return latest
}

// drawUpResult sets s.result from the state. A migration's outcome stays as Conclude gave it.
func (s *Sink) drawUpResult() {
	// On a calendar that unfolds, a period counts once it is due, even if nothing has come for it.
	if in := s.plan.Calendar; in.Unfolds() {
		if latest := min(in.LatestDue(s.state.Now), in.Len()-1); latest >= s.state.Kept.End {
			s.state.reach(latest)
		}
	}

	result := Result{Counts: s.counts(), Course: s.result.Course}
	result.Migration = s.result.Migration

	if !s.plan.Brief {
		result.Periods = s.listPeriods()
		result.Runs = s.listRuns(result.Periods)
		s.describeTimes(&result)
	}
	if s.state.Kept.Has(s.plan.Explain) {
		explained := &result.Periods[s.plan.Explain-s.state.Kept.First]
		result.Explained = explained.Label
		result.Story = s.story(explained, result.Runs)
	}
	s.result = result
}

func (s *Sink) counts() Counts {
	sum := s.state.Totals
	sum.Sources = slices.Clone(sum.Sources)
	s.countUpTo(s.state.Kept.End, &sum)

	summary := &s.state.Summary
	counts := Counts{Tally: Tally{
		Periods:            int64(s.state.Kept.End - s.state.Earliest),
		Runs:               sum.Runs,
		Empty:              sum.Empty,
		Partial:            sum.Partial,
		Duplicate:          sum.Duplicate,
		Redundant:          sum.Redundant,
		Completeness:       sum.All.Completeness,
		FinishDelaySeconds: sum.FinishDelay / int64(calendar.Second),
		Failed:             int64(summary.Failed),
		Blocked:            int64(summary.Blocked),
		Unfinished:         int64(summary.Unfinished),
		Looks:              summary.Looks,
		Late:               sum.Late,
		Outdated:           int64(summary.Outdated),
		SkippedTicks:       int64(summary.SkippedTicks),
		PeakRuns:           sum.PeakRuns,
	}}

	for source, own := range sum.Sources {
		if s.routes.isSignal(source) {
			continue
		}
		name := s.plan.Sources[source].Name
		counts.Sources = append(counts.Sources, SourceTally{Name: name, Completeness: own.Completeness})
	}
	if s.state.Rows != nil {
		s.state.Rows.Count(&counts)
	}
	return counts
}

// listPeriods returns the periods that are kept.
func (s *Sink) listPeriods() []Period {
	kept := s.state.Kept
	periods := make([]Period, kept.End-kept.First)
	for i := range periods {
		periods[i] = s.describePeriod(kept.First + i)
	}

	for _, w := range s.state.Waits {
		if kept.Has(w.Period) {
			periods[w.Period-kept.First].WaitsFor = w.For
		}
	}

	summary := &s.state.Summary
	for i := range periods {
		p := &periods[i]
		_, p.Outdated = slices.BinarySearch(summary.OutdatedPeriods, kept.First+i)
		_, p.TickSkipped = slices.BinarySearch(summary.SkippedPeriods, kept.First+i)
		_, p.Queued = slices.BinarySearch(summary.QueuedPeriods, kept.First+i)
	}
	return periods
}

func (s *Sink) describePeriod(period int) Period {
	judged := s.judge(period, s.routes.all)
	times := s.state.Timelines.At(period, 0)
	hasRun := s.state.Periods.At(period, 0).Started > 0
	isLacking := func(o output) bool { return !o.hasEnded() }
	lacksOutput := slices.ContainsFunc(s.state.Outputs.Row(period), isLacking)

	described := Period{
		Label:      s.plan.Calendar.Label(period),
		DueAt:      s.plan.Calendar.Due(period),
		State:      judged.state,
		Chunks:     times.Chunks,
		LandedAt:   calendar.Never,
		WholeAt:    judged.wholeAt,
		Late:       judged.state != Absent && s.isLate(period),
		Unfinished: hasRun && lacksOutput,
		Arrivals:   slices.Clip(times.Arrivals),
	}
	if times.Chunks > 0 {
		described.LandedAt = times.LandedAt
	}
	if described.Late {
		described.Overrun = s.overrun(period)
	}
	return described
}
