package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

// replayTable simulates a history under a schedule.
func replayTable(t *testing.T, table string, set ...string) *scenarios.Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "arrivals.csv")
	if err := os.WriteFile(path, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	return simulateWith(t, "olay", scenarios.Options{Arrivals: path, Set: set, Triggers: []string{"schedule"}})
}

// periodsWithChunks lists the labels of the periods for which something arrived.
func periodsWithChunks(result *scenarios.Result) string {
	var labels []string
	for _, period := range result.Periods {
		if period.Chunks > 0 {
			labels = append(labels, period.Label)
		}
	}
	return strings.Join(labels, " ")
}

func TestAPathNamesItsMinuteOrItsQuarter(t *testing.T) {
	const minutes = "2026-03-01T05:10 2026-03-01T05:45"
	for _, c := range []struct{ every, paths, want string }{
		{every: "5m", paths: "a/2026-03-01T05:10.csv a/2026-03-01T0547.csv", want: minutes},
		{every: "5m", paths: "dt=2026-03-01/hour=05/minute=10/a dt=2026-03-01/hour=5/min=45/a", want: minutes},
		{every: "5m", paths: "y=2026/m=03/d=01/h=05/m=10/a y=2026/m=03/d=01/h=05/m=45/a", want: minutes},
		{every: "5m", paths: "2026/03/01/05/10/a 2026/03/01/05/45.csv", want: minutes},
		{every: "5m", paths: "2026-03-01/0510/a 2026-03-01-05-45.csv", want: minutes},
		{every: "5m", paths: "2026/03/01/05/e-2026-03-01-05-10-07.gz a_202603010545.csv", want: minutes},
		{every: "5m", paths: "1772341800.csv 1772343900.csv", want: minutes},
		{every: "5m", paths: "2026-03-01T00:05/a 2026-03-01T00:10/a", want: "2026-03-01T00:05 2026-03-01T00:10"},
		{paths: "dt=2026-03-01/hour=05/minute=10/a dt=2026-03-01/hour=05/minute=45/a", want: "2026-03-01T05"},

		{paths: "2025-Q4/a.csv sales_2026q1.csv Q2_2026.csv", want: "2025-Q4 2026-Q1 2026-Q2"},
		{paths: "year=2025/quarter=4/a quarter=2026-1/a 2026/Q2/a", want: "2025-Q4 2026-Q1 2026-Q2"},
		{every: "quarter", paths: "2025-Q4/2026-01-05.csv 2026-02-01.csv", want: "2025-Q4 2026-Q1"},
		{paths: "2025-Q4/2026-01-05.csv 2026-01-06.csv 2026-Q1.csv", want: "2026-01-05 2026-01-06"},
	} {
		const newLine = "\n2026-08-01T00:00:00Z,"
		table := "arrived_at,object" + newLine + strings.ReplaceAll(c.paths, " ", newLine)
		var set []string
		if c.every != "" {
			set = append(set, "calendar.every="+c.every)
		}
		expect(t, c.paths, periodsWithChunks(replayTable(t, table, set...)), c.want)
	}
}

func TestLinesForADayThatIsNoPeriodAreWarnedOf(t *testing.T) {
	const table = `period,arrived_at
2026-04-19,2026-04-20 01:00
2026-04-22,2026-04-23 01:00
2026-04-23,2026-04-24 01:00
2026-04-25,2026-04-26 01:00
2026-04-27,2026-04-28 01:00
`
	result := replayTable(t, table, "calendar.days=[mon, tue, wed, thu, Friday]", "calendar.except=[2026-04-23]")
	expect(t, "the periods", len(result.Periods), 5)
	expect(t, "those with data", periodsWithChunks(result), "2026-04-22 2026-04-27")

	const want = "left out 3 lines for days that are no periods, such as the one for 2026-04-19"
	if !strings.Contains(strings.Join(result.Warnings, "\n"), want) {
		t.Errorf("got the warnings %q, want %q", result.Warnings, want)
	}
}

func TestFridayEndsOnSaturday(t *testing.T) {
	path := saveScenario(t, `calendar: {from: 2026-04-24, to: 2026-04-27, days: [mon, fri]}
sources: [{heartbeat: 1h, draw: {anchor: end, lateness: 0}}]`)
	result := simulateWith(t, path, scenarios.Options{Triggers: []string{"{kind: readiness, until: watermark}"}})

	const saturday = "2026-04-25T00:00:00Z"
	expect(t, "Friday's due time", result.Periods[0].DueAt.String(), saturday)
	expect(t, "its arrival", result.Periods[0].Arrivals[0].String(), saturday)
	expect(t, "its run", result.Runs[0].StartedAt.String(), saturday)
}

func TestABadCalendarIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"every: 7m":                            "minutes must divide an hour",
		"every: 2h":                            "For a longer period write hour, day",
		"every: quater":                        "quarter",
		"every: week, days: [mon]":             "days needs periods of a day or less",
		"every: quarter, except: [2026-04-25]": "except needs periods of a day or less",
		"days: []":                             "days is empty",
		"days: [mon-fri]":                      `"mon-fri" is not a day of the week`,
		"days: [mon]":                          "the calendar has no periods",
		"except: [2026-04]":                    `"2026-04" is not one day`,
	} {
		path := saveScenario(t, "calendar: {from: 2026-04-25, to: 2026-04-26, "+keys+"}")
		_, err := scenarios.Load(path, scenarios.Options{Triggers: []string{"schedule"}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
