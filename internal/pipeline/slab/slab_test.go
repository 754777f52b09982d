package slab_test

import (
	"slices"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

func TestValuesAreZeroAndShareNoRoom(t *testing.T) {
	used := &slab.Slab[int]{}
	used.Make(5000)[7] = 1
	used.Reset()

	for _, s := range []*slab.Slab[int]{nil, {}, used} {
		var made [][]int
		for count := range 200 {
			values := s.Make(count)
			if !slices.Equal(values, make([]int, count)) || cap(values) != count {
				t.Fatalf("Make(%d) returned %v, with room for %d", count, values, cap(values))
			}
			copy(values, slices.Repeat([]int{count}, count))
			made = append(made, values)
		}

		for count, values := range made {
			if !slices.Equal(values, slices.Repeat([]int{count}, count)) {
				t.Fatalf("the result of Make(%d) was overwritten: %v", count, values)
			}
		}
	}
}

func TestTheSameWorkAfterAResetAllocatesNothing(t *testing.T) {
	var s slab.Slab[int]
	work := func() {
		for range 100 {
			s.Make(100)
		}
		s.Reset()
	}

	work()
	if allocations := testing.AllocsPerRun(10, work); allocations > 0 {
		t.Errorf("got %v allocations, want none", allocations)
	}
}
