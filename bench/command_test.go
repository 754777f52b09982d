//go:build linux

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func build(b *testing.B) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "hatbus")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../cmd/hatbus").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// cost is what one whole process took.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

func measure(b *testing.B, program string, args ...string) cost {
	b.Helper()
	return measureStatus(b, 0, program, args...)
}

func measureStatus(b *testing.B, status int, program string, args ...string) cost {
	b.Helper()
	cmd, started := exec.CommandContext(b.Context(), program, args...), time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%s %q: %v", program, args, err)
	}
	state := cmd.ProcessState
	return cost{time.Since(started), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

func (c cost) report(b *testing.B, name string) {
	b.Helper()
	b.ReportMetric(c.wall.Seconds(), name+"s")
	b.ReportMetric(c.peakMiB, name+"MiB")
}

// BenchmarkOlay is the whole of "hatbus run --scenario olay", from start to exit.
func BenchmarkOlay(b *testing.B) {
	binary := build(b)
	for b.Loop() {
		measure(b, binary, "run", "--scenario", "olay")
	}
}

// grow reports what a command costs at one size and at ten times that.
func grow(b *testing.B, binary string, args func(times int) []string) {
	b.Helper()
	once, tenfold := args(1), args(10)
	for b.Loop() {
		small, large := measure(b, binary, once...), measure(b, binary, tenfold...)
		small.report(b, "1x-")
		large.report(b, "10x-")
		b.ReportMetric(float64(large.cpu)/float64(small.cpu), "cpu-ratio")
	}
}

// BenchmarkHistoryGrowth replays a history of 7,378 arrivals, and one ten times as long.
func BenchmarkHistoryGrowth(b *testing.B) {
	binary := build(b)
	for _, way := range []string{"--in-memory=false", "--in-memory=true"} {
		b.Run(way, func(b *testing.B) {
			grow(b, binary, func(times int) []string {
				return []string{"run", way, "--arrivals", dailyHistory(b, 7378*times), "--due", "18:00"}
			})
		})
	}
}

// BenchmarkHourlyGrowth simulates one year of hours and ten. One hour in twenty is absent, and waits for ever.
func BenchmarkHourlyGrowth(b *testing.B) {
	binary := build(b)
	scenario := writeLines(b, `
calendar: {every: hour, from: 2000-01, timezone: Europe/Berlin}
sources: [{draw: {chunks: {min: 1, max: 4}, lateness: {median: 10m, p95: 5h}, spacing: 2m, absent: 0.05}}]
`, 0, nil)
	for _, trigger := range [][2]string{{"event", "{kind: event}"}, {"sweep", "{kind: sweep, every: 15m}"}, {"poll", "{kind: readiness, poll: 60s}"}} {
		b.Run(trigger[0], func(b *testing.B) {
			grow(b, binary, func(times int) []string {
				return []string{"run", "--in-memory", "--scenario", scenario, "--trigger", trigger[1], "--to", fmt.Sprint(1999+times, "-12")}
			})
		})
	}
}

// BenchmarkListing compares the four default triggers on 1,000,000 lines of "aws s3 ls".
func BenchmarkListing(b *testing.B) {
	binary := build(b)
	listing := writeLines(b, "", 1_000_000, func(i int) string {
		day := time.Date(2016, 1, 1+i/274, 0, 0, 0, 0, time.UTC)
		at := day.Add(23*time.Hour + time.Duration(i%274)*29*time.Second)
		return fmt.Sprintf("%s %10d orders/dt=%s/part-%05d.snappy.parquet", at.Format(time.DateTime), 1<<20+i, day.Format(time.DateOnly), i%274)
	})
	for _, format := range []string{"table", "json"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				measure(b, binary, "compare", "--in-memory", "--arrivals", listing, "--format", format).report(b, "")
			}
		})
	}
}
