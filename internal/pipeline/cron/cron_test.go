package cron_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
)

// ticksFrom returns the first ticks after a time in Berlin, in a layout.
func ticksFrom(t *testing.T, expression string, tool cron.Tool, from, layout string, count int) string {
	t.Helper()
	berlin := loadZone(t, "Europe/Berlin")
	schedule, _, err := cron.Parse(expression, tool)
	if err != nil {
		t.Fatal(err)
	}
	tick, _, err := calendar.ParseLabel(from, berlin)
	if err != nil {
		t.Fatal(err)
	}

	var ticks []string
	for range count {
		tick = schedule.After(tick, berlin)
		ticks = append(ticks, tick.Time().In(berlin).Format(layout))
	}
	return strings.Join(ticks, " ")
}

func TestEachToolHasItsRulesForClockChanges(t *testing.T) {
	const (
		spring = "2026-03-29T01:20"
		autumn = "2026-10-25T01:20"
	)
	type byTool map[cron.Tool]string
	for _, c := range []struct {
		expression, from string
		want             byTool
	}{
		{expression: "30 2 * * *", from: spring, want: byTool{
			cron.Hatbus:  "03:00+02",
			cron.Airflow: "03:30+02",
			cron.Dagster: "03:00+02",
			cron.Prefect: "03:30+02",
			cron.Vixie:   "03:00+02",
		}},
		{expression: "30 2 * * *", from: autumn, want: byTool{
			cron.Hatbus:  "02:30+01",
			cron.Airflow: "02:30+01",
			cron.Dagster: "02:30+01",
			cron.Prefect: "02:30+02 02:30+01",
			cron.Vixie:   "02:30+02 02:30+01",
		}},
		{expression: "15 * * * *", from: spring, want: byTool{
			cron.Hatbus:  "03:00+02 03:15+02",
			cron.Airflow: "03:15+02 04:15+02",
			cron.Dagster: "03:15+02 04:15+02",
			cron.Prefect: "03:15+02 04:15+02",
			cron.Vixie:   "03:15+02 04:15+02",
		}},
		{expression: "15 * * * *", from: autumn, want: byTool{
			cron.Hatbus:  "02:15+01 03:15+01",
			cron.Airflow: "02:15+02 02:15+01 03:15+01",
			cron.Dagster: "02:15+02 02:15+01 03:15+01",
			cron.Prefect: "02:15+02 03:15+01",
			cron.Vixie:   "02:15+02 02:15+01 03:15+01",
		}},
		// To cron, a * in the minute or the hour makes a job follow the clock, and a range does not.
		{expression: "*/30 2,4 * * *", from: spring, want: byTool{cron.Vixie: "04:00+02"}},
		{expression: "15 0-23 * * *", from: autumn, want: byTool{cron.Vixie: "02:15+02 03:15+01"}},
	} {
		for tool, want := range c.want {
			got := ticksFrom(t, c.expression, tool, c.from, "15:04-07", len(strings.Fields(want)))
			if got != want {
				t.Errorf("%s, %q from %s: got %s, want %s", tool, c.expression, c.from, got, want)
			}
		}
	}
}

func TestCronReadsDaysInItsOwnWay(t *testing.T) {
	for expression, want := range map[string]string{
		"0 0 */2 * 1":   "01-05 01-19",
		"0 0 3,9 * 1":   "01-03 01-05 01-09",
		"0 0 5-5 * *":   "01-05 02-05",
		"0 0 * * 6-7":   "01-03 01-04 01-10",
		"0 0 * * 7-7":   "01-04 01-11",
		"0 0 * * 0-7":   "01-03 01-04",
		"0 0 * jul wed": "07-01",
	} {
		got := ticksFrom(t, expression, cron.Vixie, "2026-01-02", "01-02", len(strings.Fields(want)))
		if got != want {
			t.Errorf("%q: got %s, want %s", expression, got, want)
		}
	}

	for _, expression := range []string{"0 0 L * *", "0 0 * * mon#1", "0 22-2 * * *", "0 0 * * * 5", "@quarterly"} {
		if _, _, err := cron.Parse(expression, cron.Vixie); err == nil {
			t.Errorf("%q is not refused", expression)
		}
	}
}

func TestAnIntervalRunsFromTickToTick(t *testing.T) {
	schedule, _, err := cron.Parse("0 6 * * 1-5", cron.Airflow)
	if err != nil {
		t.Fatal(err)
	}

	friday := calendar.TimeOf(time.Date(2026, 3, 6, 6, 0, 0, 0, time.UTC))
	start, end := schedule.IntervalAfter(friday, time.UTC)
	if start != friday || end != friday.Add(3*calendar.Day) {
		t.Errorf("got %s to %s, want Friday to Monday", start, end)
	}
}
