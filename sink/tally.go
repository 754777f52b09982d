package sink

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/calendar"
)

// close draws up the result. Only now is each period's load known.
func (s *Sink) close(e *event.Event) {
	summary := e.Body.(*event.Summary)
	s.result.Tally = Tally{
		Periods: int64(s.plan.Calendar.Len()), Runs: int64(len(s.runs)), Looks: summary.Looks,
		Failed: int64(summary.Failed), Blocked: int64(summary.Blocked), Unfinished: int64(summary.Unfinished),
	}
	s.countPeriods()
	s.countRuns()
	if len(s.plan.Sources) > 1 {
		for source := range s.plan.Sources {
			var sum completeness
			for period := range s.plan.Calendar.Len() {
				state, wholeAt := s.state(period, source)
				sum.add(s.plan.Calendar, period, state, wholeAt)
			}
			s.result.Sources = append(s.result.Sources, SourceTally{s.plan.Sources[source].Name, sum.Completeness})
		}
	}
	if s.rows != nil {
		s.rows.count(&s.result.Counts)
	}
	if s.plan.Explain >= 0 {
		s.result.Explained, s.result.Story = s.periods[s.plan.Explain].Label, s.story(summary.Story, e)
	}
}

const everySource = -1

// state judges a period by one source or by all, and says when it became whole.
func (s *Sink) state(period, only int) (State, event.Time) {
	state, wholeAt := Absent, calendar.Never
	for feed, source := range s.feeds {
		l, h := s.load(period, source), s.holding(period, feed)
		switch {
		case l.versions == 0 || only != everySource && source != only:
			continue
		case !h.whole(l):
			return Missing, calendar.Never
		case state == Absent:
			state, wholeAt = Complete, h.wholeAt
		}
		if wholeAt = max(wholeAt, h.wholeAt); h.fresh < l.versions {
			state = Stale
		}
	}
	return state, wholeAt
}

// completeness sums delays exactly, and shows them in whole seconds.
type completeness struct {
	Completeness
	delay calendar.Span
}

func (c *completeness) add(in *calendar.Calendar, period int, state State, wholeAt event.Time) {
	switch state {
	case Missing:
		c.Missing++
		return
	case Absent:
		c.Absent++
		return
	case Stale:
		c.Stale++
	}
	if late := wholeAt.Sub(in.Due(period)); late > 0 {
		c.delay += late
		c.DelaySeconds = int64(c.delay / calendar.Second)
		// Hours may share a due time. Those that share this period's are not later than it.
		c.DelayPeriods += int64(in.LatestDue(wholeAt) - in.LatestDue(in.Due(period)))
	}
}

func (s *Sink) countPeriods() {
	var (
		in          = s.plan.Calendar
		sum         completeness
		finishDelay calendar.Span
	)
	for period := range in.Len() {
		state, wholeAt := s.state(period, everySource)
		sum.add(in, period, state, wholeAt)
		if wholeAt != calendar.Never {
			finishDelay += max(s.finishedAt(period, wholeAt).Sub(in.Due(period)), 0)
		}
		if s.periods != nil {
			p := &s.periods[period]
			p.Label, p.DueAt, p.State, p.WholeAt = in.Label(period), in.Due(period), state, wholeAt
		}
	}
	s.result.Periods = s.periods
	s.result.Tally.Completeness, s.result.Tally.FinishDelaySeconds = sum.Completeness, int64(finishDelay/calendar.Second)
}

// finishedAt returns when the last task first finished on a whole period's load.
// If some never did, it is as far as the others got.
func (s *Sink) finishedAt(period int, wholeAt event.Time) event.Time {
	for task := range s.plan.Tasks {
		if o := s.output(period, task); o.load == s.loadOf(period, task) {
			wholeAt = max(wholeAt, o.finishedAt)
		}
	}
	return wholeAt
}

func (s *Sink) countRuns() {
	tally, feeds := &s.result.Tally, len(s.feeds)
	type history struct{ runs, last int32 }
	periods := make([]history, s.plan.Calendar.Len())
	if s.periods != nil {
		s.result.Runs = make([]Run, len(s.runs))
	}
	for i, r := range s.runs {
		p := &periods[r.period]
		something, everything, news := false, true, p.runs == 0
		for feed, seen := range s.seen[i*feeds:][:feeds] {
			something = something || seen > 0
			everything = everything && seen >= s.load(int(r.period), s.feeds[feed]).whole
			news = news || seen > s.seen[int(p.last)*feeds+feed]
		}
		outcome := Whole
		switch {
		case !something:
			outcome = Empty
			tally.Empty++
		case !everything:
			outcome = Partial
			tally.Partial++
		}
		if something && !news {
			tally.Redundant++
		}
		if p.runs, p.last = p.runs+1, int32(i); p.runs == 2 {
			tally.Duplicate++
		}
		if s.periods != nil {
			s.result.Runs[i] = Run{s.periods[r.period].Label, r.started, r.finished, outcome, r.failed}
		}
	}
}
