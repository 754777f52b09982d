package estate

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/location"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// reconcile compares a wave's two samples, but for its stale tables. The old batch ran before the late ones came.
// Evidence for each table costs more than the comparison, so it is made only on the nights that the sink keeps.
func (e *Estate) reconcile(night int, orders *payload.Orders) (*payload.Evidence, error) {
	wave := orders.Waves[0]
	w := e.waves[wave]
	cutoff := e.plan.Calendar.Due(night)
	fresh := e.tablesOf(wave, e.sourcesBut(orders.Behind))
	tables := [...]location.Table{
		sampleTable{rows: e.sample(night, fresh, e.faults(payload.OldBatch, night, orders.Mended)), until: cutoff},
		sampleTable{rows: e.sample(night, fresh, e.faults(payload.NewBatch, night, orders.Mended)), until: calendar.Never},
	}

	options := reconcile.Options{ChangedAt: "changed_at", Cutoff: cutoff.String(), MaxLate: 1, Zone: time.UTC}
	whole, err := reconcile.Compare(context.Background(), tables, options)
	if err != nil {
		return nil, err
	}
	evidence := &payload.Evidence{Wave: wave, Sides: sides(&whole.Partitions[0]), Causes: whole.Causes, Behind: orders.Behind}
	if whole.Equal && !e.isMonthEnd(night) {
		return evidence, nil
	}
	options.Partition, evidence.Tables = "table", make([]payload.Sides, w.end-w.first)
	each, err := reconcile.Compare(context.Background(), tables, options)
	if err != nil {
		return nil, err
	}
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

func (sampleTable) Schema() *location.Schema {
	return &location.Schema{Name: "a sample", Key: []string{"table", "id"}, Columns: []location.Column{
		{Name: "table", Type: canon.Text}, {Name: "id", Type: canon.Text}, {Name: "amount", Type: canon.Number},
		{Name: "sold_at", Type: canon.Instant}, {Name: "city", Type: canon.Text}, {Name: "changed_at", Type: canon.Instant},
	}}
}

func (t sampleTable) Scan(_ context.Context, columns []int, take func([][]byte) error) error {
	var table, id, amount []byte
	cells, city, stamps := make([][]byte, len(columns)), []byte{}, map[calendar.Time][]byte{}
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
		table, id = strconv.AppendInt(table[:0], int64(r.table), 10), strconv.AppendInt(id[:0], int64(r.id), 10)
		// Every amount is 1 or more. One that was rounded has two decimals.
		amount, city = strconv.AppendInt(amount[:0], r.amount, 10), append(city[:0], r.city...)
		if amount = slices.Insert(amount, len(amount)-4, '.'); r.amount%100 == 0 {
			amount = amount[:len(amount)-2]
		}
		all := [...][]byte{table, id, amount, stamp(r.soldAt), city, stamp(r.changedAt)}
		if r.city == null {
			all[4] = nil
		}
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
