package triggers

import (
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// condition is what a readiness trigger waits for: a count over its sources, or a sign from each of them.
type condition struct {
	until   plan.Until
	isCount bool
	via     orchestrator.Via
	sources []plan.Source
	// watched lists the sources that count, and isWatched says the same by source.
	watched   []int
	isWatched []bool
	all       bool

	// laggards remembers, for recent periods, the place in watched of the source that last had no sign. Starting there,
	// an arrival costs a check or two, however many sources there are. A wrong entry costs only time.
	laggards [64]int32
}

func newCondition(p *plan.Plan, settings *plan.Trigger) condition {
	c := condition{
		until:     settings.Until,
		isCount:   settings.Until.IsCount(),
		via:       orchestrator.Notifications,
		sources:   p.Sources,
		watched:   settings.Watches,
		isWatched: make([]bool, len(p.Sources)),
	}
	if settings.Poll > 0 {
		c.via = orchestrator.Listings
	}

	for _, source := range c.watched {
		c.isWatched[source] = true
	}
	c.all = !slices.Contains(c.isWatched, false)
	return c
}

func (c *condition) watches(source int) bool {
	return source >= 0 && c.isWatched[source]
}

func (c *condition) isMet(control *orchestrator.Control, period int) bool {
	if c.isCount {
		return c.until.IsMet(c.sum(control, period), false)
	}

	laggard := &c.laggards[period%len(c.laggards)]
	for range c.watched {
		if !c.hasSign(control, period, c.watched[*laggard]) {
			return false
		}
		*laggard = (*laggard + 1) % int32(len(c.watched))
	}
	return true
}

// sum returns a period's load over the watched sources.
func (c *condition) sum(control *orchestrator.Control, period int) plan.Progress {
	if c.all {
		total := control.Total(c.via, period)
		return plan.Progress{Chunks: total.Chunks, Rows: total.Rows, Bytes: total.Bytes}
	}

	var sum plan.Progress
	for _, source := range c.watched {
		known := control.Source(c.via, period, source)
		sum.Chunks += known.Chunks
		sum.Rows += known.Rows
		sum.Bytes += known.Bytes
	}
	return sum
}

// signs returns what one source has shown of a period, without its size.
func (c *condition) signs(control *orchestrator.Control, period, source int) plan.Progress {
	known := control.Source(c.via, period, source)
	return plan.Progress{Chunks: known.Chunks, Declared: known.Declared, Marker: known.Marker, Passed: known.Passed}
}

// hasSign reports whether one source has shown that a period is complete.
func (c *condition) hasSign(control *orchestrator.Control, period, source int) bool {
	return c.until.IsMet(c.signs(control, period, source), c.sources[source].Declares())
}

// changedAfter reports whether a watched source has brought data for a period since an instant.
func (c *condition) changedAfter(control *orchestrator.Control, period int, since time.Time) bool {
	return slices.ContainsFunc(c.watched, func(source int) bool {
		known := control.Source(c.via, period, source)
		return known.Chunks > 0 && known.ChangedAt.After(since)
	})
}

// lacks says why the condition is not met. It names at most maxSources sources.
func (c *condition) lacks(control *orchestrator.Control, period, maxSources int) orchestrator.Reason {
	reason := orchestrator.Reason{Code: decision.CodeOf(c.until)}
	if c.isCount {
		reason.Lacks = decision.Lacking(c.until, -1, c.sum(control, period))
		return reason
	}

	for _, source := range c.watched {
		switch {
		case c.hasSign(control, period, source):
		case len(reason.Lacks) == maxSources:
			reason.MoreSources++
		default:
			reason.Lacks = append(reason.Lacks, decision.Lacking(c.until, source, c.signs(control, period, source))...)
		}
	}
	return reason
}
