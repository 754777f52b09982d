//go:build linux || darwin

package guardian

import (
	"encoding/gob"
	"os"
	"sync"
	"time"
)

// guardianArgument, as the only argument, makes the program a guardian.
const guardianArgument = "__guardian"

// The descriptors that a guardian gets from its worker.
const (
	requestsDescriptor = 3 + iota
	reportsDescriptor
	lockDescriptor
)

// A request goes from the worker to the guardian. One of its fields is set.
type request struct {
	Folder string // The first request names the guardian's own folder.
	Start  *order
	Cancel uint64 // an attempt
	Renew  *term
}

// An order is a Command as the guardian needs it, with an absolute Dir and the whole environment.
type order struct {
	Attempt       uint64 // counts from 1
	Args          []string
	Dir           string
	Env           []string
	Input         []byte
	InputVariable string
	Timeout       time.Duration
	Grace         time.Duration
	Term          term
}

// A term says how long a lease lasts. Each order carries one, so a guardian knows only the leases that are in use.
type term struct {
	Lease uint64        // counts from 1, and is 0 for a command with no lease
	Until time.Duration // on the shared clock
}

func (t term) lapsed() bool {
	return t.Lease != 0 && sharedClock() >= t.Until
}

// A report goes from the guardian to the worker. The first is empty, and says that the guardian is ready. Each later
// one has an attempt and one other field.
type report struct {
	Attempt uint64
	Group   group
	Output  []byte
	Outcome *Outcome
}

// An outbox writes messages to a pipe in order, and never makes the sender wait for the reader, which may be stopped.
type outbox[M any] struct {
	mu      sync.Mutex
	changed sync.Cond
	queue   []M
	closed  bool

	done chan struct{} // closed once the pipe is
}

func newOutbox[M any](pipe *os.File) *outbox[M] {
	o := &outbox[M]{done: make(chan struct{})}
	o.changed.L = &o.mu
	go o.write(pipe)
	return o
}

func (o *outbox[M]) send(message M) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.queue = append(o.queue, message)
		o.changed.Signal()
	}
}

// close has the pipe closed after the messages that were already sent. Later ones are dropped.
func (o *outbox[M]) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Signal()
}

// take waits for messages. It returns none only when the outbox is closed.
func (o *outbox[M]) take() []M {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) == 0 && !o.closed {
		o.changed.Wait()
	}
	messages := o.queue
	o.queue = nil
	return messages
}

func (o *outbox[M]) write(pipe *os.File) {
	defer close(o.done)
	defer pipe.Close()
	defer o.close()

	encoder := gob.NewEncoder(pipe)
	for {
		messages := o.take()
		if len(messages) == 0 {
			return
		}
		for _, message := range messages {
			// The other process has died. This one learns that from the pipe that it reads.
			if err := encoder.Encode(message); err != nil {
				return
			}
		}
	}
}
