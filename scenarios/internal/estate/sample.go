package estate

import (
	"context"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/canon"
	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/random"
	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/scenarios/internal/note"
)

// defect is a fault of a new model, which shows from a night on and takes some time to mend once it has been found.
type defect struct {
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
				table: w.first + below(&from, w.end-w.first), from: start + int(from.Float()*float64(e.Differences.Within/calendar.Day)),
				mend: e.Differences.Mend.Draw(&from), spoil: spoilers[len(e.defects)%len(spoilers)],
			})
		}
	}
}

// faults returns the defects that the new models have on a night.
func (e *Estate) faults(night int, mended []int) (active []defect) {
	for i, d := range e.defects {
		if d.from <= night && !slices.Contains(mended, i) {
			active = append(active, d)
		}
	}
	return active
}

// sample returns a wave's rows for a night, under some defects. The first of each table has a city, and the others have none.
func (e *Estate) sample(night, wave int, faults []defect) []row {
	w, size, seed := e.waves[wave], e.Differences.SampleRows, e.random("rows").Split(int64(night))
	day, cutoff, rows := e.plan.Calendar.Start(night), e.plan.Calendar.Due(night), make([]row, 0, (w.end-w.first)*size)
	for table := w.first; table < w.end; table++ {
		own := seed.Split(int64(table))
		for id := range size {
			r := row{table, id, 100*own.Between(100, 99_999) + own.Between(1, 49), day.Add(calendar.Span(own.Between(9, 20)) * calendar.Hour), null, cutoff}
			if id == 0 {
				r.city = "İzmir"
			}
			if own.Chance(e.Differences.Late) {
				r.changedAt = cutoff.Add(calendar.Minute)
			}
			rows = append(rows, r)
		}
	}
	for _, d := range faults {
		for i := (d.table - w.first) * size; w.first <= d.table && d.table < w.end && i < (d.table-w.first+1)*size; i++ {
			d.spoil(&rows[i])
		}
	}
	return rows
}

// null stands for NULL as a city.
const null = "\x00"

// figure sums the rows that are not late. Those belong to the next day.
func (e *Estate) figure(night, wave int, faults []defect) (f note.Figure) {
	var buffer []byte
	for _, r := range e.sample(night, wave, faults) {
		if r.changedAt <= e.plan.Calendar.Due(night) {
			buffer = append(strconv.AppendInt(strconv.AppendInt(buffer[:0], r.amount, 16), int64(r.soldAt), 16), r.city...)
			f = f.Plus(note.Figure{Cents: r.amount / 100, Check: crc32.ChecksumIEEE(buffer)})
		}
	}
	return f
}

// sampleTable gives rows to reconcile.
type sampleTable []row

func (sampleTable) Schema() *location.Schema {
	return &location.Schema{Name: "a sample", Key: []string{"table", "id"}, Columns: []location.Column{
		{Name: "table", Type: canon.Text}, {Name: "id", Type: canon.Text}, {Name: "amount", Type: canon.Number},
		{Name: "sold_at", Type: canon.Instant}, {Name: "city", Type: canon.Text}, {Name: "changed_at", Type: canon.Instant},
	}}
}

func (t sampleTable) Scan(_ context.Context, columns []int, take func([][]byte) error) error {
	var all [6][]byte
	cells := make([][]byte, len(columns))
	for _, r := range t {
		all[0], all[1] = strconv.AppendInt(all[0][:0], int64(r.table), 10), strconv.AppendInt(all[1][:0], int64(r.id), 10)
		decimals := 4
		if r.amount%100 == 0 {
			decimals = 2
		}
		all[2], all[3] = strconv.AppendFloat(all[2][:0], float64(r.amount)/10_000, 'f', decimals, 64), r.soldAt.Time().AppendFormat(all[3][:0], time.RFC3339)
		if all[4], all[5] = []byte(r.city), r.changedAt.Time().AppendFormat(all[5][:0], time.RFC3339); r.city == null {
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

// reconcile compares a wave's two samples, with each table as a partition. The old batch ran before the late rows came.
func (e *Estate) reconcile(night, wave int, mended []int) (*note.Evidence, error) {
	cutoff, w := e.plan.Calendar.Due(night), e.waves[wave]
	old := slices.DeleteFunc(e.sample(night, wave, nil), func(r row) bool { return r.changedAt > cutoff })
	result, err := reconcile.Compare(context.Background(), [...]location.Table{sampleTable(old), sampleTable(e.sample(night, wave, e.faults(night, mended)))},
		reconcile.Options{Partition: "table", ChangedAt: "changed_at", Cutoff: cutoff.String(), MaxLate: 1, Zone: time.UTC})
	if err != nil {
		return nil, err
	}
	side := func(of *reconcile.Evidence) note.Side {
		return note.Side(strconv.FormatInt(of.Rows, 10) + " " + strings.Join(of.Sums.Values, " ") + " " + of.Hash)
	}
	evidence := &note.Evidence{Wave: wave, Old: make([]note.Side, w.end-w.first), New: map[int]note.Side{}, Causes: result.Causes}
	for i := range result.Partitions {
		p := &result.Partitions[i]
		table, _ := strconv.Atoi(p.Label) // Scan wrote it
		if evidence.Old[table-w.first] = side(&p.Left); !p.Equal {
			evidence.New[table-w.first] = side(&p.Right)
		}
	}
	return evidence, nil
}
