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

// build compiles hatbus, and returns the path of the binary.
func build(b *testing.B) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "hatbus")
	cmd := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../cmd/hatbus")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// cost is what one whole process took.
type cost struct {
	wall    time.Duration
	cpu     time.Duration
	peakMiB float64
}

// measure runs a program, which must succeed.
func measure(b *testing.B, program string, args ...string) cost {
	b.Helper()
	return measureStatus(b, 0, program, args...)
}

// measureStatus runs a program, which must end with this exit status.
func measureStatus(b *testing.B, status int, program string, args ...string) cost {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), program, args...)
	started := time.Now()
	err := cmd.Run()
	wall := time.Since(started)

	state := cmd.ProcessState
	if state.ExitCode() != status {
		b.Fatalf("%s %q: %v", program, args, err)
	}

	peakKiB := state.SysUsage().(*syscall.Rusage).Maxrss
	return cost{wall: wall, cpu: state.UserTime() + state.SystemTime(), peakMiB: float64(peakKiB) / 1024}
}

func (c cost) report(b *testing.B, prefix string) {
	b.Helper()
	b.ReportMetric(c.wall.Seconds(), prefix+"s")
	b.ReportMetric(c.peakMiB, prefix+"MiB")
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
	once := args(1)
	tenfold := args(10)

	for b.Loop() {
		small := measure(b, binary, once...)
		large := measure(b, binary, tenfold...)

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

	for _, c := range []struct{ name, trigger string }{
		{name: "event", trigger: "{kind: event}"},
		{name: "sweep", trigger: "{kind: sweep, every: 15m}"},
		{name: "poll", trigger: "{kind: readiness, poll: 60s}"},
	} {
		b.Run(c.name, func(b *testing.B) {
			grow(b, binary, func(times int) []string {
				last := fmt.Sprint(1999+times, "-12")
				return []string{"run", "--in-memory", "--scenario", scenario, "--trigger", c.trigger, "--to", last}
			})
		})
	}
}

// BenchmarkListing compares the four default triggers on 1,000,000 lines of "aws s3 ls".
func BenchmarkListing(b *testing.B) {
	binary := build(b)
	const filesADay = 274
	listing := writeLines(b, "", 1_000_000, func(i int) string {
		day := time.Date(2016, 1, 1+i/filesADay, 0, 0, 0, 0, time.UTC)
		part := i % filesADay
		at := day.Add(23*time.Hour + time.Duration(part)*29*time.Second)
		key := fmt.Sprintf("orders/dt=%s/part-%05d.snappy.parquet", day.Format(time.DateOnly), part)
		return fmt.Sprintf("%s %10d %s", at.Format(time.DateTime), 1<<20+i, key)
	})

	for _, format := range []string{"table", "json"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				measure(b, binary, "compare", "--in-memory", "--arrivals", listing, "--format", format).report(b, "")
			}
		})
	}
}
