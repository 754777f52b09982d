//go:build linux

package bench

// This file runs hatbus serve for the benchmarks, and reads what it costs.

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/live/folder"
)

// serving is a process of hatbus serve that is ready.
type serving struct {
	b      *testing.B
	cmd    *exec.Cmd
	lines  *bufio.Scanner
	state  string
	client *folder.Client
	// startTook is the time from the start of the process until it was ready.
	startTook time.Duration
}

func startServe(b *testing.B, binary, state string, files ...string) *serving {
	b.Helper()
	args := slices.Concat([]string{"serve", "--http", "127.0.0.1:0", "--state", state}, files)
	s := &serving{b: b, state: state, cmd: exec.CommandContext(b.Context(), binary, args...)}
	s.lines = bufio.NewScanner(must(s.cmd.StderrPipe()))

	started := time.Now()
	check(b, s.cmd.Start())
	s.await("Serving at")
	s.startTook = time.Since(started)

	s.client = must(folder.Connect(b.Context(), state))
	return s
}

// await reads on to the next line that has a text. Any sign of trouble before that ends the benchmark.
func (s *serving) await(text string) {
	s.b.Helper()
	last := ""
	for s.lines.Scan() {
		last = s.lines.Text()
		if strings.Contains(last, text) {
			return
		}
		s.refuseTrouble(last)
	}
	s.b.Fatalf("serve ended before it said %q: %s", text, last)
}

func (s *serving) refuseTrouble(line string) {
	s.b.Helper()
	for _, sign := range []string{"warning:", "alert:", "has failed", "was lost"} {
		if strings.Contains(line, sign) {
			s.b.Fatalf("serve said: %s", line)
		}
	}
}

// notify pushes an arrival to a source, and returns once that is in the journal.
func (s *serving) notify(pipeline, source, period string) {
	s.b.Helper()
	route := folder.Route(pipeline, "sources", source, "notify")
	must(s.client.Read(s.b.Context(), route, map[string]string{"period": period}))
}

// stop sends Ctrl-C, and waits until serve has ended with no trouble.
func (s *serving) stop() {
	s.b.Helper()
	check(s.b, s.cmd.Process.Signal(os.Interrupt))
	for s.lines.Scan() {
		s.refuseTrouble(s.lines.Text())
	}
	check(s.b, s.cmd.Wait())
}

// processes returns the folders in /proc of serve and of its guardian.
func (s *serving) processes() []string {
	own := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	all := []string{own}

	for _, list := range must(filepath.Glob(own + "/task/*/children")) {
		children, _ := os.ReadFile(list) // a thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			all = append(all, "/proc/"+child)
		}
	}
	return all
}

// cpu returns what serve and its guardian have used so far.
func (s *serving) cpu() (total time.Duration) {
	// These count from the first field after the program's name.
	const userField, systemField = 11, 12
	const tick = 10 * time.Millisecond

	for _, process := range s.processes() {
		_, rest, _ := strings.Cut(string(must(os.ReadFile(process+"/stat"))), ") ")
		fields := strings.Fields(rest)
		total += tick * time.Duration(must(strconv.Atoi(fields[userField]))+must(strconv.Atoi(fields[systemField])))
	}
	return total
}

// memoryMiB returns the resident size of serve and its guardian. The pages that they share count once.
func (s *serving) memoryMiB() (total float64) {
	for _, process := range s.processes() {
		total += readMiB(process+"/smaps_rollup", "Pss")
	}
	return total
}

// peakMiB returns the greatest resident size that serve itself has had.
func (s *serving) peakMiB() float64 { return readMiB(s.processes()[0]+"/status", "VmHWM") }

func readMiB(path, field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(path))), "\n"+field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

// percentile returns the time that a share of some times does not exceed.
func percentile(times []time.Duration, percent int) time.Duration {
	rank := (len(times)*percent + 99) / 100
	return slices.Sorted(slices.Values(times))[rank-1]
}

func median(times []time.Duration) time.Duration { return percentile(times, 50) }

func inMilliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
