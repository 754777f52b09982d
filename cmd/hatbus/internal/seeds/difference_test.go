package seeds_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/sink"
)

// pair returns the summaries of two scenarios with deadlines, whose tallies under each seed come from draw.
func pair(count int, draw func() (before, after sink.Tally)) (baseline, changed *seeds.Summary) {
	baseline = &seeds.Summary{HasDeadline: true}
	changed = &seeds.Summary{HasDeadline: true}
	for seed := range int64(count) {
		before, after := draw()
		baseline.Add(seed, &sink.Counts{Tally: before})
		changed.Add(seed, &sink.Counts{Tally: after})
	}
	return baseline, changed
}

// lateDays draws how many of 100 days are late, each by a chance of its own.
func lateDays(random *rand.Rand, chance float64) sink.Tally {
	tally := sink.Tally{Periods: 100}
	for range tally.Periods {
		if random.Float64() < chance {
			tally.Late++
		}
	}
	return tally
}

func differenceIn(name string, baseline, changed *seeds.Summary) seeds.Difference {
	for _, d := range seeds.Differences(baseline, changed) {
		if d.Name == name {
			return d
		}
	}
	return seeds.Difference{Verdict: seeds.NoDifference}
}

func TestEqualScenariosHaveNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	baseline, same := pair(200, func() (before, after sink.Tally) {
		tally := lateDays(random, 0.1)
		return tally, tally
	})

	if got := seeds.Differences(baseline, same); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

// The differences are 1, 2, 3, 4 and 10, whose mean is 4 and whose standard error is the root of 2.5.
func TestTheIntervalIsStudents(t *testing.T) {
	gaps := []int64{1, 2, 3, 4, 10}
	baseline, changed := pair(len(gaps), func() (before, after sink.Tally) {
		before.Late = 100 * int64(len(gaps))
		after.Late = before.Late + gaps[0]
		gaps = gaps[1:]
		return before, after
	})

	got := differenceIn("late", baseline, changed)
	margin := 2.776 * math.Sqrt(2.5)
	if got.Mean != 4 || math.Abs(got.Low-(4-margin)) > 1e-9 || math.Abs(got.High-(4+margin)) > 1e-9 {
		t.Errorf("got %+v, want 4 ± %.3f", got, margin)
	}
	if got.Verdict != seeds.NoDifference {
		t.Errorf("the verdict is %s, though the interval holds zero", got.Verdict)
	}
}

func TestLuckIsTakenForADifferenceOneTimeInTwenty(t *testing.T) {
	tests := map[string]struct {
		seeds, trials int
		chance        float64
		low, high     float64
	}{
		"few seeds": {seeds: 8, trials: 1500, chance: 0.1, low: 0.03, high: 0.07},
		"many":      {seeds: 60, trials: 1000, chance: 0.1, low: 0.03, high: 0.07},
		// Where most seeds have no late day, the test may be more cautious than it says, but not less.
		"rare events": {seeds: 60, trials: 1000, chance: 0.0005, low: 0, high: 0.07},
	}
	for name, test := range tests {
		random := rand.New(rand.NewPCG(2, 2))
		alarms := 0
		for range test.trials {
			baseline, changed := pair(test.seeds, func() (before, after sink.Tally) {
				return lateDays(random, test.chance), lateDays(random, test.chance)
			})
			if differenceIn("late", baseline, changed).Verdict != seeds.NoDifference {
				alarms++
			}
		}

		rate := float64(alarms) / float64(test.trials)
		t.Logf("%s: %.1f%% false alarms", name, 100*rate)
		if rate < test.low || rate > test.high {
			t.Errorf("%s: the rate of false alarms is %.3f, want %v to %v", name, rate, test.low, test.high)
		}
	}
}

// Past 1,024 seeds they share batches, which are of unequal size unless the count is a multiple of that.
func TestBatchesKeepTheWidthOfTheInterval(t *testing.T) {
	for _, count := range []int{1024, 1500, 20_000} {
		random := rand.New(rand.NewPCG(3, 3))
		baseline, changed := pair(count, func() (before, after sink.Tally) {
			after.Late = 500 + int64(math.Round(50*random.NormFloat64()))
			return before, after
		})

		got := differenceIn("late", baseline, changed)
		want := 1.96 * 50 / math.Sqrt(float64(count))
		if margin := got.High - got.Mean; math.Abs(margin/want-1) > 0.08 {
			t.Errorf("%d seeds: the margin is %.3f, want about %.3f", count, margin, want)
		}
	}
}

// The seeds differ far more from one another than the scenarios do, so only pairing can find the change.
func TestASmallRealChangeIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	baseline, changed := pair(100, func() (before, after sink.Tally) {
		after.Late = random.Int64N(300)
		before.Late = after.Late + random.Int64N(2)
		return before, after
	})

	got := differenceIn("late", baseline, changed)
	if got.Verdict != seeds.Better || got.Low > -0.5 || got.High < -0.5 {
		t.Errorf("got %+v, want better by about 0.5", got)
	}
	if back := differenceIn("late", changed, baseline); back.Verdict != seeds.Worse {
		t.Errorf("the other way round it is %s", back.Verdict)
	}
	if best := seeds.Best([]*seeds.Summary{baseline, changed}); len(best) != 1 || best[0] != changed {
		t.Error("the scenario with fewer late periods is not the only best")
	}
}

func TestOneSeedShowsNothingUnlessNothingIsLeftToChance(t *testing.T) {
	baseline, changed := pair(1, func() (before, after sink.Tally) { return sink.Tally{Late: 90}, sink.Tally{} })
	if got := differenceIn("late", baseline, changed); got.Verdict != seeds.NoDifference || !math.IsInf(got.High, 1) {
		t.Errorf("by chance: got %+v", got)
	}

	baseline.Certain = true
	changed.Certain = true
	if got := differenceIn("late", baseline, changed); got.Verdict != seeds.Better || got.Low != got.High {
		t.Errorf("for certain: got %+v", got)
	}
}

func TestLosingPeriodsIsNoWayToBeSooner(t *testing.T) {
	baseline, changed := pair(20, func() (before, after sink.Tally) {
		before.DelaySeconds = 3600
		after.Missing = 1
		return before, after
	})

	if got := differenceIn("delay_seconds", baseline, changed); got.Verdict != seeds.NotComparable {
		t.Errorf("got %+v", got)
	}
}

func TestDroppingTheDeadlineIsNoWayToBeOnTime(t *testing.T) {
	baseline, changed := pair(20, func() (before, after sink.Tally) { return sink.Tally{Late: 5}, sink.Tally{} })
	changed.HasDeadline = false

	if got := seeds.Differences(baseline, changed); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
	if best := seeds.Best([]*seeds.Summary{baseline, changed}); len(best) != 2 {
		t.Error("they do not tie")
	}
}

func TestTheWorstSeedIsTheMostOftenLate(t *testing.T) {
	var s seeds.Summary
	for seed, tally := range []sink.Tally{{Late: 1, Partial: 9}, {Late: 2}, {FinishDelaySeconds: 999}} {
		s.Add(int64(seed), &sink.Counts{Tally: tally})
	}

	if s.WorstSeed != 1 {
		t.Errorf("the worst seed is %d, want 1", s.WorstSeed)
	}
}

func TestPairingTakesConstantMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}

	before := heap()
	baseline, changed := pair(
		200_000,
		func() (before, after sink.Tally) { return sink.Tally{Late: 2}, sink.Tally{Late: 1} },
	)
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("two summaries take %d bytes", grown)
	}
	if got := differenceIn("late", baseline, changed); got.Mean != -1 {
		t.Errorf("got %+v", got)
	}
}
