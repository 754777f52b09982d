package watermark_test

import (
	"math"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/watermark"
)

func TestWhichRowsAReadTakes(t *testing.T) {
	for _, c := range []struct {
		name                   string
		saved, overlap, cursor int64
		takes                  bool
	}{
		{"a later row", 100, 0, 101, true},
		{"a row that ties with the saved position", 100, 0, 100, true},
		{"a late commit", 100, 0, 99, false},
		{"a late commit at the edge of the overlap", 100, 10, 90, true},
		{"a late commit beyond the overlap", 100, 10, 89, false},
		{"anything, at first", watermark.Beginning, 0, math.MinInt64, true},
		{"anything, at first, with an overlap that would wrap around", watermark.Beginning, 10, -5, true},
	} {
		if got := watermark.Takes(watermark.From(c.saved, c.overlap), c.cursor); got != c.takes {
			t.Errorf("%s: taken is %t, want %t", c.name, got, c.takes)
		}
	}
}

func TestThePositionNeverGoesBack(t *testing.T) {
	for highest, want := range map[int64]int64{120: 120, 95: 100, watermark.Beginning: 100} {
		if got := watermark.Advance(100, highest); got != want {
			t.Errorf("from 100, a read up to %d saves %d, want %d", highest, got, want)
		}
	}
}
