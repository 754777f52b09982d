//go:build linux

package bench

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/scenarios"
)

// BenchmarkMigration compares the whole process of "run --scenario goc" with a bare JetStream that carries as many
// messages, of the same mean size.
func BenchmarkMigration(b *testing.B) {
	// Linux counts a parent's peak as its child's, so memory is measured before this process grows.
	binary := build(b)
	peak := measure(b, binary, "run", "--scenario", "goc").peakMiB
	messages, bytes := migrationTraffic(b)

	var ours, bare, inMemory time.Duration
	for b.Loop() {
		ours += measure(b, binary, "run", "--scenario", "goc").wall
		inMemory += measure(b, binary, "run", "--scenario", "goc", "--in-memory").wall
		bare += bareJetStream(b, uint64(messages), uint64(bytes/messages))
	}

	b.ReportMetric(ours.Seconds()/float64(b.N), "hatbus-s")
	b.ReportMetric(peak, "hatbus-MiB")
	b.ReportMetric(inMemory.Seconds()/float64(b.N), "in-memory-s")
	b.ReportMetric(float64(bytes)/1e6, "MB")
	b.ReportMetric(float64(messages), "messages")
	b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(float64(ours)/float64(bare), "ratio")
}

// migrationTraffic runs goc over the bus, and counts what a subscriber to every subject gets.
func migrationTraffic(b *testing.B) (messages, bytes int) {
	b.Helper()
	on := must(bus.Open(b.Context(), bus.Options{Listen: "127.0.0.1:0"}))
	conn := must(nats.Connect(on.URL()))
	watch := must(conn.SubscribeSync("hatbus.>"))
	check(b, watch.SetPendingLimits(-1, -1))

	scenario := must(scenarios.Load("goc", scenarios.Options{}))
	must(scenario.Run(b.Context(), on))
	check(b, conn.Flush())

	messages, bytes, err := watch.Pending()
	conn.Close()
	check(b, err)
	check(b, on.Close())
	return messages, bytes
}
