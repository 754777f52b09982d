package report

import (
	"testing"

	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// outcome is how a made-up scenario of ten periods went.
type outcome struct {
	name                 string
	runs, missing, stale int64
	delayMinutes         int64
	hindsight            bool
}

func (o outcome) result() *scenarios.Result {
	const periods = 10

	r := &scenarios.Result{Scenario: o.name, Hindsight: o.hindsight}
	r.Tally = sink.Tally{Periods: periods, Runs: o.runs}
	r.Tally.Missing = o.missing
	r.Tally.Stale = o.stale
	r.Tally.DelaySeconds = 60 * o.delayMinutes * (periods - o.missing)
	return r
}

func TestComparisonVerdict(t *testing.T) {
	tests := []struct {
		outcomes []outcome
		winners  string
		want     string
	}{
		{
			outcomes: []outcome{{name: "cron", runs: 10, missing: 1}, {name: "event", runs: 30, delayMinutes: 600}},
			winners:  "event",
			want:     "event did best: it misses nothing, where cron misses 1 period.",
		},
		{
			outcomes: []outcome{{name: "a", runs: 10, missing: 6}, {name: "b", runs: 20, missing: 1, delayMinutes: 9}},
			winners:  "b",
			want:     "b did best: it still misses 1 period, where a misses 6 periods.",
		},
		{
			outcomes: []outcome{{name: "a", runs: 10, missing: 2}, {name: "b", runs: 20, missing: 2}},
			winners:  "a",
			want:     "a did best: it needs 10 runs where b needs 20 runs, but still misses 2 periods.",
		},
		{
			outcomes: []outcome{{name: "a", runs: 10, missing: 1}, {name: "b", runs: 20, stale: 3}},
			winners:  "b",
			want:     "b did best: it misses no period where a misses 1 period, but still leaves 3 periods stale.",
		},
		{
			outcomes: []outcome{{name: "a", runs: 10, delayMinutes: 5}, {name: "b", runs: 10, delayMinutes: 60}},
			winners:  "a",
			want:     "a did best: it misses nothing, and has a mean delay of 5m where b has a mean delay of 1h.",
		},
		{
			outcomes: []outcome{
				{name: "late", runs: 10, delayMinutes: 600},
				{name: "event", runs: 11, delayMinutes: 1},
				{name: "cron", runs: 10, missing: 1},
			},
			winners: "late",
			want: "late did best: it misses nothing, and needs 10 runs where event needs 11 runs; " +
				"event is sooner, with a mean delay of 1m against 10h.",
		},
		{
			outcomes: []outcome{{name: "a"}, {name: "b"}, {name: "c", stale: 1}},
			winners:  "a and b",
			want: "a and b did best: each misses nothing, " +
				"and leaves no period stale where c leaves 1 period stale.",
		},
		{
			outcomes: []outcome{{name: "a", missing: 4}, {name: "b", missing: 4}},
			want:     "a and b did equally well: each still misses 4 periods.",
		},
		{
			outcomes: []outcome{{name: "told", hindsight: true}, {name: "a", missing: 3}, {name: "b", missing: 2}},
			winners:  "b",
			want:     "b did best: it still misses 2 periods, where a misses 3 periods.",
		},
		{
			outcomes: []outcome{{name: "told", hindsight: true}, {name: "a", missing: 3}},
			want:     "Only a needs no hindsight: it still misses 3 periods.",
		},
		{
			outcomes: []outcome{{name: "told", hindsight: true}, {name: "told too", hindsight: true}},
			want:     "None of these can be built: each was told with hindsight which chunk is the last.",
		},
	}
	for _, test := range tests {
		var results []*scenarios.Result
		for _, o := range test.outcomes {
			results = append(results, o.result())
		}

		got, _, winners := ComparisonVerdict(results)
		if got != test.want || Labels(winners) != test.winners {
			t.Errorf("got  %q for %q\nwant %q for %q", got, Labels(winners), test.want, test.winners)
		}
	}
}
