// Package byperiod holds a role's state for a range of periods that moves with time: new periods are added at the
// end, and old ones drop out at the start. So a calendar with no end needs no more memory than the periods kept.
package byperiod

import "iter"

// Table has one row for each period from First on, and Width items in each row. It is plain data.
// A table of width 0 holds nothing, which suits state that a scenario does not need.
type Table[T any] struct {
	First int
	Width int
	Items []T
}

// Has reports whether the table holds a period.
func (t *Table[T]) Has(period int) bool {
	return period >= t.First && (period-t.First)*t.Width < len(t.Items)
}

// At returns one item of a period that the table holds. The pointer is valid until the next Extend.
func (t *Table[T]) At(period, column int) *T {
	return &t.Items[(period-t.First)*t.Width+column]
}

// Row returns all items of a period that the table holds.
func (t *Table[T]) Row(period int) []T {
	start := (period - t.First) * t.Width
	return t.Items[start : start+t.Width]
}

// Extend adds rows of zero values, until the table holds every period before end.
func (t *Table[T]) Extend(end int) {
	lacking := (end-t.First)*t.Width - len(t.Items)
	switch {
	case len(t.Items) == 0 && lacking > cap(t.Items):
		// A large table comes zeroed from the system, whereas append would clear it once more.
		t.Items = make([]T, lacking)
	case lacking > 0:
		t.Items = append(t.Items, make([]T, lacking)...)
	}
}

// ExtendBack adds rows of zero values, until the table starts no later than first.
func (t *Table[T]) ExtendBack(first int) {
	if first < t.First {
		t.Items = append(make([]T, (t.First-first)*t.Width), t.Items...)
		t.First = first
	}
}

// Rearranged returns a table of some periods with other columns. Each names one of t's, or is -1 for zero values.
func (t *Table[T]) Rearranged(periods Range, columns []int) Table[T] {
	other := Table[T]{First: periods.First, Width: len(columns)}
	other.Extend(periods.End)

	for period := periods.First; period < periods.End; period++ {
		for column, from := range columns {
			if from >= 0 {
				*other.At(period, column) = *t.At(period, from)
			}
		}
	}
	return other
}

// DropBefore forgets the periods before first.
func (t *Table[T]) DropBefore(first int) {
	if first <= t.First {
		return
	}
	dropped := min((first-t.First)*t.Width, len(t.Items))

	// Clearing lets go of what the items point to. Their own room is freed when Extend next moves the table.
	clear(t.Items[:dropped])
	t.Items = t.Items[dropped:]
	t.First = first
}

// Clear forgets all periods, and keeps their room for the periods from 0 on.
func (t *Table[T]) Clear() {
	clear(t.Items)
	t.Items = t.Items[:0]
	t.First = 0
}

// Any is a Table of any type, so that a role can move all of its tables together.
type Any interface {
	Extend(end int)
	ExtendBack(first int)
	DropBefore(first int)
	Clear()
}

// Range is the periods from First up to, but not including, End.
type Range struct {
	First int
	End   int
}

// Has reports whether a period is in the range.
func (r Range) Has(period int) bool {
	return r.First <= period && period < r.End
}

// Each yields the periods of a run in order. Most runs have no earlier ones.
func Each(earlier []int, last int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, period := range earlier {
			if !yield(period) {
				return
			}
		}
		yield(last)
	}
}
