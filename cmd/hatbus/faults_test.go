package main

// Whatever happens to workers and servers, a command gives the result that it gives in memory.

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	client "github.com/nats-io/nats.go"

	"github.com/hatbus/hatbus/internal/testtool"
)

var schedules = flag.Int("schedules", 2, "how many seeded fault schedules to run")

// faultCommands are the two kinds of work: the tasks of one simulation, and the jobs of a batch.
// Workers answer each about 60 times or more.
var faultCommands = []string{
	"run --scenario olay --format json --set sources.meters.subscribers=40",
	"compare --scenario olay,zaman,hazirlik,degisiklik,zaman_pencere,tam --seeds 24 --format json",
}

var faults = []struct {
	name string
	// nodes is how many servers the fault needs in order to have its full effect.
	nodes  int
	inject func(*faultRun)
}{
	{name: "a worker is killed", nodes: 1, inject: (*faultRun).killWorker},
	{name: "a worker leaves", nodes: 1, inject: (*faultRun).interruptWorker},
	{name: "a worker stalls, and comes back after its job was redone", nodes: 1, inject: (*faultRun).stallWorker},
	{name: "the server restarts", nodes: 1, inject: (*faultRun).restartServer},
	{name: "the server crashes", nodes: 1, inject: (*faultRun).crashServer},
	{name: "the server comes back with an empty disk", nodes: 1, inject: (*faultRun).wipeServer},
	{name: "the stream's leader is killed", nodes: 3, inject: (*faultRun).killLeader},
}

// faultRun is a command whose work is done by remote workers, while a test injects faults.
type faultRun struct {
	*cluster
	t *testing.T
	// workers holds the processes that are running, oldest first.
	workers []*process
	answers *client.Subscription
	// running ends once the command has closed its output.
	running context.Context
}

func (r *faultRun) addWorker() {
	r.workers = append(r.workers, r.startWorker(r.t))
}

// signalOldestWorker ends the oldest worker, and takes it off the list.
func (r *faultRun) signalOldestWorker(signal os.Signal) *process {
	oldest := r.workers[0]
	r.workers = r.workers[1:]
	oldest.send(signal)
	return oldest
}

func (r *faultRun) killWorker() {
	r.signalOldestWorker(syscall.SIGKILL)
	r.addWorker()
}

func (r *faultRun) interruptWorker() {
	r.signalOldestWorker(os.Interrupt).exits(0)
	r.addWorker()
}

func (r *faultRun) stallWorker() {
	stalled := r.workers[0]
	stalled.send(syscall.SIGSTOP)
	r.addWorker()
	r.awaitRedoneJob()
	stalled.send(syscall.SIGCONT)
}

// stopLeader returns the server that led the run's stream, once its process has ended.
func (r *faultRun) stopLeader(signal os.Signal) *node {
	n := r.leader(r.t)
	n.send(signal)
	_, _ = n.cmd.Process.Wait() // how it ended does not matter
	return n
}

func (r *faultRun) restartServer() { r.stopLeader(syscall.SIGINT).start(r.t) }

func (r *faultRun) crashServer() { r.stopLeader(syscall.SIGKILL).start(r.t) }

// wipeServer empties the disk of a server that stands alone. It leaves a cluster as it is.
func (r *faultRun) wipeServer() {
	if len(r.nodes) > 1 {
		return
	}

	n := r.stopLeader(syscall.SIGKILL)
	if err := os.RemoveAll(filepath.Join(n.folder, "jetstream")); err != nil {
		r.t.Fatal(err)
	}
	n.start(r.t)
}

func (r *faultRun) killLeader() {
	n := r.stopLeader(syscall.SIGKILL)
	if len(r.nodes) > 1 {
		r.awaitAnswers(5) // the other servers must go on without it
	}
	n.start(r.t)
}

// awaitAnswers waits for so many further answers of workers. It returns false if the command ends first.
func (r *faultRun) awaitAnswers(count int) bool {
	earlier, _, _ := r.answers.Pending()
	for range earlier + count {
		if _, err := r.answers.NextMsgWithContext(r.running); err != nil {
			return false
		}
	}
	return true
}

// awaitRedoneJob waits until a worker answers a message that was delivered again, or until the command ends.
func (r *faultRun) awaitRedoneJob() {
	for {
		msg, err := r.answers.NextMsgWithContext(r.running)
		if err != nil {
			return
		}

		// In an acknowledgement's subject, the fifth token from the end counts the deliveries.
		tokens := strings.Split(msg.Header.Get("Hatbus-Ack"), ".")
		deliveries := tokens[len(tokens)-5]
		if deliveries != "1" {
			return
		}
	}
}

// faultFreeResults holds the result in memory of each of faultCommands, once a test has needed it.
var faultFreeResults sync.Map

// runUnderFaults runs a command on new servers while inject does its harm, and wants the result that it has in memory.
func runUnderFaults(t *testing.T, nodes int, line string, inject func(*faultRun)) {
	t.Helper()
	args := strings.Fields(line)
	want, ok := faultFreeResults.Load(line)
	if !ok {
		want = resultInMemory(t, args...)
		faultFreeResults.Store(line, want)
	}

	running, ended := context.WithCancel(t.Context())
	r := &faultRun{cluster: startCluster(t, nodes, ""), t: t, running: running}
	r.answers = need(r.conn.SubscribeSync("_HATBUS.*.answer"))
	r.addWorker()

	command := startHatbus(t, args, "--server", r.url, "--workers", "0")
	command.await("^Waiting for workers")
	go func() {
		command.readAll()
		ended()
	}()

	inject(r)
	<-running.Done()

	got := result(command.exits(0))
	if got != want {
		t.Errorf("got another result than in one process:\n%.2000s", got)
	}
	r.wantStreams(t)
}

func TestEachFault(t *testing.T) {
	testtool.Slow(t, "it runs each fault on real NATS servers")
	t.Parallel()

	for _, fault := range faults {
		for _, line := range faultCommands {
			command, _, _ := strings.Cut(line, " ")
			t.Run(command+" when "+fault.name, func(t *testing.T) {
				t.Parallel()
				runUnderFaults(t, fault.nodes, line, func(r *faultRun) {
					if !r.awaitAnswers(6) {
						t.Error("the command ended before the fault")
					}
					fault.inject(r)
				})
			})
		}
	}
}

// A schedule is up to three faults, on one server or three. "make faults" runs 100 schedules.
func TestFaultSchedules(t *testing.T) {
	testtool.Slow(t, "it runs schedules of faults on real NATS servers")
	t.Parallel()

	for seed := range *schedules {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			draw := rand.New(rand.NewPCG(uint64(seed), 8))
			nodes := 1 + 2*draw.IntN(2)
			line := faultCommands[draw.IntN(len(faultCommands))]

			runUnderFaults(t, nodes, line, func(r *faultRun) {
				for range draw.IntN(2) {
					r.addWorker()
				}

				for range 3 {
					if !r.awaitAnswers(1 + draw.IntN(10)) {
						return
					}
					fault := faults[draw.IntN(len(faults))]
					t.Logf("fault: %s", fault.name)
					fault.inject(r)
				}
			})
		})
	}
}
