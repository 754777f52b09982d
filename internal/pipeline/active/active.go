// Package active finds things by their number while they last, in memory that does not grow with those that have ended.
package active

import "iter"

// List numbers its items from 1, in the order in which they are added. They may be removed in any order.
type List[T any] struct {
	// items starts at the oldest item that is still there, and holds nil for later ones that are not.
	items []*T
	// dropped counts the items before it.
	dropped int
}

// In returns an empty list that uses room until it needs more.
func In[T any](room []*T) List[T] { return List[T]{items: room[:0]} }

// Add returns the item's number.
func (l *List[T]) Add(item *T) int {
	l.items = append(l.items, item)
	return l.dropped + len(l.items)
}

// Get returns an item that has not been removed.
func (l *List[T]) Get(number int) *T { return l.items[number-1-l.dropped] }

// Remove forgets an item. Its number is not used again.
func (l *List[T]) Remove(number int) {
	l.items[number-1-l.dropped] = nil

	for len(l.items) > 0 && l.items[0] == nil {
		l.items = l.items[1:]
		l.dropped++
	}
}

// All yields the items that have not been removed, oldest first.
func (l *List[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, item := range l.items {
			if item != nil && !yield(item) {
				return
			}
		}
	}
}
