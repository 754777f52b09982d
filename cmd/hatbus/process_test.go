package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

// hangTimeout ends a process that hangs. No passing test waits for it.
const hangTimeout = 4 * time.Minute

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
	ctx, cancel := context.WithTimeout(t.Context(), hangTimeout)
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
	p.cmd.Stderr = p.cmd.Stdout
	p.lines = bufio.NewScanner(pipe)
	p.lines.Buffer(nil, 16<<20)

	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// startHatbus runs hatbus with a command's arguments and some more.
func startHatbus(t *testing.T, args []string, more ...string) *process {
	t.Helper()
	return start(t, "hatbus", slices.Concat(args, more)...)
}

// hold runs hatbus with --hold on a free port, and returns when the run has finished.
func hold(t *testing.T, args ...string) (p *process, url string) {
	t.Helper()
	p = startHatbus(t, args, "--hold", "--listen", "127.0.0.1:0")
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
	for {
		if !p.readLine() {
			return
		}
	}
}

// await reads on to the next line that matches, and returns the match with its groups.
func (p *process) await(pattern string) []string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for p.readLine() {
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
	err := p.cmd.Wait()

	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%s: got %v, want exit status %d:\n%s", p.cmd, err, status, &p.output)
	}
	if left := entries(p.t, p.temp); len(left) > 0 {
		p.t.Errorf("%s left %q among its temporary files", p.cmd, left)
	}
	return p.output.String()
}
