package scenarios_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/testtool"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// smallEstate has a twentieth of the tables, and moves in two waves within seven months.
func smallEstate(set ...string) scenarios.Options {
	return scenarios.Options{Set: append([]string{
		"calendar.to=2026-07-31", "migration.tables=60", "migration.models=45", "migration.packages=90", "migration.new.slot_hours=550", "migration.new.critical_path=30",
		"migration.waves=[1, 1]", "migration.differences.within=15d", "migration.differences.late=0.01", "migration.layers.orders=4", "migration.cost.analysts.daily=100",
	}, set...)}
}

func TestEachRequirementCanFail(t *testing.T) {
	testtool.Slow(t, "it rehearses a migration for each setting")
	t.Parallel()
	// Each is a setting, with the requirements that it breaks and some phrases of the evidence.
	for setting, want := range map[string]string{
		"seed=1":                                         ":",
		"seed=2":                                         ":",
		"migration.proof_periods=0":                      "R1 R3:from the new platform|0 of 2",
		"migration.publish_both=true":                    "R1:both platforms",
		"migration.old.defects=2":                        "R1:from the old platform",
		"migration.domains.ecom.budget=1":                "R4:ecom spent",
		"migration.new.limit=1h":                         "R2:nights over the limit",
		"migration.months=4":                             "R1:had not moved",
		"ingest.method=period":                           "R1:wrong figure",
		"triggers=[{kind: schedule}]":                    "R1:fresh on both platforms",
		"migration.waves=[1, 6]":                         "R1:where the calendar ends",
		"migration.close_after=0s":                       "R1 R4:closed before its work had ended",
		"migration.layers.bad_nights=3000":               "R6:no evidence",
		"migration.layers.landing=400d":                  "R7:no evidence",
		"slots=100":                                      "R2:the batch took",
		"migration.proof_periods=1":                      "R3:1 of 2",
		"migration.cost.analysts.cap_tb=0":               "R4:of a budget",
		"migration.layers.assertions=false":              "R6:below zero|built with no assertions",
		"write=append":                                   "R6:run twice",
		"migration.layers.select_all=true":               "R6:reached the mart",
		"migration.layers.pseudonyms=false":              "R7:staging has a raw customer id",
		"migration.layers.expire=false":                  "R7:could still be found|landing had rows|staging had rows",
		"migration.layers.log_reads=false":               "R7:in the log",
		"migration.consumers.retire_by_date=true":        "R5:had been renamed",
		"triggers=[{kind: readiness, until: watermark}]": "R2:after the deadline",
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			verdict := simulateWith(t, "goc", smallEstate(setting)).Migration
			broken, phrases, _ := strings.Cut(want, ":")
			var lines []string
			for _, q := range verdict.Requirements {
				if !q.Passed {
					lines = append(lines, q.ID+" "+q.Evidence)
				}
			}
			evidence := strings.Join(lines, "\n")
			isLacking := func(phrase string) bool { return !strings.Contains(evidence, phrase) }
			if strings.Join(verdict.Failed(), " ") != broken || slices.ContainsFunc(strings.Split(phrases, "|"), isLacking) {
				t.Errorf("want %s, got:\n%s", want, evidence)
			}
		})
	}
}

func TestDifferencesAreFoundAndLengthenTheirWave(t *testing.T) {
	testtool.Slow(t, "it rehearses two migrations")
	t.Parallel()
	var found reconcile.Causes
	faulty, flawless := simulateWith(t, "goc", smallEstate()).Course, simulateWith(t, "goc", smallEstate("migration.differences.per_wave=0")).Course
	for i, wave := range faulty.Waves {
		for _, cause := range reconcile.AllCauses {
			*found.Of(cause) += *wave.Causes.Of(cause)
		}
		// Two months close some days into the third, so the fourth is the first that can be the new platform's.
		expect(t, "with no defect", flawless.Waves[i].Months[:4], []string{"clean", "clean", "clean", "new"})
		expect(t, "with some", wave.Months[:5], []string{"differed", "clean", "clean", "clean", "new"})
	}
	for _, cause := range reconcile.AllCauses {
		if *found.Of(cause) == 0 {
			t.Errorf("no difference of the cause %s was found: %+v", cause, found)
		}
	}
	alarms, stale := 0, 0
	for _, night := range faulty.Nights {
		if alarms += night.Alarms; (night.StaleTables > 0) != (night.LagSeconds > 90*60) {
			t.Errorf("%+v: tables are stale exactly when a feed outlasts the time-out", night)
		}
		stale += night.StaleTables
	}
	if alarms == 0 || stale == 0 {
		t.Errorf("got %d alarms and %d stale tables", alarms, stale)
	}
}

func TestAStaleNightIsCaughtUpOrSpoilsItsClose(t *testing.T) {
	t.Parallel()
	// With no proof and no defect, the new platform owns January, and only the feeds can make its close wrong.
	with := func(outage string) *sink.Migration {
		return simulateWith(t, "big-bang", smallEstate(
			"calendar.to=2026-02-20", "migration.differences.per_wave=0", "sources.web.feed.outage=1", "sources.web.feed.outage_length="+outage)).Migration
	}
	short, long := with("30h"), with("20d")
	if r1 := short.Requirements[0]; !r1.Passed || short.StaleNew < 40 || !strings.Contains(r1.Evidence, "after the last batch") {
		t.Errorf("later nights should catch up: %+v", short)
	}
	if r1 := long.Requirements[0]; r1.Passed || !strings.Contains(r1.Evidence, "2026-01 was published with a wrong figure") {
		t.Errorf("the close should lack the feed's rows: %+v", long)
	}
}

func TestAMigrationIsTheSameOverTheBus(t *testing.T) {
	testtool.Slow(t, "it rehearses a migration over the bus")
	t.Parallel()
	sweepEqualsBus(t, load(t, "big-bang", smallEstate("calendar.to=2026-02-20")), openBus(t))
}

func TestRetiringByDateBreaksTheViewsThatAreStillRead(t *testing.T) {
	testtool.Slow(t, "it rehearses two migrations")
	t.Parallel()
	r5 := func(byDate string) (passed bool, evidence string) {
		q := simulateWith(t, "goc", smallEstate("migration.consumers.copy_back=0", "migration.consumers.repoint=3000d",
			"migration.consumers.retire_by_date="+byDate)).Migration.Requirements[4]
		return q.Passed, q.Evidence
	}

	if passed, evidence := r5("true"); passed || !strings.Contains(evidence, "legacy views that had been dropped") {
		t.Errorf("by date: %s", evidence)
	}
	// 640 consumers read on each of 212 days.
	if passed, evidence := r5("false"); !passed || !strings.Contains(evidence, "135,680 of legacy views") {
		t.Errorf("by use: %s", evidence)
	}
}

func TestAFailedRequirementNamesItsWorstNightAndMonth(t *testing.T) {
	testtool.Slow(t, "it rehearses a migration")
	t.Parallel()
	result := simulateWith(t, "goc", smallEstate("slots=100", "migration.cost.analysts.cap_tb=0"))
	course := result.Course

	var missed []rehearsal.Night
	for _, night := range course.Nights {
		if night.NewMorning == rehearsal.Missed {
			missed = append(missed, night)
		}
	}
	worst := slices.MaxFunc(missed, func(a, b rehearsal.Night) int {
		return cmp.Compare(a.NewFinish.Sub(a.Deadline), b.NewFinish.Sub(b.Deadline))
	})
	if r2 := result.Migration.Requirements[1].Evidence; worst.Day == missed[0].Day || !strings.Contains(r2, worst.Day+" came out") {
		t.Errorf("the first miss is %s and the worst %s: %s", missed[0].Day, worst.Day, r2)
	}

	fullest := slices.MaxFunc(course.Domains, func(a, b rehearsal.Domain) int {
		return cmp.Compare(slices.Max(a.Charged)/a.Budget, slices.Max(b.Charged)/b.Budget)
	})
	month := course.Months[slices.Index(fullest.Charged, slices.Max(fullest.Charged))]
	if r4 := result.Migration.Requirements[3].Evidence; !strings.HasPrefix(r4, fullest.Name) || !strings.Contains(r4, "in "+month) {
		t.Errorf("the fullest budget is that of %s in %s: %s", fullest.Name, month, r4)
	}
}

func TestEachFigureIsGivenOrAssumed(t *testing.T) {
	t.Parallel()
	const file = `
calendar: {from: 2026-01-01, to: 2026-01-02, due: "+1d 02:00"}
sources: [{name: erp, feed: {lag: 5m}}]
triggers: [{kind: readiness, until: watermark}]
migration: {tables: 55, packages: 23, models: 10, new: {critical_path: 3}, publish_both: false}
`
	sizes := []string{"migration.tables=55", "migration.packages=23", "migration.models=10", "migration.new.critical_path=3"}

	for name, c := range map[string]struct {
		scenario   string
		set        []string
		moreGiven  []string
		wantAssume scenarios.Figure
	}{
		"a file": {
			scenario:   saveScenario(t, file),
			moreGiven:  []string{"migration.publish_both"},
			wantAssume: scenarios.Figure{Key: "migration.old.duration", Value: "{median: 9h, p95: 10h30m}"},
		},
		"a built-in scenario with settings": {
			scenario:   "goc",
			set:        append([]string{"calendar.to=2026-01-02", "migration.old.duration.median=8h", "migration.domains.ecom.budget=9"}, sizes...),
			moreGiven:  []string{"migration.domains.2.budget", "migration.old.duration.median"},
			wantAssume: scenarios.Figure{Key: "migration.old.duration.p95", Value: "10h30m"},
		},
	} {
		figures := simulateWith(t, c.scenario, scenarios.Options{Set: c.set}).Setup.Figures

		var given []string
		for _, figure := range figures.Given {
			given = append(given, figure.Key)
		}
		want := append(c.moreGiven, "migration.tables", "migration.packages", "migration.models", "migration.new.critical_path")
		expect(t, name, slices.Sorted(slices.Values(given)), slices.Sorted(slices.Values(want)))

		if !slices.Contains(figures.Assumed, c.wantAssume) {
			t.Errorf("%s: %v is not among the assumed figures %v", name, c.wantAssume, figures.Assumed)
		}
	}
}
