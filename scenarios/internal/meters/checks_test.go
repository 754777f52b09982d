package meters_test

import (
	"slices"
	"testing"

	"github.com/hatbus/hatbus/scenarios/internal/meters"
	"github.com/hatbus/hatbus/sink"
)

func TestJudgeCountsKeysAgainstTheTruth(t *testing.T) {
	truth := parse(t, "A001,dogu,mesken,1,m3 A002,dogu,mesken,2,m3 A003,bati,mesken,3,m3")
	target := parse(t, "A001,dogu,mesken,1,m3 A001,dogu,mesken,1,m3 A002,dogu,mesken,9,m3 A004,dogu,mesken,4,m3")
	audit := meters.Judge([]meters.Rows{target}, []meters.Rows{truth}, make([]meters.Cells, 1))

	expect(t, "missing", audit.Missing, 1)
	expect(t, "wrong", audit.Wrong, 1)
	expect(t, "extra", audit.Extra, 2)
	expect(t, "checks", audit.Checks[2:5], []sink.Check{
		{Name: "row_count", Stage: 1, Value: 0.3333, Limit: 0.05},
		{Name: "unique", Stage: 2, Value: 1},
		{Name: "regions", Stage: 2, Value: 1}, // bati is gone
	})
}

func TestACheckFailsOnlyAboveItsLimit(t *testing.T) {
	truth := meters.Generate(1, 100, 1, nil)
	for kept, passes := range map[int]bool{95: true, 94: false} {
		checks := meters.Judge([]meters.Rows{truth[0][:kept]}, truth, make([]meters.Cells, 1)).Checks
		rowCount := checks[slices.IndexFunc(checks, func(c sink.Check) bool { return c.Name == "row_count" })]
		if rowCount.Passed != passes {
			t.Errorf("with %d of 100 rows: %+v", kept, rowCount)
		}
	}
}
