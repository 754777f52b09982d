package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

func TestWideGapsInTheListOfAirflow2(t *testing.T) {
	// The runs are dated Thursday 5, Friday 6 and Monday 9 March.
	cases := []struct {
		name         string
		fridayStarts int
		rerun        []string
		warns        bool
	}{
		{name: "a weekend", fridayStarts: 9},
		{name: "a pause", fridayStarts: 7, rerun: []string{"2026-03-07", "2026-03-08"}},
		{name: "either, and a clear", fridayStarts: 11, rerun: []string{"2026-03-07", "2026-03-08"}, warns: true},
	}
	for _, c := range cases {
		result := auditTables(t, scenarios.Options{}, filesOfMarch(5, 9),
			listOfAirflow2(listed{5, 6}, listed{6, c.fridayStarts}, listed{9, 10}))

		var rerun []string
		for _, loss := range result.Losses {
			rerun = append(rerun, loss.Period)
		}
		if !slices.Equal(rerun, c.rerun) {
			t.Errorf("%s: the audit lists %q, want %q", c.name, rerun, c.rerun)
		}
		if warns := strings.Contains(fmt.Sprint(result.Warnings), "a pause or a long interval"); warns != c.warns {
			t.Errorf("%s: the warnings are %q", c.name, result.Warnings)
		}
	}
}

func TestBackfillIsNotDatedByTheRunOfAWeekend(t *testing.T) {
	// Thursday 5 March has no run, and the nearest is that of the weekend.
	result := auditTables(t, scenarios.Options{}, filesOfMarch(5, 10),
		listOfAirflow2(listed{6, 9}, listed{9, 10}, listed{10, 11}))

	const date = "2026-03-05T06:00:00+00:00"
	want := []string{"airflow dags backfill d --start-date " + date + " --end-date " + date}
	if !slices.Equal(result.Commands, want) {
		t.Errorf("the commands are %q, want %q", result.Commands, want)
	}
}

// listed is a scheduled run: the days of March of its date and of its start, both at 06:00.
type listed struct{ date, start int }

func listOfAirflow2(runs ...listed) string {
	const item = `{"dag_id": "d", "run_id": "scheduled__%[1]d", "state": "success",
		"execution_date": "2026-03-%02[1]dT06:00:00Z", "start_date": "2026-03-%02[2]dT06:00:01Z"}`
	var items []string
	for _, r := range runs {
		items = append(items, fmt.Sprintf(item, r.date, r.start))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// filesOfMarch returns a history with one file in the evening of each day.
func filesOfMarch(first, last int) string {
	lines := []string{"period,arrived_at"}
	for date := first; date <= last; date++ {
		lines = append(lines, fmt.Sprintf("2026-03-%02[1]d,2026-03-%02[1]dT22:00:00Z", date))
	}
	return strings.Join(lines, "\n")
}
