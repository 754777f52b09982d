package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

// What each thing costs, counted in runs. docs/reference/tune.md states these to the user.
const (
	stalePeriodCost = 10
	lookCost        = 0.001
	// delayCost is for a delay of one whole period.
	delayCost = 10

	// Only a strict judge counts these. A partial run costs this much more than any other run.
	latePeriodCost = 20
	partialRunCost = 2
	// peakCost is for each doubling of the peak of runs, and is paid in every period. A cost for each run would let
	// one backfill outweigh a year of stale periods.
	peakCost = 0.1
)

// nearEqual is the share by which a cost may exceed the lowest, and still count as equal to it.
const nearEqual = 0.1

// judge ranks candidates by how they did on the fitted part.
type judge struct {
	periodLength calendar.Span
	// maxDelay is negative if there is none.
	maxDelay calendar.Span
	// sourceDelay is the mean delay that the source itself causes. A candidate is not charged for it.
	sourceDelay calendar.Span
	// isStrict makes missed deadlines, partial runs and the peak of runs count.
	isStrict bool
	// seeds is the number of simulations that a tally is the sum of.
	seeds int
}

// meanDelay is over the periods that became whole.
func meanDelay(t *sink.Tally) calendar.Span {
	return calendar.Span(t.DelaySeconds) * calendar.Second / calendar.Span(max(t.Whole(), 1))
}

// excessDelay is how far a tally's mean delay is over the limit.
func (j judge) excessDelay(t *sink.Tally) calendar.Span {
	if j.maxDelay < 0 {
		return 0
	}
	return max(meanDelay(t)-j.maxDelay, 0)
}

// cost is in runs a period.
func (j judge) cost(t *sink.Tally) float64 {
	work := float64(t.Runs) + stalePeriodCost*float64(t.Stale) + lookCost*float64(t.Looks)
	addedDelay := max(meanDelay(t)-j.sourceDelay, 0)
	cost := work/float64(t.Periods) + delayCost*float64(addedDelay)/float64(j.periodLength)
	if !j.isStrict {
		return cost
	}

	harm := latePeriodCost*float64(t.Late) + partialRunCost*float64(t.Partial)
	meanPeak := float64(t.PeakRuns) / float64(j.seeds)
	return cost + harm/float64(t.Periods) + peakCost*math.Log2(max(meanPeak, 1))
}

// compareFaults orders tallies by what comes before any cost.
func (j judge) compareFaults(a, b *sink.Tally) int {
	return cmp.Or(
		cmp.Compare(a.Missing, b.Missing),
		cmp.Compare(a.Unfinished, b.Unfinished),
		cmp.Compare(j.excessDelay(a), j.excessDelay(b)),
	)
}

func (j judge) compareCosts(a, b *Candidate) int {
	return cmp.Compare(j.cost(&a.Train), j.cost(&b.Train))
}

// rank sorts candidates, the best first: by their faults, and then by their costs.
func (j judge) rank(candidates []*Candidate) {
	slices.SortStableFunc(candidates, func(a, b *Candidate) int {
		return cmp.Or(j.compareFaults(&a.Train, &b.Train), j.compareCosts(a, b))
	})
}

// compareAsPartners orders candidates of one kind by what they would add to a pair: a sweep its looks, and any other
// its cost.
func (j judge) compareAsPartners(a, b *Candidate) int {
	if a.Triggers[0].Kind == plan.Sweep {
		return cmp.Compare(a.Train.Looks, b.Train.Looks)
	}
	return j.compareCosts(a, b)
}

// choose returns the simplest of the ranked candidates that are nearly as good as the first.
func (j judge) choose(ranked []*Candidate) *Candidate {
	best := &ranked[0].Train
	maxCost := j.cost(best) * (1 + nearEqual)

	choice := ranked[0]
	for _, c := range ranked[1:] {
		if j.compareFaults(&c.Train, best) > 0 || j.cost(&c.Train) > maxCost {
			break
		}
		// Being simple is no reason to miss a deadline.
		if c.complexity() < choice.complexity() && c.Train.Late <= best.Late {
			choice = c
		}
	}
	return choice
}
