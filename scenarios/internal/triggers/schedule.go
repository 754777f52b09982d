package triggers

import (
	"encoding/json"
	"sort"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// schedule fires by the clock, whatever has arrived: at each due time, or at each tick of a cron expression.
type schedule struct {
	base
	plan     *plan.Plan
	settings *plan.Trigger
	next     tick
}

// tick is one of a schedule's. It is plain data.
type tick struct {
	// At is its time without the offset. It is Never after the last tick.
	At calendar.Time
	// Due is the period whose due time it is, if the schedule has no cron expression.
	Due int
	// Period is the latest that it loads. Since is the first that no tick before it has reached.
	Period int
	Since  int
}

func (s *schedule) Start(c *orchestrator.Control) {
	s.next = tick{At: s.earliestTick() - 1, Due: -1, Period: -1}
	if s.plan.TakenOver == 0 {
		s.advance()
	} else {
		s.advanceTo(s.plan.TriggersFrom)
	}
	s.setTimer(c)
}

// advanceTo passes over the ticks before an instant. It goes through the last two, which say where the next begins.
func (s *schedule) advanceTo(from calendar.Time) {
	in := s.plan.Calendar
	at := from.Add(-s.settings.Offset)

	if ticks := s.settings.Ticks; ticks == nil {
		s.next.Due = max(in.LatestDue(at-1)-2, -1)
	} else {
		for back := calendar.Minute; at.Add(-back) > s.next.At; back *= 2 {
			first := ticks.After(at.Add(-back), in.Zone())
			if first < at && ticks.After(first, in.Zone()) < at {
				s.next.At = at.Add(-back)
				break
			}
		}
	}

	s.advance()
	for s.isMissed(from) {
		s.advance()
	}
}

// earliestTick returns the first instant at which a tick would load a period.
func (s *schedule) earliestTick() calendar.Time {
	in := s.plan.Calendar
	if !s.settings.Covers.GoesByEnd() {
		return in.Due(0)
	}

	// This is further than any lag reaches.
	const reach = int(300 * 366 * calendar.Day / calendar.Second)
	instant := func(second int) calendar.Time { return in.End(0).Add(calendar.Span(second-reach) * calendar.Second) }
	loads := func(second int) bool { return in.LatestEnded(instant(second), s.settings.Lag) >= 0 }
	return instant(sort.Search(2*reach, loads))
}

// advance moves on to the next tick.
func (s *schedule) advance() {
	in := s.plan.Calendar
	t := &s.next
	t.Since = max(t.Since, t.Period+1)

	hasTicked := t.Period >= 0
	switch {
	case s.settings.Ticks == nil:
		t.Due++
		t.At = in.Due(t.Due)
	case s.settings.Covers == plan.Interval && hasTicked:
		s.nextInterval()
	default:
		t.At = s.settings.Ticks.After(t.At, in.Zone())
	}

	switch {
	case t.At == calendar.Never:
		return
	case s.settings.Covers.GoesByEnd():
		t.Period = in.LatestEnded(t.At, s.settings.Lag)
	case s.settings.Ticks == nil:
		t.Period = t.Due
	default:
		t.Period = in.LatestDue(t.At)
	}

	// A look-back goes on past the calendar, so that the last period gets all its runs.
	if s.firstOf(t)-s.settings.Lookback >= in.Len() {
		t.At = calendar.Never
	}
}

// nextInterval follows the scheduler's own intervals. Where those would stand still, it goes on to the next tick.
func (s *schedule) nextInterval() {
	in := s.plan.Calendar
	t := &s.next

	start, end := s.settings.Ticks.IntervalAfter(t.At, in.Zone())
	if end <= t.At {
		t.At = s.settings.Ticks.After(t.At, in.Zone())
		return
	}
	t.At = end
	t.Since = max(in.LatestEnded(start, s.settings.Lag)+1, 0)
}

// firstOf returns the first period of a tick's own run.
func (s *schedule) firstOf(t *tick) int {
	if s.settings.Covers == plan.Interval {
		return t.Since
	}
	return t.Period
}

func (s *schedule) setTimer(c *orchestrator.Control) {
	if s.next.At != calendar.Never {
		c.Wake(s.next.At.Add(s.settings.Offset).Time(), s.next.Period)
	}
}

func (*schedule) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	c.Hold(n.Period, orchestrator.Reason{Code: decision.ByClock})
}

func (s *schedule) Woken(c *orchestrator.Control, _ int) {
	// Without catchup, Airflow makes no run while the runs are at their limit. The ticks of that time count as missed.
	if s.plan.Like == plan.Airflow && s.plan.Catchup == plan.LatestTick && !c.HasRoom() {
		c.Hold(s.next.Period, orchestrator.Reason{Code: decision.NoRoom})
		c.WakeWithRoom()
		return
	}

	now := calendar.TimeOf(c.Now())
	if s.isMissed(now) {
		s.catchUp(c, now)
	} else {
		s.fire(c, &s.next, "it is the scheduled time")
		s.advance()
	}
	s.setTimer(c)
}

func (s *schedule) isMissed(now calendar.Time) bool {
	return s.next.At < now.Add(-s.settings.Offset)
}

// catchUp fires or skips each tick whose time has passed.
func (s *schedule) catchUp(c *orchestrator.Control, now calendar.Time) {
	for s.isMissed(now) {
		missed := s.next
		s.advance()
		isLatest := !s.isMissed(now)

		if s.plan.Catchup == plan.AllTicks || s.plan.Catchup == plan.LatestTick && isLatest {
			s.fire(c, &missed, "the schedule catches up on a tick that it missed")
		} else {
			at := missed.At.Add(s.settings.Offset)
			c.SkipTick(s.firstOf(&missed), missed.Period, orchestrator.Reason{Code: decision.Missed, Until: at.Time()})
		}
	}
}

func (s *schedule) fire(c *orchestrator.Control, t *tick, reason string) {
	first := s.firstOf(t)
	if first > t.Period {
		// No period has ended since the tick before.
		return
	}

	earliest := max(first-s.settings.Lookback, 0)
	if s.settings.Together {
		first = earliest
	}
	for earlier := earliest; earlier < min(first, c.Periods()); earlier++ {
		c.Fire(earlier, "the schedule looks back")
	}
	if first == t.Period {
		c.Fire(first, reason)
		return
	}

	var periods []int
	for period := first; period <= min(t.Period, c.Periods()-1); period++ {
		periods = append(periods, period)
	}
	c.FireTogether(periods, reason)
}

func (s *schedule) Save() ([]byte, error) { return json.Marshal(s.next) }

func (s *schedule) Restore(saved []byte) error { return json.Unmarshal(saved, &s.next) }
