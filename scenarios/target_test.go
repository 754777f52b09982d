package scenarios_test

import (
	"context"
	"slices"

	"pgregory.net/rapid"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/scenarios/internal/meters"
)

// simulateAndReadTarget also returns the first row of each key in the target.
// It reads them as ayikla would: by the last versions that the sink reported for al.
func simulateAndReadTarget(
	t rapid.TB, name string, seed int64, trigger string, set ...string,
) (*scenarios.Result, modelTable) {
	t.Helper()
	sim, store := load(t, name, scenarios.Options{Seed: &seed, Triggers: []string{trigger}, Set: set}).Wire()

	latest := map[int]event.Output{}
	orchestrate := sim.Orchestrator
	sim.Orchestrator = func(e *event.Event, out []event.Event) ([]event.Event, error) {
		commit, ok := e.Body.(*event.Commit)
		if ok && sim.Tasks[e.Of] == "al" {
			for _, output := range commit.Outputs {
				latest[int(output.Period)] = output
			}
		}
		return orchestrate(e, out)
	}
	if err := bus.InMemory(context.Background(), sim); err != nil {
		t.Fatalf("run %s with %q: %v", name, set, err)
	}

	target := modelTable{}
	for period, output := range latest {
		answer, err := store.Read(event.Query{Ask: event.Stored, Output: output})
		if err != nil {
			t.Fatal(err)
		}
		stored, err := event.Open[meters.Output](answer.Rows)
		if err != nil {
			t.Fatal(err)
		}

		// Going backwards leaves the first row of a repeated key.
		for _, row := range slices.Backward(stored.Rows) {
			key := modelKey{subscriber: int(row.Key), period: period}
			target[key] = modelRow{region: row.Value.Region().String(), index: int(row.Value.Index())}
		}
	}
	return &scenarios.Result{Result: store.Result()}, target
}
