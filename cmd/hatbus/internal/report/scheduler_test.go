package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// simulateDays runs a scenario over four days, whose data comes an hour after it is due unless the settings say.
func simulateDays(t *testing.T, settings, history string) *scenarios.Result {
	t.Helper()

	text := "calendar: {every: day, from: 2026-01-01, to: 2026-01-04}\n" + settings
	if !strings.Contains(settings, "sources:") {
		text += "\nsources: [{name: orders, draw: {lateness: 1h}}]"
	}

	folder := t.TempDir()
	for name, content := range map[string]string{"scenario.yaml": text, "history.csv": history} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return simulate(t, filepath.Join(folder, "scenario.yaml"))
}

func TestVerdictsUnderASchedulersRules(t *testing.T) {
	const (
		onTime     = "triggers: [{kind: schedule, offset: 2h}]\n"
		downOnce   = "catchup: none\ndowntime: [{from: 2026-01-04T00:00:00Z, to: 2026-01-04T09:00:00Z}]\n"
		sensor     = "tasks: [{name: wait, waits_for: {until: {chunks: 9}}}, {name: load, after: [wait]}]\n"
		fromFile   = "sources: [{name: orders, arrivals: history.csv}]\n"
		outOfOrder = `period,chunk,arrived_at
2026-01-01,a,2026-01-02T01:00:00Z
2026-01-03,c,2026-01-04T01:00:00Z
2026-01-02,b,2026-01-04T09:00:00Z
2026-01-04,d,2026-01-05T01:00:00Z
`
	)

	tests := map[string]struct {
		settings string
		want     string
		tone     Tone
	}{
		"late": {
			settings: onTime + `tasks: [{name: load, duration: 6h, deadline: "+1d 07:00"}]`,
			want:     "Nothing is missing, but 4 of 4 periods were late: load missed its deadline of +1d 07:00.",
			tone:     Bad,
		},
		"in time": {
			settings: onTime + `tasks: [{name: load, duration: 5h, deadline: "+1d 07:00"}]`,
			want:     "after it was due. Every deadline was met.",
			tone:     Good,
		},
		"outdated": {
			settings: fromFile + "triggers: [{kind: event}]\nrepeat: false\n" +
				"tasks: [{name: load}, {name: total, after: [load, load@-1]}]",
			want: "1 of 4 periods is outdated",
			tone: Wary,
		},
		"a skipped tick that a look-back makes up for": {
			settings: "triggers: [{kind: schedule, offset: 2h, lookback: 1}]\n" + downOnce,
			want:     "and 1 tick was skipped.",
			tone:     Wary,
		},
		"a skipped tick": {settings: onTime + downOnce, want: ": it had its tick skipped.", tone: Bad},
		"a skipped tick of two periods": {
			settings: "triggers: [{kind: schedule, cron: '0 2 2,4,5 * *', covers: interval}]\n" + downOnce,
			want:     "2 of 4 periods never reached the sink whole: they had their ticks skipped.",
			tone:     Bad,
		},
		"a sensor times out": {
			settings: onTime + strings.Replace(sensor, "9}", "9}, timeout: 1h", 1),
			want:     ": they were not read after a sensor timed out.",
			tone:     Bad,
		},
		"a sensor keeps the only turn": {
			settings: onTime + sensor + "max_runs: 1",
			want:     ": 3 never got their turn under max_runs and 1 was blocked before reading.",
			tone:     Bad,
		},
		"a trigger waits for that turn": {
			settings: "triggers: [{kind: updates}]\n" + sensor + "max_runs: 1",
			want:     ": 3 never got their turn under max_runs and 1 was blocked before reading.",
			tone:     Bad,
		},
		"a cursor": {
			settings: fromFile + "triggers: [{kind: sweep, every: 1h, cursor: key}]",
			want:     ": it had data that the sweep's cursor had already passed.",
			tone:     Bad,
		},
		"a run of several periods is too early for one": {
			settings: fromFile + "triggers: [{kind: schedule, cron: '0 2 2,4,5 * *', covers: interval}]",
			want:     "1 of 4 periods never reached the sink whole: it last ran before any data was there.",
			tone:     Bad,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			history := outOfOrder
			if name == "outdated" {
				history += "2026-01-03,e,2026-01-06T01:00:00Z\n"
			}

			got, tone := Verdict(simulateDays(t, test.settings, history))
			if !strings.Contains(got, test.want) || tone != test.tone {
				t.Errorf("got  %q in tone %d\nwant %q in tone %d", got, tone, test.want, test.tone)
			}
		})
	}
}

func TestARunOfSeveralPeriodsShowsOnEach(t *testing.T) {
	r := simulateDays(t, "triggers: [{kind: schedule, cron: '0 2 5 * *', covers: interval}]", "")
	if r.Tally.Runs != 1 {
		t.Fatalf("there are %d runs, want 1", r.Tally.Runs)
	}

	counts := RunCounts(r)
	runs := RunsOf(r, []int{0, 1, 2, 3})
	for _, period := range r.Periods {
		if counts[period.Label] != 1 || len(runs[period.Label]) != 1 {
			t.Errorf("%s has a count of %d and the runs %v", period.Label, counts[period.Label], runs[period.Label])
		}
	}
}

func TestLatePeriodsAreAmongTheWorst(t *testing.T) {
	r := &scenarios.Result{}
	r.Periods = slices.Repeat([]sink.Period{{State: sink.Complete, WholeAt: 1000}}, 40)
	r.Periods[5] = sink.Period{State: sink.Complete, Outdated: true}
	r.Periods[10] = sink.Period{State: sink.Complete, Late: true, Overrun: 1}
	r.Periods[20] = sink.Period{State: sink.Complete, Late: true, Overrun: 2}
	r.Periods[30] = sink.Period{State: sink.Complete, Late: true}

	shown, _ := WorstPeriods(r)
	if want := []int{30, 20, 10, 5}; !slices.Equal(shown[:4], want) {
		t.Errorf("got %v, want it to start with %v", shown, want)
	}
}

func TestLatePeriodsRankOnlyScenariosThatAllHaveADeadline(t *testing.T) {
	slow := outcome{name: "slow", runs: 10}.result()
	slow.Tally.Late = 2
	slow.Deadlines = []sink.Deadline{{Late: 2}}
	eager := outcome{name: "eager", runs: 20}.result()

	got, tone, _ := ComparisonVerdict([]*scenarios.Result{slow, eager})
	if !strings.HasPrefix(got, "slow did best") || !strings.Contains(got, "slow missed deadlines") || tone == Good {
		t.Errorf("with one deadline: got %q in tone %d", got, tone)
	}

	eager.Deadlines = []sink.Deadline{{}}
	got, _, _ = ComparisonVerdict([]*scenarios.Result{slow, eager})
	want := "eager did best: it misses nothing, and is late in no period where slow is late in 2 periods."
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
