package orchestrator

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// onEvent fires on each chunk's notification, or once they have paused.
type onEvent struct {
	*plan.Trigger
	// quietAt is when each period's pause will be long enough, or Never while no timer is set.
	quietAt []event.Time
	// listensTo holds the names in Sources. It is nil if the trigger listens to all.
	listensTo map[string]bool
}

func newOnEvent(t *plan.Trigger, periods int) *onEvent {
	trigger := &onEvent{Trigger: t}
	if t.Quiet > 0 {
		trigger.quietAt = slices.Repeat([]event.Time{calendar.Never}, periods)
	}

	if len(t.Sources) > 0 {
		trigger.listensTo = make(map[string]bool, len(t.Sources))
		for _, name := range t.Sources {
			trigger.listensTo[name] = true
		}
	}
	return trigger
}

func (*onEvent) Start(*Control) {}

func (t *onEvent) Notified(c *Control, n Notice) {
	if n.Marker || t.listensTo != nil && !t.listensTo[n.Source] {
		return
	}
	if t.Quiet == 0 {
		c.Fire(n.Period, "a chunk was notified")
		return
	}
	// One timer a period is enough: if it rings early, Woken sets it again.
	quietAt := c.o.now().Add(t.Quiet)
	if t.quietAt[n.Period] == calendar.Never {
		c.wake(quietAt, n.Period)
	}
	t.quietAt[n.Period] = quietAt
	if c.o.tells(n.Period) {
		c.o.tell("trigger holds: it wants %s of quiet, until %s", t.Quiet, c.o.calendar.Clock(quietAt))
	}
}

func (t *onEvent) Woken(c *Control, period int) {
	if at := t.quietAt[period]; at > c.o.now() {
		c.wake(at, period)
		return
	}
	t.quietAt[period] = calendar.Never
	c.Fire(period, "the notifications have paused")
}
