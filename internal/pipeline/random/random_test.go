package random_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/random"
)

func TestTheFirstWordsOfTheDefaultSeed(t *testing.T) {
	word := random.NewWord(20260218)
	for _, want := range []uint32{4164136966, 2680637357, 3221325096} {
		got := word.Float()
		if uint32(word) != want || got != float64(want)/(1<<32) {
			t.Errorf("drew %v and left %d, want %d / 2³²", got, word, want)
		}
	}
}

func TestBelowIsTheFloorOfAScaledFloat(t *testing.T) {
	a := random.NewWord(7)
	b := random.NewWord(7)
	for n := 1; n <= 60000; n += 59 {
		got := a.Below(n)
		want := int(float64(n) * b.Float())
		if got != want {
			t.Fatalf("below %d: got %d, want %d", n, got, want)
		}
	}
}

// Stored scenarios depend on these sequences, so they may never change.
func TestAStreamIsSplitMix64(t *testing.T) {
	var stream random.Stream
	for _, word := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		got := stream.Between(0, math.MaxInt64)
		want := int64(word & math.MaxInt64)
		if got != want {
			t.Errorf("got %#x, want %#x", got, want)
		}
	}
}

func TestBranchesDiffer(t *testing.T) {
	root := random.Stream(1)
	branches := []random.Stream{
		root, root.Split(0), root.Split(1),
		root.Named(""), root.Named("ab"), root.Named("ba"), root.Named("a").Named("b"),
	}

	distinct := slices.Compact(slices.Sorted(slices.Values(branches)))
	if len(distinct) != len(branches) {
		t.Errorf("some of %v are the same", branches)
	}
}

func TestDrawsFollowTheirDistributions(t *testing.T) {
	const draws = 20000
	stream := random.Stream(1)
	for _, c := range []struct {
		name  string
		holds func() bool
		share float64
	}{
		{name: "a chance of 0", holds: func() bool { return stream.Chance(0) }, share: 0},
		{name: "a chance of 0.3", holds: func() bool { return stream.Chance(0.3) }, share: 0.3},
		{name: "a chance of 1", holds: func() bool { return stream.Chance(1) }, share: 1},
		{name: "the lowest of 1 to 4", holds: func() bool { return stream.Between(1, 4) == 1 }, share: 0.25},
		{name: "the highest of 1 to 4", holds: func() bool { return stream.Between(1, 4) == 4 }, share: 0.25},
		{name: "below the median", holds: func() bool { return stream.LogNormal(20, 180) < 20 }, share: 0.5},
		{name: "below the p95", holds: func() bool { return stream.LogNormal(20, 180) < 180 }, share: 0.95},
	} {
		count := 0.0
		for range draws {
			if c.holds() {
				count++
			}
		}

		fourSigma := 4 * math.Sqrt(c.share*(1-c.share)/draws)
		if math.Abs(count/draws-c.share) > fourSigma {
			t.Errorf("%s: a share of %v, want %v", c.name, count/draws, c.share)
		}
	}
}
