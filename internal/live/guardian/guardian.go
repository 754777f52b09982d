//go:build linux || darwin

package guardian

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Supported says whether this operating system can run commands under a guardian.
const Supported = true

// Guardian is the worker's handle on its guardian process, and on the next one if that is killed.
type Guardian struct {
	folder       string
	clear        chan struct{}
	stopClearing context.CancelFunc
	background   sync.WaitGroup
	lastAttempt  atomic.Uint64
	lastLease    atomic.Uint64

	// mu also guards the term of each lease, so that orders and renewals are sent in the order of their terms.
	mu      sync.Mutex
	current *connection
	closed  bool
}

// Start starts a guardian that keeps its files in folder, which only one worker may use at a time.
func Start(folder string) (*Guardian, error) {
	// Without this check, a program that forgot Main would start copies of itself without end.
	if !mainCalled.Load() {
		return nil, errors.New("cannot start a guardian: the program has not called guardian.Main")
	}

	g := &Guardian{clear: make(chan struct{})}
	var err error
	g.folder, err = filepath.Abs(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot start a guardian: %w", err)
	}
	earlier, err := guardianFolders(g.folder)
	if err != nil {
		return nil, fmt.Errorf("cannot start a guardian: %w", err)
	}
	if err := g.connect(); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(context.Background())
	g.stopClearing = cancel
	g.background.Go(func() {
		if clearFolders(ctx, earlier) {
			close(g.clear)
		}
	})
	return g, nil
}

// connect starts a guardian process, unless one is running.
func (g *Guardian) connect() error {
	if g.current != nil && !g.current.hasEnded() {
		return nil
	}
	started, err := launch(g.folder)
	if err != nil {
		return fmt.Errorf("cannot start a guardian: %w", err)
	}
	g.current = started
	g.background.Go(started.listen)
	return nil
}

// Clear is closed once everything that an earlier worker started from this folder has gone. Run does not wait for it.
func (g *Guardian) Clear() <-chan struct{} {
	return g.clear
}

// Run runs one command to its end, and is safe for concurrent use. When ctx ends, the command's process group gets
// TERM, and KILL after the grace. Run returns only when the whole group has gone and all output has been handed over.
func (g *Guardian) Run(ctx context.Context, c Command) Outcome {
	if ctx.Err() != nil {
		return Outcome{End: Cancelled, Status: NoStatus, Cause: causeCancelled}
	}
	if len(c.Args) == 0 || c.Args[0] == "" {
		return Outcome{End: Failed, Status: NoStatus, Cause: "the command is empty"}
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return cannotStart(c.Args[0], err)
	}

	o := &order{
		Attempt:       g.lastAttempt.Add(1),
		Args:          c.Args,
		Dir:           dir,
		Env:           slices.Concat(inheritedEnvironment(), []string{"PWD=" + dir}, c.Env),
		Input:         c.Input,
		InputVariable: c.InputVariable,
		Timeout:       c.Timeout,
		Grace:         c.Grace,
	}
	if o.Grace <= 0 {
		o.Grace = DefaultGrace
	}

	answer := newInbox()
	conn, err := g.submit(o, c.Lease, answer)
	if err != nil {
		return lost(err.Error())
	}
	stop := context.AfterFunc(ctx, func() {
		conn.requests.send(request{Cancel: o.Attempt})
	})
	defer stop()

	return answer.deliver(c.Output)
}

// submit sends an order to the guardian process, and returns the connection that took it.
func (g *Guardian) submit(o *order, lease *Lease, answer *inbox) (*connection, error) {
	g.mu.Lock()
	defer g.mu.Unlock()

	if g.closed {
		return nil, errors.New(causeWorkerEnded)
	}
	if err := g.connect(); err != nil {
		return nil, err
	}
	if lease != nil {
		o.Term = lease.term
	}
	if !g.current.start(o, answer) {
		return nil, errors.New(causeGuardianDied)
	}
	return g.current, nil
}

// Close kills the commands that still run, whose outcome is Lost, and waits until they and the guardian have gone.
// The error is always nil: files that could not be removed are left to the next Start.
func (g *Guardian) Close() error {
	g.mu.Lock()
	g.closed = true
	g.current.close()
	g.mu.Unlock()

	g.stopClearing()
	g.background.Wait()
	return nil
}

// inheritedEnvironment is the worker's environment without the tokens, with which a command could start others.
func inheritedEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "HATBUS_TOKEN" || name == "NATS_TOKEN"
	})
}
