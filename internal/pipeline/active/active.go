// Package active finds things by their number while they last, in memory that does not grow with those that have ended.
package active

import (
	"iter"
	"slices"
)

// List numbers its items from 1, in the order in which they are added. They may be removed in any order.
// It is plain data.
type List[T any] struct {
	// Items starts at the oldest item that is still there, and holds nil for later ones that are not.
	Items []*T
	// Dropped counts the items before it.
	Dropped int
}

// Next returns the number that the next item will get.
func (l *List[T]) Next() int {
	return l.Dropped + len(l.Items) + 1
}

// Add appends an item under the number Next.
func (l *List[T]) Add(item *T) {
	l.Items = append(l.Items, item)
}

// Get returns an item, or nil if it has been removed. Number 0 is no item.
func (l *List[T]) Get(number int) *T {
	if number <= l.Dropped {
		return nil
	}
	return l.Items[number-1-l.Dropped]
}

// Remove forgets an item. Its number is not used again.
func (l *List[T]) Remove(number int) {
	l.Items[number-1-l.Dropped] = nil

	gone := 0
	for gone < len(l.Items) && l.Items[gone] == nil {
		gone++
	}
	l.Dropped += gone

	const few = 16
	if len(l.Items)-gone <= few {
		// This keeps the room, so that a short list never allocates again.
		l.Items = slices.Delete(l.Items, 0, gone)
	} else {
		l.Items = l.Items[gone:]
	}
}

// Emptied returns a list that has had no item yet, in the room of this one.
func (l *List[T]) Emptied() List[T] {
	return List[T]{Items: l.Items[:0]}
}

// All yields the items with their numbers, oldest first. The loop may remove items.
func (l *List[T]) All() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for number := l.Dropped + 1; number < l.Next(); number++ {
			item := l.Get(number)
			if item != nil && !yield(number, item) {
				return
			}
		}
	}
}
