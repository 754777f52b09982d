package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Text is a decoded file whose start can be looked at, to tell what it is, before it is read.
type Text struct {
	name     string
	buffered *bufio.Reader
	head     []byte
	verbatim bool
}

// Open decodes source, and refuses what is not text. Errors call the file name.
func Open(source io.Reader, name string) (*Text, error) {
	t := &Text{name: name}
	decoded, verbatim, err := decode(source)
	if t.verbatim = verbatim; err != nil {
		return nil, t.Errorf(1, "%w", err)
	}
	if err := t.peekLines(decoded); err != nil && !errors.Is(err, io.EOF) {
		return nil, t.Errorf(1+bytes.Count(t.head, []byte("\n")), "%w", err)
	}
	if err := refuseBinary(t.head); err != nil {
		return nil, t.Errorf(1, "%w", err)
	}
	return t, nil
}

// Name returns what errors call the file.
func (t *Text) Name() string { return t.name }

// Head returns up to the first MiB. It holds until the text is read.
func (t *Text) Head() []byte { return t.head }

// HasHeader reports whether a row near the start names all these columns. Ask before the text is read.
func (t *Text) HasHeader(columns ...string) bool {
	return findLayout(t.head, Options{Columns: columns}).wanted == len(columns)
}

func (t *Text) Read(p []byte) (int, error) { return t.buffered.Read(p) }

// Errorf returns an error that names the file and a line of it.
func (t *Text) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %w", t.name, line, fmt.Errorf(format, args...))
}
