package scenarios_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

func openBus(t *testing.T) *bus.Bus {
	t.Helper()
	on, err := bus.Open(t.Context(), bus.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { expect(t, "close", on.Close(), nil) })
	return on
}

func sweep(t rapid.TB, s *scenarios.Scenario, on *bus.Bus, sweep scenarios.Sweep) (all []scenarios.Outcome) {
	t.Helper()
	collect := func(o *scenarios.Outcome) error {
		all = append(all, *o)
		return nil
	}
	if err := s.Sweep(context.Background(), on, sweep, collect); err != nil {
		t.Fatal(err)
	}
	return all
}

// sweepEqualsBus compares the last seed of a sweep with a run over the bus. The last one reuses the memory of the
// seeds before it, so it would show what they left behind.
func sweepEqualsBus(t rapid.TB, s *scenarios.Scenario, on *bus.Bus) {
	t.Helper()
	const seeds = 12
	want, err := s.AtSeed(s.Seed()+seeds-1).Run(context.Background(), on)
	if err != nil {
		t.Fatal(err)
	}

	full := sweep(t, s, on, scenarios.Sweep{Seeds: seeds, Full: true, Workers: 1})[seeds-1]
	expect(t, "the full outcome", full, scenarios.Outcome{Seed: want.Seed, Digest: want.Digest, Counts: want.Counts})

	brief := sweep(t, s, on, scenarios.Sweep{Seeds: seeds, Workers: 1})[seeds-1]
	expect(t, "the brief tally", brief.Tally, want.Tally)
	rowsDiffer := want.Rows != nil && brief.Rows.Consumption != want.Rows.Consumption
	if brief.Digest != "" || brief.Checks != nil || rowsDiffer {
		t.Errorf("the brief outcome is %+v", brief)
	}
}

func TestSweepAndBusGiveOneDigest(t *testing.T) {
	testtool.Slow(t, "it runs many scenarios over the bus")
	on := openBus(t)
	all, err := scenarios.Builtins()
	if err != nil {
		t.Fatal(err)
	}
	for _, builtin := range all {
		s := load(t, builtin.Name, scenarios.Options{})
		if !s.IsMigration() {
			sweepEqualsBus(t, s, on)
		}
	}

	for example := range 15 {
		path := anyPipeline.Example(example).save(t, t.TempDir())
		sweepEqualsBus(t, load(t, path, scenarios.Options{}), on)
	}
}

func TestSweepIsTheSameOnAnyNumberOfWorkers(t *testing.T) {
	const (
		path      = "../examples/orders.yaml"
		firstSeed = 42
		seeds     = 20
	)
	s := load(t, path, scenarios.Options{})
	on := openBus(t)
	triggers := []string{"event", "[{kind: schedule}, {kind: sweep, every: 1d}]"}

	// The outcomes come in order of variant, and then of seed.
	want := sweep(t, s, nil, scenarios.Sweep{Seeds: seeds, Triggers: triggers, Workers: 1})
	for i, outcome := range want {
		expect(t, "variant", outcome.Variant, i/seeds)
		expect(t, "seed", outcome.Seed, int64(firstSeed+i%seeds))
	}

	alone := simulateWith(t, path, scenarios.Options{Seed: new(int64(firstSeed + 3)), Triggers: triggers[1:]})
	expect(t, "the second variant at the fourth seed", want[seeds+3].Tally, alone.Tally)

	for _, workers := range []int{2, 7} {
		parallel := scenarios.Sweep{Seeds: seeds, Triggers: triggers, Workers: workers}
		expect(t, "in memory", sweep(t, s, nil, parallel), want)
		expect(t, "over the bus", sweep(t, s, on, parallel), want)
	}
}

func TestSweepStopsAtTheCallersError(t *testing.T) {
	enough := errors.New("enough")
	for _, on := range []*bus.Bus{nil, openBus(t)} {
		calls := 0
		refuse := func(*scenarios.Outcome) error {
			calls++
			return enough
		}

		err := load(t, "olay", scenarios.Options{}).Sweep(t.Context(), on, scenarios.Sweep{Seeds: 1_000_000}, refuse)
		if !errors.Is(err, enough) || calls != 1 {
			t.Errorf("got %v after %d calls", err, calls)
		}
	}
}

func TestTextRunsAsItIs(t *testing.T) {
	testtool.Slow(t, "it runs every built-in scenario twice")
	for path := range goodFiles(t) {
		if !loadsAsShipped(path) {
			continue
		}

		with := scenarios.Options{Set: []string{"slots=2"}}
		if load(t, path, with).IsMigration() {
			with = smallEstate(with.Set...)
		}

		saved := saveScenario(t, "")
		text, err := load(t, path, with).Text(filepath.Dir(saved), "")
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(saved, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}

		expect(t, text, simulateWith(t, saved, scenarios.Options{}).Digest, simulateWith(t, path, with).Digest)
	}
}
