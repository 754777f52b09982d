package main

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

// The two kinds of work. Workers answer each about 60 times or more.
var (
	faultyRun   = []string{"run", "--scenario", "olay", "--format", "json", "--set", "sources.meters.subscribers=40"}
	faultySweep = []string{"compare", "--scenario", "olay,zaman,hazirlik,degisiklik,zaman_pencere,tam", "--seeds", "24", "--format", "json"}
)

// result cuts the JSON out of a command's two outputs, which may come before it.
func result(output string) string { return output[strings.Index("\n"+output, "\n{"):] }

// ordeal is a command whose work is done by outside workers, while faults strike.
type ordeal struct {
	*cluster
	t       *testing.T
	workers []*process
	command *process
	answers *client.Subscription
	// ended is done once the command has closed its output.
	ended context.Context
}

func (o *ordeal) hire() { o.workers = append(o.workers, o.worker(o.t)) }

// fire takes the worker that has been there longest off the list.
func (o *ordeal) fire() (p *process) {
	p, o.workers = o.workers[0], o.workers[1:]
	return p
}

// afterAnswers returns once workers have answered so many times from now on, and false if the command ends first.
func (o *ordeal) afterAnswers(count int) bool {
	pending, _, _ := o.answers.Pending()
	for range pending + count {
		if _, err := o.answers.NextMsgWithContext(o.ended); err != nil {
			return false
		}
	}
	return true
}

func (o *ordeal) restart(n *node, signal os.Signal, between func()) {
	n.send(signal)
	_, _ = n.cmd.Process.Wait()
	between()
	n.start(o.t)
}

var faults = []struct {
	name   string
	nodes  int
	strike func(*ordeal)
}{
	{"a worker is killed", 1, func(o *ordeal) {
		o.fire().send(syscall.SIGKILL)
		o.hire()
	}},
	{"a worker leaves", 1, func(o *ordeal) {
		p := o.fire()
		p.send(os.Interrupt)
		p.exits(0)
		o.hire()
	}},
	{"a worker stalls, and comes back after its job was redone", 1, func(o *ordeal) {
		p := o.workers[0]
		p.send(syscall.SIGSTOP)
		o.hire()
		// An acknowledgement's subject counts the deliveries.
		for msg, err := o.answers.NextMsgWithContext(o.ended); err == nil; msg, err = o.answers.NextMsgWithContext(o.ended) {
			if tokens := strings.Split(msg.Header.Get("Hatbus-Ack"), "."); tokens[len(tokens)-5] != "1" {
				break
			}
		}
		p.send(syscall.SIGCONT)
	}},
	{"the server restarts", 1, func(o *ordeal) { o.restart(o.leader(o.t), syscall.SIGINT, func() {}) }},
	{"the server crashes", 1, func(o *ordeal) { o.restart(o.leader(o.t), syscall.SIGKILL, func() {}) }},
	{"the server comes back with an empty disk", 1, func(o *ordeal) {
		if n := o.leader(o.t); len(o.nodes) == 1 {
			o.restart(n, syscall.SIGKILL, func() { _ = os.RemoveAll(filepath.Join(n.folder, "jetstream")) })
		}
	}},
	{"the stream's leader is killed", 3, func(o *ordeal) {
		// The others must go on without it.
		o.restart(o.leader(o.t), syscall.SIGKILL, func() {
			if len(o.nodes) > 1 {
				o.afterAnswers(5)
			}
		})
	}},
}

var alone sync.Map

// endure runs a command under faults, and wants the result of one process with no broker.
func endure(t *testing.T, nodes int, args []string, strike func(*ordeal)) {
	t.Helper()
	key := strings.Join(args, " ")
	want, known := alone.Load(key)
	if !known {
		want = result(start(t, "hatbus", append(args, "--in-memory")...).exits(0))
		alone.Store(key, want)
	}
	o := &ordeal{cluster: startCluster(t, nodes, ""), t: t}
	o.answers = need(o.conn.SubscribeSync("_HATBUS.*.answer"))
	o.hire()
	o.command = start(t, "hatbus", append(args, "--server", o.url, "--workers", "0")...)
	o.command.await("^Waiting for workers")
	ended, end := context.WithCancel(t.Context())
	o.ended = ended
	go func() {
		o.command.readAll()
		end()
	}()
	strike(o)
	<-ended.Done()
	if got := result(o.command.exits(0)); got != want {
		t.Errorf("got another result than in one process:\n%.2000s", got)
	}
	o.wantStreams(t)
}

func TestEachFault(t *testing.T) {
	testtool.Slow(t, "it runs each fault on real NATS servers")
	t.Parallel()
	for _, fault := range faults {
		for _, args := range [][]string{faultyRun, faultySweep} {
			t.Run(args[0]+" when "+fault.name, func(t *testing.T) {
				t.Parallel()
				endure(t, fault.nodes, args, func(o *ordeal) {
					if !o.afterAnswers(6) {
						t.Error("the command ended before the fault")
					}
					fault.strike(o)
				})
			})
		}
	}
}

// "make faults" runs 100 of these.
func TestFaultSchedules(t *testing.T) {
	testtool.Slow(t, "it runs schedules of faults on real NATS servers")
	t.Parallel()
	for seed := range *schedules {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			draw := rand.New(rand.NewPCG(uint64(seed), 8))
			endure(t, 1+2*draw.IntN(2), [][]string{faultyRun, faultySweep}[draw.IntN(2)], func(o *ordeal) {
				for range draw.IntN(2) {
					o.hire()
				}
				for left := 3; left > 0 && o.afterAnswers(1+draw.IntN(10)); left-- {
					fault := faults[draw.IntN(len(faults))]
					t.Logf("fault: %s", fault.name)
					fault.strike(o)
				}
			})
		})
	}
}
