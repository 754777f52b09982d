package live

import (
	"fmt"
	"testing"
)

// A period's objects are found in one way while they are few, and in another after that.
func TestAnObjectIsFoundAmongFewAndAmongMany(t *testing.T) {
	t.Parallel()
	v := &inventory{Periods: map[int]*delivery{}}
	object := func(i int) *Object { return &Object{Name: fmt.Sprint("part-", i), Stamp: "first"} }

	for added := range 3 * fewObjects {
		if v.has(7, object(added)) {
			t.Fatalf("object %d is known before it has arrived", added)
		}
		v.add(7, object(added), 1)

		for i := range added + 1 {
			if _, place := v.find(7, object(i).Name); !v.has(7, object(i)) || int(place) != i {
				t.Fatalf("among %d objects, object %d is not found at its place", added+1, i)
			}
		}
	}
}
