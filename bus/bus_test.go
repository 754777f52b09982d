package bus_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios"
)

func TestOneResultAtAnyParallelism(t *testing.T) {
	for _, processors := range []int{1, 8} {
		t.Run(fmt.Sprint("GOMAXPROCS ", processors), func(t *testing.T) {
			previous := runtime.GOMAXPROCS(processors)
			defer runtime.GOMAXPROCS(previous)

			on := openWatched(t, bus.Options{})
			for _, s := range []*scenarios.Scenario{loadBuiltin("olay"), loadText(t, busyScenario)} {
				first := on.runAndCompare(t, s)
				again := on.runAndCompare(t, s)
				if first.Digest != again.Digest {
					t.Errorf("%s: a repeat has the digest %s, not %s", s.Name(), again.Digest, first.Digest)
				}
			}
		})
	}
}

func TestDigestTellsRunsApart(t *testing.T) {
	settings := []string{"seed=1", "seed=2", "write=append", "tasks.al.duration=1ms", "triggers.quiet=1s"}

	settingOf := map[string]string{}
	for _, setting := range settings {
		digest := must(loadBuiltin("olay", setting).Run(t.Context(), nil)).Digest
		if other, ok := settingOf[digest]; ok {
			t.Errorf("%s and %s have one digest", setting, other)
		}
		settingOf[digest] = setting
	}
}

func TestBurstAtOneInstantEnds(t *testing.T) {
	s := loadText(t, `
calendar: {from: 2026-03-01, to: 2026-03-01}
sources: [{draw: {chunks: 2000}}]
triggers: [{kind: event}]`)

	tally := openWatched(t, bus.Options{}).runAndCompare(t, s).Tally
	if tally.Runs != 2000 || tally.Partial != 0 || tally.Redundant != 1999 {
		t.Errorf("got %+v, want 2000 runs that all see the whole load", tally)
	}
}

// Each event is larger than max_payload, and all of them together are larger than the stream.
func TestRoundLargerThanTheStream(t *testing.T) {
	const count = 44
	text := strings.Repeat("x", 1536<<10)

	producer := func(_ *event.Event, out []event.Event) ([]event.Event, error) {
		for range count {
			out = append(out, event.Event{Kind: event.Waiting, Period: -1, Body: &event.Wait{For: text}})
		}
		return out, nil
	}
	received := 0
	sink := func(e *event.Event, out []event.Event) ([]event.Event, error) {
		if e.Body.(*event.Wait).For == text {
			received++
		}
		return out, nil
	}

	on := openWatched(t, bus.Options{})
	err := on.Run(t.Context(), &bus.Simulation{Name: "large", Producer: producer, Orchestrator: silentRole, Sink: sink})
	if err != nil || received != count {
		t.Errorf("the sink got %d of %d events whole; error %v", received, count, err)
	}
	if must(on.stream.Info(t.Context())).State.FirstSeq == 1 {
		t.Error("the stream dropped nothing, so the round did not test its limit")
	}
}

func TestRoleErrorEndsTheRun(t *testing.T) {
	sim := &bus.Simulation{
		Name:     "broken",
		Tasks:    []string{"only"},
		Producer: silentRole,
		Orchestrator: func(_ *event.Event, out []event.Event) ([]event.Event, error) {
			return append(out, event.Event{Kind: event.Task, Period: -1, Body: &event.Job{}}), nil
		},
		Worker: func(_ int, read event.Reader) event.Step {
			return func(_ *event.Event, out []event.Event) ([]event.Event, error) {
				_, err := read(event.Query{Ask: event.OnePeriod})
				return out, err
			}
		},
		Source: func(event.Query) (event.Answer, error) {
			return event.Answer{}, errors.New("the source is down")
		},
	}

	err := openWatched(t, bus.Options{}).Run(t.Context(), sim)
	if err == nil || err.Error() != "the source is down" {
		t.Errorf("got %v, want the source's error", err)
	}
}

func TestNamesStayOneToken(t *testing.T) {
	on := openWatched(t, bus.Options{})
	on.runAndCompare(t, loadText(t, `
name: "a.b >"
calendar: {from: 2026-03-01, to: 2026-03-01}
triggers: [{kind: event}]
tasks: [{name: public.orders}, {name: ">"}, {name: "a b"}, {name: sink}, {name: "../ç"}]`))

	want := map[string]uint64{
		"hatbus.a%2Eb%20%3E.task.public%2Eorders": 1,
		"hatbus.a%2Eb%20%3E.task.%3E":             1,
		"hatbus.a%2Eb%20%3E.task.a%20b":           1,
		"hatbus.a%2Eb%20%3E.task.sink":            1,
		"hatbus.a%2Eb%20%3E.task.%2E%2E%2F%C3%A7": 1,
	}
	if diff := cmp.Diff(want, on.subjects(t, "hatbus.*.task.*")); diff != "" {
		t.Error(diff)
	}
}
