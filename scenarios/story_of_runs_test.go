package scenarios_test

import (
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

func TestEachPeriodOfARunHearsOfItsTasksEnd(t *testing.T) {
	path := saveScenario(t, `
calendar: {from: 2026-06-04, to: 2026-06-08}
triggers: [{kind: schedule, cron: "0 6 * * 1-5", covers: interval}]
tasks: [{name: load, duration: 10m}, {name: report, after: [load], duration: 10m}]
`)

	for _, period := range []string{"2026-06-05", "2026-06-06", "2026-06-07"} {
		var ends []string
		for _, line := range simulateWith(t, path, scenarios.Options{Explain: period}).Story {
			if line.Text == "report finishes" {
				ends = append(ends, line.At.String())
			}
		}
		expect(t, "the ends of report in the story of "+period, ends, []string{"2026-06-08T06:20:00Z"})
	}
}
