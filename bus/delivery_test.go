package bus_test

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/scenarios"
)

// A meddler publishes every message a second time, and takes messages from each
// consumer to hand them back later. So the real broker delivers twice and out of order.
func TestDeliveredTwiceAndOutOfOrder(t *testing.T) {
	for _, s := range []*scenarios.Scenario{must(scenarios.Load("degisiklik", scenarios.Options{})), loadText(t, busy)} {
		t.Run(s.Name(), func(t *testing.T) {
			on, conn, stream := open(t, "")
			must(s.Run(t.Context(), on)) // makes the consumers

			var doubled, delayed atomic.Int64
			must(conn.Subscribe("hatbus.>", func(msg *nats.Msg) {
				if msg.Header.Get(nats.MsgIdHdr) != "" {
					msg.Header.Del(nats.MsgIdHdr)
					if conn.PublishMsg(&nats.Msg{Subject: msg.Subject, Header: msg.Header, Data: msg.Data}) == nil {
						doubled.Add(1)
					}
				}
			}))
			for name := range stream.ConsumerNames(t.Context()).Name() {
				draw := rand.New(rand.NewPCG(1, uint64(len(name))))
				meddling := must(must(stream.Consumer(t.Context(), name)).Consume(func(msg jetstream.Msg) {
					if msg.NakWithDelay(time.Duration(1+draw.IntN(2000))*time.Microsecond) == nil {
						delayed.Add(1)
					}
				}))
				t.Cleanup(meddling.Stop)
			}
			must(conn.RTT())

			sameAsInMemory(t, s, on)
			if doubled.Load() < 100 || delayed.Load() < 100 {
				t.Errorf("only %d messages were doubled and %d delayed", doubled.Load(), delayed.Load())
			}
		})
	}
}

func TestPausedConsumerHoldsTheRun(t *testing.T) {
	s := must(scenarios.Load("olay", scenarios.Options{Set: []string{"sources.meters.subscribers=10"}}))
	for consumer, firstSubject := range map[string]string{"tuketim": "task.tuketim", "sink": "source.chunk"} {
		t.Run(consumer, func(t *testing.T) {
			on, conn, stream := open(t, "")
			want := must(s.Run(t.Context(), on))
			must(stream.PauseConsumer(t.Context(), consumer, time.Now().Add(time.Hour)))
			first := must(conn.SubscribeSync("hatbus.*." + firstSubject))
			must(conn.RTT())

			ended := make(chan *scenarios.Result, 1)
			go func() { ended <- must(s.Run(t.Context(), on)) }()
			must(first.NextMsgWithContext(t.Context()))

			// Another bus plays the whole scenario meanwhile, so this one has had the time to.
			other, _, _ := open(t, "")
			must(s.Run(t.Context(), other))
			subjects := must(stream.Info(t.Context(), jetstream.WithSubjectFilter("hatbus.olay-2.>"))).State.Subjects
			if len(ended) > 0 || subjects["hatbus.olay-2."+firstSubject] != 1 || subjects["hatbus.olay-2.task.ozet"] != 0 {
				t.Fatalf("the run went on without its consumer: %v", subjects)
			}

			must(stream.ResumeConsumer(t.Context(), consumer))
			if got := <-ended; got.Digest != want.Digest {
				t.Errorf("the resumed run has the digest %s, not %s", got.Digest, want.Digest)
			}
		})
	}
}
