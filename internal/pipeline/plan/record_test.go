package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

func TestARecordTellsChunksVersionsAndPlaceholdersApart(t *testing.T) {
	const day = calendar.Time(calendar.Day)
	oneDay, err := calendar.New(calendar.Daily, 0, 0, time.UTC, calendar.Due{}, 1)
	if err != nil {
		t.Fatal(err)
	}

	lines := []history.Line{
		{At: 1, Object: "a", Bytes: 0},
		{At: 2, Object: "b", Bytes: 0},
		{At: 2, Object: "b", Bytes: 5},
		{At: 3, Object: "a", Bytes: 7},
		{At: 4, Object: "b", Bytes: 6},
		{At: 5, Object: "empty for good", Bytes: 0},
		{At: 6, Bytes: 1},
		{At: 6, Bytes: 1},
		{At: 7, Object: "dir/_SUCCESS"},
		{At: 8, Period: -day, Object: "before the calendar"},
		{At: 9, Period: day, Object: "after the calendar"},
	}
	slices.Reverse(lines)

	want := &plan.Record{Beyond: 9, Until: 9, HasMarkers: true, HasRows: true, HasBytes: true, Arrivals: []plan.Arrival{
		{At: 1, Object: "a"},
		{At: 2, Object: "b"},
		{At: 2, Object: "b", Bytes: 5, Chunk: 1, Version: 1},
		{At: 3, Object: "a", Bytes: 7, Chunk: 2, Version: 1},
		{At: 4, Object: "b", Bytes: 6, Chunk: 1, Version: 2},
		{At: 5, Object: "empty for good", Chunk: 3, Version: 1},
		{At: 6, Bytes: 1, Chunk: 4, Version: 1},
		{At: 6, Bytes: 1, Chunk: 5, Version: 1},
		{At: 7, Object: "dir/_SUCCESS", Marker: true},
	}}

	if diff := cmp.Diff(want, plan.NewRecord(lines, oneDay)); diff != "" {
		t.Errorf("record (-want +got):\n%s", diff)
	}
}
