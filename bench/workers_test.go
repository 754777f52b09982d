//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// BenchmarkWorkers sweeps olay on one worker process of one core, and then on two. The server and the coordinator share those cores.
func BenchmarkWorkers(b *testing.B) {
	const seeds = 50_000
	binary := build(b)
	s := must(server.NewServer(&server.Options{JetStream: true, Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, StoreDir: b.TempDir()}))
	s.Start()
	defer s.Shutdown()
	s.ReadyForConnections(time.Minute)
	conn := must(nats.Connect(s.ClientURL()))
	defer conn.Close()
	var jobs atomic.Int64
	must(conn.Subscribe("hatbus.*.sweep.job", func(*nats.Msg) { jobs.Add(1) }))

	var took [2]time.Duration
	var coordinator time.Duration
	sweep := func(workers int) {
		for range workers {
			worker := exec.CommandContext(b.Context(), binary, "worker", "--server", s.ClientURL())
			worker.Env = append(os.Environ(), "GOMAXPROCS=1")
			said := must(worker.StderrPipe())
			check(b, worker.Start())
			must(bufio.NewReader(said).ReadString('\n'))
			defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
		}
		cost := measure(b, binary, "compare", "--scenario", "olay", "--seeds", fmt.Sprint(seeds), "--server", s.ClientURL(), "--workers", "0")
		took[workers-1], coordinator = took[workers-1]+cost.wall, coordinator+cost.cpu
	}
	for b.Loop() {
		sweep(1)
		sweep(2)
	}
	b.ReportMetric(float64(took[0])/float64(took[1]), "two/one")
	b.ReportMetric(took[0].Seconds()*1000/float64(jobs.Load()/2), "job-ms")
	b.ReportMetric(coordinator.Seconds()*1000/float64(jobs.Load()), "coordinator-ms/job")
}
