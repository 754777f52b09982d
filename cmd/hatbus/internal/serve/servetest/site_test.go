//go:build linux

package servetest

// This file has the folder in which a test works, and the processes that it starts there.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/testtool"
)

const (
	// patience ends a test that hangs. No passing test waits for it.
	patience = 2 * time.Minute
	// lookEvery is the time between two looks at what a test waits for.
	lookEvery = 20 * time.Millisecond
)

// today is read once, so that the labels of a test stay the same at midnight.
var today = time.Now().UTC()

// day returns the label of a day before today.
func day(ago int) string { return today.AddDate(0, 0, -ago).Format(time.DateOnly) }

// site is one test's folder.
type site struct {
	t      *testing.T
	folder string
	// outputs holds what the processes print, and their temporary files.
	outputs   string
	env       []string
	processes []*process
}

// newSite makes the test parallel. When that ends, it kills what the test has started, and wants no process left.
func newSite(t *testing.T) *site {
	t.Helper()
	testtool.Slow(t, "it builds hatbus, and runs it on the wall clock")
	t.Parallel()

	s := &site{t: t, folder: t.TempDir(), outputs: t.TempDir()}
	s.env = slices.Concat(
		[]string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.outputs, "TMPDIR=" + s.outputs, s.mark()},
		[]string{"GORACE=atexit_sleep_ms=0 halt_on_error=1", "AWS_EC2_METADATA_DISABLED=true"},
	)
	must(os.Mkdir(s.path("inbox"), 0o700))
	t.Cleanup(s.close)
	return s
}

// mark is in the environment of each process that stems from this site.
func (s *site) mark() string { return "SERVETEST_SITE=" + s.folder }

func (s *site) close() {
	for _, p := range s.processes {
		p.kill()
		if output := p.output(); strings.Contains(output, "\ngoroutine ") || strings.Contains(output, "DATA RACE") {
			s.t.Errorf("%s has crashed:\n%.6000s", p.name, output[max(strings.Index(output, "panic"), 0):])
		}
	}

	if !holdsSoon(func() bool { return len(s.living()) == 0 }) {
		for pid, line := range s.living() {
			s.t.Errorf("the process %d is left behind: %q", pid, line)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}

	if s.t.Failed() {
		const shownProcesses, shownBytes = 8, 2500
		for _, p := range s.processes[max(len(s.processes)-shownProcesses, 0):] {
			output := p.output()
			s.t.Logf("%s has printed:\n%s", p.name, output[max(len(output)-shownBytes, 0):])
		}
	}
}

// living returns the command line of each process that stems from this site, by its ID.
func (s *site) living() map[int]string {
	found := map[int]string{}
	for _, entry := range need(os.ReadDir("/proc")) {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && bytes.Contains(aboutProcess(pid, "environ"), []byte(s.mark()+"\x00")) {
			found[pid] = string(aboutProcess(pid, "cmdline"))
		}
	}
	return found
}

// aboutProcess returns nothing for a process that has gone.
func aboutProcess(pid int, file string) []byte {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return content
}

func holdsSoon(condition func() bool) bool {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()

	for deadline := time.Now().Add(patience); !condition(); <-ticker.C {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (s *site) await(what string, condition func() bool) {
	s.t.Helper()
	if !holdsSoon(condition) {
		s.t.Fatalf("waited in vain until %s", what)
	}
}

func (s *site) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.folder, name)
}

// write replaces a file in one step.
func (s *site) write(name, content string) {
	draft := filepath.Join(s.outputs, "draft")
	must(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	must(os.WriteFile(draft, []byte(content), 0o700))
	must(os.Rename(draft, s.path(name)))
}

// drop puts a file into the inbox.
func (s *site) drop(period, name, content string) { s.write("inbox/dt="+period+"/"+name, content) }

// read takes a file that is not there for an empty one.
func (s *site) read(name string) string {
	content, err := os.ReadFile(s.path(name))
	if !errors.Is(err, os.ErrNotExist) {
		must(err)
	}
	return string(content)
}

func (s *site) lines(name string) (lines []string) {
	for line := range strings.Lines(s.read(name)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// awaitLines waits until a file has so many lines, and wants exactly these.
func (s *site) awaitLines(name string, want ...string) {
	s.t.Helper()
	holdsSoon(func() bool { return strings.Count(s.read(name), "\n") >= len(want) })
	if got := s.lines(name); !slices.Equal(got, want) {
		s.t.Fatalf("%s has the lines %q, want %q", name, got, want)
	}
}

// wantIn also finds a part that has been wrapped.
func (s *site) wantIn(text string, parts ...string) {
	s.t.Helper()
	unwrapped := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(text, part) && !strings.Contains(unwrapped, part) {
			s.t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// process is a program that runs in the background. Both its outputs go to one file.
type process struct {
	site  *site
	name  string
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

func (s *site) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = s.folder
	cmd.Env = slices.Clone(s.env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// inRole returns a command that runs this test binary as another program.
func (s *site) inRole(role, argument string) *exec.Cmd {
	cmd := s.command(need(os.Executable()), argument)
	cmd.Env = append(cmd.Env, roleVariable+"="+role)
	return cmd
}

func (s *site) launch(cmd *exec.Cmd) (*process, error) {
	log := need(os.CreateTemp(s.outputs, "output-"))
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &process{site: s, cmd: cmd, log: log.Name(), ended: make(chan struct{})}
	p.name = fmt.Sprintf("%s (%d)", strings.Join(cmd.Args[1:], " "), cmd.Process.Pid)
	s.processes = append(s.processes, p)
	go func() {
		_ = cmd.Wait() // the state says how it has ended
		close(p.ended)
	}()
	return p, nil
}

// start runs hatbus in the background.
func (s *site) start(args ...string) *process { return need(s.launch(s.command(program(), args...))) }

// exits runs hatbus, wants an exit status, and returns the standard output, or the messages if that is not 0.
func (s *site) exits(status int, args ...string) string {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.command(program(), args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	must(cmd.Start())
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	err := cmd.Wait()

	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("hatbus %q: got %v, want exit status %d:\n%s%.3000s", args, err, status, &stderr, &stdout)
	}
	if status != 0 {
		return cmp.Or(stderr.String(), stdout.String())
	}
	return stdout.String()
}

func (s *site) run(args ...string) string {
	s.t.Helper()
	return s.exits(0, args...)
}

func (p *process) output() string { return p.site.read(p.log) }

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// says waits until the process has printed a text.
func (p *process) says(text string) {
	p.site.t.Helper()
	holdsSoon(func() bool { return p.hasEnded() || strings.Contains(p.output(), text) })
	if !strings.Contains(p.output(), text) {
		p.site.t.Fatalf("%s has not printed %q", p.name, text)
	}
}

// send does nothing to a process that has ended.
func (p *process) send(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

func (p *process) kill() {
	p.send(syscall.SIGKILL)
	<-p.ended
}

func (p *process) exits(status int) {
	p.site.t.Helper()
	p.site.await(p.name+" ends", p.hasEnded)
	if state := p.cmd.ProcessState; state.ExitCode() != status {
		p.site.t.Fatalf("%s: got %v, want exit status %d", p.name, state, status)
	}
}

// stop is one Ctrl-C.
func (p *process) stop() {
	p.site.t.Helper()
	p.send(syscall.SIGINT)
	p.exits(0)
}

// killGuardian does nothing if the process has none just now.
func (p *process) killGuardian() {
	parent := fmt.Appendf(nil, "\nPPid:\t%d\n", p.cmd.Process.Pid)
	for pid, line := range p.site.living() {
		if strings.Contains(line, "__guardian") && bytes.Contains(aboutProcess(pid, "status"), parent) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
