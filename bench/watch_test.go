package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/live/watch"
)

// BenchmarkWatchIdle watches 100 folders of 1,000 files each, with a folder for each day, in which nothing happens.
// An operation is one regular listing of every source, which takes over four minutes, so give -benchtime 1x.
// The peer is find, printing the size and the time of the same files. The goals are 1% of a core and 40 MiB.
func BenchmarkWatchIdle(b *testing.B) {
	const sources, files, filesInDay = 100, 1000, 3
	root := b.TempDir()
	for source := range sources {
		for i := range files {
			day := time.Date(2026, 1, 1+i/filesInDay, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			folder := filepath.Join(root, fmt.Sprint(source), "dt="+day)
			check(b, os.MkdirAll(folder, 0o700))
			check(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("part-%05d.snappy.parquet", i)), nil, 0o600))
		}
	}
	peer := measure(b, "find", root, "-fprintf", os.DevNull, "%s %T@\n")
	debug.FreeOSMemory()
	before := memoryInUse()

	hub := watch.NewHub()
	defer hub.Close()
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()

	var arrived atomic.Int64
	listed := make(chan struct{}, sources)
	for source := range sources {
		s := must(hub.Open(watch.Options{Location: filepath.Join(root, fmt.Sprint(source))}))
		watchers.Go(func() {
			s.Watch(ctx, nil, func(r watch.Report) {
				arrived.Add(int64(len(r.Arrived)))
				listed <- struct{}{}
			})
		})
		// A source is listed a second time once its notifications have begun.
		<-listed
		<-listed
	}
	if arrived.Load() != sources*files {
		b.Fatalf("%d files arrived", arrived.Load())
	}

	var most uint64
	startCPU := cpuSoFar(b)
	for b.Loop() {
		for range sources {
			<-listed
			most = max(most, memoryInUse())
		}
	}
	cpu := cpuSoFar(b) - startCPU
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	b.ReportMetric(100*cpu.Seconds()/b.Elapsed().Seconds(), "%-of-a-core")
	b.ReportMetric(cpu.Seconds()/float64(b.N)/peer.cpu.Seconds(), "cpu/find")
	b.ReportMetric(float64(most-before)/(1<<20), "peak-MiB")
	b.ReportMetric(float64(stats.HeapAlloc)/(1<<20), "live-MiB")
}

// memoryInUse returns the bytes that this process holds from the system.
func memoryInUse() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Sys - stats.HeapReleased
}
