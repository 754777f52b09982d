package bench

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/scenarios"
)

// BenchmarkReplay replays 5,000 arrivals over the bus, and then sends as many
// messages, of the same mean size, through a bare JetStream one at a time.
func BenchmarkReplay(b *testing.B) {
	path := dailyHistory(b, 5000)

	var ours, bare time.Duration
	var messages uint64
	for b.Loop() {
		started := time.Now()
		on := must(bus.Open(b.Context(), bus.Options{Listen: "127.0.0.1:0"}))
		scenario := must(scenarios.Load("olay", scenarios.Options{Arrivals: path, Due: "18:00"}))
		must(scenario.Run(b.Context(), on))
		ours += time.Since(started)

		conn := must(nats.Connect(on.URL()))
		js := must(jetstream.New(conn))
		state := must(js.Stream(b.Context(), "HATBUS")).CachedInfo().State
		conn.Close()
		check(b, on.Close())

		messages = state.LastSeq
		bare += bareJetStream(b, messages, state.Bytes/state.Msgs)
	}

	b.ReportMetric(float64(messages), "messages")
	b.ReportMetric(ours.Seconds()/float64(b.N), "hatbus-s")
	b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(float64(ours)/float64(bare), "ratio")
}

// bareJetStream publishes, consumes and acknowledges, with the server in process and the stream in memory.
func bareJetStream(b *testing.B, messages, size uint64) time.Duration {
	b.Helper()
	ctx := b.Context()
	options := &server.Options{JetStream: true, DontListen: true, NoSigs: true, StoreDir: b.TempDir()}
	s := must(server.NewServer(options))
	s.Start()
	defer s.Shutdown()

	conn := must(nats.Connect("", nats.InProcessServer(s)))
	defer conn.Close()
	js := must(jetstream.New(conn))
	stream := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "BARE", Storage: jetstream.MemoryStorage}))

	consumed := make(chan error, 1)
	consumer := must(stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "bare"}))
	consuming := must(consumer.Consume(func(msg jetstream.Msg) { consumed <- msg.Ack() }))
	defer consuming.Stop()

	data := make([]byte, size)
	started := time.Now()
	for range messages {
		must(js.Publish(ctx, "BARE", data))
		check(b, <-consumed)
	}
	return time.Since(started)
}
