package seeds

import (
	"maps"
	"slices"
)

// Spread is one count over the seeds.
type Spread struct {
	Name string
	// Seeds says how many seeds gave each value.
	Seeds map[int64]int
}

func newSpread(name string) Spread {
	return Spread{Name: name, Seeds: map[int64]int{}}
}

// Stats describes a spread. Its percentiles are by nearest rank.
type Stats struct {
	Mean float64 `json:"mean"`
	P50  int64   `json:"p50"`
	P95  int64   `json:"p95"`
	Max  int64   `json:"max"`
}

// Stats returns the spread's mean, percentiles and maximum.
func (s Spread) Stats() Stats {
	total := 0
	for _, seeds := range s.Seeds {
		total += seeds
	}

	var (
		stats Stats
		sum   float64
		// below counts the seeds that gave less than the value in hand.
		below int
	)
	for _, value := range slices.Sorted(maps.Keys(s.Seeds)) {
		if 100*below < 50*total {
			stats.P50 = value
		}
		if 100*below < 95*total {
			stats.P95 = value
		}
		stats.Max = value

		sum += float64(value) * float64(s.Seeds[value])
		below += s.Seeds[value]
	}

	stats.Mean = sum / float64(total)
	return stats
}
