//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// largeGraph saves a year of nights of a graph of 50 levels. Each task has up to three inputs, a measured duration, a
// priority and a place in one of two pools that are too small for a level. Each of the last level has a deadline.
func largeGraph(b *testing.B, tasks int) string {
	b.Helper()
	const levels = 50
	width := tasks / levels
	draw := rand.New(rand.NewPCG(1, 2))

	var text strings.Builder
	fmt.Fprintf(&text, `calendar: {from: 2026-01-01, to: 2026-12-31, due: "+1d 01:00"}
sources: [{name: orders, draw: {lateness: {median: 10m, p95: 2h}}}]
triggers: [{kind: readiness}]
max_runs: 2
pools: {p0: %d, p1: %[1]d}
tasks:
`, max(width/4, 1))

	for task := range tasks {
		level := task / width
		var after []string
		for range min(level, 3) {
			after = append(after, fmt.Sprint("t", (level-1)*width+draw.IntN(width)))
		}

		fmt.Fprintf(&text, "  - {name: t%d, after: [%s], pool: p%d, priority: %d, duration: {samples: [50s, %ds, 4m]}",
			task, strings.Join(after, ", "), task%2, draw.IntN(5), 60+draw.IntN(60))
		if level == levels-1 {
			text.WriteString(`, deadline: "+1d 07:00"`)
		}
		text.WriteString("}\n")
	}

	path := filepath.Join(b.TempDir(), "graph.yaml")
	check(b, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

// BenchmarkGraphGrowth runs a year of 500 tasks in memory, and then of 5,000.
func BenchmarkGraphGrowth(b *testing.B) {
	binary := build(b)
	small := largeGraph(b, 500)
	large := largeGraph(b, 5000)

	for b.Loop() {
		// The small graph is run ten times, so that both are measured for about as long.
		var few time.Duration
		for range 10 {
			few += measure(b, binary, "run", "--in-memory", "--scenario", small).cpu / 10
		}

		many := measure(b, binary, "run", "--in-memory", "--scenario", large)
		many.report(b, "")
		b.ReportMetric(float64(many.cpu)/float64(few), "cpu-ratio")
	}
}

// BenchmarkGraphOverTheBus runs a week of 5,000 tasks.
func BenchmarkGraphOverTheBus(b *testing.B) {
	binary := build(b)
	large := largeGraph(b, 5000)

	for b.Loop() {
		measure(b, binary, "run", "--scenario", large, "--to", "2026-01-07").report(b, "")
	}
}
