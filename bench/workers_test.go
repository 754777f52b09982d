//go:build linux

package bench

import (
	"bufio"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// BenchmarkWorkers simulates olay under 50,000 seeds on one worker process of one core, and then on two. The server
// and the coordinator share those cores.
func BenchmarkWorkers(b *testing.B) {
	binary := build(b)
	s := must(server.NewServer(&server.Options{
		JetStream: true,
		Host:      "127.0.0.1",
		Port:      server.RANDOM_PORT,
		NoSigs:    true,
		StoreDir:  b.TempDir(),
	}))
	s.Start()
	defer s.Shutdown()
	if !s.ReadyForConnections(time.Minute) {
		b.Fatal("the NATS server did not start")
	}

	conn := must(nats.Connect(s.ClientURL()))
	defer conn.Close()
	var jobs atomic.Int64
	must(conn.Subscribe("hatbus.*.sweep.job", func(*nats.Msg) { jobs.Add(1) }))

	var onOne, onTwo, coordinator time.Duration
	for b.Loop() {
		one := measureBatch(b, binary, s.ClientURL(), 1)
		two := measureBatch(b, binary, s.ClientURL(), 2)
		onOne += one.wall
		onTwo += two.wall
		coordinator += one.cpu + two.cpu
	}

	b.ReportMetric(float64(onOne)/float64(onTwo), "two/one")
	b.ReportMetric(onOne.Seconds()*1000/float64(jobs.Load()/2), "job-ms")
	b.ReportMetric(coordinator.Seconds()*1000/float64(jobs.Load()), "coordinator-ms/job")
}

// measureBatch starts worker processes, and measures the coordinator that hands them the seeds.
func measureBatch(b *testing.B, binary, url string, workers int) cost {
	b.Helper()
	for range workers {
		worker := exec.CommandContext(b.Context(), binary, "worker", "--server", url)
		worker.Env = append(os.Environ(), "GOMAXPROCS=1")
		stderr := must(worker.StderrPipe())
		check(b, worker.Start())
		defer func() {
			_ = worker.Process.Kill()
			_ = worker.Wait()
		}()

		// The worker's first line says that it is ready.
		must(bufio.NewReader(stderr).ReadString('\n'))
	}
	return measure(b, binary, "compare", "--scenario", "olay", "--seeds", "50000", "--server", url, "--workers", "0")
}
