package keyed

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/arena"
)

// Sequence hands out surrogate keys. Several tables may share one.
type Sequence struct {
	// Memory, which may be nil, holds the tables' keys.
	Memory *arena.Pool[uint32]
	last   uint32
}

func (s *Sequence) next() uint32 {
	s.last++
	return s.last
}

func (s *Sequence) fill(keys []uint32) {
	first := s.last + 1
	for i := range keys {
		keys[i] = first + uint32(i)
	}
	s.last += uint32(len(keys))
}

// Table is a target, or one partition of it. The zero value is empty.
type Table[K cmp.Ordered, V comparable] struct {
	rows       []Row[K, V]
	surrogates []uint32
	rekeyed    map[K]bool
}

// Write is one load's change to a table.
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
	old, oldSurrogates := t.rows, t.surrogates
	if w.Complete || w.Mode == Replace {
		t.rows = nil
	} else if len(deletes) > 0 {
		t.rows = Apply(t.rows, Batch[K, V]{Delete: true, Rows: deletes})
	}
	t.rows = Apply(t.rows, Batch[K, V]{Rows: writes})

	t.surrogates = sequence.Memory.Make(len(t.rows))
	if len(old) == 0 {
		sequence.fill(t.surrogates)
	} else {
		t.carryOver(old, oldSurrogates, w.Mode, writes, sequence)
	}
	if w.Crashes {
		t.drop(writes[len(writes)/2:])
	}
}

// carryOver gives each row the surrogate key that it had, unless it is new or was deleted and inserted again.
func (t *Table[K, V]) carryOver(old []Row[K, V], oldSurrogates []uint32, mode Mode, writes []Row[K, V], sequence *Sequence) {
	at := 0
	for i, row := range t.rows {
		for at < len(old) && old[at].Key < row.Key {
			at++
		}
		switch {
		case at == len(old) || old[at].Key != row.Key:
			t.surrogates[i] = sequence.next()
		case mode == Merge || !Has(writes, row.Key):
			t.surrogates[i] = oldSurrogates[at]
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
	rows, surrogates := t.rows, t.surrogates
	t.rows, t.surrogates = nil, nil
	for i, row := range rows {
		if !Has(lost, row.Key) {
			t.rows, t.surrogates = append(t.rows, row), append(t.surrogates, surrogates[i])
		}
	}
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

	old, oldSurrogates := t.rows, t.surrogates
	t.rows, t.surrogates = nil, nil
	for len(old)+len(added) > 0 {
		if len(added) == 0 || len(old) > 0 && old[0].Key <= added[0].Key {
			t.rows, t.surrogates = append(t.rows, old[0]), append(t.surrogates, oldSurrogates[0])
			old, oldSurrogates = old[1:], oldSurrogates[1:]
		} else {
			t.rows, t.surrogates = append(t.rows, added[0]), append(t.surrogates, sequence.next())
			added = added[1:]
		}
	}
}
