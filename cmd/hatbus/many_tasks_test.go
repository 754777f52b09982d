package main

// A graph of any size, with names of up to 1,024 bytes, gives over the bus what it gives in memory.

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/internal/testtool"
)

// treeOfTasks writes a scenario of one day in which each task waits for its parent.
func treeOfTasks(t *testing.T, count int, name func(int) string) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("name: tree\ncalendar: {from: 2026-03-01, to: 2026-03-01}\ntriggers: [{kind: event}]\ntasks:\n")
	fmt.Fprintf(&text, "  - {name: %q}\n", name(0))
	for i := 1; i < count; i++ {
		fmt.Fprintf(&text, "  - {name: %q, after: [%q], duration: 1m}\n", name(i), name((i-1)/2))
	}
	return writeFile(t, "tree.yaml", text.String())
}

func shortTaskName(i int) string { return fmt.Sprint("t", i) }

// longTaskName has 1,024 bytes, nearly all of which are escaped in a subject. Only the last few differ.
func longTaskName(i int) string { return fmt.Sprintf("%s%04d", strings.Repeat("ç", 510), i) }

func TestLargeGraphsWithOutsideWorkers(t *testing.T) {
	testtool.Slow(t, "it sends thousands of tasks to other processes")
	t.Parallel()
	c := startCluster(t, 1, "")
	c.startWorker(t)

	for name, scenario := range map[string]string{
		"20,000 tasks":           treeOfTasks(t, 20_000, shortTaskName),
		"long names":             treeOfTasks(t, 3, longTaskName),
		"many tasks, long names": treeOfTasks(t, 998, longTaskName),
	} {
		args := []string{"run", "--scenario", scenario, "--format", "json"}
		got := startHatbus(t, args, "--server", c.url, "--workers", "0").exits(0)
		if result(got) != resultInMemory(t, args...) {
			t.Errorf("with %s, the result differs on a shared server:\n%.500s", name, got)
		}
	}
	c.wantStreams(t)
}

func TestTasksThatShareAConsumerKeepTheirSubjects(t *testing.T) {
	testtool.Slow(t, "it sends many tasks over the bus")
	t.Parallel()
	const count = 998 // one more than can have a consumer each
	run, address := hold(t, "run", "--scenario", treeOfTasks(t, count, longTaskName))
	stream := need(connectTo(t, address).js.Stream(t.Context(), "HATBUS"))
	state := need(stream.Info(t.Context(), jetstream.WithSubjectFilter("hatbus.tree.task.*"))).State

	for i := range count {
		sent := state.Subjects["hatbus.tree.task."+url.PathEscape(longTaskName(i))]
		if sent != 1 {
			t.Fatalf("task %d has %d messages on its subject, want 1", i, sent)
		}
	}
	if state.Consumers != 4 {
		t.Errorf("there are %d consumers, want the roles' and one more", state.Consumers)
	}

	run.send(os.Interrupt)
	run.exits(0)
}

// A new consumer first delivers the tasks of earlier runs, which are more than may be unacknowledged at a time.
func TestOutsideWorkersPassOverEarlierRuns(t *testing.T) {
	testtool.Slow(t, "it runs a server and workers as processes")
	t.Parallel()
	store := filepath.Join(t.TempDir(), "store")
	earlier := treeOfTasks(t, 20, shortTaskName)
	start(t, "hatbus", "run", "--scenario", earlier, "--to", "2026-04-30", "--store", store).exits(0)

	args := []string{"run", "--scenario", treeOfTasks(t, 998, shortTaskName), "--format", "json"}
	run := startHatbus(t, args, "--store", store, "--listen", "127.0.0.1:0", "--workers", "0")
	address := run.await(`hatbus worker -s (\S+)`)[1]
	start(t, "hatbus", "worker", "-s", address)

	got := run.exits(0)
	if result(got) != resultInMemory(t, args...) {
		t.Errorf("the result differs:\n%.500s", got)
	}
}

func TestALongerNameIsRefused(t *testing.T) {
	t.Parallel()
	scenario := treeOfTasks(t, 1, func(i int) string { return longTaskName(i) + "x" })
	wantWords(t, start(t, "hatbus", "run", "--scenario", scenario).exits(2), "1 to 1024 bytes")
}
