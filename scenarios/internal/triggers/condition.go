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
		isCount:   settings.Until.Sign == "" && !settings.WaitsForManifest(),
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
		have := c.sum(control, period)
		return have.Rows >= c.until.Rows && have.Bytes >= c.until.Bytes && int64(have.Chunks) >= c.until.Chunks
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
func (c *condition) sum(control *orchestrator.Control, period int) orchestrator.Load {
	if c.all {
		return control.Total(c.via, period)
	}

	var sum orchestrator.Load
	for _, source := range c.watched {
		known := control.Source(c.via, period, source)
		sum.Chunks += known.Chunks
		sum.Rows += known.Rows
		sum.Bytes += known.Bytes
	}
	return sum
}

// hasSign reports whether one source has shown that a period is complete.
func (c *condition) hasSign(control *orchestrator.Control, period, source int) bool {
	known := control.Source(c.via, period, source)

	switch {
	case c.until.Sign == plan.Watermark:
		return known.Passed
	case c.until.Sign == plan.Marker:
		return known.Marker
	case known.Declared > 0:
		return known.Chunks >= known.Declared
	default:
		// If the source declares totals, a marker that outran every chunk proves nothing.
		return known.Marker && (known.Chunks > 0 || !c.sources[source].Declares())
	}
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
	reason := orchestrator.Reason{Code: decision.Incomplete}
	if c.isCount {
		reason.Lacks = c.lacksInSum(c.sum(control, period))
		return reason
	}

	if c.until.Sign == plan.Watermark {
		reason.Code = decision.Watermark
	}
	for _, source := range c.watched {
		switch {
		case c.hasSign(control, period, source):
		case len(reason.Lacks) == maxSources:
			reason.MoreSources++
		default:
			reason.Lacks = append(reason.Lacks, c.lackOf(source, control.Source(c.via, period, source)))
		}
	}
	return reason
}

func (c *condition) lacksInSum(have orchestrator.Load) []decision.Lack {
	counts := []decision.Lack{
		{Source: -1, Unit: decision.Row, Have: have.Rows, Want: c.until.Rows},
		{Source: -1, Unit: decision.Byte, Have: have.Bytes, Want: c.until.Bytes},
		{Source: -1, Unit: decision.Chunk, Have: int64(have.Chunks), Want: c.until.Chunks},
	}
	return slices.DeleteFunc(counts, func(count decision.Lack) bool { return count.Have >= count.Want })
}

// lackOf says what a source that has given no sign lacks.
func (c *condition) lackOf(source int, known orchestrator.SourceLoad) decision.Lack {
	lack := decision.Lack{Source: source}

	switch {
	case c.until.Sign == plan.Watermark:
		// The source's name says it all.
	case c.until.Sign != plan.Marker && known.Declared > 0:
		lack.Unit = decision.Chunk
		lack.Have = int64(known.Chunks)
		lack.Want = int64(known.Declared)
	case known.Chunks == 0:
		lack.Unit = decision.Chunk
	default:
		lack.Unit = decision.Marker
	}
	return lack
}
