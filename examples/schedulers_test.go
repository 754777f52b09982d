package examples

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

// The runs of a case are those that its comment tells of.
func TestRunsOfTheSchedulersCases(t *testing.T) {
	cases := []struct {
		name string
		set  []string
		// want has some of the runs, each with its start, its periods and its outcome.
		want []string
	}{
		{name: "tick-before-data", want: []string{"2026-06-02T02:30:00Z [2026-06-01] empty"}},
		{
			name: "weekday-schedule",
			set:  []string{"triggers.covers=interval"},
			want: []string{"2026-06-08T06:00:00Z [2026-06-05 2026-06-06 2026-06-07] whole"},
		},
		{name: "events-left-behind", want: []string{"2026-06-01T04:35:00Z [2026-06-01T01] whole"}},
		{
			name: "assets-out-of-step",
			want: []string{
				"2026-06-03T04:00:00Z [2026-06-01 2026-06-02] partial",
				"2026-06-04T03:00:00Z [2026-06-02 2026-06-03] partial",
			},
		},
		{name: "sensor-blocks-runs", want: []string{"2026-06-10T02:00:00Z [2026-06-03] whole"}},
		{
			name: "timeout-not-retried",
			want: []string{"2026-06-03T03:00:00Z [2026-06-02] whole", "2026-06-04T03:00:00Z [2026-06-03] blocked"},
		},
		{name: "daily-in-spring", want: []string{"2026-03-29T01:30:00Z [2026-03-28] whole"}},
		{name: "hourly-in-spring", want: []string{"2026-03-29T01:00:00Z [2026-03-29T01] empty"}},
		{name: "downtime", want: []string{"2026-06-08T09:00:00Z [2026-06-07] whole"}},
	}

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var runs []string
			for _, r := range run(t, c.name, scenarios.Options{Set: c.set}).Runs {
				runs = append(runs, fmt.Sprint(r.StartedAt, " ", r.Covers(), " ", r.Outcome))
			}

			for _, want := range c.want {
				if !slices.Contains(runs, want) {
					t.Errorf("no run is %q, of %q", want, runs)
				}
			}
		})
	}
}

func TestSkippedDayFailsNothing(t *testing.T) {
	tally := run(t, "past-after-skip", scenarios.Options{}).Tally
	if tally.Failed != 0 || tally.Unfinished != 0 || tally.Whole() != 3 {
		t.Errorf("got %+v, want the other three days to finish", tally)
	}
}

func TestBlockedRunsUseUpTheLimit(t *testing.T) {
	tally := run(t, "failure-blocks-the-future", scenarios.Options{}).Tally
	if tally.Failed != 1 || tally.PeakRuns != 16 || tally.Missing != tally.Periods-tally.Runs+1 {
		t.Errorf("got %+v, want one failure, 16 runs that wait, and no run after them", tally)
	}
}

func TestStorySaysThatADayIsOutdated(t *testing.T) {
	for period, isOutdated := range map[string]bool{"2026-06-02": false, "2026-06-03": true} {
		story := run(t, "corrected-day", scenarios.Options{Explain: period}).Story
		verdict := story[len(story)-1].Text
		if strings.Contains(verdict, "it is outdated") != isOutdated {
			t.Errorf("the story of %s ends with %q", period, verdict)
		}
	}
}
