//go:build linux || darwin

package guardian

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	statusKilled     = 128 + int(syscall.SIGKILL)
	statusTerminated = 128 + int(syscall.SIGTERM)
)

var success = Outcome{End: Succeeded}

func TestOutcomes(t *testing.T) {
	dir := t.TempDir()
	g := start(t, dir)
	must(t, os.WriteFile(filepath.Join(dir, "good.sh"), []byte("#!/bin/sh\nexit 7\n"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "plain.sh"), []byte("#!/bin/sh\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "crlf.sh"), []byte("#!/bin/sh\r\n"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "bare.sh"), []byte("true\n"), 0o700))

	failed := func(status int, cause string) Outcome { return Outcome{End: Failed, Status: status, Cause: cause} }
	refused := func(cause string) Outcome { return failed(NoStatus, "cannot start "+cause) }
	program := func(args ...string) Command { return Command{Args: args, Dir: dir} }
	for _, test := range []struct {
		command Command
		want    Outcome
	}{
		{program("true"), success},
		{shell(dir, "exit 3"), failed(3, "exit status 3")},
		{shell(dir, "kill -KILL $$"), failed(statusKilled, "killed by SIGKILL")},
		{shell(dir, "kill -TERM 0"), failed(statusTerminated, "killed by SIGTERM")},
		{shell(dir, "kill -HUP $$"), failed(129, "killed by SIGHUP")},
		{program("./good.sh"), failed(7, "exit status 7")},
		{Command{Args: []string{"good.sh"}, Dir: dir, Env: []string{"PATH=."}}, failed(7, "exit status 7")},
		{program("good.sh"), refused("good.sh: not found in PATH")},
		{program("./plain.sh"), refused("./plain.sh: permission denied")},
		{program("./none.sh"), refused("./none.sh: no such file or directory")},
		{program("./crlf.sh"), refused(
			"./crlf.sh: its interpreter does not exist; check its #! line, and that its lines do not end in CRLF")},
		{program("./bare.sh"), refused(
			"./bare.sh: it is neither a program for this machine nor a script with a #! line")},
		{program("true", "a\x00b"), refused("true: an argument or a variable holds a NUL byte")},
		{shell(dir+"/none", "true"), refused("sh: its working directory " + dir + "/none does not exist")},
		{program(), failed(NoStatus, "the command is empty")},
	} {
		got, output := run(t, g, test.command)
		if got != test.want || output != "" {
			t.Errorf("%q gave %+v and the output %q, want %+v", test.command.Args, got, output, test.want)
		}
	}
	expectFiles(t, dir, 1)
}

func TestWhatACommandGets(t *testing.T) {
	for _, name := range []string{"HATBUS_TOKEN", "NATS_TOKEN", "KEPT", "REPLACED"} {
		t.Setenv(name, "worker's")
	}
	dir := t.TempDir()
	t.Chdir(dir)
	must(t, os.Mkdir("work", 0o700))
	g := start(t, ".")

	c := shell("work", `
		echo "${HATBUS_TOKEN-none} ${NATS_TOKEN-none} $KEPT $REPLACED $1"
		pwd
		cat
		ls -l "$OBJECTS" | cut -c 1-10
		cat "$OBJECTS"
		for n in 3 4 5 6 7 8 9; do if (: <&$n) 2>/dev/null; then echo "descriptor $n is open"; fi; done`)
	c.Args = append(c.Args, "sh", "$(x) ; \xff.csv")
	c.Env = []string{"REPLACED=command's"}
	c.InputVariable = "OBJECTS"
	c.Input = []byte("one\ntwo\n")

	want := "none none worker's command's $(x) ; \xff.csv\n" + dir + "/work\n-rw-------\none\ntwo\n"
	if outcome, got := run(t, g, c); outcome != success || got != want {
		t.Errorf("got %+v and %q, want %q", outcome, got, want)
	}
	expectFiles(t, dir, 1)

	_, got := run(t, g, Command{Args: []string{"printenv", "REPLACED"}, Env: c.Env})
	if got != "command's\n" {
		t.Errorf("a program that is no shell reads %q", got)
	}
}

func TestConcurrentCommandsKeepTheirOwnResults(t *testing.T) {
	dir := t.TempDir()
	g := start(t, dir)

	var all sync.WaitGroup
	for i := range 64 {
		all.Go(func() {
			var output []byte
			c := shell(dir, fmt.Sprint(`cat "$INPUT"; exit `, i))
			c.InputVariable = "INPUT"
			c.Input = fmt.Append(nil, "input ", i)
			c.Output = func(piece []byte) { output = append(output, piece...) }
			if got := g.Run(t.Context(), c); got.Status != i || string(output) != string(c.Input) {
				t.Errorf("command %d gave %+v and %q", i, got, output)
			}
		})
	}
	all.Wait()
}

func TestCancelGivesTheWholeGroupItsGrace(t *testing.T) {
	w := newWitness(t)
	open := newGate(t, w.dir)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	// The leader dies of TERM at once, while its child has some cleaning up to do.
	c := shell(w.dir, opening+`sleep 120 &
		(trap 'echo cleaning >&3; read x <gate; echo clean >&3; exit' TERM; echo >&3; while :; do :; done) & wait`)
	c.Grace = time.Hour
	running := begin(ctx, start(t, w.dir), c)
	w.line()

	cancel()
	first := w.line()
	open()
	if second := w.line(); first != "cleaning" || second != "clean" {
		t.Errorf("the child said %q and %q", first, second)
	}
	expect(t, running, Outcome{End: Cancelled, Status: statusTerminated, Cause: "cancelled"})
	w.mustBeGone()
}

func TestKillFollowsTheGrace(t *testing.T) {
	w := newWitness(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := shell(w.dir, stubborn)
	c.Grace = 50 * time.Millisecond
	running := begin(ctx, start(t, w.dir), c)
	w.line()

	cancelled := time.Now()
	cancel()
	expect(t, running, Outcome{End: Cancelled, Status: statusKilled, Cause: "cancelled"})
	w.mustBeGone()
	if took := time.Since(cancelled); took < c.Grace {
		t.Errorf("it was killed after %s", took)
	}
}

func TestACancelledCommandIsNoSuccess(t *testing.T) {
	w := newWitness(t)
	g := start(t, w.dir)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	running := begin(ctx, g, shell(w.dir, opening+`trap 'exit 0' TERM; echo >&3; while :; do :; done`))
	w.line()

	cancel()
	expect(t, running, Outcome{End: Cancelled, Cause: "cancelled"})
	expect(t, begin(ctx, g, shell(w.dir, "true")), Outcome{End: Cancelled, Status: NoStatus, Cause: "cancelled"})
}

func TestTimeoutReachesAStoppedCommand(t *testing.T) {
	dir := t.TempDir()
	c := shell(dir, "kill -STOP $$; sleep 120")
	c.Timeout = 50 * time.Millisecond
	c.Grace = time.Hour
	want := Outcome{End: TimedOut, Status: statusTerminated, Cause: "timed out after 50ms"}
	expect(t, begin(t.Context(), start(t, dir), c), want)
}

func TestWhatACommandLeavesIsEnded(t *testing.T) {
	w := newWitness(t)
	c := shell(w.dir, opening+`trap '' TERM; sleep 120 & echo >&3`)
	c.Grace = 50 * time.Millisecond
	running := begin(t.Context(), start(t, w.dir), c)
	w.line()

	expect(t, running, success)
	w.mustBeGone()
}

func TestAChildOutsideTheGroupStallsNothing(t *testing.T) {
	for name, script := range map[string]string{
		"it holds the pipe":    `"$SELF" setsid 'echo $$ >&3; exec sleep 120' &`,
		"it floods the pipe":   `"$SELF" setsid 'yes & echo $$ >&3; exec sleep 120' &`,
		"it neglects a zombie": `(trap '' TERM; sleep 120 & exec "$SELF" setsid 'echo $$ >&3; exec sleep 120') &`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWitness(t)
			open := newGate(t, w.dir)
			g := start(t, w.dir)
			c := shell(w.dir, opening+script+" read x <gate")
			c.Grace = 50 * time.Millisecond
			running := begin(t.Context(), g, c)
			defer group(w.processID()).signal(syscall.SIGKILL)

			open()
			expect(t, running, success)
			must(t, g.Close())
			await(t, "Clear", start(t, w.dir).Clear())
			if w.allGone() {
				t.Error("the child did not outlive the command")
			}
		})
	}
}

func TestAFullDiskIsNotTheCommandsFault(t *testing.T) {
	needLinux(t)
	dir := t.TempDir()
	g := start(t, dir)
	must(t, os.Symlink("/dev/full", inputPath(g.current.folder, 1)))

	c := shell(dir, "echo ran")
	c.InputVariable = "INPUT"
	c.Input = []byte("a")
	got, output := run(t, g, c)
	if got.End != Lost || !strings.HasSuffix(got.Cause, "no space left on device") || output != "" {
		t.Errorf("got %+v and %q", got, output)
	}
	expectFiles(t, dir, 1)
	expect(t, begin(t.Context(), g, c), success)
}

func TestCloseKillsWhatRuns(t *testing.T) {
	w := newWitness(t)
	g := start(t, w.dir)
	running := begin(t.Context(), g, shell(w.dir, stubborn))
	w.line()

	must(t, g.Close())
	w.mustBeGone()
	expectFiles(t, w.dir, 0)
	expect(t, running, Outcome{End: Lost, Status: statusKilled, Cause: causeWorkerEnded})
	expect(t, begin(t.Context(), g, shell(w.dir, "true")), lost(causeWorkerEnded))
}

func TestStartNamesAFolderThatItCannotUse(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if _, err := Start(file); err == nil || !strings.Contains(err.Error(), file+": not a directory") {
		t.Errorf("got %v", err)
	}
}

func TestAGuardianStartedByHandRefuses(t *testing.T) {
	output, err := exec.Command(testBinary(), guardianArgument).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "started only by serve or worker") {
		t.Errorf("got %v and %q", err, output)
	}
}

// BenchmarkChain runs 200 trivial commands one after another, each with a lease and an input file as in serve. Each
// is followed by the same command through os/exec, so that the machine's load is alike for both.
func BenchmarkChain(b *testing.B) {
	const length = 200

	dir := b.TempDir()
	g := start(b, dir)
	c := shell(dir, "true")
	c.InputVariable = "INPUT"
	c.Input = []byte(`{"object":"orders.csv"}`)
	c.Lease = g.NewLease()
	c.Lease.Renew()(time.Hour)

	var guarded, plain time.Duration
	for b.Loop() {
		for range length {
			began := time.Now()
			if got := g.Run(b.Context(), c); got != success {
				b.Fatal(got)
			}
			guarded += time.Since(began)

			began = time.Now()
			must(b, exec.Command("sh", "-c", "true").Run())
			plain += time.Since(began)
		}
	}

	commands := float64(b.N * length)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(guarded.Microseconds())/commands, "µs/command")
	b.ReportMetric(float64(plain.Microseconds())/commands, "µs/exec")
	b.ReportMetric(float64(guarded)/float64(plain), "ratio")
}
