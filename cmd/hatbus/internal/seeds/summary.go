package seeds

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Summary is what one scenario did under the seeds so far.
type Summary struct {
	FirstSeed int64
	Seeds     int
	// Complete counts the seeds with nothing missing.
	Complete int
	// Certain says that nothing was left to chance, so that other seeds would give the same.
	Certain bool
	// HasDeadline says that a period could be late, and NoRepeats that one is outdated as soon as an input changes.
	HasDeadline bool
	NoRepeats   bool
	// Spreads is in the order of sink.Tally.List.
	Spreads []Spread

	// WorstSeed is the first of the seeds that did worst.
	WorstSeed int64
	// Worst is the whole result of WorstSeed, and Replay the command that runs it again. The caller sets both.
	Worst  *scenarios.Result
	Replay string

	// Held counts, for each requirement of a migration, the seeds under which it holds. It is nil for other scenarios.
	Held map[string]int
	// MissedOld and MissedNew are the mornings that a migration missed on each platform.
	MissedOld Spread
	MissedNew Spread

	worstBadness badness
	// batches lets two scenarios be compared seed by seed.
	batches []batch
}

// NewSummary returns the summary of a scenario before its first seed.
func NewSummary(scenario *scenarios.Scenario) *Summary {
	return &Summary{
		Certain:     !scenario.UsesSeed(),
		HasDeadline: scenario.HasDeadline(),
		NoRepeats:   !scenario.RepeatsTasks(),
	}
}

// badness ranks the seeds of one scenario. Each count decides only between seeds that are equal in those before it.
type badness [9]int64

func (s *Summary) badnessOf(counts *sink.Counts) badness {
	var failedRequirements, missedMornings int64
	if m := counts.Migration; m != nil {
		failedRequirements = int64(len(m.Failed()))
		missedMornings = int64(m.MissedOld + m.MissedNew)
	}

	t := &counts.Tally
	// Where tasks are repeated, a period is outdated only by a failure, and failures do not rank a seed.
	var outdated int64
	if s.NoRepeats {
		outdated = t.Outdated
	}

	wastedRuns := t.Empty + t.Partial + t.Redundant
	return badness{
		failedRequirements, missedMornings,
		t.Missing, t.Unfinished, t.Late, t.Stale, outdated, wastedRuns, t.FinishDelaySeconds,
	}
}

// Add takes in one seed. Seeds must come in order.
func (s *Summary) Add(seed int64, counts *sink.Counts) {
	list := counts.Tally.List()
	isFirst := s.Seeds == 0
	if isFirst {
		s.FirstSeed = seed
		for _, count := range list {
			s.Spreads = append(s.Spreads, newSpread(count.Name))
		}
	}

	for i, count := range list {
		s.Spreads[i].Seeds[count.Value]++
	}
	if counts.Tally.Missing == 0 {
		s.Complete++
	}
	if counts.Migration != nil {
		s.addMigration(counts.Migration)
	}

	b := s.badnessOf(counts)
	if isFirst || slices.Compare(b[:], s.worstBadness[:]) > 0 {
		s.WorstSeed = seed
		s.worstBadness = b
	}

	s.addToBatch(counts)
	s.Seeds++
}

func (s *Summary) addMigration(m *sink.Migration) {
	if s.Held == nil {
		s.Held = map[string]int{}
		for _, requirement := range m.Requirements {
			s.Held[requirement.ID] = 0
		}
		s.MissedOld = newSpread(MissedOld)
		s.MissedNew = newSpread(MissedNew)
	}

	s.MissedOld.Seeds[int64(m.MissedOld)]++
	s.MissedNew.Seeds[int64(m.MissedNew)]++
	for _, requirement := range m.Requirements {
		if requirement.Passed {
			s.Held[requirement.ID]++
		}
	}
}

// HeldShares returns the share of seeds under which each requirement holds.
func (s *Summary) HeldShares() map[string]float64 {
	shares := map[string]float64{}
	for id, seeds := range s.Held {
		shares[id] = float64(seeds) / float64(s.Seeds)
	}
	return shares
}

// Spread returns the spread of a count, by its name in sink.Tally.List.
func (s *Summary) Spread(name string) Spread {
	index := slices.IndexFunc(s.Spreads, func(spread Spread) bool { return spread.Name == name })
	return s.Spreads[index]
}

// LateShare returns the share of the periods with data that were late, over all seeds together.
func (s *Summary) LateShare() float64 {
	withData := s.total("periods") - s.total("absent")
	return s.total("late") / max(withData, 1)
}

// AlwaysComplete reports whether nothing was missing under any seed.
func (s *Summary) AlwaysComplete() bool {
	return s.Complete == s.Seeds
}

// CompleteShare returns the share of seeds with nothing missing.
func (s *Summary) CompleteShare() float64 {
	return float64(s.Complete) / float64(s.Seeds)
}

// CompleteBounds returns the 95% Wilson interval of CompleteShare, which narrows as seeds are added.
func (s *Summary) CompleteBounds() (low, high float64) {
	share := s.CompleteShare()
	if s.Certain {
		return share, share
	}

	const z = 1.96
	n := float64(s.Seeds)
	centre := share + z*z/(2*n)
	margin := z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	low = (centre - margin) / (1 + z*z/n)
	high = (centre + margin) / (1 + z*z/n)

	// At the ends, rounding must not keep the share itself out.
	if s.Complete == 0 {
		low = 0
	}
	if s.AlwaysComplete() {
		high = 1
	}
	return low, high
}
