package bus_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/scenarios"
)

// doubleMessages publishes each event a second time, without the ID by which the stream would drop it.
func doubleMessages(on *watchedBus) *atomic.Int64 {
	var count atomic.Int64
	must(on.conn.Subscribe("hatbus.>", func(msg *nats.Msg) {
		if msg.Header.Get(nats.MsgIdHdr) == "" {
			return
		}

		msg.Header.Del(nats.MsgIdHdr)
		if err := on.conn.PublishMsg(&nats.Msg{Subject: msg.Subject, Header: msg.Header, Data: msg.Data}); err == nil {
			count.Add(1)
		}
	}))
	return &count
}

// delayMessages takes messages from each consumer, and hands them back for later. They then come out of order.
func delayMessages(t *testing.T, on *watchedBus) *atomic.Int64 {
	t.Helper()
	var count atomic.Int64
	for name := range on.stream.ConsumerNames(t.Context()).Name() {
		draw := rand.New(rand.NewPCG(1, uint64(len(name))))
		handBack := func(msg jetstream.Msg) {
			delay := time.Duration(1+draw.IntN(2000)) * time.Microsecond
			if err := msg.NakWithDelay(delay); err == nil {
				count.Add(1)
			}
		}

		consumer := must(on.stream.Consumer(t.Context(), name))
		t.Cleanup(must(consumer.Consume(handBack)).Stop)
	}
	return &count
}

func TestDeliveredTwiceAndOutOfOrder(t *testing.T) {
	for _, s := range []*scenarios.Scenario{loadBuiltin("degisiklik"), loadText(t, busyScenario)} {
		t.Run(s.Name(), func(t *testing.T) {
			on := openWatched(t, bus.Options{})
			must(s.Run(t.Context(), on.Bus)) // creates the consumers

			doubled := doubleMessages(on)
			delayed := delayMessages(t, on)
			on.flush(t)

			on.runAndCompare(t, s)
			if doubled.Load() < 100 || delayed.Load() < 100 {
				t.Errorf("only %d messages were doubled and %d delayed", doubled.Load(), delayed.Load())
			}
		})
	}
}

func TestPausedConsumerHoldsTheRun(t *testing.T) {
	s := loadBuiltin("olay", "sources.meters.subscribers=10")

	for consumer, firstKind := range map[string]string{"tuketim": "task.tuketim", "sink": "source.chunk"} {
		t.Run(consumer, func(t *testing.T) {
			on := openWatched(t, bus.Options{})
			want := must(s.Run(t.Context(), on.Bus))

			must(on.stream.PauseConsumer(t.Context(), consumer, time.Now().Add(time.Hour)))
			firstMessage := must(on.conn.SubscribeSync("hatbus.*." + firstKind))
			on.flush(t)

			ended := make(chan *scenarios.Result, 1)
			go func() { ended <- must(s.Run(t.Context(), on.Bus)) }()
			must(firstMessage.NextMsgWithContext(t.Context()))

			// Another bus plays the whole scenario meanwhile, so this one has had the time to.
			must(s.Run(t.Context(), openWatched(t, bus.Options{}).Bus))
			sent := on.subjects(t, "hatbus.olay-2.>")
			if len(ended) > 0 || sent["hatbus.olay-2."+firstKind] != 1 || sent["hatbus.olay-2.task.ozet"] != 0 {
				t.Fatalf("the run went on without its consumer: %v", sent)
			}

			must(on.stream.ResumeConsumer(t.Context(), consumer))
			got := <-ended
			if got.Digest != want.Digest {
				t.Errorf("the resumed run has the digest %s, not %s", got.Digest, want.Digest)
			}
		})
	}
}
