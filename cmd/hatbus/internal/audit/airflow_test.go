package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
)

// minute counts from an arbitrary instant. Minute 0 is no time.
func minute(number int) time.Time {
	if number == 0 {
		return time.Time{}
	}
	return time.Unix(int64(60*number), 0)
}

func TestExecutionsOfARun(t *testing.T) {
	// The run and each attempt are a state, a start and an end. An attempt has its task in front, with a * if it is
	// the task's latest.
	cases := []struct{ name, run, attempts, ofRun, ofLoad string }{
		{
			name: "a retry is no new execution",
			run:  "success 1 9", attempts: "load failed 2 3, load* success 6 8",
			ofRun: "1-9", ofLoad: "6-8",
		},
		{
			name: "a failure that was cleared",
			run:  "success 20 25", attempts: "load failed 2 3, load failed 6 8, load* success 21 24",
			ofRun: "2-8 failed, 20-25", ofLoad: "6-8 failed, 21-24",
		},
		{
			name: "two clears",
			run:  "failed 30 35", attempts: "load success 2 3, load success 12 13, load* failed 31 34",
			ofRun: "2-3, 12-13, 30-35 failed", ofLoad: "2-3, 12-13, 31-34 failed",
		},
		{
			name: "only a later task was cleared, so nothing was read again",
			run:  "success 20 25", attempts: "load* success 2 3, mail failed 4 5, mail* success 21 24",
			ofRun: "2-5 failed, 2-25", ofLoad: "2-3",
		},
		{
			name: "a task was cleared while its run was active",
			run:  "success 1 15", attempts: "load success 2 3, load* success 10 14",
			ofRun: "2-3, 10-15", ofLoad: "2-3, 10-14",
		},
		{
			name: "a clear that waits",
			run:  "queued 0 0", attempts: "load success 2 3, load* scheduled 0 0",
			ofRun: "2-3, unfinished", ofLoad: "2-3, unfinished",
		},
		{
			name: "the task has ended, and the run has not",
			run:  "running 1 0", attempts: "load* success 2 3, mail* running 4 0",
			ofRun: "unfinished", ofLoad: "2-3",
		},
		{
			name: "the task was called off",
			run:  "failed 1 5", attempts: "check* failed 2 3, load* upstream_failed 4 4",
			ofRun: "1-5 failed", ofLoad: "",
		},
		{
			name: "a later task failed",
			run:  "failed 1 9", attempts: "load* success 2 3, mail* failed 4 8",
			ofRun: "1-9 failed", ofLoad: "2-3",
		},
	}

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var r airflow.Run
			r.State, r.Start, r.End = parseSpan(t, c.run)
			r.Queued = cmp.Or(r.Start, minute(100))

			var all, load []attempt
			for text := range strings.SplitSeq(c.attempts, ", ") {
				var a airflow.Attempt
				task, rest, _ := strings.Cut(text, " ")
				a.Task, a.Latest = strings.CutSuffix(task, "*")
				a.State, a.Start, a.End = parseSpan(t, rest)

				all = append(all, attemptOf(&a))
				if a.Task == "load" {
					load = append(load, attemptOf(&a))
				}
			}

			if got := describe(executionsOfWhole(&r, all)); got != c.ofRun {
				t.Errorf("the run has %q, want %q", got, c.ofRun)
			}
			if got := describe(executionsOfTask(&r, load)); got != c.ofLoad {
				t.Errorf("the task has %q, want %q", got, c.ofLoad)
			}
		})
	}
}

func parseSpan(t *testing.T, text string) (state string, start, end time.Time) {
	t.Helper()
	var from, to int
	_, err := fmt.Sscan(text, &state, &from, &to)
	must(t, err)
	return state, minute(from), minute(to)
}

func describe(executions []execution) string {
	var texts []string
	for _, e := range executions {
		text := fmt.Sprintf("%d-%d", e.startedAt.Time().Unix()/60, e.finishedAt.Time().Unix()/60)
		switch e.state {
		case history.Failed:
			text += " failed"
		case history.Unfinished:
			text = "unfinished"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

func TestPeriodsOfARun(t *testing.T) {
	berlin, err := calendar.Zone("Europe/Berlin")
	must(t, err)
	march := func(day, hour int) time.Time { return time.Date(2026, time.March, day, hour, 0, 0, 0, berlin) }
	in, err := calendar.New(calendar.Daily, calendar.TimeOf(march(1, 0)), calendar.TimeOf(march(31, 0)), berlin,
		calendar.Due{}, 100)
	must(t, err)

	scheduled := func(start, end time.Time) airflow.Run {
		dates := airflow.Dates{Logical: start, IntervalStart: start, IntervalEnd: end}
		return airflow.Run{Type: airflow.Scheduled, Dates: dates, RunAfter: end}
	}
	tick := scheduled(march(10, 6), march(10, 6))
	weekend := scheduled(march(6, 6), march(9, 6))
	event := func(day string) airflow.Event { return airflow.Event{Extra: map[string]any{"period": day}} }
	events := []airflow.Event{event("2026-03-09"), event("2026-03-04"), event("2026-03-09")}

	cases := []struct {
		name  string
		run   airflow.Run
		loads Loads
		want  []int
	}{
		{name: "a tick", run: tick, want: []int{9}},
		{name: "a tick that loads its own day", run: tick, loads: Loads{Lag: -1}, want: []int{10}},
		{name: "a look-back", run: tick, loads: Loads{Lag: 1, Lookback: 2}, want: []int{6, 7, 8}},
		{name: "an interval", run: weekend, want: []int{6, 7, 8}},
		{name: "an interval of which only the end counts", run: weekend, loads: Loads{Covers: ByTick}, want: []int{8}},
		{name: "an interval of which only ds counts", run: weekend, loads: Loads{Covers: ByDS}, want: []int{6}},
		{name: "ds is in UTC", run: scheduled(march(6, 0), march(7, 0)), loads: Loads{Covers: ByDS}, want: []int{5}},
		{name: "an hour of a day", run: scheduled(march(6, 4), march(6, 5)), want: []int{6}},
		{name: "a manual run with no date", run: airflow.Run{RunAfter: march(12, 15)}, want: []int{11}},
		{name: "asset events", run: airflow.Run{Type: airflow.AssetTriggered, Events: events}, want: []int{4, 9}},
	}
	for _, c := range cases {
		d := &dagRecord{audit: &audit{Options: Options{Loads: c.loads}}, runs: []dagRun{{Run: c.run}}}
		runs, _, err := d.place(in)
		must(t, err)

		var got []int
		for _, period := range runs[0].periods {
			got = append(got, period+1)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the run is for the days %v, want %v", c.name, got, c.want)
		}
	}
}
