package estate

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// reconcile compares a wave's samples on the two platforms, leaving out its stale tables. The old batch ran at the
// cutoff, so it lacks the late rows.
func (e *Estate) reconcile(night int, instructions *payload.Instructions) (*payload.Evidence, error) {
	wave := instructions.Waves[0]
	cutoff := e.plan.Calendar.Due(night)
	fresh := e.tablesOf(wave, e.sourcesBut(instructions.Behind))
	oldDefects := e.activeDefects(payload.OldBatch, night, instructions.Mended)
	newDefects := e.activeDefects(payload.NewBatch, night, instructions.Mended)
	tables := [...]engine.Table{
		sampleTable{rows: e.sample(night, fresh, oldDefects), until: cutoff},
		sampleTable{rows: e.sample(night, fresh, newDefects), until: calendar.Never},
	}

	options := reconcile.Options{ChangedAt: "changed_at", Cutoff: cutoff.String(), MaxLate: 1, Zone: time.UTC}
	whole, err := reconcile.Compare(context.Background(), tables, options)
	if err != nil {
		return nil, err
	}
	evidence := &payload.Evidence{
		Wave:   wave,
		Sides:  sides(&whole.Partitions[0]),
		Causes: whole.Causes,
		Behind: instructions.Behind,
	}

	// Evidence for each table costs more than the comparison, so it is made only on the nights that the sink keeps.
	if whole.Equal && !e.isMonthEnd(night) {
		return evidence, nil
	}
	options.Partition = "table"
	each, err := reconcile.Compare(context.Background(), tables, options)
	if err != nil {
		return nil, err
	}

	w := e.waves[wave]
	evidence.Tables = make([]payload.Sides, w.size())
	for i, p := range each.Partitions {
		table, _ := strconv.Atoi(p.Label) // Scan wrote it
		evidence.Tables[table-w.first] = sides(&each.Partitions[i])
	}
	return evidence, nil
}

func sides(p *reconcile.Partition) payload.Sides {
	side := func(of *reconcile.Evidence) payload.Side {
		return payload.Side{Rows: of.Rows, Sum: of.Sums.Values[0], Hash: of.Hash}
	}
	return payload.Sides{Old: side(&p.Left), New: side(&p.Right)}
}

// sampleTable gives reconcile the rows that had come by some time.
type sampleTable struct {
	rows  iter.Seq[*row]
	until calendar.Time
}

func (sampleTable) Schema() *engine.Schema {
	return &engine.Schema{Name: "a sample", Key: []string{"table", "id"}, Columns: []engine.ScanColumn{
		{Name: "table", Type: canon.Text},
		{Name: "id", Type: canon.Text},
		{Name: "amount", Type: canon.Number},
		{Name: "sold_at", Type: canon.Instant},
		{Name: "city", Type: canon.Text},
		{Name: "changed_at", Type: canon.Instant},
	}}
}

func (t sampleTable) Scan(_ context.Context, columns []int, take func([][]byte) error) error {
	// The buffers are reused from row to row, and each of the few distinct times is formatted once.
	var table, id, amount []byte
	city := []byte{} // not nil, since an empty city is not NULL
	cells := make([][]byte, len(columns))
	stamps := map[calendar.Time][]byte{}
	stamp := func(at calendar.Time) []byte {
		text, known := stamps[at]
		if !known {
			text = at.Time().AppendFormat(nil, time.RFC3339)
			stamps[at] = text
		}
		return text
	}

	for r := range t.rows {
		if r.changedAt > t.until {
			continue
		}

		table = strconv.AppendInt(table[:0], int64(r.table), 10)
		id = strconv.AppendInt(id[:0], int64(r.id), 10)
		amount = appendAmount(amount[:0], r.amount)

		var cityOrNull []byte
		if r.city != nullCity {
			city = append(city[:0], r.city...)
			cityOrNull = city
		}

		all := [...][]byte{table, id, amount, stamp(r.soldAt), cityOrNull, stamp(r.changedAt)}
		for i, column := range columns {
			cells[i] = all[column]
		}
		if err := take(cells); err != nil {
			return err
		}
	}
	return nil
}

func (sampleTable) Place() string   { return "a sample" }
func (sampleTable) Notes() []string { return nil }
func (sampleTable) Close() error    { return nil }

// appendAmount writes hundredths of a cent with four decimals, or with two if they are whole cents. The amount must be
// at least 1.00.
func appendAmount(text []byte, amount int64) []byte {
	text = strconv.AppendInt(text, amount, 10)
	text = slices.Insert(text, len(text)-4, '.')
	if amount%100 == 0 {
		return text[:len(text)-2]
	}
	return text
}
