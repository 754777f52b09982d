package bus_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open starts a bus, with a client of its own as a user's tool would be.
func open(t *testing.T, store string) (*bus.Bus, *nats.Conn, jetstream.Stream) {
	t.Helper()
	on := must(bus.Open(t.Context(), bus.Options{Listen: "127.0.0.1:0", Store: store}))
	conn := must(nats.Connect(on.URL()))
	t.Cleanup(func() {
		conn.Close()
		if err := on.Close(); err != nil {
			t.Error(err)
		}
	})
	return on, conn, must(must(jetstream.New(conn)).Stream(t.Context(), "HATBUS"))
}

func loadText(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(scenarios.Load(path, scenarios.Options{}))
}

// busy has all that makes order matter: two sources, lost news, slots, retries and a task that waits for the day before.
const busy = `
calendar: {every: day, from: 2026-03-01, to: 2026-03-05}
sources:
  - {name: orders, draw: {chunks: {min: 2, max: 5}, lateness: {median: 2h, p95: 30h}}}
  - {name: refunds, draw: {chunks: 2, spacing: 1h}, notifications: {delay: 1m, duplicate: 0.3, lost: 0.3}}
triggers: [{kind: event}, {kind: sweep, every: 6h}]
tasks:
  - {name: ingest, duration: {median: 20m, p95: 3h}, fail: 0.2, retries: 1}
  - {name: balance, after: [ingest, balance@-1], duration: 10m}
slots: 3
`

// sameAsInMemory runs a scenario both ways and compares all of the two results.
func sameAsInMemory(t *testing.T, s *scenarios.Scenario, on *bus.Bus) *scenarios.Result {
	t.Helper()
	got := must(s.Run(t.Context(), on))
	if diff := cmp.Diff(must(s.Run(t.Context(), nil)), got); diff != "" {
		t.Errorf("%s differs (-in memory +over the bus):\n%s", s.Name(), diff)
	}
	return got
}

func TestOneResultAtAnyParallelism(t *testing.T) {
	for _, processors := range []int{1, 8} {
		t.Run(fmt.Sprint("GOMAXPROCS ", processors), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors))
			on, _, _ := open(t, "")
			for _, s := range []*scenarios.Scenario{must(scenarios.Load("olay", scenarios.Options{})), loadText(t, busy)} {
				if first, again := sameAsInMemory(t, s, on), sameAsInMemory(t, s, on); first.Digest != again.Digest {
					t.Errorf("%s: a repeat has the digest %s, not %s", s.Name(), again.Digest, first.Digest)
				}
			}
		})
	}
}

func TestDigestTellsRunsApart(t *testing.T) {
	seen := map[string]string{}
	for _, setting := range []string{"seed=1", "seed=2", "write=append", "tasks.al.duration=1ms", "triggers.quiet=1s"} {
		digest := must(must(scenarios.Load("olay", scenarios.Options{Set: []string{setting}})).Run(t.Context(), nil)).Digest
		if other, twice := seen[digest]; twice {
			t.Errorf("%s and %s have one digest", setting, other)
		}
		seen[digest] = setting
	}
}

func TestBurstAtOneInstantEnds(t *testing.T) {
	on, _, _ := open(t, "")
	result := sameAsInMemory(t, loadText(t, `
calendar: {from: 2026-03-01, to: 2026-03-01}
sources: [{draw: {chunks: 2000}}]
triggers: [{kind: event}]`), on)
	if tally := result.Tally; tally.Runs != 2000 || tally.Partial != 0 || tally.Redundant != 1999 {
		t.Errorf("got %+v, want 2000 runs that all see the whole load", tally)
	}
}

// Each event is larger than max_payload, and all of them together larger than the stream.
func TestRoundLargerThanTheStream(t *testing.T) {
	on, _, stream := open(t, "")
	const count = 44
	text, received := strings.Repeat("x", 3<<19), 0
	quiet := func(_ *event.Event, out []event.Event) ([]event.Event, error) { return out, nil }
	err := on.Run(t.Context(), &bus.Simulation{
		Name: "large", Orchestrator: quiet,
		Producer: func(_ *event.Event, out []event.Event) ([]event.Event, error) {
			for range count {
				out = append(out, event.Event{Kind: event.Waiting, Period: -1, Body: &event.Wait{For: text}})
			}
			return out, nil
		},
		Sink: func(e *event.Event, out []event.Event) ([]event.Event, error) {
			if e.Body.(*event.Wait).For == text {
				received++
			}
			return out, nil
		},
	})
	if err != nil || received != count {
		t.Errorf("the sink got %d of %d events whole; error %v", received, count, err)
	}
	if first := must(stream.Info(t.Context())).State.FirstSeq; first == 1 {
		t.Error("the stream dropped nothing, so the round did not test its bound")
	}
}

func TestRoleErrorEndsTheRun(t *testing.T) {
	on, _, _ := open(t, "")
	err := on.Run(t.Context(), &bus.Simulation{
		Name: "broken", Tasks: []string{"only"},
		Producer: func(_ *event.Event, out []event.Event) ([]event.Event, error) { return out, nil },
		Orchestrator: func(_ *event.Event, out []event.Event) ([]event.Event, error) {
			return append(out, event.Event{Kind: event.Task, Period: -1, Body: &event.Job{}}), nil
		},
		Source: func(event.Query) (event.Answer, error) { return event.Answer{}, errors.New("the source is down") },
		Worker: func(_ int, read event.Reader) event.Step {
			return func(_ *event.Event, out []event.Event) ([]event.Event, error) {
				_, err := read(event.Query{Ask: event.OnePeriod})
				return out, err
			}
		},
	})
	if err == nil || err.Error() != "the source is down" {
		t.Errorf("got %v, want the source's error", err)
	}
}

func TestNamesStayOneToken(t *testing.T) {
	on, _, stream := open(t, "")
	sameAsInMemory(t, loadText(t, `
name: "a.b >"
calendar: {from: 2026-03-01, to: 2026-03-01}
triggers: [{kind: event}]
tasks: [{name: public.orders}, {name: ">"}, {name: "a b"}, {name: sink}, {name: "../ç"}]`), on)
	subjects := must(stream.Info(t.Context(), jetstream.WithSubjectFilter("hatbus.*.task.*"))).State.Subjects
	const run = "hatbus.a%2Eb%20%3E.task."
	want := map[string]uint64{run + "public%2Eorders": 1, run + "%3E": 1, run + "a%20b": 1, run + "sink": 1, run + "%2E%2E%2F%C3%A7": 1}
	if diff := cmp.Diff(want, subjects); diff != "" {
		t.Error(diff)
	}
}

// What an interrupted run left unanswered in a store is not the next run's business.
func TestStoreAfterAnInterruptedRun(t *testing.T) {
	store, s := t.TempDir(), loadText(t, busy)
	t.Run("interrupted", func(t *testing.T) {
		on, conn, _ := open(t, store)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		must(conn.Subscribe("hatbus.*.task.ingest", func(*nats.Msg) { cancel() }))
		must(conn.RTT())
		long := loadText(t, strings.Replace(busy, "2026-03-05", "2036-03-05", 1))
		if _, err := long.Run(ctx, on); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want the run to be cancelled", err)
		}
	})
	on, _, stream := open(t, store)
	sameAsInMemory(t, s, on)
	starts := must(stream.Info(t.Context(), jetstream.WithSubjectFilter("hatbus.*.clock.start"))).State.Subjects
	if diff := cmp.Diff(map[string]uint64{"hatbus.scenario.clock.start": 1, "hatbus.scenario-2.clock.start": 1}, starts); diff != "" {
		t.Error(diff)
	}
}

func TestStoreOfALaterVersionIsRefused(t *testing.T) {
	store := t.TempDir()
	if err := os.WriteFile(filepath.Join(store, "hatbus-store.json"), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := bus.Open(t.Context(), bus.Options{Store: store}); err == nil || !strings.Contains(err.Error(), "has version 2") {
		t.Errorf("got %v, want the version named", err)
	}
}
