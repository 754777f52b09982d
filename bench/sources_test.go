//go:build linux

package bench

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/hatbus/hatbus/scenarios"
)

// BenchmarkSources loads and simulates ten days of 100 and of 1,000 sources that one task reads. Time is in line with
// runs × sources if ns/run-source does not grow with the sources.
func BenchmarkSources(b *testing.B) {
	for _, c := range []struct{ name, trigger, method string }{
		{name: "event", trigger: "{kind: event}", method: "period"},
		{name: "event-incremental", trigger: "{kind: event}", method: "incremental"},
		{name: "event-log", trigger: "{kind: event}", method: "log"},
		{name: "quiet", trigger: "{kind: event, quiet: 1d}", method: "period"},
		{name: "schedule", trigger: "{kind: schedule, lookback: 1}", method: "period"},
		{name: "manifest", trigger: "{kind: readiness}", method: "period"},
		{name: "watermark", trigger: "{kind: readiness, until: watermark}", method: "period"},
		{name: "threshold", trigger: "{kind: readiness, until: {chunks: 50}, refire: true}", method: "period"},
		{name: "poll", trigger: "{kind: readiness, until: marker, poll: 60s}", method: "period"},
		{name: "sweep", trigger: "{kind: sweep, every: 1m}", method: "period"},
	} {
		for _, sources := range []int{100, 1000} {
			b.Run(fmt.Sprint(c.name, "/", sources), func(b *testing.B) {
				const header = "calendar: {from: 2026-03-01, to: 2026-03-10}\nsources:\n"
				path := writeLines(b, header, sources, func(i int) string {
					return fmt.Sprintf("  - {name: s%d, draw: {lateness: {median: 20m, p95: 3h}}}", i)
				})
				with := scenarios.Options{Triggers: []string{c.trigger}, Set: []string{"ingest.method=" + c.method}}

				var runs int64
				before := cpuSoFar(b)
				for b.Loop() {
					scenario := must(scenarios.Load(path, with))
					runs += must(scenario.Run(b.Context(), nil)).Tally.Runs
				}
				cpu := cpuSoFar(b) - before

				b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
				b.ReportMetric(float64(cpu.Nanoseconds())/float64(runs*int64(sources)), "ns/run-source")
			})
		}
	}
}

func cpuSoFar(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
