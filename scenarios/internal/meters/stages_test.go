package meters_test

import (
	"slices"
	"testing"

	"github.com/hatbus/hatbus/scenarios/internal/meters"
	"github.com/hatbus/hatbus/sink"
)

func TestCleanDropsIncompleteRowsBeforeItKeepsTheFirstOfAKey(t *testing.T) {
	rows := parse(t, "A001,dogu,mesken,1,m3 A001,dogu,mesken,2,m3 A002,dogu,mesken,3, A002,dogu,mesken,4,m3")
	before := slices.Clone(rows)
	expect(t, "output", meters.Clean(rows), meters.Output{
		Rows:    parse(t, "A001,dogu,mesken,1,m3 A002,dogu,mesken,4,m3"),
		Dropped: sink.Dropped{Incomplete: 1, Repeated: 1},
	})
	expect(t, "input afterwards", rows, before)
}

func TestConsumptionNeedsTwoNumbersAndTakesTheLaterRegion(t *testing.T) {
	earlier := parse(t, "A001,dogu,mesken,10,m3 A003,dogu,mesken,10?,m3 A004,dogu,mesken,10,m3 A005,dogu,mesken,10,m3")
	later := parse(t, "A001,bati,mesken,17,m3 A002,dogu,mesken,20,m3 A003,dogu,mesken,20,m3 A004,dogu,mesken,20?,m3")
	expect(t, "output", meters.Consume(later, earlier, nil), meters.Output{
		Rows: parse(t, "A001,bati,mesken,7,m3"), Dropped: sink.Dropped{Unmatched: 3},
	})
}

func TestThePresentationAveragesOnlyCellsThatExist(t *testing.T) {
	var summary []meters.Cells
	for _, used := range []string{
		"A001,dogu,mesken,4,m3 A002,dogu,mesken,6,m3 A003,bati,mesken,9,m3",
		"A001,dogu,mesken,5,m3",
		"",
		"A001,dogu,mesken,5,m3",
	} {
		summary = append(summary, meters.Summarize(parse(t, used)).Cells)
	}
	expect(t, "presentation", meters.Present(summary), map[string]float64{"dogu": 6.67, "bati": 9})
}
