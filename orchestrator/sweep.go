package orchestrator

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// sweep looks at the sources every so often, and fires each period that has something unread.
type sweep struct {
	*plan.Trigger
	// suspects is the periods that may have something unread. A timer is set while there are any.
	suspects []int
	listed   []bool
	// next is the earliest instant of a look that has not happened.
	next event.Time
	// early counts the looks that found data for a period that had not opened.
	early int64
}

func (s *sweep) Start(c *Control) { s.next = c.o.now() }

func (*sweep) Notified(*Control, Notice) {}

// beat counts from the start of the calendar.
func (s *sweep) beat(c *Control) beat { return beat{c.o.calendar.Start(0), s.Every} }

func (s *sweep) observe(c *Control, n news) {
	if n.landed.fresh {
		s.list(c, n.period)
	}
}

func (s *sweep) list(c *Control, period int) {
	at := s.beat(c).atOrAfter(max(c.o.now(), s.next))
	if s.listed[period] || c.Over() && at > s.last(c) {
		return
	}
	if len(s.suspects) == 0 {
		c.o.emitAt(at, event.Sweep, -1, 0, &c.timer)
	}
	s.suspects, s.listed[period] = append(s.suspects, period), true
}

// last returns the first look past the last arrival and the last due time.
func (s *sweep) last(c *Control) event.Time { return s.beat(c).atOrAfter(c.horizon() + 1) }

// opens returns from when a sweep looks at a period.
func opens(c *Control, period int) event.Time {
	return min(c.o.calendar.Start(period), c.o.calendar.Due(period))
}

func (s *sweep) Woken(c *Control, _ int) {
	now := c.o.now()
	slices.Sort(s.suspects)
	for _, period := range s.suspects {
		s.listed[period] = false
		switch {
		case !c.o.sources.unread(period) || c.o.graph.periods[period].queued > 0:
		case s.Window > 0 && now.Sub(c.o.calendar.Due(period)) > s.Window:
			if c.o.tells(period) {
				c.o.tell("trigger holds: the period is older than the sweep's window of %s", s.Window)
			}
		default:
			c.Fire(period, "a sweep found something unread")
			if now < opens(c, period) {
				s.early++
			}
		}
	}
	s.suspects, s.next = s.suspects[:0], now+1
}

func (s *sweep) looks(c *Control) int64 {
	total, beat, end := s.early, s.beat(c), s.last(c)
	for period := range c.Periods() {
		last := end
		if s.Window > 0 {
			last = min(last, c.o.calendar.Due(period).Add(s.Window))
		}
		total += beat.count(opens(c, period), last)
	}
	return total
}
