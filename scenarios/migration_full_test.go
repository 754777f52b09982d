package scenarios_test

import (
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
)

// The other tests of a migration shrink the estate. This one holds the figures that the manual quotes for goc.
func TestTheFullMigration(t *testing.T) {
	testtool.Slow(t, "it rehearses 2,800 tables for a year")
	t.Parallel()
	result := simulateWith(t, "goc", scenarios.Options{})
	verdict := result.Migration

	expect(t, "tables", verdict.Tables, 2800)
	expect(t, "switched tables", verdict.Switched, 2800)
	expect(t, "months", verdict.Months, 12)
	expect(t, "mornings missed on the old platform", verdict.MissedOld, 118)
	expect(t, "mornings missed on the new platform", verdict.MissedNew, 0)
	expect(t, "stale mornings on the new platform", verdict.StaleNew, 5)
	expect(t, "runs", result.Tally.Runs, 365)
	expect(t, "partial runs", result.Tally.Partial, 12)

	// Each requirement holds, and has these figures in its evidence.
	figures := map[string][]string{
		"R1": {"2,800", "month 9"},
		"R2": {"2h18m", "214", "1h31m"},
		"R3": {"79", "1,152"},
		"R4": {"69%", "25,697", "427"},
		"R5": {"233,600", "2,792", "2,465"},
		"R6": {"1,134", "4 nights", "13 nights"},
		"R7": {"200", "11", "1,134"},
	}
	expect(t, "requirements", len(verdict.Requirements), len(figures))
	for _, requirement := range verdict.Requirements {
		if !requirement.Passed {
			t.Errorf("%s fails: %s", requirement.ID, requirement.Evidence)
		}
		for _, figure := range figures[requirement.ID] {
			if !strings.Contains(requirement.Evidence, figure) {
				t.Errorf("%s lacks the figure %s: %s", requirement.ID, figure, requirement.Evidence)
			}
		}
	}

	// The course agrees with the verdict, and shows the waves moving one after another.
	missed := 0
	for _, night := range result.Course.Nights {
		if night.OldMorning == "missed" {
			missed++
		}
	}
	expect(t, "nights", len(result.Course.Nights), 365)
	expect(t, "missed nights in the course", missed, verdict.MissedOld)

	var sizes []int
	var months []string
	for _, wave := range result.Course.Waves {
		sizes = append(sizes, wave.Tables)
		months = append(months, strings.Join(wave.Months, " "))
	}
	expect(t, "tables in each wave", sizes, []int{524, 529, 522, 518, 707})
	expect(t, "months of each wave", months, []string{
		"differed differed clean clean clean new new new new new new new",
		"legacy differed differed clean clean clean new new new new new new",
		"legacy legacy differed differed clean clean clean new new new new new",
		"legacy legacy legacy differed differed clean clean clean new new new new",
		"legacy legacy legacy legacy differed clean clean clean new new new new",
	})
}
