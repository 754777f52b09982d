package scenarios_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

func TestMain(m *testing.M) { testtool.Seeded(m) }

const defaultSeed = 20260218

// simulate runs a scenario in memory, under settings as --set takes them.
func simulate(t rapid.TB, name string, seed int64, set ...string) *scenarios.Result {
	t.Helper()
	return simulateWith(t, name, scenarios.Options{Seed: &seed, Set: set})
}

func simulateWith(t rapid.TB, name string, with scenarios.Options) *scenarios.Result {
	t.Helper()
	result, err := load(t, name, with).Run(context.Background(), nil)
	if err != nil {
		t.Fatalf("run %s with %q: %v", name, with.Set, err)
	}
	return result
}

func load(t rapid.TB, name string, with scenarios.Options) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Load(name, with)
	if err != nil {
		t.Fatalf("load %s with %q: %v", name, with.Set, err)
	}
	return scenario
}

func expect[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(modelRow{}))
	if diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func drawOneOf(t *rapid.T, label string, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// tallyOf returns the counts of a result under their JSON names.
func tallyOf(result *scenarios.Result) map[string]int64 {
	tally := map[string]int64{}
	for _, count := range result.Tally.List() {
		tally[count.Name] = count.Value
	}
	return tally
}

// modelCountsOf is tallyOf without the counts that the tests' model does not have.
func modelCountsOf(result *scenarios.Result) map[string]int64 {
	tally := tallyOf(result)
	for _, name := range []string{"late", "outdated", "skipped_ticks", "peak_runs"} {
		delete(tally, name)
	}
	return tally
}

func figuresOf(result *scenarios.Result) modelFigures {
	rows := result.Rows
	return modelFigures{
		Moved:        rows.Moved,
		Target:       rows.Target,
		Missing:      rows.Missing,
		Wrong:        rows.Wrong,
		Extra:        rows.Extra,
		Consumption:  rows.Consumption,
		Presentation: result.Presentation,
		Deviation:    result.Deviation,
		Checks:       checkValues(result),
	}
}

// checkValues maps the name of each check to its value.
func checkValues(result *scenarios.Result) map[string]float64 {
	values := map[string]float64{}
	for _, check := range result.Checks {
		values[check.Name] = check.Value
	}
	return values
}

func failedChecks(result *scenarios.Result) (names []string) {
	for _, check := range result.Checks {
		if !check.Passed {
			names = append(names, check.Name)
		}
	}
	return names
}

// damage is how the target differs from the source's final rows.
type damage struct{ Missing, Wrong, Extra int }

func damageOf(result *scenarios.Result) damage {
	return damage{Missing: result.Rows.Missing, Wrong: result.Rows.Wrong, Extra: result.Rows.Extra}
}
