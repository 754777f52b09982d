//go:build linux || darwin

package guardian

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	causeCancelled    = "cancelled"
	causeLeaseLapsed  = "the worker's lease lapsed"
	causeWorkerEnded  = "the worker shut down"
	causeGuardianDied = "the worker's guardian process died"
)

const (
	// leftoverGrace limits the grace of the processes that a command leaves behind when it exits by itself.
	leftoverGrace = time.Second
	// leaseCheck is the longest time between two looks at a lease, since timers stand still while the machine sleeps.
	leaseCheck = time.Second
	// attemptLockDescriptor is where a command inherits its lock. Those up to 9 belong to shell scripts.
	attemptLockDescriptor = 19
)

// An attempt is one run of a command, inside the guardian.
type attempt struct {
	server *server
	order  *order

	mu      sync.Mutex
	wishes  wishes
	changed chan struct{} // gets a notice when the worker has cancelled the attempt or has gone
}

// wishes is what the worker has said about an attempt so far.
type wishes struct {
	term      term
	cancelled bool
	abandoned bool
}

func newAttempt(s *server, o *order) *attempt {
	return &attempt{server: s, order: o, wishes: wishes{term: o.Term}, changed: make(chan struct{}, 1)}
}

// renew extends the attempt's lease, if that is the one renewed. A renewal that comes too late saves nothing.
func (a *attempt) renew(t term) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.wishes.term.Lease == t.Lease && !a.wishes.term.lapsed() {
		a.wishes.term = t
	}
}

func (a *attempt) cancel() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.wishes.cancelled = true
	notify(a.changed)
}

func (a *attempt) abandon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.wishes.abandoned = true
	notify(a.changed)
}

// verdict returns the outcome that the worker's wishes force on the attempt now, or an empty one if it may run. It also
// returns when to ask again if nothing changes.
func (a *attempt) verdict() (Outcome, time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()

	again := leaseCheck
	if a.wishes.term.Lease != 0 {
		again = min(again, a.wishes.term.Until-sharedClock())
	}
	switch {
	case a.wishes.abandoned:
		return lost(causeWorkerEnded), leaseCheck
	case a.wishes.term.lapsed():
		return lost(causeLeaseLapsed), leaseCheck
	case a.wishes.cancelled:
		return Outcome{End: Cancelled, Status: NoStatus, Cause: causeCancelled}, again
	default:
		return Outcome{}, again
	}
}

// run makes the attempt's files, runs the command, and removes the files once its group has gone.
func (a *attempt) run() Outcome {
	o := a.order
	lock, err := createLock(lockPath(a.server.folder, o.Attempt))
	if err != nil {
		return lost("cannot create the command's lock: " + err.Error())
	}
	defer removeLock(lock)

	if o.InputVariable != "" {
		path := inputPath(a.server.folder, o.Attempt)
		defer os.Remove(path) //nolint:errcheck // What stays is removed with the guardian's folder.
		if err := os.WriteFile(path, o.Input, 0o600); err != nil {
			return lost("cannot write the command's input: " + err.Error())
		}
		o.Env = append(o.Env, o.InputVariable+"="+path)
	}
	o.Input = nil

	return a.execute(lock)
}

func (a *attempt) execute(lock *os.File) Outcome {
	o := a.order
	env := lastOfEachName(o.Env)
	program, err := findProgram(o.Args[0], o.Dir, env)
	if err != nil {
		return cannotStart(o.Args[0], err)
	}
	if verdict, _ := a.verdict(); verdict.End != 0 {
		return verdict
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		return lost("cannot open a pipe for the command's output: " + err.Error())
	}
	defer reader.Close()

	pid, exit, err := a.server.children.start(program, o.Args, &syscall.ProcAttr{
		Dir:   o.Dir,
		Env:   env,
		Files: descriptors(a.server.null, writer, lock),
		Sys:   commandAttributes(),
	})
	if err != nil {
		_ = writer.Close()
		return cannotStart(o.Args[0], explainStartError(err, program, o.Dir))
	}
	release := killSwitch(group(pid))
	defer release()
	_ = writer.Close()
	a.server.reports.send(report{Attempt: o.Attempt, Group: group(pid)})

	finish := captureOutput(reader, func(piece []byte) {
		a.server.reports.send(report{Attempt: o.Attempt, Output: piece})
	})
	defer finish()

	return a.supervise(group(pid), exit)
}

// descriptors lists the files that a command inherits, by their number.
func descriptors(input, output, lock *os.File) []uintptr {
	const closed = ^uintptr(0)

	files := []uintptr{input.Fd(), output.Fd(), output.Fd()}
	for len(files) < attemptLockDescriptor {
		files = append(files, closed)
	}
	return append(files, lock.Fd())
}

// supervise waits until the command and its whole group have gone, and ends them when there is a reason to.
func (a *attempt) supervise(g group, exit <-chan syscall.WaitStatus) Outcome {
	var timeout <-chan time.Time
	if a.order.Timeout > 0 {
		timeout = time.After(a.order.Timeout)
	}

	e := ending{group: g}
	status := NoStatus
	pause := firstPause
	for {
		verdict, again := a.verdict()
		if verdict.End != 0 && len(exit) == 0 {
			e.begin(verdict, a.order.Grace)
		}
		if verdict.End == Lost {
			e.kill()
		}

		if status != NoStatus {
			if e.isOver() {
				e.outcome.Status = status
				return e.outcome
			}
			again = min(again, pause)
			pause = min(2*pause, longestPause)
		}

		select {
		case waitStatus := <-exit:
			outcome := outcomeOf(waitStatus)
			if e.outcome.End == 0 && g.isEmpty() {
				return outcome
			}
			status = outcome.Status
			e.begin(outcome, min(a.order.Grace, leftoverGrace))
		case <-timeout:
			e.begin(Outcome{End: TimedOut, Cause: "timed out after " + a.order.Timeout.String()}, a.order.Grace)
		case <-e.graceOver:
			e.kill()
			pause = firstPause
		case <-a.changed:
		case <-time.After(again):
		}
	}
}

// An ending takes a process group from TERM to KILL. The first reason to end it decides the outcome.
type ending struct {
	group     group
	outcome   Outcome
	graceOver <-chan time.Time
	killed    bool
}

func (e *ending) begin(outcome Outcome, grace time.Duration) {
	if e.outcome.End != 0 {
		return
	}
	e.outcome = outcome
	if outcome.End == Lost {
		return // It gets no grace, since another attempt may be about to start.
	}
	e.group.signal(syscall.SIGTERM)
	e.group.signal(syscall.SIGCONT) // A stopped process could not act on TERM.
	e.graceOver = time.After(grace)
}

func (e *ending) kill() {
	if !e.killed {
		e.group.signal(syscall.SIGKILL)
		e.killed = true
	}
}

func (e *ending) isOver() bool {
	if e.killed {
		return e.group.isDead()
	}
	return e.group.isEmpty()
}

// outcomeOf describes a command that ended by itself.
func outcomeOf(status syscall.WaitStatus) Outcome {
	switch {
	case status.Signaled():
		name := unix.SignalName(status.Signal())
		if name == "" {
			name = fmt.Sprintf("signal %d", status.Signal())
		}
		return Outcome{End: Failed, Status: 128 + int(status.Signal()), Cause: "killed by " + name}
	case status.ExitStatus() != 0:
		return Outcome{End: Failed, Status: status.ExitStatus(), Cause: fmt.Sprint("exit status ", status.ExitStatus())}
	default:
		return Outcome{End: Succeeded}
	}
}
