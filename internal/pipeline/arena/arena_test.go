package arena_test

import (
	"slices"
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/arena"
)

func TestValuesAreZeroAndApart(t *testing.T) {
	a := new(arena.Arena)
	for _, pool := range []*arena.Pool[int]{nil, arena.Of[int](a), arena.Of[int](a)} {
		var all [][]int
		for count := range 700 {
			values := pool.Make(count)
			if len(values) != count || cap(values) != count || slices.ContainsFunc(values, func(v int) bool { return v != 0 }) {
				t.Fatalf("Make(%d) gave %v with room for %d", count, values, cap(values))
			}
			all = append(all, values[:copy(values, slices.Repeat([]int{count}, count))])
		}
		for count, values := range all {
			if !slices.Equal(values, slices.Repeat([]int{count}, count)) {
				t.Fatalf("the values of Make(%d) were overwritten", count)
			}
		}
		a.Reset()
	}
}

func TestResetUsesTheSameMemory(t *testing.T) {
	a := new(arena.Arena)
	if allocations := testing.AllocsPerRun(100, func() {
		arena.Make[int](a, 100)
		a.Reset()
	}); allocations != 0 {
		t.Errorf("a round allocates %v times", allocations)
	}
}
