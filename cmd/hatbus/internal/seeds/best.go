package seeds

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/sink"
)

// maxBatches bounds the memory of a summary. Up to so many seeds, each is a batch of its own, and later seeds are
// dealt out among those batches.
const maxBatches = 1024

// score holds the counts that scenarios are ranked by, summed over some seeds. The most important comes first.
type score [5]float64

func scoreOf(t *sink.Tally) score {
	return score{float64(t.Missing), float64(t.Unfinished), float64(t.Stale), float64(t.Runs), float64(t.DelaySeconds)}
}

func (s *score) add(other score) {
	for i, count := range other {
		s[i] += count
	}
}

// addToBatch must be called before the seed is counted in s.Seeds.
func (s *Summary) addToBatch(t *sink.Tally) {
	if s.Seeds < maxBatches {
		s.batches = append(s.batches, score{})
	}
	s.batches[s.Seeds%maxBatches].add(scoreOf(t))
}

func (s *Summary) totalScore() []float64 {
	var total score
	for _, batch := range s.batches {
		total.add(batch)
	}
	return total[:]
}

// Best returns the scenario that misses least, then leaves least unfinished and stale, then takes the fewest runs, and
// then has the least delay. After it come all that the seeds cannot show to be worse. All must have had the same seeds.
func Best(all []*Summary) []*Summary {
	leader := slices.MinFunc(all, func(a, b *Summary) int { return slices.Compare(a.totalScore(), b.totalScore()) })

	best := []*Summary{leader}
	for _, other := range all {
		if other != leader && !leader.surelyBeats(other) {
			best = append(best, other)
		}
	}
	return best
}

// Equals reports whether two scenarios had the same counts under every seed, as far as they are ranked by them.
func (s *Summary) Equals(other *Summary) bool {
	return slices.Equal(s.batches, other.batches)
}

// surelyBeats goes by the first count whose difference is beyond the noise.
func (s *Summary) surelyBeats(other *Summary) bool {
	noiseless := s.Certain && other.Certain

	differences := make([]float64, len(s.batches))
	for count := range len(score{}) {
		sum := 0.0
		for i := range differences {
			differences[i] = other.batches[i][count] - s.batches[i][count]
			sum += differences[i]
		}

		if sum != 0 && (noiseless || isBeyondNoise(differences)) {
			return sum > 0
		}
	}
	return false
}

// isBeyondNoise is a paired t-test. Its level is 1%, so that the five counts together err about one time in twenty.
func isBeyondNoise(differences []float64) bool {
	if len(differences) < 2 {
		return false
	}

	n := float64(len(differences))
	var mean, variance float64
	for _, difference := range differences {
		mean += difference / n
	}
	for _, difference := range differences {
		variance += (difference - mean) * (difference - mean) / (n - 1)
	}

	// Counts are whole numbers, so a few seeds may agree by chance.
	// The variance is taken to be at least that of one seed in n being off by 1.
	variance = max(variance, 1/n)
	return math.Abs(mean) > criticalT(len(differences)-1)*math.Sqrt(variance/n)
}

// criticalT returns the 99.5th percentile of Student's t. Past the table it is the Cornish-Fisher expansion.
func criticalT(degreesOfFreedom int) float64 {
	table := []float64{63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169}
	if degreesOfFreedom <= len(table) {
		return table[degreesOfFreedom-1]
	}

	f := float64(degreesOfFreedom)
	return 2.576 + 4.917/f + 8.835/(f*f)
}
