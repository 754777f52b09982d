package bus_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/bus"
)

// The events that an interrupted run left unanswered in a store must not reach the next run.
func TestStoreAfterAnInterruptedRun(t *testing.T) {
	options := bus.Options{Store: t.TempDir()}

	// The subtest closes its bus, and so unlocks the store.
	t.Run("interrupted", func(t *testing.T) {
		on := openWatched(t, options)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		must(on.conn.Subscribe("hatbus.*.task.ingest", func(*nats.Msg) { cancel() }))
		on.flush(t)

		tenYears := loadText(t, strings.Replace(busyScenario, "2026-03-05", "2036-03-05", 1))
		if _, err := tenYears.Run(ctx, on.Bus); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want the run to be cancelled", err)
		}
	})

	on := openWatched(t, options)
	on.runAndCompare(t, loadText(t, busyScenario))

	want := map[string]uint64{"hatbus.scenario.clock.start": 1, "hatbus.scenario-2.clock.start": 1}
	if diff := cmp.Diff(want, on.subjects(t, "hatbus.*.clock.start")); diff != "" {
		t.Error(diff)
	}
}

func TestStoreOfALaterVersionIsRefused(t *testing.T) {
	store := t.TempDir()
	if err := os.WriteFile(filepath.Join(store, "hatbus-store.json"), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}

	_, err := bus.Open(t.Context(), bus.Options{Store: store})
	wantError(t, err, "has version 2")
}
