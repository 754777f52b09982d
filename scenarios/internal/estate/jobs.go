package estate

// This file answers the orchestrator's questions about each job.

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Demand is nothing, except for a model.
func (c *Conductor) Demand(task, night int) plan.Demand {
	if t := &c.tasks[task]; t.kind == payload.NewModel {
		return c.demandOf(t.model, night)
	}
	return plan.Demand{}
}

// Prepare reports whether a task has work on a night. For either batch it also settles what that is.
func (c *Conductor) Prepare(task, night, run int) bool {
	t := &c.tasks[task]
	n := &c.nights[night]

	switch t.kind {
	case payload.NewModel:
		return c.runsOn(t.model, night)
	case payload.ReadFeeds:
		waves := c.wavesWhere(func(wave int) bool { return c.hasStarted(wave, c.monthOf[night]) })
		c.batches[run] = &payload.Instructions{Waves: waves, Mended: c.mended(payload.NewBatch)}
	case payload.OldBatch:
		n.oldBatch = c.instructOldBatch()
		return n.oldBatch != nil
	case payload.Reconcile:
		return run == n.bestRun && n.oldBatch != nil &&
			slices.Contains(n.oldBatch.Waves, t.wave) && slices.Contains(n.newBatch.Waves, t.wave)
	case payload.Staging:
		return run == n.firstRun && (!t.isSecondPass || c.isBuiltTwice(night))
	case payload.Core, payload.Mart:
		return !n.isHeld
	}
	return true
}

// instructOldBatch runs each wave until it has switched and can no longer roll back. It returns nil once none is left.
func (c *Conductor) instructOldBatch() *payload.Instructions {
	waves := c.wavesWhere(func(wave int) bool {
		return c.switched[wave] < 0 || c.state.CanRollBack(c.state.Groups[wave])
	})
	if waves == nil {
		return nil
	}
	return &payload.Instructions{Waves: waves, Mended: c.mended(payload.OldBatch)}
}

// isBuiltTwice picks the nights on which the audit can see whether a second pass of the layers changes anything.
func (c *Conductor) isBuiltTwice(night int) bool {
	return night == c.lastNight() || c.dateOf(night).Day() == 15
}

// Orders returns the instructions of a job that is starting.
func (c *Conductor) Orders(task, night, run int) event.Rows {
	t := &c.tasks[task]
	n := &c.nights[night]

	switch t.kind {
	case payload.NewModel, payload.ReadFeeds:
		return event.Rows{}
	case payload.NewBatch:
		return event.Pack(c.batches[run])
	case payload.OldBatch:
		return event.Pack(n.oldBatch)
	case payload.Reconcile:
		mended := slices.Concat(n.oldBatch.Mended, n.newBatch.Mended)
		return event.Pack(&payload.Instructions{Waves: []int{t.wave}, Mended: mended, Behind: n.behind})
	case payload.Business:
		return event.Pack(&payload.Instructions{Switched: slices.Clone(c.switched)})
	}

	layer := &payload.Instructions{}
	if t.isSecondPass {
		layer.Pass = 2
	} else if c.isBuiltTwice(night) {
		layer.Pass = 1
	}
	return event.Pack(layer)
}
