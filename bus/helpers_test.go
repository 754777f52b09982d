package bus_test

import (
	"os"
	"path/filepath"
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

// busyScenario has all that makes order matter: two sources, lost and doubled notifications, slots, retries,
// and a task that waits for the day before.
const busyScenario = `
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// watchedBus is a bus with a second client, which sees it as a user's tool would.
type watchedBus struct {
	*bus.Bus
	conn   *nats.Conn
	stream jetstream.Stream
}

// openWatched starts an embedded server on loopback, until the test ends.
func openWatched(t *testing.T, options bus.Options) *watchedBus {
	t.Helper()
	options.Listen = "127.0.0.1:0"
	on := must(bus.Open(t.Context(), options))
	conn := must(nats.Connect(on.URL()))
	t.Cleanup(func() {
		conn.Close()
		if err := on.Close(); err != nil {
			t.Error(err)
		}
	})

	js := must(jetstream.New(conn))
	return &watchedBus{Bus: on, conn: conn, stream: must(js.Stream(t.Context(), "HATBUS"))}
}

// subjects returns the stream's count of messages on each subject that matches a filter.
func (w *watchedBus) subjects(t *testing.T, filter string) map[string]uint64 {
	t.Helper()
	return must(w.stream.Info(t.Context(), jetstream.WithSubjectFilter(filter))).State.Subjects
}

// flush returns once the server knows of the second client's subscriptions.
func (w *watchedBus) flush(t *testing.T) {
	t.Helper()
	if err := w.conn.Flush(); err != nil {
		t.Fatal(err)
	}
}

// runAndCompare runs a scenario over the bus, and demands the very result that it has in memory.
func (w *watchedBus) runAndCompare(t *testing.T, s *scenarios.Scenario) *scenarios.Result {
	t.Helper()
	got := must(s.Run(t.Context(), w.Bus))
	want := must(s.Run(t.Context(), nil))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s differs (-in memory +over the bus):\n%s", s.Name(), diff)
	}
	return got
}

func loadBuiltin(name string, settings ...string) *scenarios.Scenario {
	return must(scenarios.Load(name, scenarios.Options{Set: settings}))
}

func loadText(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(scenarios.Load(path, scenarios.Options{}))
}

// silentRole answers every event with nothing.
func silentRole(_ *event.Event, out []event.Event) ([]event.Event, error) { return out, nil }
