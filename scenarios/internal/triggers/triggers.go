package triggers

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// New returns the built-in triggers of a plan, in order.
func New(p *plan.Plan) []orchestrator.Trigger {
	// The room for one more is for a trigger of the program's own.
	all := make([]orchestrator.Trigger, 0, len(p.Triggers)+1)
	for i := range p.Triggers {
		all = append(all, newTrigger(p, &p.Triggers[i]))
	}
	return all
}

func newTrigger(p *plan.Plan, settings *plan.Trigger) orchestrator.Durable {
	switch settings.Kind {
	case plan.Schedule:
		return &schedule{plan: p, settings: settings}
	case plan.Event:
		return newOnEvent(settings)
	case plan.Readiness:
		return newReadiness(p, settings)
	case plan.Sweep:
		plain := newSweep(p.Calendar, settings)
		if settings.Cursor != "" {
			return &cursorSweep{sweep: *plain, plan: p, cursor: settings.Cursor}
		}
		return plain
	case plan.Updates:
		return newUpdates(p, settings)
	}
	panic("no trigger of the kind " + settings.Kind)
}

// Unused says which ways of knowing the plan's triggers and sensors never ask about.
// The orchestrator can spare that work.
func Unused(p *plan.Plan) plan.Omit {
	isSensor := func(t plan.Task) bool { return t.WaitsFor != nil }
	unused := plan.Omit{Notifications: true, Listings: !slices.ContainsFunc(p.Tasks, isSensor)}

	for i := range p.Triggers {
		settings := &p.Triggers[i]
		switch {
		case settings.Cursor != "":
			unused.Listings = false
		case settings.Kind != plan.Readiness:
		case settings.Poll > 0:
			unused.Listings = false
		default:
			unused.Notifications = false
		}
	}
	return unused
}

// base is a trigger that does nothing, and has nothing to save. Each built-in trigger replaces the methods it needs.
type base struct{}

func (base) Start(*orchestrator.Control) {}

func (base) Notified(*orchestrator.Control, orchestrator.Notice) {}

func (base) Woken(*orchestrator.Control, int) {}

func (base) Changed(*orchestrator.Control, orchestrator.Change) {}

func (base) WaitsFor(*orchestrator.Control, int) (orchestrator.Reason, bool) {
	return orchestrator.Reason{}, false
}

func (base) Save() ([]byte, error) { return nil, nil }

func (base) Restore([]byte) error { return nil }
