package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

// patience ends a process that hangs. No passing test waits for it.
const patience = 4 * time.Minute

// process is a program that a test runs, with its two outputs read as one.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
	// output is what has been read so far.
	output strings.Builder
	// temp is the process's own folder for temporary files.
	temp string
}

// start runs a program in an environment that holds no NATS context or address.
func start(t *testing.T, program string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, program, args...), temp: t.TempDir()}
	p.cmd.Env = []string{"HOME=" + t.TempDir(), "TMPDIR=" + p.temp, quickExit}
	if folder := os.Getenv("GOCOVERDIR"); folder != "" {
		p.cmd.Env = append(p.cmd.Env, "GOCOVERDIR="+folder)
	}
	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait() // it was killed just now, or the test has judged its end
	})
	pipe, err := p.cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	p.cmd.Stderr, p.lines = p.cmd.Stdout, bufio.NewScanner(pipe)
	p.lines.Buffer(nil, 16<<20)
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// hold runs hatbus with --hold on a free port, and returns when the run has finished.
func hold(t *testing.T, args ...string) (p *process, url string) {
	t.Helper()
	p = start(t, "hatbus", append(args, "--hold", "--listen", "127.0.0.1:0")...)
	return p, p.await(`^Holding the server at (nats://127\.0\.0\.1:\d+) until Ctrl-C`)[1]
}

// nats runs the nats CLI against a server that the test started.
func nats(t *testing.T, url string, args ...string) *process {
	t.Helper()
	return start(t, testtool.NATS(t), append([]string{"--no-context", "-s", url}, args...)...)
}

func (p *process) readLine() bool {
	if !p.lines.Scan() {
		return false
	}
	p.output.WriteString(p.lines.Text() + "\n")
	return true
}

func (p *process) readAll() {
	for more := true; more; {
		more = p.readLine()
	}
}

// await reads on to the next line that matches, and returns the match with its groups.
func (p *process) await(pattern string) []string {
	p.t.Helper()
	for wanted := regexp.MustCompile(pattern); p.readLine(); {
		if match := wanted.FindStringSubmatch(p.lines.Text()); match != nil {
			return match
		}
	}
	p.t.Fatalf("%s ended with no line like %q:\n%s", p.cmd, pattern, &p.output)
	return nil
}

func (p *process) send(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// exits waits for the process to end with this status and no temporary file left, and returns all its output.
func (p *process) exits(status int) string {
	p.t.Helper()
	p.readAll()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%s: got %v, want exit status %d:\n%s", p.cmd, err, status, &p.output)
	}
	if left := entries(p.t, p.temp); len(left) > 0 {
		p.t.Errorf("%s left %q among its temporary files", p.cmd, left)
	}
	return p.output.String()
}

func entries(t *testing.T, folder string) (names []string) {
	t.Helper()
	all, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range all {
		names = append(names, entry.Name())
	}
	return names
}
