package seeds

// This file keeps enough of each seed to pair it with the same seed of another scenario, in bounded memory.

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/sink"
)

// maxBatches bounds the memory of a summary. Up to so many seeds, each is a batch of its own, and later seeds are
// dealt out among those batches.
const maxBatches = 1024

// The names of the counts that only a migration has.
const (
	FailedRequirements = "failed_requirements"
	MissedOld          = "missed_mornings_legacy"
	MissedNew          = "missed_mornings_new"
)

// batch holds the sums over some seeds.
type batch struct {
	seeds              int
	tally              sink.Tally
	failedRequirements int64
	missedOld          int64
	missedNew          int64
}

// sum takes a name of sink.Tally.List, or that of a count that only a migration has.
func (b *batch) sum(name string) float64 {
	switch name {
	case FailedRequirements:
		return float64(b.failedRequirements)
	case MissedOld:
		return float64(b.missedOld)
	case MissedNew:
		return float64(b.missedNew)
	}

	counts := b.tally.List()
	index := slices.IndexFunc(counts, func(c sink.Count) bool { return c.Name == name })
	return float64(counts[index].Value)
}

// addToBatch must be called before the seed is counted in s.Seeds.
func (s *Summary) addToBatch(counts *sink.Counts) {
	if s.Seeds < maxBatches {
		s.batches = append(s.batches, batch{})
	}

	b := &s.batches[s.Seeds%maxBatches]
	b.seeds++
	b.tally.Add(&counts.Tally)
	if m := counts.Migration; m != nil {
		b.failedRequirements += int64(len(m.Failed()))
		b.missedOld += int64(m.MissedOld)
		b.missedNew += int64(m.MissedNew)
	}
}

// total returns the sum of a count over all seeds.
func (s *Summary) total(name string) float64 {
	var total float64
	for i := range s.batches {
		total += s.batches[i].sum(name)
	}
	return total
}

// gap is how much more of a count one scenario has than another, under the same seed.
type gap struct {
	mean float64
	// differs is set if some batch has a gap, even if the mean is zero.
	differs bool
	// certain is set if neither scenario leaves anything to chance.
	certain bool

	standardError    float64
	degreesOfFreedom int
}

// gapOf pairs the batches of two scenarios that have had the same seeds.
func gapOf(name string, from, to *Summary) gap {
	g := gap{certain: from.Certain && to.Certain, degreesOfFreedom: len(from.batches) - 1}
	seeds := float64(from.Seeds)

	sums := make([]float64, len(from.batches))
	var total float64
	for i := range sums {
		sums[i] = to.batches[i].sum(name) - from.batches[i].sum(name)
		total += sums[i]
		g.differs = g.differs || sums[i] != 0
	}
	g.mean = total / seeds

	// The sum of a batch varies as much as all its seeds together, so this is the variance of one seed.
	var variance float64
	for i, sum := range sums {
		size := float64(from.batches[i].seeds)
		deviation := sum - size*g.mean
		variance += deviation * deviation / size / float64(max(g.degreesOfFreedom, 1))
	}

	// Counts are whole numbers, so a few seeds may agree by chance.
	// The variance is taken to be at least that of one seed in all being off by 1.
	variance = max(variance, 1/seeds)
	g.standardError = math.Sqrt(variance / seeds)
	return g
}

// margin returns half the width of the mean's interval. It is infinite after a single seed.
func (g gap) margin(level *confidence) float64 {
	switch {
	case g.certain:
		return 0
	case g.degreesOfFreedom < 1:
		return math.Inf(1)
	}
	return level.criticalT(g.degreesOfFreedom) * g.standardError
}

// isBeyondNoise is a paired t-test.
func (g gap) isBeyondNoise(level *confidence) bool {
	return math.Abs(g.mean) > g.margin(level)
}

// confidence holds the two-sided critical values of Student's t for one level.
type confidence struct {
	// table starts at one degree of freedom.
	table []float64
	// Past the table, the Cornish-Fisher expansion gives normal + first/f + second/f² for f degrees.
	normal float64
	first  float64
	second float64
}

var (
	confidence95 = &confidence{
		table:  []float64{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228},
		normal: 1.960,
		first:  2.372,
		second: 2.823,
	}
	confidence99 = &confidence{
		table:  []float64{63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169},
		normal: 2.576,
		first:  4.917,
		second: 8.835,
	}
)

func (c *confidence) criticalT(degreesOfFreedom int) float64 {
	if degreesOfFreedom <= len(c.table) {
		return c.table[degreesOfFreedom-1]
	}

	f := float64(degreesOfFreedom)
	return c.normal + c.first/f + c.second/(f*f)
}
