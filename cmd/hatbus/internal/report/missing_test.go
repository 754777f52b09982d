package report

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Only a task that reads can leave a period missing, so the failure of a later one is never given as the cause.
func TestTheCauseOfAMissingPeriod(t *testing.T) {
	const (
		laterTaskFails = "[{name: load, reads: [orders]}, {name: publish, after: [load], fail: 1}]"
		readFails      = "[{name: load, reads: [orders], fail: 1}, {name: publish, after: [load]}]"
		readIsBlocked  = "[{name: login, fail: 1}, {name: load, reads: [orders], after: [login]}]"
	)

	// Each day has two chunks, which land one and three hours after it is due.
	const scenario = `
calendar: {every: day, from: 2026-01-01, to: 2026-01-03}
sources: [{name: orders, draw: {chunks: 2, lateness: 1h, spacing: 2h}}]
triggers: [{kind: schedule, offset: %s}]
tasks: %s
`

	tests := []struct {
		name   string
		offset string
		tasks  string
		want   string
	}{
		{name: "too early", offset: "30m", tasks: laterTaskFails, want: "they last ran before any data was there"},
		{name: "half way", offset: "2h", tasks: laterTaskFails, want: "they last ran on part of the data"},
		{name: "the read fails", offset: "4h", tasks: readFails, want: "they had a reading task fail"},
		{name: "the read is blocked", offset: "4h", tasks: readIsBlocked, want: "they were blocked before reading"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "scenario.yaml")
			if err := os.WriteFile(path, fmt.Appendf(nil, scenario, test.offset, test.tasks), 0o600); err != nil {
				t.Fatal(err)
			}

			result := simulate(t, path)
			if result.Tally.Failed == 0 {
				t.Fatal("the test needs a task that fails")
			}

			got, _ := Verdict(result)
			want := "3 of 3 periods never reached the sink whole: " + test.want + "."
			if got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

// A run does not say which of its tasks failed. Where a read can also lose data, the verdict must allow for both.
func TestAReadThatLosesDataIsNotSaidToHaveFailed(t *testing.T) {
	result := &scenarios.Result{}
	result.Setup.Method = "watermark"
	result.Setup.Write = "merge"
	result.Setup.Tasks = []scenarios.Task{{Name: "load", Reads: []string{"orders"}}, {Name: "publish"}}
	result.Tally.Missing = 2
	result.Periods = []sink.Period{{Label: "2026-01", State: sink.Missing}, {Label: "2026-02", State: sink.Missing}}
	result.Runs = []sink.Run{
		{Period: "2026-01", Outcome: sink.Whole, Failed: true},
		{Period: "2026-02", Outcome: sink.Whole},
	}

	got := whyMissing(result)
	want := "1 had a reading task fail or lose data and 1 lost data between the read and the target"
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func simulate(t *testing.T, path string) *scenarios.Result {
	t.Helper()

	scenario, err := scenarios.Load(path, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := scenario.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
