package bus_test

// A task of a program's own is called once for each attempt, however slow it is and however often its message comes.

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/workers"
)

// outlastAckWait shortens a consumer's patience, and returns once it has delivered messages again.
func outlastAckWait(t *testing.T, url, name string) {
	t.Helper()
	conn := must(nats.Connect(url))
	defer conn.Close()
	stream := must(must(jetstream.New(conn)).Stream(t.Context(), "HATBUS"))
	config := must(stream.Consumer(t.Context(), name)).CachedInfo().Config
	config.AckWait = 20 * time.Millisecond
	consumer := must(stream.UpdateConsumer(t.Context(), config))

	for tick := time.Tick(config.AckWait); must(consumer.Info(t.Context())).NumRedelivered == 0; {
		<-tick
	}
}

func TestASlowTaskIsCalledOnce(t *testing.T) {
	for _, count := range []int{1, 3} {
		t.Run(fmt.Sprint(count, " workers"), func(t *testing.T) {
			on := must(bus.Open(t.Context(), bus.Options{Listen: "127.0.0.1:0", Workers: count}))
			defer on.Close()

			var (
				slowly sync.Once
				lock   sync.Mutex
				calls  = map[workers.Attempt]int{}
			)
			task := func(attempt workers.Attempt) (time.Duration, bool) {
				slowly.Do(func() { outlastAckWait(t, on.URL(), "al") })
				lock.Lock()
				defer lock.Unlock()
				calls[attempt]++
				return time.Minute, false
			}

			s := must(scenarios.Load("zaman_pencere", scenarios.Options{Tasks: map[string]workers.Task{"al": task}}))
			result := must(s.Run(t.Context(), on))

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
