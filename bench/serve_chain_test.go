//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/live/folder"
	"github.com/hatbus/hatbus/internal/testtool"
)

// chain is a pipeline in which each task comes after the one before, and the serve that has it.
type chain struct {
	*serving
	tasks int
	// period is that of the last run. Each run has another.
	period time.Time
}

// serveChain takes the command of each task as YAML. The journal is on the disk of the temporary folder.
func serveChain(b *testing.B, tasks int, command string) *chain {
	b.Helper()
	const header = `name: chain
calendar: {every: hour}
sources: [{name: start, push: true}]
triggers: [{kind: event}]
overlap: merge
tasks:
`
	scenario := writeLines(b, header, tasks, func(i int) string {
		input := fmt.Sprintf("after: [t%d]", i)
		if i == 0 {
			input = "reads: [start]"
		}
		return fmt.Sprintf("  - {name: t%d, %s, command: %s}", i+1, input, command)
	})
	return &chain{serving: startServe(b, build(b), b.TempDir(), scenario), tasks: tasks, period: time.Now().UTC()}
}

func (c *chain) label() string { return c.period.Format("2006-01-02T15") }

// run returns when it sent its notification, and how long it then took until the last task's end was in the journal.
func (c *chain) run() (sentAt time.Time, took time.Duration) {
	c.period = c.period.Add(time.Hour)
	sentAt = time.Now()
	c.notify("chain", "start", c.label())

	for task := 1; task <= c.tasks; task++ {
		c.await(fmt.Sprintf(": t%d has succeeded", task))
	}
	return sentAt, time.Since(sentAt)
}

// timeSyncs returns the median time of a small write that is synced, on the disk of the temporary folder.
func timeSyncs(b *testing.B) time.Duration {
	b.Helper()
	file := must(os.Create(filepath.Join(b.TempDir(), "synced")))
	defer file.Close()

	var times []time.Duration
	for range 200 {
		started := time.Now()
		must(file.Write(make([]byte, 1024)))
		check(b, file.Sync())
		times = append(times, time.Since(started))
	}
	return median(times)
}

// BenchmarkServeChain runs /bin/true 200 times in a row, in serve and in make. Neither starts a shell for it.
// The target is 3 times make's time, and the goal 1.5.
func BenchmarkServeChain(b *testing.B) {
	const tasks = 200
	makeProgram := testtool.Find(b, "make", "install make")
	makefile := writeLines(b, "t0:\n", tasks, func(i int) string {
		return fmt.Sprintf(".PHONY: t%d\nt%[1]d: t%d\n\t@/bin/true", i+1, i)
	})
	c := serveChain(b, tasks, "[/bin/true]")

	var own, peer []time.Duration
	cpuAtStart := c.cpu()
	for b.Loop() {
		_, took := c.run()
		own = append(own, took)
		peer = append(peer, measure(b, makeProgram, "-r", "-f", makefile, fmt.Sprint("t", tasks)).wall)
	}
	cpu := c.cpu() - cpuAtStart
	c.stop()

	b.ReportMetric(inMilliseconds(median(own)), "ms")
	b.ReportMetric(inMilliseconds(median(peer)), "make-ms")
	b.ReportMetric(float64(median(own))/float64(median(peer)), "serve/make")
	b.ReportMetric(inMilliseconds(cpu)/float64(b.N*tasks), "cpu-ms/task")
	b.ReportMetric(inMilliseconds(timeSyncs(b)), "sync-ms")
}

// shortChain is the number of tasks in the chain that the schedulers run.
const shortChain = 40

// reportBeside times the short chain in serve, whose commands go through a shell as those of the schedulers do.
func reportBeside(b *testing.B, peerName string, peer []time.Duration) {
	b.Helper()
	c := serveChain(b, shortChain, "/bin/true")
	var own []time.Duration
	for range 9 {
		_, took := c.run()
		own = append(own, took)
	}
	c.stop()

	b.ReportMetric(median(own).Seconds(), "s")
	b.ReportMetric(median(peer).Seconds(), peerName+"-s")
	b.ReportMetric(float64(median(peer))/float64(median(own)), peerName+"/serve")
}

// BenchmarkServeBesideAirflow runs a chain of 40 BashOperators on Airflow's LocalExecutor. Airflow's time is the one
// that it records for the run. The target is to be 100 times as fast.
func BenchmarkServeBesideAirflow(b *testing.B) {
	site := testtool.NewAirflowSite(b, testtool.Airflow(b), testtool.SQLite(b), filepath.Join("testdata", "dags"))
	site.Env = append(site.Env, fmt.Sprint("TASKS=", shortChain), "AIRFLOW__CORE__PARALLELISM=2")
	site.Start(b)
	site.Run(b, "dags", "unpause", "chain")

	var times []time.Duration
	for b.Loop() {
		run := fmt.Sprint("run-", len(times))
		site.Run(b, "dags", "trigger", "chain", "--run-id", run)
		for task := 1; task <= shortChain; task++ {
			site.AwaitRow(b, "SELECT 1 FROM task_instance WHERE run_id = ? AND task_id = ? AND state = 'success'",
				run, fmt.Sprint("t", task))
		}
		site.AwaitRow(b, "SELECT 1 FROM dag_run WHERE run_id = ? AND state = 'success'", run)

		times = append(times, parseSeconds(site.Database.Ask(
			"SELECT (julianday(end_date) - julianday(start_date)) * 86400 FROM dag_run WHERE run_id = '"+run+"'")))
	}
	site.Stop()
	reportBeside(b, "airflow", times)
}

// BenchmarkServeBesidePrefect runs a flow of 40 tasks against a Prefect server.
func BenchmarkServeBesidePrefect(b *testing.B) {
	prefect := testtool.Prefect(b)

	var times []time.Duration
	for b.Loop() {
		cmd := prefect.Python(filepath.Join("testdata", "prefect_chain.py"), strconv.Itoa(shortChain))
		cmd.Stderr = os.Stderr
		times = append(times, parseSeconds(string(must(cmd.Output()))))
	}
	reportBeside(b, "prefect", times)
}

func parseSeconds(text string) time.Duration {
	return must(time.ParseDuration(strings.TrimSpace(text) + "s"))
}

// BenchmarkServeNotify measures the time from sending a notification over HTTP until its command reads the clock.
// The peer is the same command, started directly. An operation is one notification, so give -benchtime 1000x.
func BenchmarkServeNotify(b *testing.B) {
	c := serveChain(b, 1, `[date, "+%s%N"]`)
	instantIn := func(output []byte) time.Time {
		return time.Unix(0, must(strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)))
	}

	var own, peer []time.Duration
	for b.Loop() {
		sentAt, _ := c.run()
		own = append(own, instantIn(c.firstLog()).Sub(sentAt))

		startedAt := time.Now()
		output := must(exec.CommandContext(b.Context(), "date", "+%s%N").Output())
		peer = append(peer, instantIn(output).Sub(startedAt))
	}
	c.stop()

	for _, percent := range []int{50, 99} {
		b.ReportMetric(inMilliseconds(percentile(own, percent)), fmt.Sprintf("p%d-ms", percent))
		b.ReportMetric(inMilliseconds(percentile(peer, percent)), fmt.Sprintf("direct-p%d-ms", percent))
	}
	b.ReportMetric(float64(median(own))/float64(median(peer)), "serve/direct")
	b.ReportMetric(inMilliseconds(timeSyncs(b)), "sync-ms")
}

// firstLog returns what the first attempt of the last run has printed.
func (c *chain) firstLog() []byte {
	var listed struct{ Attempts []struct{ ID uint64 } }
	route := folder.Route("chain", "periods", c.label(), "attempts")
	check(c.b, c.client.Call(c.b.Context(), route, nil, &listed))
	return must(c.client.Read(c.b.Context(), fmt.Sprint(route, "/", listed.Attempts[0].ID, "/log"), nil))
}
