// Package slab allocates many small values as one block. A simulation makes several for each job, and allocating them
// one by one takes a large share of its time.
package slab

import "unsafe"

const (
	// minItems is the size of the first block. Each later one is twice as large, up to maxBytes.
	// One value that lives on keeps its whole block, so blocks stay small.
	minItems = 16
	maxBytes = 16 << 10
	// maxKeptBytes bounds the block that Reset keeps.
	maxKeptBytes = 1 << 20
)

// Slab hands out values of one type, to one goroutine at a time. The zero value is ready for use.
// A nil slab allocates each value by itself, and may be shared.
type Slab[T any] struct {
	// All of block from used on is zero. Earlier blocks belong to the garbage collector.
	block []T
	used  int
	// earlier counts the values that were handed out from earlier blocks since the last Reset.
	earlier int
}

// New returns a zero value.
func (s *Slab[T]) New() *T {
	return &s.Make(1)[0]
}

// Make returns count zero values.
func (s *Slab[T]) Make(count int) []T {
	if s == nil || s.used+count > len(s.block) {
		return s.grow(count)
	}

	s.used += count
	return s.block[s.used-count : s.used : s.used]
}

func (s *Slab[T]) grow(count int) []T {
	if s == nil {
		return make([]T, count)
	}

	size := max(2*len(s.block)+count, minItems)
	size = min(size, s.itemsIn(maxBytes))

	s.earlier += s.used
	s.block = make([]T, max(size, count))
	s.used = count
	return s.block[:count:count]
}

func (*Slab[T]) itemsIn(bytes int) int {
	var item T
	return bytes / int(unsafe.Sizeof(item))
}

// Reset takes back all that was handed out, and keeps one block with room for as much and more.
// Nothing may still point into it. So the same work, done again and again, soon allocates nothing.
func (s *Slab[T]) Reset() {
	wanted := min(2*(s.earlier+s.used), s.itemsIn(maxKeptBytes))
	if s.earlier > 0 && wanted > len(s.block) {
		s.block = make([]T, wanted)
	} else {
		clear(s.block[:s.used])
	}

	s.used = 0
	s.earlier = 0
}

// Reused returns s after a Reset, or a new slab if s is nil.
func (s *Slab[T]) Reused() *Slab[T] {
	if s == nil {
		return new(Slab[T])
	}

	s.Reset()
	return s
}
