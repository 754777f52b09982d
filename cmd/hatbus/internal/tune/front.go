package tune

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

// objectives returns the counts of which less is better, the most important first.
func (j judge) objectives(t *sink.Tally) []int64 {
	if j.isStrict {
		return []int64{t.Missing, t.Unfinished, t.Late, t.Stale, t.Partial, t.Runs, t.PeakRuns, t.Looks, t.DelaySeconds}
	}
	return []int64{t.Missing, t.Unfinished, t.Stale, t.Runs, t.Looks, t.DelaySeconds}
}

// noWorse reports whether a is at least as good as b in every objective.
func (j judge) noWorse(a, b *sink.Tally) bool {
	theirs := j.objectives(b)
	for i, ours := range j.objectives(a) {
		if ours > theirs[i] {
			return false
		}
	}
	return true
}

// front returns the candidates that no other beats, and of those with equal counts the simplest.
func (j judge) front(all []*Candidate) []*Candidate {
	// In this order, whatever beats a candidate comes before it.
	sorted := slices.Clone(all)
	slices.SortStableFunc(sorted, func(a, b *Candidate) int {
		return cmp.Or(
			slices.Compare(j.objectives(&a.Train), j.objectives(&b.Train)),
			cmp.Compare(a.complexity(), b.complexity()),
		)
	})

	var kept []*Candidate
	for _, c := range sorted {
		beats := func(other *Candidate) bool { return j.noWorse(&other.Train, &c.Train) }
		if !slices.ContainsFunc(kept, beats) {
			kept = append(kept, c)
		}
	}
	return kept
}

// useful drops from a front the candidates that nobody would choose. A missing period adds no delay and may take no
// run, so a candidate can be unbeaten merely because it loses periods.
func (j judge) useful(front []*Candidate, h habits) []*Candidate {
	// The method front returns those that miss least first.
	fewestMissing := front[0].Train.Missing

	var kept []*Candidate
	for _, c := range front {
		missesAQuarterMore := 4*(c.Train.Missing-fewestMissing) > withData(&c.Train)

		charged := h.chargeForMissing(c.Train)
		beatenOnceCharged := slices.ContainsFunc(front, func(other *Candidate) bool {
			return other.Train.Missing < c.Train.Missing && j.noWorse(h.chargeForMissing(other.Train), charged)
		})

		if !missesAQuarterMore && !beatenOnceCharged {
			kept = append(kept, c)
		}
	}
	return kept
}

// chargeForMissing adds to a tally what its missing periods would have cost: a run each, and the lateness of as many
// of the latest periods.
func (h habits) chargeForMissing(t sink.Tally) *sink.Tally {
	t.Runs += t.Missing

	latest := h.landed[max(len(h.landed)-int(t.Missing), 0):]
	for _, late := range latest {
		t.DelaySeconds += int64(max(late, 0) / calendar.Second)
	}
	return &t
}

// withData counts the periods for which something arrived.
func withData(t *sink.Tally) int64 {
	return t.Periods - t.Absent
}

// complexity counts what someone must set up and understand. A second trigger outweighs any options.
func (c *Candidate) complexity() int {
	const perTrigger = 10

	count := 0
	for _, t := range c.Triggers {
		count += perTrigger

		options := []bool{
			t.Offset > 0,
			t.Lookback > 0,
			t.Quiet > 0,
			t.Kind == plan.Readiness,
			t.Until.Chunks > 0,
			t.Poll > 0,
			t.Timeout != nil,
			t.Refire,
			t.Every > 0,
			t.Window > 0,
		}
		for _, isSet := range options {
			if isSet {
				count++
			}
		}
	}
	return count
}
