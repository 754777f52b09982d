package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// rehearse runs a scenario of the first days of March 2026, of which the 2nd is a Monday.
// Each line of arrivals is "SOURCE DAY AT [OBJECT]", where AT is as moment writes it. They go into history.csv.
func rehearse(t *testing.T, text string, arrivals []string, with scenarios.Options) *scenarios.Result {
	t.Helper()
	path := saveScenario(t, text)

	var table strings.Builder
	table.WriteString("source,period,arrived_at,object\n")
	for i, line := range arrivals {
		fields := append(strings.Fields(line), fmt.Sprint("part-", i))
		fmt.Fprintf(&table, "%s,2026-03-%s,2026-03-%s:00Z,%s\n", fields[0], fields[1], fields[2], fields[3])
	}
	if err := os.WriteFile(
		filepath.Join(filepath.Dir(path), "history.csv"),
		[]byte(table.String()),
		0o600,
	); err != nil {
		t.Fatal(err)
	}
	return simulateWith(t, path, with)
}

// moment writes an instant of March as "02T06:00".
func moment(at event.Time) string {
	if at.String() == "never" {
		return "never"
	}
	return at.Time().Format("02T15:04")
}

// runsOf writes each run as "01+02 03T06:00 03T07:00 whole": its days, its start, its end and its outcome.
func runsOf(result *scenarios.Result) []string {
	var lines []string
	for _, run := range result.Runs {
		days := strings.ReplaceAll(strings.Join(run.Covers(), "+"), "2026-03-", "")
		lines = append(
			lines,
			fmt.Sprint(days, " ", moment(run.StartedAt), " ", moment(run.FinishedAt), " ", run.Outcome),
		)
	}
	return lines
}

// days is the start of a scenario from the 1st to another day.
func days(last int) string {
	return fmt.Sprintf("calendar: {every: day, from: 2026-03-01, to: 2026-03-%02d}\n", last)
}

const (
	daily       = "triggers: [{kind: schedule}]\n"
	sourceA     = "sources: [{name: a, arrivals: history.csv}]\n"
	sourcesAB   = "sources: [{name: a, arrivals: history.csv}, {name: b, arrivals: history.csv}]\n"
	twoDaysDown = "downtime: [{from: 2026-03-02T12:00:00Z, to: 2026-03-04T09:00:00Z}]\n"
)

func TestTheRulesOfAScheduler(t *testing.T) {
	cases := map[string]struct {
		scenario string
		arrivals []string
		runs     []string
		counts   map[string]int64
	}{
		"a tick loads the day that has ended, due or not": {
			scenario: `calendar: {from: 2026-03-01, to: 2026-03-01, due: "+1d 06:00"}` +
				"\ntriggers: [{kind: schedule, cron: 30 2 * * *, covers: ended}]",
			runs: []string{"01 02T02:30 02T02:30 empty"},
		},
		"a lag of -1 loads the day of the tick": {
			scenario: days(2) + "triggers: [{kind: schedule, cron: 0 18 * * *, covers: ended, lag: -1}]",
			runs:     []string{"01 01T18:00 01T18:00 empty", "02 02T18:00 02T18:00 empty"},
		},
		"an interval is one run": {
			scenario: days(6) + "triggers: [{kind: schedule, cron: '0 6 * * 1,4', covers: interval}]",
			runs: []string{
				"01 02T06:00 02T06:00 whole", "02+03+04 05T06:00 05T06:00 whole", "05+06 09T06:00 09T06:00 whole",
			},
			counts: map[string]int64{"missing": 0, "duplicate": 0},
		},
		"a look-back may be part of the tick's run": {
			scenario: days(3) + sourceA +
				"triggers: [{kind: schedule, cron: 0 6 * * *, covers: ended, lookback: 1, together: true}]",
			arrivals: []string{"a 01 03T05:00", "a 02 04T07:00", "a 03 04T00:00"},
			runs: []string{
				"01 02T06:00 02T06:00 empty", "01+02 03T06:00 03T06:00 partial", "02+03 04T06:00 04T06:00 partial",
				"03 05T06:00 05T06:00 whole",
			},
			counts: map[string]int64{"missing": 1},
		},
		"Airflow's intervals lose half an hour to a clock change": {
			scenario: "like: airflow\ntriggers: [{kind: schedule, cron: '0,30 2,3 * * *', covers: interval}]\n" +
				"calendar: {every: 30m, from: 2026-03-29T01:30, to: 2026-03-29T03:00, timezone: Europe/Berlin}",
			runs:   []string{"29T01:30 29T01:00 29T01:00 whole"},
			counts: map[string]int64{"missing": 1},
		},
		"a run of several days turns partial when one of them grows": {
			scenario: days(3) + sourceA + "triggers: [{kind: schedule, cron: 0 6 * * 3, covers: interval}]",
			arrivals: []string{"a 01 02T00:00", "a 02 03T00:00", "a 01 05T00:00", "a 02 06T00:00"},
			runs:     []string{"01+02+03 04T06:00 04T06:00 partial"},
			counts:   map[string]int64{"partial": 1, "missing": 2},
		},
		"runs take turns in the order of their fires": {
			scenario: days(3) + daily + "max_runs: 1\ntasks: [{name: load, duration: 36h}]",
			runs: []string{
				"01 02T00:00 03T12:00 whole",
				"02 03T12:00 05T00:00 whole",
				"03 05T00:00 06T12:00 whole",
			},
			counts: map[string]int64{"peak_runs": 1},
		},
		"a queued run keeps the place of its fire": {
			scenario: days(2) + sourceA + "triggers: [{kind: event}]\noverlap: queue\nmax_runs: 1\n" +
				"tasks: [{name: load, duration: 1h}]",
			arrivals: []string{"a 01 02T00:00", "a 01 02T00:10", "a 02 02T00:20"},
			runs: []string{
				"01 02T00:00 02T01:00 partial",
				"01 02T01:00 02T02:00 whole",
				"02 02T02:00 02T03:00 whole",
			},
		},
		"news gathers while a run is active": {
			scenario: days(
				3,
			) + sourceA + "triggers: [{kind: updates}]\nmax_runs: 1\ntasks: [{name: load, duration: 1h}]",
			arrivals: []string{"a 01 04T00:00", "a 02 04T00:10", "a 03 04T00:20"},
			runs:     []string{"01 04T00:00 04T01:00 whole", "02+03 04T01:00 04T02:00 whole"},
		},
		"updates need news of each source": {
			scenario: days(2) + sourcesAB + "triggers: [{kind: updates, of: {all: [a, b]}}]",
			arrivals: []string{"a 01 04T01:00", "a 02 04T02:00", "b 01 04T03:00", "b 02 04T04:00"},
			runs:     []string{"01+02 04T03:00 04T03:00 partial"},
			counts:   map[string]int64{"missing": 1},
		},
		"a cursor misses a key that sorts before it": {
			scenario: days(2) + sourceA + "triggers: [{kind: sweep, every: 1h, cursor: key}]",
			arrivals: []string{"a 02 04T00:30 day2.csv", "a 01 04T01:30 day1.csv"},
			runs:     []string{"02 04T01:00 04T01:00 whole"},
			counts:   map[string]int64{"missing": 1},
		},
		"but not if one look finds both": {
			scenario: days(2) + sourceA + "triggers: [{kind: sweep, every: 1h, cursor: key}]",
			arrivals: []string{"a 02 04T00:10 day2.csv", "a 01 04T00:30 day1.csv"},
			runs:     []string{"01 04T01:00 04T01:00 whole", "02 04T01:00 04T01:00 whole"},
		},
		"all missed ticks fire after a downtime": {
			scenario: days(3) + daily + twoDaysDown,
			runs: []string{
				"01 02T00:00 02T00:00 whole",
				"02 04T09:00 04T09:00 whole",
				"03 04T09:00 04T09:00 whole",
			},
			counts: map[string]int64{"skipped_ticks": 0, "peak_runs": 2},
		},
		"or the latest": {
			scenario: days(3) + daily + twoDaysDown + "catchup: latest",
			runs:     []string{"01 02T00:00 02T00:00 whole", "03 04T09:00 04T09:00 whole"},
			counts:   map[string]int64{"skipped_ticks": 1, "missing": 1},
		},
		"or none": {
			scenario: days(4) + daily + twoDaysDown + "catchup: none",
			runs:     []string{"01 02T00:00 02T00:00 whole", "04 05T00:00 05T00:00 whole"},
			counts:   map[string]int64{"skipped_ticks": 2},
		},
		"a task ends in a downtime, and the next waits": {
			scenario: days(
				1,
			) + daily + twoDaysDown + "tasks: [{name: x, duration: 13h}, {name: y, after: x, duration: 1h}]",
			runs: []string{"01 02T00:00 04T10:00 whole"},
		},
		"a sweep finds after a downtime what came in it": {
			scenario: days(2) + sourceA + "triggers: [{kind: sweep, every: 6h}]\n" + twoDaysDown,
			arrivals: []string{"a 02 03T00:00"},
			runs:     []string{"02 04T09:00 04T09:00 whole"},
		},
		"a sensor looks from its own start": {
			scenario: days(1) + sourceA + daily + "tasks: [{name: x, duration: 5m}, " +
				"{name: wait, after: x, waits_for: {until: {chunks: 2}, poll: 1h}}, {name: load, after: wait}]",
			arrivals: []string{"a 01 02T00:00", "a 01 02T01:30"},
			runs:     []string{"01 02T00:00 02T02:05 whole"},
			counts:   map[string]int64{"looks": 3, "missing": 0},
		},
		"a time-out between two looks fails it, with no retry": {
			scenario: days(1) + sourceA + daily + "tasks: [{name: load, after: wait}, " +
				"{name: wait, retries: 3, waits_for: {until: {chunks: 1}, poll: 20m, timeout: 25m}}]",
			arrivals: []string{"a 01 02T00:22"},
			runs:     []string{"01 02T00:00 02T00:25 blocked"},
			counts:   map[string]int64{"failed": 1, "blocked": 1, "missing": 1},
		},
		"Airflow looks once more": {
			scenario: days(1) + sourceA + daily + "like: airflow\ntasks: [{name: load, after: wait}, " +
				"{name: wait, waits_for: {until: {chunks: 1}, poll: 20m, timeout: 25m}}]",
			arrivals: []string{"a 01 02T00:30"},
			runs:     []string{"01 02T00:00 02T00:40 whole"},
		},
		"a skipped day lets the next go on": {
			scenario: days(2) + sourceA + daily + "tasks: [{name: load, after: [wait, load@-1]}, " +
				"{name: wait, waits_for: {until: {chunks: 1}, timeout: 1h, on_timeout: skip}}]",
			arrivals: []string{"a 02 03T00:00"},
			runs:     []string{"01 02T00:00 02T01:00 blocked", "02 03T00:00 03T00:00 whole"},
			counts:   map[string]int64{"failed": 0, "unfinished": 0},
		},
		"a sensor holds a slot only in a pool": {
			scenario: days(1) + sourcesAB + daily + "slots: 1\ntasks: [{name: wait, waits_for: {source: b, until: " +
				"{chunks: 1}}}, {name: x, reads: a, duration: 2h}]",
			arrivals: []string{"a 01 02T00:00", "b 01 02T01:00"},
			runs:     []string{"01 02T00:00 02T02:00 whole"},
			counts:   map[string]int64{"missing": 0},
		},
		"waits grow up to their limit, and a repair mends the job": {
			scenario: days(1) + daily + "tasks: [{name: x, fail: 1, retries: 3, retry_delay: 10m, " +
				"backoff: {factor: 3, max: 1h}, repair: 8h}]",
			runs:   []string{"01 02T00:00 02T09:40 whole"},
			counts: map[string]int64{"failed": 1, "unfinished": 0},
		},
		"each attempt has its own time-out": {
			scenario: days(1) + daily + "tasks: [{name: x, duration: {samples: [2h, 3h]}, timeout: 30m, retries: 1}]",
			runs:     []string{"01 02T00:00 02T01:00 whole"},
			counts:   map[string]int64{"failed": 1, "missing": 1},
		},
		"without repeats, all later days stay built on the old one": {
			scenario: days(3) + sourceA + "triggers: [{kind: event}]\nrepeat: false\ntasks: [{name: x, after: x@-1}]",
			arrivals: []string{"a 01 02T00:00", "a 02 03T00:00", "a 03 04T00:00", "a 01 05T00:00"},
			runs: []string{
				"01 02T00:00 02T00:00 partial", "02 03T00:00 03T00:00 whole",
				"03 04T00:00 04T00:00 whole", "01 05T00:00 05T00:00 whole",
			},
			counts: map[string]int64{"outdated": 2},
		},
		"the days of one run are not built on old ones": {
			scenario: days(3) + "triggers: [{kind: schedule, cron: 0 6 * * 3, covers: interval}]\nrepeat: false\n" +
				"tasks: [{name: x, after: x@-1, duration: 1h}, {name: y, after: [x, x@-1, y@-1], duration: 1h}]",
			runs:   []string{"01+02+03 04T06:00 04T08:00 whole"},
			counts: map[string]int64{"outdated": 0, "unfinished": 0},
		},
	}

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			result := rehearse(t, c.scenario, c.arrivals, scenarios.Options{})
			expect(t, "runs", runsOf(result), c.runs)
			for count, want := range c.counts {
				expect(t, count, tallyOf(result)[count], want)
			}
		})
	}
}

// startOrder names the tasks of the worst period by their start.
func startOrder(result *scenarios.Result) string {
	bars := slices.Clone(result.Worst.Bars)
	slices.SortStableFunc(bars, func(a, b sink.Bar) int { return int(a.StartedAt - b.StartedAt) })

	var names []string
	for _, bar := range bars {
		names = append(names, bar.Task)
	}
	return strings.Join(names, " ")
}

func TestWhichTaskGetsTheSlot(t *testing.T) {
	scenario := days(1) + daily + `pools: {db: 2}
tasks:
  - {name: a, pool: db, pool_slots: 2, duration: 1h}
  - {name: b, pool: db, pool_slots: 2, duration: 1h}
  - {name: c, pool: db, pool_slots: 2, duration: 1h}
  - {name: d, after: c, pool: db, pool_slots: 2, duration: 1h}
`
	cases := map[string]string{
		"like=hatbus":         "a b c d",
		"tasks.a.priority=-1": "b c d a",
		"tasks.d.priority=5":  "a b c d",
		"like=airflow":        "c a b d",
		// A small task passes one that does not fit.
		"tasks.a.pool_slots=1 tasks.c.pool_slots=1": "a c b d",
	}

	for settings, want := range cases {
		result := rehearse(t, scenario, nil, scenarios.Options{Set: strings.Fields(settings)})
		expect(t, settings, startOrder(result), want)
	}
}

const reportBySeven = `
calendar: {every: day, from: 2026-03-01, to: 2026-03-05, due: "+1d 02:00"}
sources: [{name: a, arrivals: history.csv}, {name: b, arrivals: history.csv}]
triggers: [{kind: readiness, until: {chunks: 2}}]
tasks:
  - {name: quick, reads: a, duration: 10m}
  - {name: slow, reads: b, duration: 3h}
  - {name: report, after: [quick, slow], duration: 1h, deadline: "+1d 07:00"}
`

func TestADeadlineNamesWhatDecidesIt(t *testing.T) {
	// The 2nd is just in time, b is late on the 3rd, a gets more on the 4th when it is too late, and the 5th has
	// nothing.
	arrivals := []string{
		"a 01 02T02:00", "b 01 02T02:00",
		"a 02 03T02:00", "b 02 03T03:00",
		"a 03 04T02:00", "b 03 04T03:30",
		"a 04 05T02:00", "b 04 05T02:00", "a 04 05T09:00",
	}
	result := rehearse(t, reportBySeven, arrivals, scenarios.Options{Explain: "2026-03-03"})

	expect(t, "late", result.Tally.Late, 2)
	expect(t, "deadlines", result.Deadlines, []sink.Deadline{{
		Task:          "report",
		Deadline:      "+1d 07:00",
		Periods:       4,
		Met:           2,
		Late:          2,
		MetShare:      0.5,
		NeverFinished: 1,
		Slack:         sink.Slack{P50: new(0.0)},
		DecidedBy: []sink.Cause{
			{Kind: sink.BySource, Source: "a", Periods: 1, Late: 1},
			{Kind: sink.BySource, Source: "b", Periods: 1, Late: 1, Chain: []string{"slow", "report"}},
			{Kind: sink.ByTasks, Periods: 2, Chain: []string{"slow", "report"}},
		},
	}})
	expect(t, "slow", result.Tasks[1], sink.TaskTimes{
		Name:          "slow",
		Periods:       4,
		Finished:      4,
		Duration:      sink.Percentiles{P50: 10800, P95: 10800, Max: 10800},
		Finish:        sink.Percentiles{P50: 10800, P95: 16200, Max: 16200},
		CriticalShare: 1,
	})
	expect(t, "the share of quick", result.Tasks[0].CriticalShare, 0)
	expect(t, "charts", []string{result.Typical.Period, result.Worst.Period}, []string{"2026-03-02", "2026-03-04"})

	if verdict := result.Story[len(result.Story)-1].Text; !strings.Contains(verdict, "missed its deadline by 30m") {
		t.Errorf("the story ends with %q", verdict)
	}
}

func TestContradictionsNameTheirLine(t *testing.T) {
	// Each stands on line 3.
	refused := map[string]string{
		"tasks: [{name: x, pool: db}]": `there is no pool "db"`,
		"pools: {db: 0}":               "1 to 10 million slots",
		"tasks: [{name: x, pool: db, pool_slots: 3}]\npools: {db: 2}":     "could never start",
		"tasks: [{name: x, waits_for: {source: nowhere}}]":                `no source "nowhere"`,
		"tasks: [{name: x, waits_for: {on_timeout: skip}}]":               "needs a timeout",
		"tasks: [{name: x, when: all_fine}]":                              `cannot be "all_fine"`,
		"tasks: [{name: x, deadline: seven}]":                             "is not a due time",
		"tasks: [{name: x, duration: {samples: []}}]":                     "some samples",
		"tasks: [{name: x, backoff: {factor: 0.5}}]":                      "would shrink",
		"tasks: [{name: x, after: x, waits_for: {}}]":                     "form a cycle",
		"downtime: [{from: 2026-03-02T10:00:00Z, to: 2026-03-02T09:00Z}]": "not after its start",
		"max_runs: -1": "choose from 0",
	}
	for text, want := range refused {
		_, err := scenarios.Load(saveScenario(t, days(3)+daily+text), scenarios.Options{})
		expectError(t, err, want)
		expectError(t, err, ":3:")
	}

	warned := map[string]string{
		`tasks: [{name: x, deadline: "07:00"}]`:                   "cannot start before 2026-03-02 00:00",
		`tasks: [{name: x, duration: 8h, deadline: "+1d 07:00"}]`: "cannot finish before 2026-03-02 08:00",
		"tasks: [{name: x, duration: 2h, timeout: 1h}]":           "each attempt times out",
		"tasks: [{name: x, backoff: {factor: 2}}]":                "no effect",
		"tasks: [{name: x, when: all_done}]":                      "no effect",
		"pools: {db: 2}":                                          "limits nothing",
		"downtime: [{from: 2025-03-02, to: 2025-03-02}]":          "outside the calendar",
	}
	for text, want := range warned {
		warnings := load(t, saveScenario(t, days(3)+daily+text), scenarios.Options{}).Warnings()
		if len(warnings) != 1 || !strings.Contains(warnings[0], want) || !strings.Contains(warnings[0], ":3:") {
			t.Errorf("%s: got the warnings %q, want one of line 3 with %q", text, warnings, want)
		}
	}
}

func TestTheCauseOfAMissedDeadline(t *testing.T) {
	const (
		report = `{name: report, after: x, deadline: "+1d 07:00"}`
		repair = "{name: x, duration: 8h, fail: 1, repair: 8h}"
	)
	cases := map[string]struct {
		scenario string
		want     sink.Cause
	}{
		"a job that waits for its repair": {
			scenario: days(1) + daily + "tasks: [{name: load, reads: source}, " + repair +
				`, {name: report, after: [load, x], when: all_done, deadline: "+1h"}]`,
			want: sink.Cause{Kind: sink.ByTasks, Periods: 1, Late: 1, Chain: []string{"x", "report"}},
		},
		"a failed run of several days": {
			scenario: days(3) + "triggers: [{kind: schedule, cron: 0 6 * * 3, covers: interval}]\n" +
				"tasks: [{name: x, fail: 1}, " + report + "]",
			want: sink.Cause{Kind: sink.ByFailure, Task: "x", Periods: 3, Late: 3},
		},
		"the day before": {
			scenario: days(3) + daily + "tasks: [{name: x, fail: 1, after: x@-1}, " + report + "]",
			want:     sink.Cause{Kind: sink.ByEarlierPeriod, Periods: 2, Late: 2},
		},
		"a downtime between two tasks": {
			scenario: days(1) + daily + "downtime: [{from: 2026-03-02T00:30:00Z, to: 2026-03-02T08:00:00Z}]\n" +
				"tasks: [{name: x, duration: 1h}, " + report + "]",
			want: sink.Cause{Kind: sink.ByStart, Periods: 1, Late: 1, Chain: []string{"x", "report"}},
		},
		"data that comes after the deadline, before long tasks": {
			scenario: days(1) + "sources: [{name: a, draw: {lateness: 8h}}]\ntriggers: [{kind: event}]\n" +
				"tasks: [{name: x, duration: 20h}, " + report + "]",
			want: sink.Cause{Kind: sink.BySource, Source: "a", Periods: 1, Late: 1, Chain: []string{"x", "report"}},
		},
		"a sensor that is skipped": {
			scenario: days(1) + daily + "sources: [{name: a}, {name: b, draw: {absent: 1}}]\ntasks: [{name: load, " +
				"reads: a}, {name: x, waits_for: {source: b, timeout: 1h, on_timeout: skip}}, " + report + "]",
			want: sink.Cause{Kind: sink.ByFailure, Task: "x", TimedOut: true, Periods: 1, Late: 1},
		},
	}

	for name, c := range cases {
		expect(t, name, rehearse(t, c.scenario, nil, scenarios.Options{}).Deadlines[0].DecidedBy[0], c.want)
	}
}
