package tune

import (
	"cmp"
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
	// Costs within this share of the lowest are near-equal.
	nearEqual = 0.1
)

func objectives(t *sink.Tally) [6]int64 {
	return [...]int64{t.Missing, t.Unfinished, t.Stale, t.Runs, t.Looks, t.DelaySeconds}
}

// front returns the candidates that no other beats, and of those with equal counts the simplest.
func front(all []*Candidate) (kept []*Candidate) {
	// In this order, whatever beats a candidate comes before it.
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b *Candidate) int {
		x, y := objectives(&a.Train), objectives(&b.Train)
		return cmp.Or(slices.Compare(x[:], y[:]), a.complexity()-b.complexity())
	})
	for _, c := range sorted {
		if !slices.ContainsFunc(kept, func(other *Candidate) bool { return noWorse(other, c) }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// useful drops from a front the candidates that nobody would choose. A missing period adds no delay and may take no
// run, so a candidate can be unbeaten merely because it loses periods.
func useful(front []*Candidate, h habits) []*Candidate {
	fewestMissing := slices.MinFunc(front, func(a, b *Candidate) int {
		return cmp.Compare(a.Train.Missing, b.Train.Missing)
	}).Train.Missing

	return slices.DeleteFunc(slices.Clone(front), func(c *Candidate) bool {
		if 4*(c.Train.Missing-fewestMissing) > withData(&c.Train) {
			return true
		}
		charged := h.chargeForMissing(c)
		return slices.ContainsFunc(front, func(other *Candidate) bool {
			return other.Train.Missing < c.Train.Missing && noWorse(h.chargeForMissing(other), charged)
		})
	})
}

// chargeForMissing adds, for each period that a candidate misses, a run and the lateness of one of the latest periods.
func (h habits) chargeForMissing(c *Candidate) *Candidate {
	charged := *c
	charged.Train.Runs += c.Train.Missing
	for _, late := range h.landed[max(len(h.landed)-int(c.Train.Missing), 0):] {
		charged.Train.DelaySeconds += int64(max(late, 0) / calendar.Second)
	}
	return &charged
}

// withData counts the periods for which something arrived.
func withData(t *sink.Tally) int64 { return t.Periods - t.Absent }

func noWorse(a, b *Candidate) bool {
	theirs := objectives(&b.Train)
	for i, value := range objectives(&a.Train) {
		if value > theirs[i] {
			return false
		}
	}
	return true
}

// complexity counts what someone must set up and understand. A second trigger outweighs any options.
func (c *Candidate) complexity() (count int) {
	for _, t := range c.Triggers {
		count += 10
		for _, set := range []bool{
			t.Offset > 0, t.Lookback > 0, t.Quiet > 0, t.Kind == plan.Readiness, t.Until.Chunks > 0, t.Poll > 0,
			t.Timeout != nil, t.Refire, t.Every > 0, t.Window > 0,
		} {
			if set {
				count++
			}
		}
	}
	return count
}

// meanDelay is over the periods that became whole.
func meanDelay(t *sink.Tally) calendar.Span {
	return calendar.Span(t.DelaySeconds) * calendar.Second / calendar.Span(max(t.Whole(), 1))
}

// judge ranks candidates.
type judge struct {
	length calendar.Span
	// maxDelay is negative if there is none.
	maxDelay calendar.Span
	// floor is the delay that the source itself causes, which no trigger can save.
	floor calendar.Span
}

// excess is how far a candidate's mean delay is over the limit.
func (j judge) excess(t *sink.Tally) calendar.Span {
	if j.maxDelay < 0 {
		return 0
	}
	return max(meanDelay(t)-j.maxDelay, 0)
}

// cost is in runs a period.
func (j judge) cost(t *sink.Tally) float64 {
	work := float64(t.Runs) + stalePeriodCost*float64(t.Stale) + lookCost*float64(t.Looks)
	return work/float64(t.Periods) + delayCost*float64(max(meanDelay(t)-j.floor, 0))/float64(j.length)
}

// rank sorts candidates, the best first: by what they miss or leave unfinished, then by what they are over the limit, then by cost.
func (j judge) rank(all []*Candidate) {
	slices.SortStableFunc(all, func(a, b *Candidate) int {
		return cmp.Or(cmp.Compare(a.Train.Missing, b.Train.Missing), cmp.Compare(a.Train.Unfinished, b.Train.Unfinished),
			cmp.Compare(j.excess(&a.Train), j.excess(&b.Train)), cmp.Compare(j.cost(&a.Train), j.cost(&b.Train)))
	})
}

// asPartner orders candidates by what they would add to a pair: a sweep its looks, any other its cost.
func (j judge) asPartner(a, b *Candidate) int {
	if a.Triggers[0].Kind == plan.Sweep {
		return cmp.Compare(a.Train.Looks, b.Train.Looks)
	}
	return cmp.Compare(j.cost(&a.Train), j.cost(&b.Train))
}

// choose returns the simplest of the ranked candidates that are near-equal to the first.
func (j judge) choose(ranked []*Candidate) *Candidate {
	best, choice := &ranked[0].Train, ranked[0]
	for _, c := range ranked[1:] {
		if c.Train.Missing > best.Missing || c.Train.Unfinished > best.Unfinished || j.excess(&c.Train) > j.excess(best) || j.cost(&c.Train) > j.cost(best)*(1+nearEqual) {
			break
		}
		if c.complexity() < choice.complexity() {
			choice = c
		}
	}
	return choice
}
