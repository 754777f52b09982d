package tune_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool"
)

// endedByMarker adds some parts within ten hours, and then a marker.
func endedByMarker(d day) {
	last := scatter(d, 0)
	d.add(last+1, "_SUCCESS")
}

func TestRecommendsWhatTheToolCanDo(t *testing.T) {
	testtool.Slow(t, "it simulates hundreds of triggers")

	tests := []struct {
		tool    plan.Like
		fill    func(day)
		want    string
		snippet string
	}{
		{tool: plan.Airflow, fill: endedByMarker, want: "until: marker, poll: 5m", snippet: "poke_interval=300"},
		{tool: plan.Dagster, fill: endedByMarker, want: "until: marker, poll: 5m", snippet: "if has_marker(period):"},
		{tool: plan.Prefect, fill: endedByMarker, want: "{kind: readiness, until: marker}", snippet: ".complete"},
		{tool: plan.Prefect, fill: trickle, want: "{kind: event, quiet: 10m}", snippet: "timedelta(minutes=10)"},
		{tool: plan.Cron, fill: endedByMarker, want: "cron: 0 10 * * *, covers: ended}", snippet: "\n0 10 * * * "},
	}
	for _, test := range tests {
		got := search(t, request{history: madeUp(40, test.fill), tool: test.tool})
		if !strings.Contains(got.Recommended.Flag, test.want) || !strings.Contains(got.Snippet, test.snippet) {
			t.Errorf("for %s: got %s, want %s, with %q in:\n%s",
				test.tool, got.Recommended.Flag, test.want, test.snippet, got.Snippet)
		}
		if like := plan.Of(got.Scenario).Like; like != test.tool {
			t.Errorf("for %s: it was rehearsed like %s", test.tool, like)
		}

		for _, c := range got.Front {
			if slices.ContainsFunc(c.Triggers, func(trigger plan.Trigger) bool { return lacks(test.tool, trigger) }) {
				t.Errorf("%s cannot do %s", test.tool, c.Flag)
			}
		}
	}
}

func lacks(tool plan.Like, t plan.Trigger) bool {
	switch t.Kind {
	case plan.Schedule:
		return t.Cron == "" || t.Offset > 0 || t.Covers != plan.LatestEnded
	case plan.Readiness:
		return tool == plan.Cron || t.Refire || (t.Poll == 0) != (tool == plan.Prefect)
	case plan.Event:
		return tool != plan.Prefect
	case plan.Sweep:
		return tool != plan.Dagster
	}
	return tool != plan.Airflow
}

func TestEveryCalendarHasASchedule(t *testing.T) {
	testtool.Slow(t, "it simulates hundreds of triggers")

	calendars := []string{
		`{every: 15m, from: "2026-03-29T01:00", to: "2026-03-29T04:00", due: "+5m"}`,
		`{every: hour, from: 2026-10-24T22, to: 2026-10-25T06}`,
		`{every: day, from: 2026-03-26, to: 2026-04-07, due: "+2d 06:00", days: [mon, tue, fri], except: [2026-04-03]}`,
		`{every: week, from: 2026-03-07, to: 2026-04-25, due: "-3d 23:00"}`,
		`{every: month, from: 2026-01, to: 2026-08, due: "+35d 06:00"}`,
		`{every: quarter, from: 2025-Q1, to: 2026-Q4}`,
	}
	for _, keys := range calendars {
		set := []string{
			"sources=[{name: a}]",
			"tasks=[{name: b}]",
			"calendar=" + keys,
			"calendar.timezone=Europe/Berlin",
		}
		got := search(t, request{scenario: "olay", set: set, tool: plan.Cron})

		// The source delivers at each due time, so nothing speaks for a look-back or a warning.
		if tally := got.Whole.Tally; tally.Missing > 0 || got.Recommended.Triggers[0].Lookback > 0 {
			t.Errorf("%s: %s leaves %+v", keys, got.Recommended.Flag, tally)
		}
		if len(got.Whole.Warnings) > 0 {
			t.Errorf("%s: %s has the warnings %q", keys, got.Recommended.Flag, got.Whole.Warnings)
		}
	}
}

func TestPartialRunsCountOnlyForATool(t *testing.T) {
	// To wait for the second part costs less than a partial run, but more than a run.
	history := madeUp(40, func(d day) {
		d.add(0, "first")
		d.add(230, "second")
	})

	plain := search(t, request{history: history, only: plan.Event})
	strict := search(t, request{history: history, only: plan.Event, tool: plan.Prefect})
	if plain.Recommended.Train.Partial == 0 || strict.Recommended.Train.Partial > 0 {
		t.Errorf("got %s for hatbus and %s for Prefect", plain.Recommended.Flag, strict.Recommended.Flag)
	}
	wantMention(t, []string{strict.Own.Sentence}, "None of hatbus's own")
}

func TestOneBackfillDoesNotOutweighStalePeriods(t *testing.T) {
	history := madeUp(150, func(d day) {
		d.add(0, "all")
		if d.number < 60 {
			d.add((61-d.number)*minutesADay+30, "all")
		}
	})

	got := search(t, request{history: history, tool: plan.Prefect}).Recommended
	if got.Train.PeakRuns != 60 || got.Train.Stale > 0 {
		t.Errorf("got %s, with %+v", got.Flag, got.Train)
	}
}

func TestADeadlineMovesTheChoice(t *testing.T) {
	// The round time after 06:10 is 07:00, which is too late.
	history := madeUp(40, func(d day) { d.add(300+d.number%8*10, "all") })
	tasks := `tasks=[{name: report, duration: 30m, deadline: "+1d 06:50"}]`

	for _, tool := range []plan.Like{plan.Cron, ""} {
		got := search(t, request{history: history, only: plan.Schedule, tool: tool, set: []string{tasks}})
		if tally := got.Whole.Tally; tally.Late > 0 || tally.Missing > 0 {
			t.Errorf("for %q: %s leaves %+v", tool, got.Recommended.Flag, tally)
		}
	}
}

func TestSaysWhatHatbusWouldGain(t *testing.T) {
	got := search(t, request{history: madeUp(40, trickle), tool: plan.Cron})
	if !got.Own.IsBetter || got.Own.Recommended.Flag != "{kind: event, quiet: 10m}" || got.Own.Train != got.Train {
		t.Errorf("got %s on %s: %s", got.Own.Recommended.Flag, got.Own.Train, got.Own.Sentence)
	}
	wantMention(t, []string{got.Own.Sentence}, "less mean delay")
}

func TestTheScenarioNamesTheTool(t *testing.T) {
	r := request{history: madeUp(20, trickle), only: plan.Schedule, set: []string{"like=dagster"}}
	if got := search(t, r); got.For != plan.Dagster || got.Snippet == "" {
		t.Errorf("it is for %s", got.For)
	}

	r.tool = plan.Hatbus
	if got := search(t, r); plan.Of(got.Scenario).Like != plan.Hatbus || got.Snippet != "" || got.Own != nil {
		t.Errorf("--for hatbus is rehearsed like %s", plan.Of(got.Scenario).Like)
	}
}

func TestCronDoesNotCatchUp(t *testing.T) {
	downtime := "downtime=[{from: 2026-01-10T00:00:00Z, to: 2026-01-11T00:00:00Z}]"
	history := madeUp(40, func(d day) { d.add(60, "all") })

	got := search(t, request{history: history, tool: plan.Cron, set: []string{downtime}})
	if got.Whole.Tally.SkippedTicks != 1 || got.Recommended.Triggers[0].Lookback != 1 {
		t.Errorf("%s leaves %+v", got.Recommended.Flag, got.Whole.Tally)
	}
	wantMention(t, got.Notes, "catchup: none")
}

func TestSaysWhatAToolLacks(t *testing.T) {
	got := search(t, request{history: madeUp(40, trickle), only: plan.Event})
	wantMention(t, []string{got.Settings[0].Look}, "no setting for a quiet period, so use --for airflow")
	wantMention(t, []string{got.Settings[2].Look}, "Proactive")
}
