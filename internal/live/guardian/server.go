//go:build linux || darwin

package guardian

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// lastReportsWait is how long a guardian that is about to exit waits for the worker to read its reports.
const lastReportsWait = time.Second

var mainCalled atomic.Bool

// Main is the guardian process. A program calls it first thing in main, and a test binary in TestMain. It never returns
// in a guardian, and returns at once in any other process.
func Main() {
	mainCalled.Store(true)
	if len(os.Args) != 2 || os.Args[1] != guardianArgument {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintf(os.Stderr, "hatbus: a guardian is started only by serve or worker: %v\n", err)
		os.Exit(2)
	}
	os.Exit(0)
}

// A server is the state of the guardian process.
type server struct {
	folder   string
	null     *os.File
	reports  *outbox[report]
	children *children
	active   sync.WaitGroup

	mu       sync.Mutex
	attempts map[uint64]*attempt
}

// serve follows the worker's requests until its pipe closes, and then ends every attempt.
func serve() error {
	// These are caught and not ignored, since commands would inherit that a signal is ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGQUIT)
	adoptOrphans()

	syscall.CloseOnExec(lockDescriptor)
	requestsPipe, err := inheritPipe(requestsDescriptor)
	if err != nil {
		return err
	}
	reportsPipe, err := inheritPipe(reportsDescriptor)
	if err != nil {
		return err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}

	requests := gob.NewDecoder(requestsPipe)
	var first request
	if requests.Decode(&first) != nil {
		return nil //nolint:nilerr // The worker has died already, and there is nothing to end.
	}
	s := &server{
		folder:   first.Folder,
		null:     null,
		reports:  newOutbox[report](reportsPipe),
		children: newChildren(),
		attempts: map[uint64]*attempt{},
	}
	s.reports.send(report{})

	s.follow(requests)
	s.shutDown()
	return nil
}

// inheritPipe opens a pipe from the worker, and keeps it from the commands.
func inheritPipe(descriptor int) (*os.File, error) {
	var stat syscall.Stat_t
	if err := syscall.Fstat(descriptor, &stat); err != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFIFO {
		return nil, fmt.Errorf("descriptor %d is not a pipe", descriptor)
	}
	syscall.CloseOnExec(descriptor)
	if err := syscall.SetNonblock(descriptor, true); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), "pipe"), nil
}

func (s *server) follow(requests *gob.Decoder) {
	for {
		var r request
		if err := requests.Decode(&r); err != nil {
			return
		}
		s.handle(r)
	}
}

func (s *server) handle(r request) {
	s.mu.Lock()
	defer s.mu.Unlock()

	switch {
	case r.Start != nil:
		a := newAttempt(s, r.Start)
		s.attempts[a.order.Attempt] = a
		s.active.Go(func() { s.run(a) })
	case r.Renew != nil:
		for _, a := range s.attempts {
			a.renew(*r.Renew)
		}
	case s.attempts[r.Cancel] != nil:
		s.attempts[r.Cancel].cancel()
	}
}

func (s *server) run(a *attempt) {
	outcome := a.run()
	s.reports.send(report{Attempt: a.order.Attempt, Outcome: &outcome})

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.attempts, a.order.Attempt)
}

func (s *server) shutDown() {
	s.mu.Lock()
	for _, a := range s.attempts {
		a.abandon()
	}
	s.mu.Unlock()
	s.active.Wait()
	_ = os.RemoveAll(s.folder)

	s.reports.close()
	select {
	case <-s.reports.done:
	case <-time.After(lastReportsWait):
	}
}
