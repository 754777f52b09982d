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
	if err := s.Sweep(context.Background(), on, sweep, func(o *scenarios.Outcome) error {
		all = append(all, *o)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

// sweepEqualsBus holds the last of a sweep's seeds, whose memory others have used before it, to a run over the bus.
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
	if brief.Digest != "" || brief.Checks != nil || want.Rows != nil && brief.Rows.Consumption != want.Rows.Consumption {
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
		if s := load(t, builtin.Name, scenarios.Options{}); !s.IsMigration() {
			sweepEqualsBus(t, s, on)
		}
	}
	for example := range 15 {
		sweepEqualsBus(t, load(t, anyPipeline.Example(example).save(t, t.TempDir()), scenarios.Options{}), on)
	}
}

func TestSweepIsTheSameOnAnyNumberOfWorkers(t *testing.T) {
	s, on := load(t, "../examples/orders.yaml", scenarios.Options{}), openBus(t)
	triggers := []string{"event", "[{kind: schedule}, {kind: sweep, every: 1d}]"}
	want := sweep(t, s, nil, scenarios.Sweep{Seeds: 20, Triggers: triggers, Workers: 1})
	for i, o := range want {
		expect(t, "order", [2]int64{int64(o.Variant), o.Seed}, [2]int64{int64(i / 20), 42 + int64(i%20)})
	}
	expect(t, "a variant", want[23].Tally, simulateWith(t, "../examples/orders.yaml", scenarios.Options{Seed: new(int64(45)), Triggers: triggers[1:]}).Tally)
	for _, workers := range []int{2, 7} {
		expect(t, "in memory", sweep(t, s, nil, scenarios.Sweep{Seeds: 20, Triggers: triggers, Workers: workers}), want)
		expect(t, "over the bus", sweep(t, s, on, scenarios.Sweep{Seeds: 20, Triggers: triggers, Workers: workers}), want)
	}
}

func TestSweepStopsAtTheCallersError(t *testing.T) {
	enough := errors.New("enough")
	for _, on := range []*bus.Bus{nil, openBus(t)} {
		calls := 0
		err := load(t, "olay", scenarios.Options{}).Sweep(t.Context(), on, scenarios.Sweep{Seeds: 1_000_000}, func(*scenarios.Outcome) error {
			calls++
			return enough
		})
		if !errors.Is(err, enough) || calls != 1 {
			t.Errorf("got %v after %d calls", err, calls)
		}
	}
}

func TestTextRunsAsItIs(t *testing.T) {
	testtool.Slow(t, "it runs every built-in scenario twice")
	for path := range goodFiles(t) {
		with := scenarios.Options{Set: []string{"slots=2"}}
		if load(t, path, with).IsMigration() {
			with = smallEstate(with.Set...)
		}
		saved := saveScenario(t, "")
		text, err := load(t, path, with).Text(filepath.Dir(saved), "")
		if err != nil || os.WriteFile(saved, []byte(text), 0o600) != nil {
			t.Fatal(err)
		}
		expect(t, text, simulateWith(t, saved, scenarios.Options{}).Digest, simulateWith(t, path, with).Digest)
	}
}
