package keyed

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// Sequence hands out surrogate keys. Several tables may share one.
type Sequence struct {
	// Memory, which may be nil, holds the tables' keys.
	Memory *slab.Slab[uint32] `json:"-"`
	// Last is the latest key that was handed out.
	Last uint32
}

func (s *Sequence) next() uint32 {
	s.Last++
	return s.Last
}

func (s *Sequence) fill(keys []uint32) {
	first := s.Last + 1
	for i := range keys {
		keys[i] = first + uint32(i)
	}
	s.Last += uint32(len(keys))
}

// Table is a target, or one partition of it. The zero value is empty.
type Table[K cmp.Ordered, V comparable] struct {
	rows       []Row[K, V]
	surrogates []uint32
	rekeyed    map[K]bool
}

// savedTable is a Table as JSON.
type savedTable[K cmp.Ordered, V comparable] struct {
	Rows       []Row[K, V]
	Surrogates []uint32
	Rekeyed    map[K]bool
}

// MarshalJSON implements json.Marshaler.
func (t *Table[K, V]) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedTable[K, V]{Rows: t.rows, Surrogates: t.surrogates, Rekeyed: t.rekeyed})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Table[K, V]) UnmarshalJSON(data []byte) error {
	var saved savedTable[K, V]
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}

	*t = Table[K, V]{rows: saved.Rows, surrogates: saved.Surrogates, rekeyed: saved.Rekeyed}
	return nil
}

// Write is one task's change to a table.
type Write[K cmp.Ordered, V comparable] struct {
	Mode    Mode
	Batches []Batch[K, V]
	// Complete says that the batches are all that the source has, so that a
	// keyed write deletes the keys that they lack.
	Complete bool
	// Crashes stops the write when half of its rows are in.
	Crashes bool
}

// Rows returns the rows by key, and those of one key in the order written.
func (t *Table[K, V]) Rows() []Row[K, V] { return t.rows }

// Surrogates returns the surrogate key of each row.
func (t *Table[K, V]) Surrogates() []uint32 { return t.surrogates }

// Rekeyed counts the keys that a write has given another surrogate key.
func (t *Table[K, V]) Rekeyed() int { return len(t.rekeyed) }

// Write reports whether the rows changed.
func (t *Table[K, V]) Write(w Write[K, V], sequence *Sequence) bool {
	before := t.rows
	switch {
	case w.Mode == Append:
		t.append(w, sequence)
	case w.Mode == Merge && w.Crashes:
		// Only the staging table was half filled, and it dies with the task.
	default:
		t.writeByKey(w, sequence)
	}
	return !slices.Equal(before, t.rows)
}

func (t *Table[K, V]) writeByKey(w Write[K, V], sequence *Sequence) {
	writes, deletes := stage(w.Batches)
	old := *t

	if w.Complete || w.Mode == Replace {
		t.rows = nil
	} else if len(deletes) > 0 {
		t.rows = Apply(t.rows, Batch[K, V]{Delete: true, Rows: deletes})
	}
	t.rows = Apply(t.rows, Batch[K, V]{Rows: writes})

	t.surrogates = sequence.Memory.Make(len(t.rows))
	if len(old.rows) == 0 {
		sequence.fill(t.surrogates)
	} else {
		t.carryOver(old, w.Mode, writes, sequence)
	}
	if w.Crashes {
		t.drop(writes[len(writes)/2:])
	}
}

// carryOver gives each row the surrogate key that it had, unless it is new or was deleted and inserted again.
func (t *Table[K, V]) carryOver(old Table[K, V], mode Mode, writes []Row[K, V], sequence *Sequence) {
	// Most writes only add keys at the end.
	sameKey := func(a, b Row[K, V]) bool { return a.Key == b.Key }
	if kept := len(
		old.rows,
	); mode == Merge && kept <= len(t.rows) &&
		slices.EqualFunc(old.rows, t.rows[:kept], sameKey) {
		copy(t.surrogates, old.surrogates)
		sequence.fill(t.surrogates[kept:])
		return
	}

	at := 0
	for i, row := range t.rows {
		for at < len(old.rows) && old.rows[at].Key < row.Key {
			at++
		}

		switch {
		case at == len(old.rows) || old.rows[at].Key != row.Key:
			t.surrogates[i] = sequence.next()
		case mode == Merge || !Has(writes, row.Key):
			t.surrogates[i] = old.surrogates[at]
		default:
			t.surrogates[i] = sequence.next()
			if t.rekeyed == nil {
				t.rekeyed = map[K]bool{}
			}
			t.rekeyed[row.Key] = true
		}
	}
}

// drop takes out the rows that a crash had deleted and not yet inserted again.
func (t *Table[K, V]) drop(lost []Row[K, V]) {
	old := t.takeRows()
	for i, row := range old.rows {
		if !Has(lost, row.Key) {
			t.addRow(row, old.surrogates[i])
		}
	}
}

// takeRows returns the table as it was, and empties it. The rows are left as they are, since others may share them.
func (t *Table[K, V]) takeRows() Table[K, V] {
	old := *t
	t.rows = nil
	t.surrogates = nil
	return old
}

func (t *Table[K, V]) addRow(row Row[K, V], surrogate uint32) {
	t.rows = append(t.rows, row)
	t.surrogates = append(t.surrogates, surrogate)
}

func (t *Table[K, V]) append(w Write[K, V], sequence *Sequence) {
	var added []Row[K, V]
	for _, batch := range w.Batches {
		if !batch.Delete {
			added = append(added, batch.Rows...)
		}
	}
	if w.Crashes {
		added = added[:len(added)/2]
	}
	slices.SortStableFunc(added, func(a, b Row[K, V]) int { return cmp.Compare(a.Key, b.Key) })

	// An old row stays in front of the added ones of its key.
	old := t.takeRows()
	for i, row := range old.rows {
		for len(added) > 0 && added[0].Key < row.Key {
			t.addRow(added[0], sequence.next())
			added = added[1:]
		}
		t.addRow(row, old.surrogates[i])
	}
	for _, row := range added {
		t.addRow(row, sequence.next())
	}
}
