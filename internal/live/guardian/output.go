//go:build linux || darwin

package guardian

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	pieceSize = 32 << 10
	headSize  = 8 << 20
	tailSize  = 1 << 20
	// flushDelay is how long output waits for more, so that a command that prints line by line makes few pieces.
	flushDelay = 100 * time.Millisecond
	// largestPipe is the most that an ordinary process can make a pipe hold.
	largestPipe = 1 << 20
)

// captureOutput reads a command's pipe in the background, and sends what it keeps in pieces. The function that it
// returns is called once the command's group has gone. That sends the rest, without waiting for the pipe to close.
func captureOutput(pipe *os.File, send func([]byte)) (finish func()) {
	c := &capture{pipe: pipe, output: boundedOutput{send: send}, finishing: make(chan struct{})}
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.read()
		c.output.close()
	}()

	return func() {
		close(c.finishing)
		_ = pipe.SetReadDeadline(time.Now())
		<-done
	}
}

type capture struct {
	pipe      *os.File
	output    boundedOutput
	finishing chan struct{}
}

// read uses the pipe's deadline to be woken, both for a flush and for the finish. It looks at finishing after each
// change of the deadline, so it cannot miss the finish by overwriting that one's deadline.
func (c *capture) read() {
	buffer := make([]byte, pieceSize)
	flushIsDue := false
	for {
		select {
		case <-c.finishing:
			c.drain(buffer)
			return
		default:
		}

		n, err := c.pipe.Read(buffer)
		c.output.write(buffer[:n])
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			c.output.flush()
			flushIsDue = false
			_ = c.pipe.SetReadDeadline(time.Time{})
		case err != nil:
			return
		case !flushIsDue:
			flushIsDue = true
			_ = c.pipe.SetReadDeadline(time.Now().Add(flushDelay))
		}
	}
}

// drain reads what is in the pipe now. It has a limit, since a process that has left the group may go on writing.
func (c *capture) drain(buffer []byte) {
	raw, err := c.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(descriptor uintptr) {
		for total := 0; total < largestPipe; {
			n, err := syscall.Read(int(descriptor), buffer) // The pipe does not block.
			if err != nil || n == 0 {
				return
			}
			c.output.write(buffer[:n])
			total += n
		}
	})
}

// boundedOutput sends the head of a command's output as it comes, and keeps the tail for the end.
type boundedOutput struct {
	send func([]byte) // keeps what it is given

	headLength int
	pending    []byte // of the head, not yet sent
	inLine     bool   // whether the head stops in the middle of a line

	tail      []byte // a ring of tailSize bytes
	afterHead int64  // how many bytes have gone into the ring
}

func (b *boundedOutput) write(data []byte) {
	head := data[:min(len(data), headSize-b.headLength)]
	if len(head) > 0 {
		b.headLength += len(head)
		b.pending = append(b.pending, head...)
		b.inLine = head[len(head)-1] != '\n'
	}
	if len(b.pending) >= pieceSize {
		b.flush()
	}

	for rest := data[len(head):]; len(rest) > 0; {
		if b.tail == nil {
			b.tail = make([]byte, tailSize)
		}
		n := copy(b.tail[b.afterHead%tailSize:], rest)
		b.afterHead += int64(n)
		rest = rest[n:]
	}
}

func (b *boundedOutput) flush() {
	b.sendPieces(b.pending)
	b.pending = nil
}

func (b *boundedOutput) close() {
	b.flush()
	if b.afterHead <= tailSize {
		b.sendPieces(b.tail[:b.afterHead])
		return
	}

	var notice []byte
	if b.inLine {
		notice = append(notice, '\n')
	}
	notice = fmt.Appendf(notice, "[hatbus left out %s of output here]\n", words.Count(b.afterHead-tailSize, "byte"))
	oldest := b.afterHead % tailSize
	b.sendPieces(slices.Concat(notice, b.tail[oldest:], b.tail[:oldest]))
}

func (b *boundedOutput) sendPieces(data []byte) {
	for piece := range slices.Chunk(data, pieceSize) {
		b.send(piece)
	}
}
