package triggers

import (
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// onEvent fires on each notification of a chunk.
type onEvent struct {
	base
	// sources holds the names of those that it listens to. It is nil if it listens to all.
	sources map[string]bool
}

// onQuiet fires once the notifications of a period's chunks have paused.
type onQuiet struct {
	onEvent
	quiet time.Duration
}

var _ orchestrator.Watcher = (*onQuiet)(nil)

func newOnEvent(settings *plan.Trigger) orchestrator.Durable {
	var trigger onEvent
	if len(settings.Sources) > 0 {
		trigger.sources = make(map[string]bool, len(settings.Sources))
	}
	for _, name := range settings.Sources {
		trigger.sources[name] = true
	}

	if settings.Quiet > 0 {
		return &onQuiet{onEvent: trigger, quiet: settings.Quiet.Duration()}
	}
	return &trigger
}

func (t *onEvent) listensTo(n orchestrator.Notice) bool {
	return !n.Marker && (t.sources == nil || t.sources[n.Source])
}

func (t *onEvent) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	if t.listensTo(n) {
		c.Fire(n.Period, "a chunk was notified")
	}
}

// Notified moves the period's check, so that it comes only after a whole quiet time.
func (t *onQuiet) Notified(c *orchestrator.Control, n orchestrator.Notice) {
	if !t.listensTo(n) {
		return
	}

	quietAt := c.Now().Add(t.quiet)
	c.CheckAt(quietAt, n.Period)
	c.Hold(n.Period, orchestrator.Reason{Code: decision.Quiet, Span: t.quiet, Until: quietAt})
}

func (*onQuiet) Check(c *orchestrator.Control, period int) {
	c.Fire(period, "the notifications have paused")
}
