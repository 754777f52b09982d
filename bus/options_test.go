package bus_test

// What a program passes is checked: an option that cannot work gives an error, and never a panic or a hang.

import (
	"context"
	"math"
	"testing"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
)

func TestBadOptionsOfAScenario(t *testing.T) {
	olay := loadBuiltin("olay")
	nilTrigger := func() orchestrator.Trigger { return nil }
	badScenarios := map[string]*scenarios.Scenario{
		"NewTrigger returned nil": must(scenarios.Load("olay", scenarios.Options{NewTrigger: nilTrigger})),
		"scenarios.Load":          {},
		"is empty":                nil,
	}

	outcomes := 0
	count := func(*scenarios.Outcome) error {
		outcomes++
		return nil
	}

	for _, on := range []*bus.Bus{nil, openWatched(t, bus.Options{}).Bus} {
		wantError(t, olay.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2, Workers: -1}, count), "Workers is -1")
		wantError(t, olay.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2}, nil), "needs a function")

		for want, s := range badScenarios {
			_, err := s.Run(t.Context(), on)
			wantError(t, err, want)
			wantError(t, s.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2}, count), want)
		}

		if err := olay.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2, Workers: math.MaxInt}, count); err != nil {
			t.Errorf("with more workers than could run: %v", err)
		}
	}
	if outcomes != 4 {
		t.Errorf("got %d outcomes, want 2 from each of the batches that ran", outcomes)
	}
}

func TestABusThatIsNotOpen(t *testing.T) {
	olay := loadBuiltin("olay")
	_, err := olay.Run(t.Context(), &bus.Bus{})
	wantError(t, err, "bus.Open")

	closed := must(bus.Open(t.Context(), bus.Options{}))
	for range 2 {
		if err := closed.Close(); err != nil {
			t.Error(err)
		}
	}
	_, err = olay.Run(t.Context(), closed)
	wantError(t, err, "closed")
}

func TestBadOptionsOfTheWiring(t *testing.T) {
	on := openWatched(t, bus.Options{})

	sendToSink := func(_ *event.Event, out []event.Event) ([]event.Event, error) {
		return append(out, event.Event{Kind: event.Waiting, Body: &event.Wait{}}), nil
	}
	for want, sim := range map[string]*bus.Simulation{
		"needs a Producer": nil,
		"an Orchestrator":  {Producer: silentRole},
		"needs a Worker":   {Producer: silentRole, Orchestrator: silentRole, Tasks: []string{"a"}},
		"has no Sink":      {Producer: sendToSink, Orchestrator: silentRole},
	} {
		wantError(t, bus.InMemory(t.Context(), sim), want)
		wantError(t, on.Run(t.Context(), sim), want)
	}

	simulate := func(context.Context, int, int) ([]byte, error) { return nil, nil }
	collect := func(int, []byte) error { return nil }
	for want, batch := range map[string]*bus.Sweep{
		"needs Simulate": nil,
		"and Collect":    {Count: 1, Batch: 1, Simulate: simulate},
		"Batch 0":        {Count: 1, Simulate: simulate, Collect: collect},
		"Workers -1":     {Count: 1, Batch: 1, Workers: -1, Simulate: simulate, Collect: collect},
	} {
		wantError(t, bus.SweepInMemory(t.Context(), batch), want)
		wantError(t, on.Sweep(t.Context(), batch), want)
	}

	wantError(t, bus.Work(t.Context(), bus.Options{Server: on.URL()}, nil), "needs a Prepare")
}
