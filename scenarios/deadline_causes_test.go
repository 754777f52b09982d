package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// In each case the data comes an hour after it is due, which leaves hours until the deadline.
func TestWhatKeptATaskFromFinishing(t *testing.T) {
	const common = `
calendar: {every: day, from: 2026-01-01, to: 2026-01-01}
sources: [{name: orders, draw: {lateness: 1h}}]
`
	const tasks = `tasks: [%s, {name: report, after: [load], deadline: "+1d 07:00"}]`

	tests := map[string]struct {
		settings string
		load     string
		want     sink.Cause
	}{
		"a task fails": {
			settings: "triggers: [{kind: event}]",
			load:     "{name: load, fail: 1}",
			want:     sink.Cause{Kind: sink.ByFailure, Task: "load"},
		},
		"the run is too early": {
			settings: "triggers: [{kind: schedule}]",
			load:     "{name: load}",
			want:     sink.Cause{Kind: sink.BySource, Source: "orders"},
		},
		"a sensor gives up": {
			settings: "triggers: [{kind: schedule}]",
			load:     "{name: load, reads: [orders], waits_for: {timeout: 5m}}",
			want:     sink.Cause{Kind: sink.BySource, Source: "orders"},
		},
		"the tick is skipped": {
			settings: "triggers: [{kind: schedule, offset: 2h}]\ncatchup: none\n" +
				"downtime: [{from: 2026-01-02T01:30:00Z, to: 2026-01-02T03:00:00Z}]",
			load: "{name: load}",
			want: sink.Cause{Kind: sink.ByNoFinish},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "scenario.yaml")
			text := common + test.settings + "\n" + fmt.Sprintf(tasks, test.load)
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}

			scenario, err := scenarios.Load(path, scenarios.Options{})
			if err != nil {
				t.Fatal(err)
			}
			result, err := scenario.Run(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}

			got := result.Deadlines[0].DecidedBy[0]
			if got.Late != 1 || got.Kind != test.want.Kind || got.Source != test.want.Source ||
				got.Task != test.want.Task {
				t.Errorf("got %+v, want %+v in one late period", got, test.want)
			}
		})
	}
}
