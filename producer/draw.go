package producer

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// draw makes a source of volumes. Its chunks declare their total, and a marker follows the last.
func draw(d *plan.Draw, in *calendar.Calendar, seed random.Stream) []plan.Arrival {
	var arrivals []plan.Arrival
	for period := range in.Len() {
		// Split by the period's start, not its number, so that a longer calendar keeps these periods as they are.
		start := in.Start(period)
		own := seed.Split(int64(start))
		absent := own.Chance(d.Absent)
		chunks := own.Between(d.Chunks.Min, d.Chunks.Max)
		rows, bytes := own.Between(d.Rows.Min, d.Rows.Max), own.Between(d.Bytes.Min, d.Bytes.Max)
		if absent || chunks == 0 {
			continue
		}
		at := in.Due(period)
		switch d.Anchor {
		case plan.FromStart:
			at = start
		case plan.FromEnd:
			at = in.Start(period + 1)
		}
		at = at.Add(d.Lateness.Draw(&own))
		for chunk := range chunks {
			if chunk > 0 {
				at = at.Add(d.Spacing.Draw(&own))
			}
			arrivals = append(arrivals, plan.Arrival{
				At: at, Period: int32(period), Chunk: int32(chunk + 1), Version: 1, Declared: int32(chunks),
				Rows: (rows + chunk) / chunks, Bytes: (bytes + chunk) / chunks,
			})
		}
		arrivals = append(arrivals, plan.Arrival{At: at, Period: int32(period), Marker: true})
	}
	slices.SortStableFunc(arrivals, func(a, b plan.Arrival) int { return cmp.Compare(a.At, b.At) })
	return arrivals
}
