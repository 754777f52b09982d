package tune

import (
	"math"
	"testing"

	"github.com/hatbus/hatbus/sink"
)

// The weights are those that docs/reference/tune.md states. Each tally is the sum over two seeds of ten periods.
func TestWhatOnlyAStrictJudgeCounts(t *testing.T) {
	plain := judge{periodLength: day, seeds: 2}
	strict := plain
	strict.isStrict = true
	best := sink.Tally{Periods: 20, Runs: 20, PeakRuns: 2}

	tests := []struct {
		tally sink.Tally
		cost  float64
	}{
		{tally: sink.Tally{Periods: 20, Runs: 20, PeakRuns: 2, Late: 2}, cost: 3},
		{tally: sink.Tally{Periods: 20, Runs: 20, PeakRuns: 2, Partial: 2}, cost: 1.2},
		{tally: sink.Tally{Periods: 20, Runs: 20, PeakRuns: 16}, cost: 1.3},
	}
	for _, test := range tests {
		if got := strict.cost(&test.tally); math.Abs(got-test.cost) > 1e-9 || strict.noWorse(&test.tally, &best) {
			t.Errorf("%+v costs %v, want %v and a worse place on the front", test.tally, got, test.cost)
		}
		if plain.cost(&test.tally) != 1 || !plain.noWorse(&test.tally, &best) {
			t.Errorf("%+v counts for a judge that is not strict", test.tally)
		}
	}
}
