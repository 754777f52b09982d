package scenarios_test

import (
	"testing"

	"github.com/hatbus/hatbus/sink"
)

func TestEachCheckFailsOnRowsMadeToBreakIt(t *testing.T) {
	spoil := func(kind string) string {
		return accidentsSetting(modelAccident{kind: kind, first: 0, last: 2, period: 4})
	}

	for _, c := range []struct {
		scenario, set string
		want          sink.Check
	}{
		{scenario: "hazirlik", set: spoil("blank"), want: sink.Check{Name: "schema", Stage: 1, Value: 3}},
		{scenario: "hazirlik", set: spoil("garbled"), want: sink.Check{Name: "type", Stage: 1, Value: 3}},
		{
			scenario: "sabit_esik", set: "write=merge",
			want: sink.Check{Name: "row_count", Stage: 1, Value: 0.3289, Limit: 0.05},
		},
		{scenario: "degisiklik", set: "write=append", want: sink.Check{Name: "unique", Stage: 2, Value: 108}},
		{scenario: "hazirlik", set: spoil("stray"), want: sink.Check{Name: "regions", Stage: 2, Value: 1}},
		{
			scenario: "artimli", set: "write=merge",
			want: sink.Check{Name: "distribution", Stage: 4, Value: 0.3469, Limit: 0.25, Written: 2120},
		},
	} {
		t.Run(c.want.Name, func(t *testing.T) {
			var failed []sink.Check
			for _, check := range simulate(t, c.scenario, defaultSeed, c.set).Checks {
				if !check.Passed {
					failed = append(failed, check)
				}
			}
			expect(t, "failed checks", failed, []sink.Check{c.want})
		})
	}
}

func TestTheSixChecksPassOnWholeData(t *testing.T) {
	expect(t, "checks", simulate(t, "olay", defaultSeed).Checks, []sink.Check{
		{Name: "schema", Stage: 1, Passed: true},
		{Name: "type", Stage: 1, Passed: true},
		{Name: "row_count", Stage: 1, Limit: 0.05, Passed: true},
		{Name: "unique", Stage: 2, Passed: true},
		{Name: "regions", Stage: 2, Passed: true},
		{Name: "distribution", Stage: 4, Limit: 0.25, Passed: true, Written: 2200},
	})
}

func TestASpoiltRowCostsItsOwnConsumptionAndTheNextMonths(t *testing.T) {
	for kind, incomplete := range map[string]int{"blank": 3, "garbled": 0} {
		accident := modelAccident{kind: kind, first: 0, last: 2, period: 4}
		rows := simulate(t, "hazirlik", defaultSeed, accidentsSetting(accident)).Rows

		expect(t, kind+": consumption", rows.Consumption, 2200-2*3)
		expect(t, kind+": dropped at stage 1", rows.Dropped.Incomplete, incomplete)
		expect(t, kind+": dropped at stage 3", rows.Dropped.Unmatched, 200+2*3-incomplete)
	}
}

func TestALateCommitSlipsPastEveryCheck(t *testing.T) {
	result := simulate(t, "gec_commit", defaultSeed)
	expect(t, "damage", damageOf(result), damage{Missing: 8})
	expect(t, "failed checks", failedChecks(result), nil)
}
