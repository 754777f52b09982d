// Package seeds sums up what one scenario does over many seeds.
package seeds

import (
	"maps"
	"math"
	"slices"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Summary holds how often each count took each value, so its size does not grow with the rows simulated.
type Summary struct {
	FirstSeed int64
	Seeds     int
	// Complete counts the seeds with nothing missing.
	Complete int
	// Certain says that nothing was left to chance, so that other seeds would give the same.
	Certain bool
	// Spreads is in the order of sink.Tally.List.
	Spreads []Spread

	// WorstSeed is the first of those that did worst, Worst its whole result, and Replay the command that runs it again.
	WorstSeed int64
	Worst     *scenarios.Result
	Replay    string
	badness   [7]int64
	// batches lets two scenarios be compared seed by seed.
	batches []batch

	// Held counts, for each requirement of a migration, the seeds under which it holds. It is nil for other scenarios.
	Held                 map[string]int
	MissedOld, MissedNew Spread
}

// Spread is one count over the seeds.
type Spread struct {
	Name string
	// Seeds says how many seeds gave each value.
	Seeds map[int64]int
}

// Add takes in one seed. Seeds must come in order.
func (s *Summary) Add(seed int64, c *sink.Counts) {
	t, counts, missed := &c.Tally, c.Tally.List(), 0
	if s.Seeds == 0 {
		s.FirstSeed = seed
		for _, count := range counts {
			s.Spreads = append(s.Spreads, Spread{count.Name, map[int64]int{}})
		}
	}
	for i, count := range counts {
		s.Spreads[i].Seeds[count.Value]++
	}
	s.addToBatch(t)
	if t.Missing == 0 {
		s.Complete++
	}
	if m := c.Migration; m != nil {
		s.addMigration(m)
		missed = m.MissedOld + m.MissedNew
	}
	badness := [...]int64{int64(len(c.Migration.Failed())), int64(missed), t.Missing, t.Unfinished, t.Stale, t.Empty + t.Partial + t.Redundant, t.FinishDelaySeconds}
	if s.Seeds++; s.Seeds == 1 || slices.Compare(badness[:], s.badness[:]) > 0 {
		s.WorstSeed, s.badness = seed, badness
	}
}

func (s *Summary) addMigration(m *sink.Migration) {
	if s.Held == nil {
		s.Held, s.MissedOld.Seeds, s.MissedNew.Seeds = map[string]int{}, map[int64]int{}, map[int64]int{}
	}
	s.MissedOld.Seeds[int64(m.MissedOld)]++
	s.MissedNew.Seeds[int64(m.MissedNew)]++
	for _, q := range m.Requirements {
		s.Held[q.ID] += map[bool]int{true: 1}[q.Passed]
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

// Spread returns the count of that name.
func (s *Summary) Spread(name string) Spread {
	return s.Spreads[slices.IndexFunc(s.Spreads, func(spread Spread) bool { return spread.Name == name })]
}

// CompleteShare returns the share of seeds with nothing missing.
func (s *Summary) CompleteShare() float64 { return float64(s.Complete) / float64(s.Seeds) }

// CompleteBounds returns the 95% Wilson interval of that share: how sure this many seeds make it.
func (s *Summary) CompleteBounds() (low, high float64) {
	if s.Certain {
		return s.CompleteShare(), s.CompleteShare()
	}
	const z = 1.96
	n, share := float64(s.Seeds), s.CompleteShare()
	centre, margin := share+z*z/(2*n), z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	low, high = (centre-margin)/(1+z*z/n), (centre+margin)/(1+z*z/n)
	// At the ends, rounding must not keep the share itself out.
	if s.Complete == 0 {
		low = 0
	}
	if s.Complete == s.Seeds {
		high = 1
	}
	return low, high
}

// Stats describes a spread. Its percentiles are by nearest rank.
type Stats struct {
	Mean float64 `json:"mean"`
	P50  int64   `json:"p50"`
	P95  int64   `json:"p95"`
	Max  int64   `json:"max"`
}

// Stats returns the spread's mean, percentiles and maximum.
func (s Spread) Stats() (stats Stats) {
	total, below := 0, 0
	for _, seeds := range s.Seeds {
		total += seeds
	}
	for _, value := range slices.Sorted(maps.Keys(s.Seeds)) {
		if 100*below < 50*total {
			stats.P50 = value
		}
		if 100*below < 95*total {
			stats.P95 = value
		}
		stats.Max, below = value, below+s.Seeds[value]
		stats.Mean += float64(value) * float64(s.Seeds[value])
	}
	stats.Mean /= float64(total)
	return stats
}
