package timetable_test

import (
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune/timetable"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
)

func calendarOf(t *testing.T, keys string) *calendar.Calendar {
	t.Helper()
	// 4 January 2025 is a Saturday.
	settings := []string{"calendar={from: 2025-01-04, to: 2025-04-30, timezone: Europe/Berlin, " + keys + "}"}
	scenario, err := scenarios.Load(
		"olay",
		scenarios.Options{Set: append(settings, "sources=[{name: a}]", "tasks=[{name: b}]")},
	)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Of(scenario).Calendar
}

func TestAfter(t *testing.T) {
	const workdays = ", days: [mon, tue, wed, thu, fri]"
	tests := []struct {
		calendar      string
		offset        calendar.Span
		cron          string
		lag, lookback int
	}{
		{calendar: "every: day", cron: "0 0 * * *"},
		{calendar: `every: day, due: "18:00"`, offset: 90 * calendar.Minute, cron: "30 19 * * *", lag: -1},
		{calendar: `every: day, due: "+1d 06:00:01"`, offset: calendar.Day, cron: "1 6 * * *", lag: 1},
		{calendar: `every: day, due: "+1d 06:00"` + workdays, cron: "0 6 * * 2-6"},
		{calendar: `every: day, due: "+2d 06:00"` + workdays, cron: "0 6 * * 0,3,4,5,6", lag: 1},
		{calendar: `every: week, due: "-3d 23:00"`, cron: "0 23 * * 3", lag: -2},
		{calendar: `every: month, due: "+36h"`, cron: "0 12 2 * *"},
		{calendar: `every: month, due: "+29d 06:00"`, cron: "0 6 2 * *"},
		{calendar: `every: month, due: "+35d 06:00"`, cron: "0 6 8 * *"},
		{calendar: "every: quarter", offset: 45 * calendar.Day, cron: "0 0 16 2,5,8,11 *"},
		{calendar: `every: hour, due: "+15m"`, offset: 2 * calendar.Hour, cron: "15 * * * *", lag: 2},
		{calendar: "every: hour" + workdays, cron: "0 * * * 1-6"},
		{calendar: `every: hour, due: "+1d 06:00"`, cron: "0 6 * * *", lag: 6, lookback: 23},
		{calendar: "every: 15m", cron: "*/15 * * * *"},
		{calendar: "every: 15m", offset: 20 * calendar.Minute, cron: "5,20,35,50 * * * *", lag: 1},
	}
	for _, test := range tests {
		got := timetable.After(calendarOf(t, test.calendar), test.offset)[0]
		if got.Cron != test.cron || got.Lag != test.lag || got.Lookback != test.lookback {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAtDue(t *testing.T) {
	const never = -1
	displaced := map[string]int{
		`every: day, due: "+1d 06:00"`:    0,
		`every: day, due: "+1d 02:30"`:    1,
		`every: day, due: "+6h"`:          1,
		`every: hour, due: "+15m"`:        0,
		`every: day, due: "18:00:30"`:     never,
		`every: hour, due: "+1d 06:00"`:   never,
		`every: month, due: "+35d 06:00"`: never,
	}
	for keys, want := range displaced {
		_, got, ok := timetable.AtDue(calendarOf(t, keys), plan.Airflow)
		if !ok {
			got = never
		}
		if got != want {
			t.Errorf("%s: got %d periods displaced, want %d", keys, got, want)
		}
	}
}
