package bus_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/workers"
)

// awaitRedelivery shortens a consumer's ack wait, and returns once it has delivered a message again.
func awaitRedelivery(t *testing.T, on *watchedBus, name string) {
	t.Helper()
	config := must(on.stream.Consumer(t.Context(), name)).CachedInfo().Config
	config.AckWait = 20 * time.Millisecond
	consumer := must(on.stream.UpdateConsumer(t.Context(), config))

	ticks := time.Tick(config.AckWait)
	for range ticks {
		info := must(consumer.Info(t.Context()))
		if info.NumRedelivered > 0 {
			return
		}
	}
}

// A Go program's own task is called once for each attempt, however slow it is and however often its message comes.
func TestASlowTaskIsCalledOnce(t *testing.T) {
	for _, count := range []int{1, 3} {
		t.Run(fmt.Sprint(count, " workers"), func(t *testing.T) {
			on := openWatched(t, bus.Options{Workers: count})

			var (
				firstCall sync.Once
				lock      sync.Mutex
				calls     = map[workers.Attempt]int{}
			)
			task := func(attempt workers.Attempt) (time.Duration, bool) {
				firstCall.Do(func() { awaitRedelivery(t, on, "al") })

				lock.Lock()
				defer lock.Unlock()
				calls[attempt]++
				return time.Minute, false
			}

			s := must(scenarios.Load("zaman_pencere", scenarios.Options{Tasks: map[string]workers.Task{"al": task}}))
			result := must(s.Run(t.Context(), on.Bus))

			lock.Lock()
			defer lock.Unlock()
			for attempt, times := range calls {
				if times != 1 {
					t.Errorf("%+v was called %d times", attempt, times)
				}
			}
			if int64(len(calls)) != result.Tally.Runs {
				t.Errorf("%d runs made %d attempts", result.Tally.Runs, len(calls))
			}
		})
	}
}
