package scenarios_test

// A simulation that would need more than 10 million runs, retries or repeats ends with an error that names the cause.

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/workers"
)

const aYear = "calendar: {from: 2026-01-01, to: 2026-12-31}\n"

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestCertainExcessIsRefusedOnLoading(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{text: `triggers: [{kind: schedule, cron: "* * * * *", lookback: 30}]`, want: "shorter lookback"},
		{text: `triggers: [{kind: schedule, cron: "* * * * * *"}]` + "\noverlap: drop", want: "fewer ticks"},
		{
			text: "triggers: [{kind: schedule, lookback: 20000}, {kind: schedule, lookback: 10000}]",
			want: "lookback: 20000",
		},
		{
			text: "triggers: [{kind: schedule, lookback: 30}]\ntasks: [{name: a, fail: 1, retries: 999}]",
			want: "10 million retries",
		},
		{
			text: "triggers: [{kind: event}]\n" +
				"sources: [{draw: {chunks: 300}, notifications: {duplicate: 1, copies: 100}}]",
			want: "quiet",
		},
	} {
		_, err := scenarios.Load(saveScenario(t, aYear+c.text), scenarios.Options{})
		expectError(t, err, c.want)
	}
}

func TestExactlyTheLimitLoads(t *testing.T) {
	// 10,000 days, each of which runs 1,000 times.
	path := saveScenario(t, "calendar: {from: 2000-01-01, to: 2027-05-18}")
	for _, trigger := range []string{
		"{kind: schedule, lookback: 999}",
		`{kind: schedule, cron: "@daily", lookback: 999}`,
	} {
		load(t, path, scenarios.Options{Triggers: []string{trigger}})

		_, err := scenarios.Load(path, scenarios.Options{Triggers: []string{trigger, "schedule"}})
		expectError(t, err, "10 million runs")
	}
}

func TestEndlessWorkIsRefused(t *testing.T) {
	testtool.Slow(t, "it counts runs up to the limit")
	const sweep = aYear + "triggers: [{kind: sweep, every: 1m}]\n"
	for name, c := range map[string]struct {
		text, want string
		// counted is set if the excess shows only by counting up to the limit, which takes some seconds.
		counted bool
	}{
		"a read that always fails": {text: sweep + "tasks: [{name: a, fail: 1}]", want: "a window"},
		"a failure before the read": {
			text: sweep + "tasks: [{name: a, fail: 1, duration: 10s}, {name: b, after: [a], reads: [source]}]\n" +
				"overlap: merge",
			want: "10 million runs",
		},
		"retries in each run": {text: sweep + "tasks: [{name: a, fail: 1, retries: 1000}]", want: "10 million retries"},
		"fires that are dropped while a run waits for ever": {
			text: "calendar: {from: 2026-01-01, to: 2026-03-31}\n" +
				"triggers: [{kind: sweep, every: 1s}]\noverlap: drop\n" +
				"sources: [{draw: {chunks: 2, spacing: 1h}}]\ntasks: [{name: a, duration: 3000d}]",
			want: "10 million runs", counted: true,
		},
		"repeats along a chain of periods": {
			text: "calendar: {from: 2026-01-01T00, to: 2026-12-31T23}\n" + "triggers: [{kind: event}]\n" +
				"sources: [{draw: {chunks: 2, spacing: 400d}}]\ntasks: [{name: a}, {name: b, after: [a, b@-1]}]",
			want: "10 million repeats", counted: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.counted && testing.Short() {
				t.Skip("it counts to 10 million")
			}
			_, err := load(t, saveScenario(t, c.text), scenarios.Options{}).Run(t.Context(), nil)
			expectError(t, err, c.want)
		})
	}
}

func TestASweepOfSeedsKeepsTheLimit(t *testing.T) {
	path := saveScenario(t, aYear+"triggers: [{kind: event}]\ntasks: [{name: a, fail: 1}]")
	variants := scenarios.Sweep{Seeds: 1, Triggers: []string{"{kind: sweep, every: 1s}"}}
	ignore := func(*scenarios.Outcome) error { return nil }

	err := load(t, path, scenarios.Options{}).Sweep(t.Context(), nil, variants, ignore)
	expectError(t, err, "10 million runs")
}

// Each of the 20 days runs once a minute from its due time until a minute after the last one's.
func TestALongSimulationWithinTheLimitIsWhole(t *testing.T) {
	testtool.Slow(t, "it simulates a long calendar")
	const want = 1440*(19*20/2) + 2*20
	path := saveScenario(t, "calendar: {from: 2026-01-01, to: 2026-01-20}\n"+
		"triggers: [{kind: sweep, every: 1m}]\ntasks: [{name: a, fail: 1}]")
	expect(t, "runs", simulateWith(t, path, scenarios.Options{}).Tally.Runs, want)

	var calls atomic.Int64
	simulateWith(t, path, scenarios.Options{Tasks: map[string]workers.Task{
		"a": func(workers.Attempt) (time.Duration, bool) {
			calls.Add(1)
			return 0, true
		},
	}})
	expect(t, "calls of the program's own task", calls.Load(), want)
}

// restless wakes itself for ever.
type restless struct {
	every time.Duration
	fires int
}

func (r restless) Start(c *orchestrator.Control) { c.Wake(c.Due(0), 0) }

func (restless) Notified(*orchestrator.Control, orchestrator.Notice) {}

func (r restless) Woken(c *orchestrator.Control, period int) {
	for range r.fires {
		c.Fire(period, "again")
	}
	c.Wake(c.Now().Add(r.every), period)
}

func TestATriggerThatNeverStopsIsRefused(t *testing.T) {
	testtool.Slow(t, "it counts runs up to the limit")
	path := saveScenario(t, "calendar: {from: 2026-01-01, to: 2026-01-02}\noverlap: drop")
	for want, trigger := range map[string]restless{
		"time cannot move on":            {fires: 100},
		"it must stop once Control.Over": {every: time.Minute},
		"10 million runs":                {every: time.Minute, fires: 1000},
	} {
		with := scenarios.Options{NewTrigger: func() orchestrator.Trigger { return trigger }}
		_, err := load(t, path, with).Run(t.Context(), nil)
		expectError(t, err, want)
	}
}
