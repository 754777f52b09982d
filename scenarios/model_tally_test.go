package scenarios_test

// The model's tally: every count by brute force, for tasks that take no time.

import (
	"maps"
	"slices"
	"time"
)

// modelVersion is one version of a chunk.
type modelVersion struct {
	at    time.Time
	chunk string
}

// modelPeriod is all that happened to one period. Its lists are in order of time.
type modelPeriod struct {
	versions []modelVersion
	// runs were started for this period. reads are the instants at which any run took its rows.
	runs, reads []time.Time
}

// visible returns how many versions of each chunk have landed by an instant.
func (p modelPeriod) visible(at time.Time) map[string]int {
	seen := map[string]int{}
	for _, version := range p.versions {
		if !version.at.After(at) {
			seen[version.chunk]++
		}
	}
	return seen
}

var modelEndOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// modelTally returns the counts under their JSON names. due must go on past the last period.
func modelTally(periods []modelPeriod, due func(period int) time.Time) map[string]int64 {
	tally := map[string]int64{
		"periods": int64(len(periods)), "runs": 0, "empty": 0, "partial": 0, "duplicate": 0, "redundant": 0,
		"missing": 0, "stale": 0, "absent": 0, "delay_periods": 0, "delay_seconds": 0,
	}

	for index, p := range periods {
		p.countRuns(tally)

		load := p.visible(modelEndOfTime)
		// whole is the first read that saw every chunk.
		whole := slices.IndexFunc(p.reads, func(at time.Time) bool { return len(p.visible(at)) == len(load) })
		switch {
		case len(load) == 0:
			tally["absent"]++
		case whole < 0:
			tally["missing"]++
		default:
			lastRead := p.reads[len(p.reads)-1]
			if !maps.Equal(p.visible(lastRead), load) {
				tally["stale"]++
			}

			tally["delay_seconds"] += max(p.reads[whole].Unix()-due(index).Unix(), 0)
			for later := index + 1; !due(later).After(p.reads[whole]); later++ {
				tally["delay_periods"]++
			}
		}
	}
	return tally
}

func (p modelPeriod) countRuns(tally map[string]int64) {
	if len(p.runs) > 1 {
		tally["duplicate"]++
	}

	var before map[string]int
	for _, at := range p.runs {
		seen := p.visible(at)
		tally["runs"]++
		if len(seen) == 0 {
			tally["empty"]++
		} else if len(seen) < len(p.visible(modelEndOfTime)) {
			tally["partial"]++
		}
		if len(seen) > 0 && maps.Equal(seen, before) {
			tally["redundant"]++
		}
		before = seen
	}
}
