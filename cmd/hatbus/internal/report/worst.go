package report

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

// A history of more than maxPeriods shows only its worst few.
const (
	MaxPeriods   = 31
	worstPeriods = 12
)

// harm is what went wrong with a period, from the least to the worst.
type harm int

const (
	unharmed harm = iota
	wastedRuns
	nothingArrived
	wholeButLate
	leftStale
	leftUnfinished
	leftMissing
)

// badness ranks a period. Each field decides only between periods that are equal in those before it.
type badness struct {
	harm harm
	// late is the delay. A missing period has none, so there it is how late the last chunk landed.
	late calendar.Span
	// runs tells apart periods that were equally late, and lastArrival those that also ran equally often.
	runs        int
	lastArrival calendar.Span
}

func (b badness) compare(other badness) int {
	return cmp.Or(
		cmp.Compare(b.harm, other.harm),
		cmp.Compare(b.late, other.late),
		cmp.Compare(b.runs, other.runs),
		cmp.Compare(b.lastArrival, other.lastArrival),
	)
}

func badnessOf(p *sink.Period, runs int) badness {
	b := badness{late: LateBy(p), runs: runs}
	if len(p.Arrivals) > 0 {
		b.lastArrival = slices.Max(p.Arrivals).Sub(p.DueAt)
	}

	switch {
	case p.State == sink.Missing:
		b.harm = leftMissing
	case IsUnfinished(p):
		b.harm = leftUnfinished
	case p.State == sink.Stale:
		b.harm = leftStale
	case p.State == sink.Absent:
		b.harm = nothingArrived
	case b.late > 0:
		b.harm = wholeButLate
	case runs > 1:
		b.harm = wastedRuns
	}
	return b
}

// IsUnfinished reports whether a period has work that never gets done. To wait for data that never comes is no work.
func IsUnfinished(p *sink.Period) bool {
	return p.Unfinished || p.WaitsFor != "" && p.State != sink.Absent
}

// LateBy returns how long after its due time a period was whole or, if it never was, its last chunk landed.
func LateBy(p *sink.Period) calendar.Span {
	at := p.WholeAt
	if p.State == sink.Missing || p.State == sink.Absent {
		at = p.LandedAt
	}

	if at == calendar.Never {
		return 0
	}
	return max(at.Sub(p.DueAt), 0)
}

// RunCounts returns how often each period ran, by its label.
func RunCounts(r Result) map[string]int {
	counts := make(map[string]int, len(r.Periods))
	for i := range r.Runs {
		counts[r.Runs[i].Period]++
	}
	return counts
}

// WorstFirst returns the indexes of the periods to show: all of a short history in their order, or else the
// worst, worst first. Tied counts the periods that are left out, although they are as bad as the last one shown.
func WorstFirst(r Result) (shown []int, tied int) {
	order := make([]int, len(r.Periods))
	for i := range order {
		order[i] = i
	}
	if len(order) <= MaxPeriods {
		return order, 0
	}

	runs := RunCounts(r)
	ranks := make([]badness, len(r.Periods))
	for i := range ranks {
		ranks[i] = badnessOf(&r.Periods[i], runs[r.Periods[i].Label])
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(ranks[b].compare(ranks[a]), cmp.Compare(a, b)) })

	for _, period := range order[worstPeriods:] {
		if ranks[period] == ranks[order[worstPeriods-1]] {
			tied++
		}
	}
	return order[:worstPeriods], tied
}
