package sink

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// close draws up the result. Only now is each period's load known.
func (s *Sink) close(e *event.Event) {
	summary := e.Body.(*event.Summary)
	tally := &s.result.Tally
	tally.Periods = int64(s.plan.Calendar.Len())
	tally.Looks = summary.Looks
	tally.Failed = int64(summary.Failed)
	tally.Blocked = int64(summary.Blocked)
	tally.Unfinished = int64(summary.Unfinished)

	s.countPeriods()
	s.closeRuns()
	if len(s.plan.Sources) > 1 {
		s.countSources()
	}
	if s.rows != nil {
		s.rows.count(&s.result.Counts)
	}

	if s.plan.Explain >= 0 {
		s.result.Explained = s.periods[s.plan.Explain].Label
		s.result.Story = s.story(summary.Story, e)
	}
}

func (s *Sink) countSources() {
	for source := range s.plan.Sources {
		var sum completeness
		for period := range s.plan.Calendar.Len() {
			state, wholeAt := s.state(period, s.readers[source:source+1])
			sum.add(s.plan.Calendar, period, state, wholeAt)
		}

		tally := SourceTally{Name: s.plan.Sources[source].Name, Completeness: sum.Completeness}
		s.result.Sources = append(s.result.Sources, tally)
	}
}

// state judges a period by the feeds of some sources, and says when it became whole.
func (s *Sink) state(period int, sources [][]reader) (State, event.Time) {
	state := Absent
	wholeAt := calendar.Never
	for _, readers := range sources {
		for _, r := range readers {
			l := s.load(period, s.feeds[r.feed])
			h := s.holding(period, r.feed)
			switch {
			case l.versions == 0:
				continue
			case !h.whole(l):
				return Missing, calendar.Never
			case state == Absent:
				state = Complete
				wholeAt = h.wholeAt
			}

			wholeAt = max(wholeAt, h.wholeAt)
			if h.fresh < l.versions {
				state = Stale
			}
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
		state, wholeAt := s.state(period, s.readers)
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
