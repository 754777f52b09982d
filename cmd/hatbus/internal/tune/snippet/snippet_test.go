package snippet_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

var update = flag.Bool("update", false, "write the snippets in testdata/written anew")

// The files show a reviewer what a change to a template does, and "make lint" checks them as Python.
func TestSnippetsAreAsRecorded(t *testing.T) {
	const (
		ready   = "{kind: readiness, until: {chunks: 2}, poll: 5m, timeout: 6h, on_timeout: run}"
		nightly = `{kind: schedule, cron: "0 6 * * 2-6", covers: ended, lookback: 1}`
		hourly  = `{kind: schedule, cron: "15 * * * *", covers: ended}`
	)
	setups := map[string]setup{
		"airflow_sensor.py": {tool: plan.Airflow, calendar: calendars["workdays"], triggers: nightly + ", " + ready},
		"airflow_assets.py": {tool: plan.Airflow, calendar: twoDays, triggers: "{kind: updates}", more: "max_runs: 1"},
		"dagster_hours.py":  {tool: plan.Dagster, calendar: calendars["autumn_hours"], triggers: hourly},
		"dagster_sweep.py": {
			tool:     plan.Dagster,
			calendar: calendars["months"],
			triggers: ready + ", {kind: sweep, every: 1d, window: 60d}",
		},
		"prefect_quiet.py": {tool: plan.Prefect, calendar: twoDays, triggers: "{kind: event, quiet: 15m}"},
		"prefect_marker.py": {
			tool:     plan.Prefect,
			calendar: twoDays,
			triggers: nightly + ", {kind: readiness, until: marker}",
		},
		"workdays.crontab": {tool: plan.Cron, calendar: calendars["workdays"], triggers: nightly},
		"hours.crontab":    {tool: plan.Cron, calendar: calendars["autumn_hours"], triggers: hourly},
	}

	for name, s := range setups {
		s.name = "orders"
		got := s.rehearse(t).snippet.Text
		path := filepath.Join("testdata", "written", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}

		if got != string(must(os.ReadFile(path))) {
			t.Errorf("%s has changed; run with -update if this is right:\n%s", name, got)
		}
	}
}

func TestANameBecomesAnIdentifier(t *testing.T) {
	names := map[string]string{
		"daily-orders": "def daily_orders_sweep(",
		"2026":         "def pipeline_2026_sweep(",
		"import":       `name="import_job"`,
	}
	for name, want := range names {
		s := setup{name: `"` + name + `"`, tool: plan.Dagster, calendar: twoDays, triggers: "{kind: sweep, every: 1h}"}
		if got := s.rehearse(t).snippet.Text; !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestSaysWhatTheToolWillNotDo(t *testing.T) {
	const (
		nightly = `{kind: schedule, cron: "30 2 * * *", covers: ended}`
		sensor  = "{kind: readiness, until: marker, poll: 5m, timeout: 6h}"
	)
	tests := map[string]setup{
		"":                  {tool: plan.Airflow, triggers: nightly},
		"overlap: queue":    {tool: plan.Airflow, triggers: nightly, more: "overlap: queue"},
		"repeat: true":      {tool: plan.Prefect, triggers: nightly, more: "repeat: true"},
		"max_runs: 3":       {tool: plan.Cron, triggers: nightly, more: "max_runs: 3"},
		"for 1 period, a c": {tool: plan.Airflow, triggers: sensor},
	}
	for want, s := range tests {
		s.name = "orders"
		s.calendar = calendars["spring"]
		got := strings.Join(s.rehearse(t).snippet.Differences, "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got the differences %q, want %q", got, want)
		}
	}
}
