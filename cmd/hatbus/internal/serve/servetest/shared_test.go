//go:build linux

package servetest

// These tests run on a cluster of three NATS servers, with workers in processes of their own.

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live"
)

// serveOn starts a serve of orders.yaml. The lease is long enough that no busy machine makes it lapse.
func (s *site) serveOn(c *cluster, state string) *served {
	s.t.Helper()
	return s.startServe(state, "orders.yaml", "--server", c.url, "--lease", "4s").ready()
}

func TestOnlyAWorkerWithTheSameCommandRunsIt(t *testing.T) {
	s := newSite(t)
	c := s.startCluster()
	file := loading("echo printed; " + keepObjects)
	s.write("orders.yaml", file)
	s.write("other.yaml", loading("echo other >> ran"))

	v := s.serveOn(c, "state")
	s.start("worker", "--server", c.url).says("Waiting for work")
	other := s.startWorker(c.url, "other.yaml")
	s.drop(day(1), "a.csv", "a")

	other.says("refusing the task load")
	v.awaitStatus("the refusal is shown", func(p serve.Pipeline) bool { return len(p.Live.Problems) == 1 })
	s.wantIn(s.run("status", "--state", v.state), "load cannot start")
	s.awaitLines("ran")

	s.write("other.yaml", file)
	p := v.awaitRuns(1)
	s.awaitLines("ran", day(1))
	s.wantObjects("a.csv@1")
	s.wantIn(s.run("logs", "orders", day(1), "--state", v.state), "printed\n")

	other.stop()
	v.stop()
	s.wantReplay("orders.yaml", v.state, p.Runs)
	s.wantIn(s.exits(2, "serve", "orders.yaml", "--http", "127.0.0.1:0", "--state", v.state), "is on a shared NATS")
}

// This has the field case V2: two serves watch one folder, and each arrival runs once.
func TestStandbyTakesOver(t *testing.T) {
	s := newSite(t)
	c := s.startCluster()
	s.write("orders.yaml", loading(notePeriod))
	first := s.serveOn(c, "first")
	second := s.serveOn(c, "second")
	s.startWorker(c.url, "orders.yaml")

	s.wantIn(s.run("status", "--state", second.state), "standing by")
	s.wantIn(s.exits(2, "pause", "orders", "--state", second.state), "ask that one")
	s.drop(day(1), "a.csv", "a")
	first.awaitRuns(1)

	// A standby that stops disturbs no one.
	s.serveOn(c, "third").stop()

	// The standby has started before this edit, and must not undo it.
	must(syscall.Mkdir(s.path("added"), 0o700))
	s.write("orders.yaml", strings.NewReplacer(
		"sources:\n", "sources:\n  - {name: added, arrivals: added/, settle: 50ms}\n",
		"reads: [", "reads: [added, ",
	).Replace(loading(notePeriod)))
	first.says("is in force")

	first.kill()
	s.write("added/dt="+day(2)+"/a.csv", "a")
	second.says("Taking over")
	second.awaitRuns(2)

	// A serve that has stalled is refused when it goes on.
	first = s.serveOn(c, "first")
	second.send(syscall.SIGSTOP)
	s.drop(day(3), "a.csv", "a")
	first.says("Taking over")
	first.awaitRuns(3)
	second.send(syscall.SIGCONT)
	second.exits(2)
	s.wantIn(second.output(), "another serve has taken over")

	first.push(day(4))
	first.awaitRuns(4)
	s.awaitLines("ran", day(1), day(2), day(3), day(4))
}

func TestCommandOutlivesAnAbortOfServe(t *testing.T) {
	s := newSite(t)
	c := s.startCluster()
	s.write("orders.yaml", loading(notePeriod+"; "+untilGo))
	flags := []string{"orders.yaml", "--server", c.url, "--lease", "1m"}
	v := s.startServe("state", flags...).ready()
	worker := s.startWorker(c.url, "orders.yaml")
	v.push(day(1))
	s.awaitLines("ran", day(1))

	v.send(syscall.SIGINT)
	v.says("waiting for 1 command")
	v.send(syscall.SIGINT)
	v.exits(2)

	// The worker's own first Ctrl-C waits for the command too.
	v = s.startServe("state", flags...).ready()
	worker.send(syscall.SIGINT)
	worker.says("waiting for 1 command")
	s.write("go", "")
	worker.exits(0)
	v.awaitRuns(1)
	v.wantOutcomes(day(1), live.Success)
}

// This is the field case V4: the attempt of a stalled worker is ended before the next, and uses up no retry.
func TestStalledWorkerIsFencedOff(t *testing.T) {
	s := newSite(t)
	c := s.startCluster()
	s.write("orders.yaml", loading(`exec 9> lock; flock -n 9 && `+notePeriod+` && `+untilGo))
	v := s.serveOn(c, "state")
	stalled := s.startWorker(c.url, "orders.yaml")
	v.push(day(1))
	s.awaitLines("ran", day(1))

	stalled.send(syscall.SIGSTOP)
	other := s.startWorker(c.url, "orders.yaml")
	s.awaitLines("ran", day(1), day(1))
	stalled.send(syscall.SIGCONT)
	v.awaitStatus("both workers report", func(p serve.Pipeline) bool { return p.Live.Workers == 2 })

	s.write("go", "")
	v.awaitRuns(1)
	v.wantOutcomes(day(1), live.Lost, live.Success)

	// It goes on working, under a new lease.
	other.stop()
	v.push(day(2))
	v.awaitRuns(2)
	v.wantOutcomes(day(2), live.Success)
}

func TestWorkGoesOnAfterTheWholeClusterIsKilled(t *testing.T) {
	s := newSite(t)
	c := s.startCluster()
	s.write("orders.yaml", loading(notePeriod))
	v := s.serveOn(c, "state")
	s.startWorker(c.url, "orders.yaml")
	v.push(day(1))
	v.awaitRuns(1)

	for _, node := range c.nodes {
		node.kill()
	}
	s.drop(day(2), "a.csv", "a")
	s.await("/healthz fails", func() bool {
		status, _ := v.request(http.MethodGet, "/healthz", "")
		return status == http.StatusServiceUnavailable
	})
	s.wantIn(s.run("status", "--state", v.state), "needs attention")

	for i := range c.nodes {
		c.startNode(i)
	}
	v.awaitRuns(2)
	s.awaitLines("ran", day(1), day(2))
	v.call(http.MethodGet, "/healthz", "")
}
