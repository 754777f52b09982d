package estate

import (
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// defect is a mistake in a new model or an old package, which spoils the rows of one table.
type defect struct {
	// batch is payload.NewBatch or payload.OldBatch.
	batch      int
	table      int
	firstNight int
	// timeToMend counts from when a comparison finds it.
	timeToMend calendar.Span
	spoil      func(*row)
}

// spoilers has one way to spoil a row for each cause that reconcile tells apart.
var spoilers = []func(*row){
	func(r *row) { r.soldAt = r.soldAt.Add(3 * calendar.Hour) },        // timezone
	func(r *row) { r.amount -= r.amount % 100 },                        // rounding
	func(r *row) { r.city = strings.ReplaceAll(r.city, nullCity, "") }, // null
	func(r *row) { r.city = strings.ToUpper(r.city) },                  // collation
	func(r *row) { r.amount += 100_000 },                               // real
}

// drawDefects draws those of the new models. It takes the causes in turn, so that each comes up.
func (e *Estate) drawDefects(from random.Stream) {
	for i, w := range e.waves {
		start := slices.Index(e.monthOf, e.Waves[i]-1)
		if start < 0 {
			continue // the calendar ends before the wave starts
		}

		for range e.Differences.PerWave {
			e.defects = append(e.defects, defect{
				batch:      payload.NewBatch,
				table:      w.first + drawIndex(&from, w.size()),
				firstNight: start + e.drawOnset(&from),
				timeToMend: e.Differences.Mend.Draw(&from),
				spoil:      spoilers[len(e.defects)%len(spoilers)],
			})
		}
	}
}

// drawOldDefects draws those of the old packages. Each halves a table's amounts, from early in the calendar on.
func (e *Estate) drawOldDefects(from random.Stream) {
	for range e.Old.Defects {
		e.defects = append(e.defects, defect{
			batch:      payload.OldBatch,
			table:      drawIndex(&from, e.Tables),
			firstNight: e.drawOnset(&from),
			timeToMend: e.Differences.Mend.Draw(&from),
			spoil:      func(r *row) { r.amount = max(r.amount/2, 10_000) },
		})
	}
}

// drawOnset returns the number of nights until a defect shows.
func (e *Estate) drawOnset(from *random.Stream) int {
	return int(from.Float() * float64(e.Differences.Within/calendar.Day))
}

// activeDefects returns the defects that a batch has on a night.
func (e *Estate) activeDefects(batch, night int, mended []int) []defect {
	var active []defect
	for i, d := range e.defects {
		if d.batch == batch && d.firstNight <= night && !slices.Contains(mended, i) {
			active = append(active, d)
		}
	}
	return active
}
