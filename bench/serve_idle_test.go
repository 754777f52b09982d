//go:build linux

package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/live/folder"
)

// BenchmarkServeIdle serves 100 daily pipelines, each with a year of history and 1,000 files in its folder.
// An operation is five minutes in which nothing arrives and each folder is listed, so give -benchtime 1x.
// The peer is find, printing the size and the time of the same files once. The targets are 256 MiB and 2% of a core.
func BenchmarkServeIdle(b *testing.B) {
	const idleFor = 5 * time.Minute
	binary := build(b)
	history := servedHistory{pipelines: 100, period: day, periods: 365, files: 1000, keepDays: 400}
	site := history.write(b)
	peer := measure(b, "find", slices.Concat(site.inboxes, []string{"-fprintf", os.DevNull, "%s %T@\n"})...)

	s := startServe(b, binary, site.state, site.scenarios...)
	peakAtStart := s.peakMiB()
	cpuAtStart := s.cpu()

	// Serve is ready a moment before it has given back what its start took.
	samples := time.Tick(time.Second)
	for range 10 {
		<-samples
	}
	cpuAtRest := s.cpu()

	var most float64
	for b.Loop() {
		for began := time.Now(); time.Since(began) < idleFor; {
			<-samples
			most = max(most, s.memoryMiB())
		}
	}
	idle := s.cpu() - cpuAtRest

	must(s.client.Read(b.Context(), "/metrics", nil))
	scrape := s.cpu() - cpuAtRest - idle
	afterScrape := s.memoryMiB()
	s.wantRuns(history.pipelines * history.files)
	s.stop()

	b.ReportMetric(100*idle.Seconds()/b.Elapsed().Seconds(), "%-of-a-core")
	b.ReportMetric(idle.Seconds()/float64(b.N)/peer.cpu.Seconds(), "cpu/find")
	b.ReportMetric(most, "idle-MiB")
	b.ReportMetric(s.startTook.Seconds(), "start-s")
	b.ReportMetric(cpuAtStart.Seconds(), "start-cpu-s")
	b.ReportMetric(peakAtStart, "start-MiB")
	b.ReportMetric(scrape.Seconds(), "metrics-cpu-s")
	b.ReportMetric(afterScrape, "metrics-MiB")
}

// wantRuns makes sure that serve has the whole history, and has taken no file for a new one.
func (s *serving) wantRuns(want int) {
	s.b.Helper()
	var overview struct {
		Pipelines []struct{ Tally struct{ Runs int } }
	}
	check(s.b, s.client.Call(s.b.Context(), folder.Route(), nil, &overview))

	runs := 0
	for _, p := range overview.Pipelines {
		runs += p.Tally.Runs
	}
	if runs != want {
		s.b.Fatalf("serve knows of %d runs, want %d", runs, want)
	}
}

// BenchmarkServeRestart starts serve on four hourly pipelines that keep 30 days. One state has 30 days of history
// beyond that, and the other 300. An operation is a start of each, until serve is ready. The old files are at first
// still in the folders, and then removed. The target is a ratio of 1.
func BenchmarkServeRestart(b *testing.B) {
	const keepDays = 30
	binary := build(b)
	withDaysBeyond := func(days int) site {
		hours := 24 * (keepDays + days)
		return servedHistory{pipelines: 4, period: time.Hour, periods: hours, files: hours, keepDays: keepDays}.write(b)
	}
	short := withDaysBeyond(keepDays)
	long := withDaysBeyond(10 * keepDays)

	b.Run("old-files-stay", func(b *testing.B) { compareRestarts(b, binary, short, long) })

	oldest := time.Now().UTC().Add(-(keepDays + 1) * day).Format("dt=2006-01-02")
	for _, inbox := range slices.Concat(short.inboxes, long.inboxes) {
		for _, partition := range must(os.ReadDir(inbox)) {
			if partition.Name() < oldest {
				check(b, os.RemoveAll(filepath.Join(inbox, partition.Name())))
			}
		}
	}
	b.Run("old-files-removed", func(b *testing.B) { compareRestarts(b, binary, short, long) })
}

func compareRestarts(b *testing.B, binary string, short, long site) {
	b.Helper()
	var wall, cpu [2][]time.Duration
	for b.Loop() {
		for i, site := range []site{short, long} {
			s := startServe(b, binary, site.state, site.scenarios...)
			wall[i] = append(wall[i], s.startTook)
			cpu[i] = append(cpu[i], s.cpu())
			s.stop()
		}
	}

	b.ReportMetric(median(wall[0]).Seconds(), "1x-s")
	b.ReportMetric(median(wall[1]).Seconds(), "10x-s")
	b.ReportMetric(median(cpu[0]).Seconds(), "1x-cpu-s")
	b.ReportMetric(float64(median(wall[1]))/float64(median(wall[0])), "ratio")
	b.ReportMetric(float64(median(cpu[1]))/float64(median(cpu[0])), "cpu-ratio")
}
