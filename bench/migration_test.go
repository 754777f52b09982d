//go:build linux

package bench

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/scenarios"
)

// BenchmarkMigration holds the whole process of "run --scenario goc" against a bare JetStream that carries as many messages, of the same mean size.
func BenchmarkMigration(b *testing.B) {
	on := must(bus.Open(b.Context(), bus.Options{Listen: "127.0.0.1:0"}))
	conn := must(nats.Connect(on.URL()))
	watch := must(conn.SubscribeSync("hatbus.>"))
	check(b, watch.SetPendingLimits(-1, -1))
	must(must(scenarios.Load("goc", scenarios.Options{})).Run(b.Context(), on))
	check(b, conn.Flush())
	messages, bytes, err := watch.Pending()
	conn.Close()
	check(b, err)
	check(b, on.Close())

	binary := build(b)
	var ours, bare time.Duration
	for b.Loop() {
		cost := measure(b, binary, "run", "--scenario", "goc")
		cost.report(b, "hatbus-")
		ours, bare = ours+cost.wall, bare+bareJetStream(b, uint64(messages), uint64(bytes/messages))
	}
	b.ReportMetric(float64(messages), "messages")
	b.ReportMetric(bare.Seconds()/float64(b.N), "bare-s")
	b.ReportMetric(float64(ours)/float64(bare), "ratio")
}
