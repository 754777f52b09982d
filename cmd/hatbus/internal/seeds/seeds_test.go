package seeds_test

import (
	"fmt"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/sink"
)

func TestPercentilesAreByNearestRank(t *testing.T) {
	wants := map[int64]seeds.Stats{
		1:  {Mean: 1, P50: 1, P95: 1, Max: 1},
		2:  {Mean: 1.5, P50: 1, P95: 2, Max: 2},
		20: {Mean: 10.5, P50: 10, P95: 19, Max: 20},
		21: {Mean: 11, P50: 11, P95: 20, Max: 21},
	}
	for count, want := range wants {
		var s seeds.Summary
		for seed := range count {
			s.Add(seed, &sink.Counts{Tally: sink.Tally{Runs: count - seed}})
		}

		if got := s.Spread("runs").Stats(); got != want {
			t.Errorf("1 to %d: got %+v, want %+v", count, got, want)
		}
	}
}

func TestWorstSeedAndCompleteShare(t *testing.T) {
	var s seeds.Summary
	for seed := range int64(10) {
		tally := sink.Tally{Partial: 10 - seed}
		if seed == 4 || seed == 7 {
			tally = sink.Tally{Completeness: sink.Completeness{Missing: 1}}
		}
		s.Add(100+seed, &sink.Counts{Tally: tally})
	}

	if s.WorstSeed != 104 {
		t.Errorf("the worst seed is %d, want 104, the first that misses a period", s.WorstSeed)
	}

	low, high := s.CompleteBounds()
	got := fmt.Sprintf("%v, from %.4f to %.4f", s.CompleteShare(), low, high)
	want := "0.8, from 0.4902 to 0.9433"
	if got != want {
		t.Errorf("the complete share is %s, want %s", got, want)
	}
}
