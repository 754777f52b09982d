package estate

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// row is one row of a table's sample. The sample stands for all that the table receives in a night.
type row struct {
	table, id int
	// amount is in hundredths of a cent.
	amount int64
	soldAt calendar.Time
	city   string
	// changedAt is after the night's cutoff if the row is late.
	changedAt calendar.Time
}

// nullCity stands for NULL in row.city.
const nullCity = "\x00"

// tablesOf yields the tables of a wave that come from some sources. The tables take the sources in turn.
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

// sample yields a night's rows of some tables, as some defects leave them. The first row of each table has a city, and
// the others have NULL. The yielded row is overwritten by the next.
func (e *Estate) sample(night int, tables iter.Seq[int], defects []defect) iter.Seq[*row] {
	seed := e.random("rows").Split(int64(night))
	day := e.plan.Calendar.Start(night)
	cutoff := e.plan.Calendar.Due(night)

	return func(yield func(*row) bool) {
		var r row
		for table := range tables {
			own := seed.Split(int64(table))
			for id := range e.Differences.SampleRows {
				cents := own.Between(100, 99_999)
				fraction := own.Between(1, 49)
				hour := calendar.Span(own.Between(9, 20))
				r = row{
					table:     table,
					id:        id,
					amount:    100*cents + fraction,
					soldAt:    day.Add(hour * calendar.Hour),
					city:      nullCity,
					changedAt: cutoff,
				}
				if id == 0 {
					r.city = "İzmir"
				}
				if own.Chance(e.Differences.Late) {
					r.changedAt = cutoff.Add(calendar.Minute)
				}

				for _, d := range defects {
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

// figure is what a row adds to a close.
func (r *row) figure() payload.Figure {
	var room [32]byte
	content := binary.LittleEndian.AppendUint64(room[:0], uint64(r.amount))
	content = binary.LittleEndian.AppendUint64(content, uint64(r.soldAt))
	content = append(content, r.city...)
	return payload.Figure{Cents: r.amount / 100, Check: uint32(xxh3.Hash(content))}
}

func addFigures(a, b payload.Figure) payload.Figure {
	return payload.Figure{Cents: a.Cents + b.Cents, Check: a.Check + b.Check}
}

// parts returns what a platform computes from one source's rows of a night: a figure for each of some waves. It leaves
// out the late rows, which belong to the next day.
func (e *Estate) parts(night, source int, waves []int, defects []defect) (parts []payload.Part) {
	cutoff := e.plan.Calendar.Due(night)
	for _, wave := range waves {
		part := payload.Part{Night: night, Wave: wave, Source: source}
		for r := range e.sample(night, e.tablesOf(wave, []int{source}), defects) {
			if r.changedAt <= cutoff {
				part.Figure = addFigures(part.Figure, r.figure())
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// controlTotals returns the true figures of a night, as the sources book them. The audit judges both platforms by
// these, so they are not computed with parts, tablesOf or addFigures.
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
		figure := r.figure()
		total.Cents += figure.Cents
		total.Check += figure.Check
	}
	return totals
}
