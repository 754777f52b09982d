package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

// A cron expression ticks at the same times as in croniter, the library that schedulers use. One in the classic syntax
// keeps its classic ticks. A schedule whose ticks may run other periods than its author expects gets a warning.

func cronTrigger(expression string) []string {
	return []string{fmt.Sprintf("{kind: schedule, cron: %q}", expression)}
}

// expectTicks compares the first ticks from 2 January 2026 on.
func expectTicks(t *testing.T, expression, want string) *scenarios.Result {
	t.Helper()
	path := saveScenario(t, "calendar: {from: 2026-01-01, to: 2032-12-31}")
	result := simulateWith(t, path, scenarios.Options{Triggers: cronTrigger(expression)})

	count := min(strings.Count(want, ",")+1, len(result.Runs))
	var ticks []string
	for _, run := range result.Runs[:count] {
		ticks = append(ticks, strings.TrimSuffix(run.StartedAt.Time().Format("06-01-02 15:04:05"), ":00"))
	}
	expect(t, expression, strings.Join(ticks, ", "), want)
	return result
}

// The ticks are those of croniter 8.0.1. @quarterly is Airflow's name for "0 0 1 */3 *".
func TestCronTicksAsInCroniter(t *testing.T) {
	for expression, want := range map[string]string{
		"30 2 * * *":              "26-01-02 02:30, 26-01-03 02:30, 26-01-04 02:30, 26-01-05 02:30",
		"0 6 * * 7":               "26-01-04 06:00, 26-01-11 06:00, 26-01-18 06:00, 26-01-25 06:00",
		"0 6 * * 1-7":             "26-01-02 06:00, 26-01-03 06:00, 26-01-04 06:00, 26-01-05 06:00",
		"0 6 * * 0-7":             "26-01-02 06:00, 26-01-03 06:00, 26-01-04 06:00, 26-01-05 06:00",
		"0 6 * * 5-7":             "26-01-02 06:00, 26-01-03 06:00, 26-01-04 06:00, 26-01-09 06:00",
		"0 6 * * 7/2":             "26-01-03 06:00, 26-01-04 06:00, 26-01-06 06:00, 26-01-08 06:00",
		"0 6 * * SAT-SUN":         "26-01-03 06:00, 26-01-04 06:00, 26-01-10 06:00, 26-01-11 06:00",
		"0 6 * * fri-mon/2":       "26-01-02 06:00, 26-01-04 06:00, 26-01-09 06:00, 26-01-11 06:00",
		"0 22-2 * * *":            "26-01-02 00:00, 26-01-02 01:00, 26-01-02 02:00, 26-01-02 22:00",
		"0 22-5/3 * * *":          "26-01-02 01:00, 26-01-02 04:00, 26-01-02 22:00, 26-01-03 01:00",
		"50-10/15 3 * * *":        "26-01-02 03:05, 26-01-02 03:50, 26-01-03 03:05, 26-01-03 03:50",
		"0 0 1 NOV-FEB *":         "26-02-01 00:00, 26-11-01 00:00, 26-12-01 00:00, 27-01-01 00:00",
		"0 0 28-3/2 * *":          "26-01-03 00:00, 26-01-28 00:00, 26-01-30 00:00, 26-02-01 00:00",
		"0 0 L * *":               "26-01-31 00:00, 26-02-28 00:00, 26-03-31 00:00, 26-04-30 00:00",
		"0 0 15,L 2 *":            "26-02-15 00:00, 26-02-28 00:00, 27-02-15 00:00, 27-02-28 00:00",
		"0 0 30-L * *":            "26-01-30 00:00, 26-01-31 00:00, 26-03-30 00:00, 26-03-31 00:00",
		"0 0 L * 7":               "26-01-04 00:00, 26-01-11 00:00, 26-01-18 00:00, 26-01-25 00:00",
		"0 0 * * MON#1":           "26-01-05 00:00, 26-02-02 00:00, 26-03-02 00:00, 26-04-06 00:00",
		"0 0 * * 7#5":             "26-03-29 00:00, 26-05-31 00:00, 26-08-30 00:00, 26-11-29 00:00",
		"0 0 * * 1-2#2,5#3":       "26-01-12 00:00, 26-01-13 00:00, 26-01-16 00:00, 26-02-09 00:00",
		"0 0 13 * fri#2":          "26-02-13 00:00, 26-03-13 00:00, 26-11-13 00:00, 27-08-13 00:00",
		"0 0 * * L5":              "26-01-30 00:00, 26-02-27 00:00, 26-03-27 00:00, 26-04-24 00:00",
		"0 0 1W * *":              "26-02-02 00:00, 26-03-02 00:00, 26-04-01 00:00, 26-05-01 00:00",
		"0 0 W15 * *":             "26-01-15 00:00, 26-02-16 00:00, 26-03-16 00:00, 26-04-15 00:00",
		"0 0 31W * *":             "26-01-30 00:00, 26-02-27 00:00, 26-03-31 00:00, 26-04-30 00:00",
		"0 0 13 * 5":              "26-01-02 00:00, 26-01-09 00:00, 26-01-13 00:00, 26-01-16 00:00",
		"0 0 ? * 7":               "26-01-04 00:00, 26-01-11 00:00, 26-01-18 00:00, 26-01-25 00:00",
		"0 0 */10 * 7":            "26-01-04 00:00, 26-01-11 00:00, 26-01-18 00:00, 26-01-21 00:00",
		"0 0 29 2 *":              "28-02-29 00:00, 32-02-29 00:00",
		"@quarterly":              "26-04-01 00:00, 26-07-01 00:00, 26-10-01 00:00, 27-01-01 00:00",
		"@WEEKLY":                 "26-01-04 00:00, 26-01-11 00:00, 26-01-18 00:00, 26-01-25 00:00",
		"@monthly":                "26-02-01 00:00, 26-03-01 00:00, 26-04-01 00:00, 26-05-01 00:00",
		"0 6 * * * 15,45":         "26-01-02 06:00:15, 26-01-02 06:00:45, 26-01-03 06:00:15, 26-01-03 06:00:45",
		"0 6 1 1,7 * 0 2027-2030": "27-01-01 06:00, 27-07-01 06:00, 28-01-01 06:00, 28-07-01 06:00",
	} {
		expectTicks(t, expression, want)
	}
}

func TestClassicCronKeepsItsTicks(t *testing.T) {
	for _, c := range []struct {
		expression, want string
		croniterDiffers  bool
	}{
		{expression: "0 5-5 * * *", want: "26-01-02 05:00, 26-01-03 05:00", croniterDiffers: true},
		{expression: "0 0 * * MON-MON", want: "26-01-05 00:00, 26-01-12 00:00", croniterDiffers: true},
		{expression: "0 0 */1 * 1", want: "26-01-05 00:00, 26-01-12 00:00", croniterDiffers: true},
		{expression: "0 0 */2 * 1", want: "26-01-03 00:00, 26-01-05 00:00, 26-01-07 00:00"},
		{expression: "0 ? 3 * *", want: "26-01-03 00:00, 26-01-03 01:00"},
		{expression: "0 1,,2, * * *", want: "26-01-02 01:00, 26-01-02 02:00, 26-01-03 01:00"},
	} {
		result := expectTicks(t, c.expression, c.want)
		warned := strings.Contains(strings.Join(result.Warnings, " "), "ticks otherwise in croniter")
		expect(t, "the warning for "+c.expression, warned, c.croniterDiffers)
	}
}

func TestBadCronNamesItsField(t *testing.T) {
	for expression, want := range map[string]string{
		"0 24 * * *":        `the hour cannot be "24", and takes 0 to 23`,
		"0 0 * * 8":         `the day of the week cannot be "8"`,
		"0 0 * * 5L":        "L5 for the last Friday",
		"0 0 1,15W * *":     "15W alone",
		"H 0 * * *":         `the minute cannot be "H"`,
		"0 30 2 * * ?":      `the hour cannot be "30"`,
		"*/0 * * * *":       "the step after / must be a whole number above 0",
		"0 0 * * MON#6":     "must be from 1 to 5",
		"0 0 * * 1,5#3":     "cannot mix plain days with # or L",
		"0 0 * *":           "it needs a minute, an hour",
		"@once":             "the presets are",
		"0 0 1 * MON#2":     "never fires",
		"0 0 * * * 0 30-20": "the year cannot be",
	} {
		_, err := scenarios.Load("olay", scenarios.Options{Triggers: cronTrigger(expression)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expression, err, want)
		}
	}
}

func TestTicksThatRunAnotherPeriodAreWarnedOf(t *testing.T) {
	const (
		days   = "from: 2026-03-02, to: 2026-03-15"
		hours  = "from: 2026-03-02T00, to: 2026-03-02T23"
		months = "from: 2026-01, to: 2026-06"
	)
	for _, c := range []struct {
		calendar, due, cron string
		// want is empty if there is nothing to warn of.
		want string
		// remedy is the setting that the warning advises.
		remedy string
	}{
		{
			calendar: days, due: "+1d 06:00", cron: "30 2 * * *",
			want:   "The tick at 2026-03-04 02:30:00 UTC runs 2026-03-02, not 2026-03-03",
			remedy: "calendar.due=+1d 02:30",
		},
		{
			calendar: days, due: "+2d 06:00", cron: "0 7 * * *",
			want: "14 of 14 periods", remedy: "calendar.due=+1d 07:00",
		},
		{calendar: days, due: "18:00", cron: "0 17 * * *", want: "not 2026-03-03", remedy: "calendar.due=17:00"},
		{
			calendar: days, due: "+1d 06:00", cron: "0 2,14 * * *",
			want: "before the due", remedy: "calendar.due=+1d 02:00",
		},
		{calendar: hours, due: "+15m", cron: "5 * * * *", want: "not 2026-03-02T01", remedy: "calendar.due=+5m"},
		{
			calendar: months, due: "+5d", cron: "0 6 2 * *",
			want: "runs 2026-01, not 2026-02", remedy: "calendar.due=+1d6h",
		},
		{
			calendar: days + ", every: week", due: "+8d 00:00", cron: "0 6 * * 1",
			want: "2 of 2 periods", remedy: "calendar.due=+7d 06:00",
		},
		{
			// The clocks go forward, so that 03:00 comes only two hours after midnight.
			calendar: "from: 2026-03-25, to: 2026-03-31, timezone: Europe/Berlin", due: "+150m", cron: "0 3 * * *",
			want: "runs 2026-03-27, not 2026-03-28", remedy: "calendar.due=+1d 03:00",
		},
		{
			calendar: days, cron: "0 6 * * 1-5",
			want: "no tick for 4 of 14 periods, such as 2026-03-06", remedy: "triggers.lookback=2",
		},
		{
			calendar: hours, due: "+1d 06:00", cron: "0 6 * * *",
			want: "no tick for 23 of 24", remedy: "triggers.lookback=23",
		},
		{calendar: days, cron: "0 6 * * * 0 2025", want: "check its year"},

		{calendar: days, cron: "30 2 * * *"},
		{calendar: days, cron: "*/15 * * * *"},
		{calendar: days, due: "+1d 06:00", cron: "0 6 * * *"},
		{calendar: days, due: "18:00", cron: "30 2 * * *"},
		{calendar: days, due: "18:00", cron: "0 19 * * *"},
		{calendar: days, due: "-3d 23:00", cron: "0 0 * * *"},
		{calendar: months, cron: "@monthly"},
		{calendar: "from: 2026-03-25, to: 2026-10-31, timezone: Europe/Berlin", due: "+1d 02:30", cron: "30 2 * * *"},
	} {
		t.Run(c.cron+" due "+c.due, func(t *testing.T) {
			path := saveScenario(t, fmt.Sprintf("calendar: {%s, due: %q}", c.calendar, c.due))
			with := scenarios.Options{Triggers: cronTrigger(c.cron)}
			warnings := strings.Join(simulateWith(t, path, with).Warnings, "\n")
			if !strings.Contains(warnings, c.want) || c.want == "" && warnings != "" {
				t.Fatalf("got the warnings %q, want %q", warnings, c.want)
			}
			if c.remedy == "" {
				return
			}

			_, value, _ := strings.Cut(c.remedy, "=")
			if !strings.Contains(warnings, `"`+value+`"`) && !strings.Contains(warnings, "lookback: "+value+" ") {
				t.Errorf("the warnings %q do not advise %s", warnings, c.remedy)
			}

			with.Set = []string{c.remedy}
			mended := simulateWith(t, path, with)
			expect(t, "the warnings after the remedy", mended.Warnings, nil)
			expect(t, "missing after the remedy", mended.Tally.Missing, 0)
		})
	}
}
