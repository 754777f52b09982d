package estate

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// defect is a fault of a new model or an old package. It shows from a night on, and takes some time to mend once it
// has been found.
type defect struct {
	// batch is payload.NewBatch or payload.OldBatch.
	batch       int
	table, from int
	mend        calendar.Span
	spoil       func(*row)
}

// row is one of a table's sample. Its amount is in hundredths of a cent.
type row struct {
	table, id int
	amount    int64
	soldAt    calendar.Time
	city      string
	// changedAt is after the cutoff if it is late.
	changedAt calendar.Time
}

// spoilers make a difference of the causes timezone, rounding, null, collation and real.
var spoilers = []func(*row){
	func(r *row) { r.soldAt = r.soldAt.Add(3 * calendar.Hour) },
	func(r *row) { r.amount -= r.amount % 100 },
	func(r *row) { r.city = strings.ReplaceAll(r.city, null, "") },
	func(r *row) { r.city = strings.ToUpper(r.city) },
	func(r *row) { r.amount += 100_000 },
}

// drawDefects takes the causes in turn, so that each comes up.
func (e *Estate) drawDefects(from random.Stream) {
	for i, w := range e.waves {
		start := slices.Index(e.months, e.Waves[i]-1)
		for count := 0; count < e.Differences.PerWave && start >= 0; count++ {
			e.defects = append(e.defects, defect{
				batch: payload.NewBatch,
				table: w.first + below(&from, w.end-w.first),
				from:  start + e.drawOnset(&from),
				mend:  e.Differences.Mend.Draw(&from),
				spoil: spoilers[len(e.defects)%len(spoilers)],
			})
		}
	}
}

// drawOldDefects makes the old packages lose some of a table's amounts, from early in the calendar on.
func (e *Estate) drawOldDefects(from random.Stream) {
	for range e.Old.Defects {
		e.defects = append(e.defects, defect{
			batch: payload.OldBatch,
			table: below(&from, e.Tables),
			from:  e.drawOnset(&from),
			mend:  e.Differences.Mend.Draw(&from),
			spoil: func(r *row) { r.amount = max(r.amount/2, 10_000) },
		})
	}
}

// drawOnset returns the nights until a defect shows.
func (e *Estate) drawOnset(from *random.Stream) int {
	return int(from.Float() * float64(e.Differences.Within/calendar.Day))
}

// faults returns the defects that a batch has on a night.
func (e *Estate) faults(batch, night int, mended []int) (active []defect) {
	for i, d := range e.defects {
		if d.batch == batch && d.from <= night && !slices.Contains(mended, i) {
			active = append(active, d)
		}
	}
	return active
}

// tablesOf yields a wave's tables that some sources feed. The tables take the sources in turn.
func (e *Estate) tablesOf(wave int, sources []int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for table := e.waves[wave].first; table < e.waves[wave].end; table++ {
			if slices.Contains(sources, table%len(e.plan.Sources)) && !yield(table) {
				return
			}
		}
	}
}

// sourcesBut lists the sources other than some.
func (e *Estate) sourcesBut(some []int) (others []int) {
	for source := range e.plan.Sources {
		if !slices.Contains(some, source) {
			others = append(others, source)
		}
	}
	return others
}

// sample yields some tables' rows for a night, under some defects. The first of each table has a city, and the others have none.
func (e *Estate) sample(night int, tables iter.Seq[int], faults []defect) iter.Seq[*row] {
	seed := e.random("rows").Split(int64(night))
	day, cutoff := e.plan.Calendar.Start(night), e.plan.Calendar.Due(night)
	return func(yield func(*row) bool) {
		var r row
		for table := range tables {
			own := seed.Split(int64(table))
			for id := range e.Differences.SampleRows {
				r = row{table, id, 100*own.Between(100, 99_999) + own.Between(1, 49), day.Add(calendar.Span(own.Between(9, 20)) * calendar.Hour), null, cutoff}
				if id == 0 {
					r.city = "İzmir"
				}
				if own.Chance(e.Differences.Late) {
					r.changedAt = cutoff.Add(calendar.Minute)
				}
				for _, d := range faults {
					if d.table == table {
						d.spoil(&r)
					}
				}
				if !yield(&r) {
					return
				}
			}
		}
	}
}

// null stands for NULL as a city.
const null = "\x00"

// figure is what a row adds to a close.
func (r *row) figure() payload.Figure {
	var room [32]byte
	content := binary.LittleEndian.AppendUint64(room[:0], uint64(r.amount))
	content = binary.LittleEndian.AppendUint64(content, uint64(r.soldAt))
	content = append(content, r.city...)
	return payload.Figure{Cents: r.amount / 100, Check: uint32(xxh3.Hash(content))}
}

// parts is how a platform sums, for each of some waves, the rows that it has from a source for a night. It leaves out
// the late ones, which belong to the next day.
func (e *Estate) parts(night, source int, waves []int, faults []defect) (parts []payload.Part) {
	cutoff := e.plan.Calendar.Due(night)
	for _, wave := range waves {
		part := payload.Part{Night: night, Wave: wave, Source: source}
		for r := range e.sample(night, e.tablesOf(wave, []int{source}), faults) {
			if r.changedAt <= cutoff {
				part.Figure = part.Plus(r.figure())
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// controlTotals is a night as the sources book it, row by row. Both platforms' closes are judged by it, so it does not
// use their way of choosing and summing rows.
func (e *Estate) controlTotals(night int) []payload.Part {
	var totals []payload.Part
	for source := range e.plan.Sources {
		for wave := range e.waves {
			totals = append(totals, payload.Part{Night: night, Wave: wave, Source: source})
		}
	}

	everyTable := func(yield func(int) bool) {
		for table := range e.Tables {
			if !yield(table) {
				return
			}
		}
	}

	cutoff := e.plan.Calendar.Due(night)
	for r := range e.sample(night, everyTable, nil) {
		if r.changedAt > cutoff {
			continue
		}

		source := r.table % len(e.plan.Sources)
		total := &totals[source*len(e.waves)+e.waveOf(r.table)]
		total.Figure = total.Plus(r.figure())
	}
	return totals
}
