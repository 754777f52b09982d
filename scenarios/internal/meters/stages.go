package meters

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/slab"
	"github.com/hatbus/hatbus/sink"
)

// Cell is the consumption of one region in one period. It exists if it has rows.
type Cell struct {
	Sum  int32 `json:"sum"`
	Rows int32 `json:"rows"`
}

// Cells holds a period's summary by region.
type Cells [len(regionNames)]Cell

// Output is what a task leaves for one period.
type Output struct {
	Rows    Rows         `json:"rows,omitempty"`
	Cells   Cells        `json:"cells,omitzero"`
	Dropped sink.Dropped `json:"dropped,omitzero"`
}

// Same reports whether what reads o would compute the same from other.
func (o *Output) Same(other *Output) bool {
	return o.Cells == other.Cells && slices.Equal(o.Rows, other.Rows)
}

// Clean is stages 1 and 2: it drops rows that lack a field, then keeps the first row of each key.
func Clean(rows Rows) Output {
	// Sound rows are passed on as they are; a copy starts at the first that is not.
	sound := 0
	last := Subscriber(-1)
	for sound < len(rows) && !rows[sound].Value.Is(Blank) && rows[sound].Key != last {
		last = rows[sound].Key
		sound++
	}

	out := Output{Rows: rows[:sound:sound]}
	for _, row := range rows[sound:] {
		switch {
		case row.Value.Is(Blank):
			out.Dropped.Incomplete++
		case row.Key == last:
			out.Dropped.Repeated++
		default:
			out.Rows = append(out.Rows, row)
			last = row.Key
		}
	}
	return out
}

// Consume is stage 3: each clean row's index minus that of the period before. memory may be nil.
func Consume(rows, earlier Rows, memory *slab.Slab[Reading]) Output {
	used := memory.Make(min(len(rows), len(earlier)))

	// Two periods mostly have the same subscribers, and as far as they do nothing needs to be searched for.
	count := 0
	for i, row := range rows[:len(used)] {
		before := earlier[i]
		if before.Key != row.Key || (row.Value | before.Value).Is(Garbled) {
			break
		}
		used[i] = consumed(row, before)
		count++
	}

	at := count
	for _, row := range rows[count:] {
		for at < len(earlier) && earlier[at].Key < row.Key {
			at++
		}
		if at == len(earlier) {
			break
		}

		before := earlier[at]
		if before.Key == row.Key && !(row.Value | before.Value).Is(Garbled) {
			used[count] = consumed(row, before)
			count++
			at++
		}
	}
	return Output{Rows: used[:count], Dropped: sink.Dropped{Unmatched: len(rows) - count}}
}

func consumed(row, before Reading) Reading {
	return Reading{Key: row.Key, Value: row.Value.Plus(-before.Value.Index())}
}

// Summarize is stage 4: it sums consumption by region.
func Summarize(used Rows) (out Output) {
	for i := range used {
		cell := &out.Cells[used[i].Value.Region()]
		cell.Sum += used[i].Value.Index()
		cell.Rows++
	}
	return out
}

// Present is stage 5: each region's mean over its cells.
func Present(summary []Cells) map[string]float64 {
	means := map[string]float64{}
	for region, name := range regionNames {
		var sum, cells int
		for i := range summary {
			if cell := summary[i][region]; cell.Rows > 0 {
				sum += int(cell.Sum)
				cells++
			}
		}
		if cells > 0 {
			means[name] = round(float64(sum)/float64(cells), 2)
		}
	}
	return means
}
