package transfer

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/internal/table"
)

// Kind says what a frame holds.
type Kind byte

// A snapshot is a Rows or a Keys, then any number of Copy or Row, and an End. The log is Upsert, Delete and Truncate. Done comes last.
const (
	Rows     Kind = iota
	Keys          // all the keys that the source has
	Copy          // some bytes of a binary COPY
	Row           // cells
	End           //
	Upsert        // the row's cells, and then those of the key that it had before
	Delete        // the key's cells
	Truncate      //
	Done          // each load's State, as JSON
)

// Frame is about one load, which Table indexes. Its data is valid until the next is read.
type Frame struct {
	Kind  Kind
	Table int
	Data  []byte
}

// BatchSize is how many bytes travel in one message.
const BatchSize = 256 << 10

const headerSize = 9

// Writer writes frames, in batches.
type Writer struct {
	to       *bufio.Writer
	progress func(rows int)
	rows     int
	header   [headerSize]byte
}

// NewWriter tells progress now and then how many rows were read.
func NewWriter(to io.Writer, progress func(rows int)) *Writer {
	return &Writer{to: bufio.NewWriterSize(to, BatchSize), progress: progress}
}

// Write writes one frame.
func (w *Writer) Write(kind Kind, table int, data []byte) error {
	w.header[0] = byte(kind)
	binary.BigEndian.PutUint32(w.header[1:], uint32(table))
	binary.BigEndian.PutUint32(w.header[5:], uint32(len(data)))
	_, _ = w.to.Write(w.header[:]) // the next write gives the same error
	_, err := w.to.Write(data)
	return err
}

// Count notes that a row of some size was read, and refuses one that is too large.
func (w *Writer) Count(l *Load, size int) error {
	if l.Read, w.rows = l.Read+1, w.rows+1; w.rows%1024 == 0 {
		w.progress(w.rows)
	}
	// As text, bytes take twice their room.
	if size > 2*table.MaxRow+BatchSize {
		return fmt.Errorf("%s has a row that is larger than the limit of 64 MiB: sync a view that leaves the large column out", l.Relation)
	}
	return nil
}

// Finish sends the states to save, which makes the sink commit.
func (w *Writer) Finish(loads []*Load) error {
	states := make([]State, len(loads))
	for i, l := range loads {
		states[i] = l.Next
	}
	data, err := json.Marshal(states)
	if err == nil {
		err = w.Write(Done, 0, data)
	}
	if err != nil {
		return err
	}
	return w.to.Flush()
}

// Reader reads frames.
type Reader struct {
	from   io.Reader
	header [headerSize]byte
	data   []byte
}

// NewReader reads what a Writer wrote.
func NewReader(from io.Reader) *Reader { return &Reader{from: from} }

// Next returns the next frame.
func (r *Reader) Next() (Frame, error) {
	if _, err := io.ReadFull(r.from, r.header[:]); err != nil {
		return Frame{}, err
	}
	size := int(binary.BigEndian.Uint32(r.header[5:]))
	r.data = slices.Grow(r.data[:0], size)[:size]
	_, err := io.ReadFull(r.from, r.data)
	return Frame{Kind(r.header[0]), int(binary.BigEndian.Uint32(r.header[1:])), r.data}, err
}

// Class says what a cell is. PostgreSQL gives all its values as Text.
type Class byte

// The classes. Integer and Real are written as decimals.
const (
	Null Class = iota
	// Unchanged stands for a large value that an update left alone, and that the log therefore leaves out.
	Unchanged
	Text
	Integer
	Real
	Blob
)

// Cell is one value.
type Cell struct {
	Class Class
	Data  []byte
}

// Append appends the cell to a frame's data.
func (c Cell) Append(out []byte) []byte {
	return append(binary.AppendUvarint(append(out, byte(c.Class)), uint64(len(c.Data))), c.Data...)
}

// Cells appends the cells of a frame's data.
func Cells(out []Cell, data []byte) []Cell {
	for len(data) > 0 {
		size, used := binary.Uvarint(data[1:])
		end := 1 + used + int(size)
		out, data = append(out, Cell{Class(data[0]), data[1+used : end]}), data[end:]
	}
	return out
}
