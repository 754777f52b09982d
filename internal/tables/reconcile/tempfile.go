package reconcile

import (
	"fmt"
	"os"
)

const (
	writeBuffer   = 256 << 10
	tempDirAdvice = "give --temp-dir a folder with room for both tables"
)

// tempFile is a temporary file that only its owner can read. A writer appends to pending, and then calls flushIfFull.
type tempFile struct {
	file    *os.File
	pending []byte
	written int64
	// hasName is set where the system would not remove the file while it is open.
	hasName bool
}

// create starts a new file, and keeps the buffer of the last one.
func (t *tempFile) create(folder string) error {
	file, err := os.CreateTemp(folder, "hatbus-reconcile-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary file: %w; %s", err, tempDirAdvice)
	}

	// Without a name, it is gone even if the process is killed.
	err = os.Remove(file.Name())
	*t = tempFile{file: file, pending: t.pending[:0], hasName: err != nil}
	return nil
}

// size includes what is pending.
func (t *tempFile) size() int64 { return t.written + int64(len(t.pending)) }

func (t *tempFile) flushIfFull() error {
	if len(t.pending) < writeBuffer {
		return nil
	}
	return t.flush()
}

func (t *tempFile) flush() error {
	if _, err := t.file.Write(t.pending); err != nil {
		return fmt.Errorf("cannot write a temporary file: %w; %s", err, tempDirAdvice)
	}
	t.written = t.size()
	t.pending = t.pending[:0]
	return nil
}

func (t *tempFile) close() error {
	if err := t.file.Close(); err != nil {
		return err
	}
	if t.hasName {
		return os.Remove(t.file.Name())
	}
	return nil
}
