//go:build linux || darwin

package guardian

import (
	"bytes"
	"sync"
)

// An inbox holds what the guardian has reported of one attempt until Run takes it, so that a slow Output holds up no
// other attempt. The guardian's limit on output bounds its size.
type inbox struct {
	group group // Only the connection's listener uses it.

	mu      sync.Mutex
	changed sync.Cond
	output  bytes.Buffer
	outcome *Outcome
}

func newInbox() *inbox {
	in := &inbox{}
	in.changed.L = &in.mu
	return in
}

func (in *inbox) add(output []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.output.Write(output)
	in.changed.Signal()
}

func (in *inbox) finish(outcome Outcome) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.outcome = &outcome
	in.changed.Signal()
}

// next waits for a piece of output. After the last piece it returns the outcome instead.
func (in *inbox) next() ([]byte, *Outcome) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.output.Len() == 0 && in.outcome == nil {
		in.changed.Wait()
	}
	if in.output.Len() == 0 {
		return nil, in.outcome
	}
	return bytes.Clone(in.output.Next(pieceSize)), nil
}

// deliver hands all output to a function, which may be nil, and returns the outcome.
func (in *inbox) deliver(output func([]byte)) Outcome {
	for {
		piece, outcome := in.next()
		if outcome != nil {
			return *outcome
		}
		if output != nil {
			output(piece)
		}
	}
}
