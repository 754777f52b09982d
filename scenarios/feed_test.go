package scenarios_test

import (
	"errors"
	"testing"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios"
)

func TestOnlyTheLogMethodWorksWithoutReadingTheSource(t *testing.T) {
	errUnreachable := errors.New("the source is unreachable")
	for _, method := range everyMethod {
		sim, store := load(t, "silme", scenarios.Options{Set: []string{"ingest.method=" + method}}).Wire()
		sim.Source = func(event.Query) (event.Answer, error) { return event.Answer{}, errUnreachable }

		err := bus.InMemory(t.Context(), sim)
		if method != "log" {
			expect(t, method+" fails", errors.Is(err, errUnreachable), true)
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "result", store.Result(), simulate(t, "silme", defaultSeed, "ingest.method=log").Result)
	}
}

func TestTheLogMethodTakesNothingWithoutTheChangeEvents(t *testing.T) {
	for method, moved := range map[string]int{"log": 0, "full": 15560} {
		sim, store := load(t, "degisiklik", scenarios.Options{Set: []string{"ingest.method=" + method}}).Wire()
		sim.Sink = func(e *event.Event, out []event.Event) ([]event.Event, error) {
			if e.Kind == event.Changed {
				return out, nil
			}
			return store.Step(e, out)
		}

		if err := bus.InMemory(t.Context(), sim); err != nil {
			t.Fatal(err)
		}

		expect(t, method+": runs", store.Result().Tally.Runs, 12)
		expect(t, method+": moved", store.Result().Rows.Moved, moved)
	}
}
