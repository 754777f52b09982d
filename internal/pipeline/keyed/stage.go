// Package keyed writes rows into a table by their keys, in the four ways that pipelines do.
package keyed

import (
	"cmp"
	"slices"
)

// Mode is a way of writing.
type Mode string

const (
	// Merge stages the rows, then updates and inserts in one step.
	Merge Mode = "merge"
	// DeleteInsert deletes the keys that it is about to write, then inserts.
	DeleteInsert Mode = "delete-insert"
	// Replace empties the table, then inserts.
	Replace Mode = "replace"
	// Append inserts, and never looks at a key.
	Append Mode = "append"
)

// Modes lists the values of Mode.
var Modes = []Mode{Merge, DeleteInsert, Replace, Append}

// Row is a key with its other columns. Slices of rows are sorted by key and
// never changed once made, so that they can be shared.
type Row[K cmp.Ordered, V comparable] struct {
	Key   K
	Value V
}

// Batch is rows to write or, by their keys, to delete. No key repeats in it.
type Batch[K cmp.Ordered, V comparable] struct {
	Delete bool
	Rows   []Row[K, V]
}

// Apply returns rows as a batch leaves them.
func Apply[K cmp.Ordered, V comparable](rows []Row[K, V], batch Batch[K, V]) []Row[K, V] {
	if batch.Delete {
		return slices.DeleteFunc(slices.Clone(rows), func(row Row[K, V]) bool { return Has(batch.Rows, row.Key) })
	}
	if covers(batch.Rows, rows) {
		return batch.Rows
	}
	if len(batch.Rows) > 0 && rows[len(rows)-1].Key < batch.Rows[0].Key {
		// The chunks of one load are often neighbours in one array, and need no copy.
		if both := len(rows) + len(batch.Rows); both <= cap(rows) && &rows[:both][len(rows)] == &batch.Rows[0] {
			return rows[:both]
		}
		return slices.Concat(rows, batch.Rows)
	}

	next := make([]Row[K, V], 0, len(rows)+len(batch.Rows))
	for _, row := range batch.Rows {
		for len(rows) > 0 && rows[0].Key <= row.Key {
			if rows[0].Key < row.Key {
				next = append(next, rows[0])
			}
			rows = rows[1:]
		}
		next = append(next, row)
	}
	return append(next, rows...)
}

// covers reports whether every key of old is among rows.
func covers[K cmp.Ordered, V comparable](rows, old []Row[K, V]) bool {
	for i := 0; i < len(rows) && len(old) > 0 && rows[i].Key <= old[0].Key; i++ {
		if rows[i].Key == old[0].Key {
			old = old[1:]
		}
	}
	return len(old) == 0
}

// Has reports whether rows hold a key.
func Has[K cmp.Ordered, V comparable](rows []Row[K, V], key K) bool {
	_, found := Find(rows, key)
	return found
}

// Find returns the index of the first row with a key.
func Find[K cmp.Ordered, V comparable](rows []Row[K, V], key K) (int, bool) {
	return slices.BinarySearchFunc(rows, key, func(row Row[K, V], key K) int { return cmp.Compare(row.Key, key) })
}

// stage folds batches into a staging table, in which the last change of each
// key wins. A key may be in both results; then it is written.
func stage[K cmp.Ordered, V comparable](batches []Batch[K, V]) (writes, deletes []Row[K, V]) {
	for _, batch := range batches {
		writes = Apply(writes, batch)
		if batch.Delete {
			deletes = Apply(deletes, Batch[K, V]{Rows: batch.Rows})
		}
	}
	return writes, deletes
}
