package scenarios_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

func TestNightsThatOverlapShareTheSlots(t *testing.T) {
	// A night has 550 slot-hours, so 12 slots cannot keep up.
	result := simulateWith(t, "goc", smallEstate("calendar.to=2026-01-10", "slots=12"))

	nights := result.Course.Nights
	took := nights[len(nights)-1].NewFinish.Sub(result.Runs[0].StartedAt).Duration().Hours()
	if least := 10 * 550 / 12 * 0.95; took < least || result.Tally.PeakRuns < 3 {
		t.Errorf("ten nights took %.0f hours with %d at once, want at least %.0f", took, result.Tally.PeakRuns, least)
	}
}

func TestANightIsExplainedFromEveningToMorning(t *testing.T) {
	with := smallEstate("calendar.to=2026-01-20")
	with.Explain = "2026-01-15"

	var story []string
	for _, line := range simulateWith(t, "goc", with).Story {
		story = append(story, line.Text)
	}

	for _, want := range []string{
		"eski starts (by the clock)", "oku starts", "model_45 starts", "model_45 finishes", "yeni finishes",
		"mutabakat of wave 2 finishes", "mart again finishes", "gun finishes",
	} {
		if !slices.ContainsFunc(story, func(line string) bool { return strings.HasPrefix(line, want) }) {
			t.Errorf("the story has no line %q", want)
		}
	}
}

// survey has a cycle in its second wave, a package that writes nothing in a wave of its own, and a dead one.
const survey = `{
  "packages": [
    {"path": "Stage.dtsx", "status": "live", "wave": 1}, {"path": "Old.dtsx", "status": "duplicate"},
    {"path": "A.dtsx", "status": "live", "wave": 2}, {"path": "B.dtsx", "status": "live", "wave": 2},
    {"path": "Master.dtsx", "status": "live", "wave": 3}
  ],
  "waves": [],
  "tables": [
    {"name": "source", "read_by": ["Stage.dtsx"]},
    {"name": "s1", "wave": 1, "written_by": ["Stage.dtsx"], "read_by": ["B.dtsx"]},
    {"name": "s2", "wave": 1, "written_by": ["Stage.dtsx"]},
    {"name": "a", "wave": 2, "written_by": ["Stage.dtsx", "A.dtsx"], "read_by": ["B.dtsx"]},
    {"name": "b", "wave": 2, "written_by": ["B.dtsx"], "read_by": ["A.dtsx"]}
  ]
}`

func TestAMigrationTakesItsTablesFromASurvey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "waves.json")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set := []string{"migration.survey=" + path, "calendar.to=2026-02-05"}

	write(survey)
	result := simulate(t, "goc", defaultSeed, set...)
	expect(t, "tables", []int{result.Migration.Tables, result.Course.Waves[0].Tables}, []int{4, 2})
	expect(t, "waves", len(result.Course.Waves), 2)
	expect(t, "models", result.Setup.Tasks[len(result.Setup.Tasks)-3:], []scenarios.Task{
		{Name: "Stage.dtsx", After: []scenarios.Need{{Task: "oku"}}},
		{Name: "B.dtsx", After: []scenarios.Need{{Task: "Stage.dtsx"}}},
		{Name: "A.dtsx", After: []scenarios.Need{{Task: "B.dtsx"}}},
	})
	if !slices.Contains(result.Setup.Figures.Given, scenarios.Figure{Key: "migration.packages", Value: "5"}) {
		t.Errorf("the given figures are %v", result.Setup.Figures.Given)
	}

	for setting, want := range map[string]string{
		"migration.tables=9":        "the survey says 4",
		"migration.waves=[1, 2, 3]": "the survey has 2 waves",
	} {
		_, err := scenarios.Load("goc", scenarios.Options{Set: append(slices.Clone(set), setting)})
		expectError(t, err, want)
	}

	write(`{"tally": {}}`)
	_, err := scenarios.Load("goc", scenarios.Options{Set: set})
	expectError(t, err, `is not what "hatbus waves --format json" prints`)
}
