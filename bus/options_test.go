package bus_test

// What a program passes is checked: an option that cannot work gives an error, and never a panic or a hang.

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestBadOptionsOfAScenario(t *testing.T) {
	overTheBus, _, _ := open(t, "")
	olay := must(scenarios.Load("olay", scenarios.Options{}))
	noTrigger := must(scenarios.Load("olay", scenarios.Options{NewTrigger: func() orchestrator.Trigger { return nil }}))
	outcomes := 0
	count := func(*scenarios.Outcome) error {
		outcomes++
		return nil
	}

	for _, on := range []*bus.Bus{nil, overTheBus} {
		wantError(t, olay.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2, Workers: -1}, count), "Workers is -1")
		wantError(t, olay.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2}, nil), "needs a function")
		for want, s := range map[string]*scenarios.Scenario{"NewTrigger returned nil": noTrigger, "scenarios.Load": {}, "is empty": nil} {
			_, err := s.Run(t.Context(), on)
			wantError(t, err, want)
			wantError(t, s.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2}, count), want)
		}

		if err := olay.Sweep(t.Context(), on, scenarios.Sweep{Seeds: 2, Workers: math.MaxInt}, count); err != nil {
			t.Errorf("with more workers than could run: %v", err)
		}
	}
	if outcomes != 4 {
		t.Errorf("got %d outcomes, want 2 from each of the sweeps that ran", outcomes)
	}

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
	on, _, _ := open(t, "")
	quiet := func(_ *event.Event, out []event.Event) ([]event.Event, error) { return out, nil }
	toSink := func(_ *event.Event, out []event.Event) ([]event.Event, error) {
		return append(out, event.Event{Kind: event.Waiting, Body: &event.Wait{}}), nil
	}
	for want, sim := range map[string]*bus.Simulation{
		"needs a Producer": nil,
		"an Orchestrator":  {Producer: quiet},
		"needs a Worker":   {Producer: quiet, Orchestrator: quiet, Tasks: []string{"a"}},
		"has no Sink":      {Producer: toSink, Orchestrator: quiet},
	} {
		wantError(t, bus.InMemory(t.Context(), sim), want)
		wantError(t, on.Run(t.Context(), sim), want)
	}

	simulate := func(context.Context, int, int) ([]byte, error) { return nil, nil }
	collect := func(int, []byte) error { return nil }
	for want, sweep := range map[string]*bus.Sweep{
		"needs Simulate": nil,
		"and Collect":    {Count: 1, Batch: 1, Simulate: simulate},
		"Batch 0":        {Count: 1, Simulate: simulate, Collect: collect},
		"Workers -1":     {Count: 1, Batch: 1, Workers: -1, Simulate: simulate, Collect: collect},
	} {
		wantError(t, bus.SweepInMemory(t.Context(), sweep), want)
		wantError(t, on.Sweep(t.Context(), sweep), want)
	}

	wantError(t, bus.Work(t.Context(), bus.Options{Server: on.URL()}, nil), "needs a Prepare")
	if err := must(bus.OpenQueue(nil)).Close(); err != nil {
		t.Errorf("a queue with no log: %v", err)
	}
}
