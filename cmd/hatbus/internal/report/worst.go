package report

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// A history of more than maxPeriods is long, and only its worstShown periods are shown in full.
const (
	maxPeriods = 31
	worstShown = 12
)

// IsLong reports whether a result has too many periods to show each in full.
func IsLong(r *scenarios.Result) bool {
	return len(r.Periods) > maxPeriods
}

// WorstPeriods returns the indexes of the periods to show: all of a short history in their order, or else the
// worst, worst first. Tied counts the periods that are left out although they are as bad as the last one shown.
func WorstPeriods(r *scenarios.Result) (shown []int, tied int) {
	order := make([]int, len(r.Periods))
	for i := range order {
		order[i] = i
	}
	if !IsLong(r) {
		return order, 0
	}

	runs := RunCounts(r)
	ranks := make([]badness, len(r.Periods))
	for i := range ranks {
		ranks[i] = badnessOf(&r.Periods[i], runs[r.Periods[i].Label])
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(ranks[b].compare(ranks[a]), cmp.Compare(a, b))
	})

	mildestShown := ranks[order[worstShown-1]]
	for _, period := range order[worstShown:] {
		if ranks[period] == mildestShown {
			tied++
		}
	}
	return order[:worstShown], tied
}

// TiedNote keeps the reader from taking the periods that are shown for worse than all the others.
func TiedNote(tied int) string {
	return words.Count(tied, "other period") + words.Pick(tied, " is", " are") + " as bad as the mildest of these."
}

// harm is what went wrong with a period, from the least to the worst.
type harm int

const (
	unharmed harm = iota
	wastedRuns
	nothingArrived
	delayed
	leftOutdated
	leftStale
	missedDeadline
	leftUnfinished
	leftMissing
)

// badness ranks a period. Each field decides only between periods that are equal in those before it.
type badness struct {
	harm harm
	// overrun is by how much a deadline was missed.
	overrun calendar.Span
	// late is the delay. A missing period has none, so there it is how late the last chunk landed.
	late calendar.Span
	runs int
	// lastArrival is counted from the due time.
	lastArrival calendar.Span
}

func (b badness) compare(other badness) int {
	return cmp.Or(
		cmp.Compare(b.harm, other.harm),
		cmp.Compare(b.overrun, other.overrun),
		cmp.Compare(b.late, other.late),
		cmp.Compare(b.runs, other.runs),
		cmp.Compare(b.lastArrival, other.lastArrival),
	)
}

func badnessOf(p *sink.Period, runs int) badness {
	b := badness{harm: harmOf(p, runs), late: LateBy(p), runs: runs}
	if b.harm == missedDeadline {
		// A task that never finished on the whole load has missed it by more than any other.
		b.overrun = cmp.Or(p.Overrun, calendar.MaxSpan)
	}
	if len(p.Arrivals) > 0 {
		b.lastArrival = slices.Max(p.Arrivals).Sub(p.DueAt)
	}
	return b
}

func harmOf(p *sink.Period, runs int) harm {
	switch {
	case p.State == sink.Missing:
		return leftMissing
	case IsUnfinished(p):
		return leftUnfinished
	case p.Late:
		return missedDeadline
	case p.State == sink.Stale:
		return leftStale
	case p.Outdated:
		return leftOutdated
	case p.State == sink.Absent:
		return nothingArrived
	case LateBy(p) > 0:
		return delayed
	case runs > 1:
		return wastedRuns
	}
	return unharmed
}
