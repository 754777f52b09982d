package bus

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hatbus/hatbus/bus/event"
)

// The model is a list under a stable sort. Period tells the events apart, and many of them share a time.
func TestTimelineKeepsTheOrderOfPushing(t *testing.T) {
	draw := rand.New(rand.NewPCG(1, 2))
	var (
		future timeline
		model  []event.Event
	)

	for step := 0; step < 2000 || len(model) > 0; step++ {
		if step < 2000 && draw.IntN(5) < 3 {
			e := event.Event{At: event.Time(draw.IntN(20)), Period: step}
			future.push(&e)
			model = append(model, e)
			slices.SortStableFunc(model, func(a, b event.Event) int { return cmp.Compare(a.At, b.At) })
		} else if len(model) > 0 {
			if future.first().Period != model[0].Period {
				t.Fatalf("at step %d, the first event is %+v, want %+v", step, *future.first(), model[0])
			}
			future.removeFirst()
			model = model[1:]
		}
	}

	if !future.isEmpty() {
		t.Error("events are left over")
	}
}
