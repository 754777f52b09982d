package files

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
)

// A batch is some cells of one column, each after its length in four bytes.
const (
	batchValues = 256
	batchBytes  = 8 << 10
	lengthBytes = 4
	nullLength  = math.MaxUint32
)

// errChunkEnd is not io.EOF, which the library also gives for a page that is cut off.
var errChunkEnd = errors.New("the column has no more values")

// batchSource writes the next batch over buffer. After the last it returns errChunkEnd.
type batchSource func(buffer []byte) ([]byte, error)

// cursor hands out the cells of a source's batches.
type cursor struct {
	source      batchSource
	batch, rest []byte
}

// start reads a source's first batch, if it has one.
func (c *cursor) start(source batchSource) error {
	c.source = source
	if err := c.refill(); !errors.Is(err, errChunkEnd) {
		return err
	}
	return nil
}

func (c *cursor) refill() (err error) {
	c.batch, err = c.source(c.batch[:0])
	c.rest = c.batch
	return err
}

func (c *cursor) next() ([]byte, error) {
	if len(c.rest) == 0 {
		if err := c.refill(); err != nil {
			return nil, err
		}
	}
	length := binary.LittleEndian.Uint32(c.rest)
	if c.rest = c.rest[lengthBytes:]; length == nullLength {
		return nil, nil
	}
	cell := c.rest[:length:length]
	c.rest = c.rest[length:]
	return cell, nil
}

// chunk renders one column of one row group, and sees that it has one value for each row.
type chunk struct {
	name   string
	render renderer
	// missing counts the rows whose values have not been read.
	missing int64
	// held is the size of the page in hand and its dictionary.
	held int64

	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	// pending is the part of values that has not been rendered. Both point into page.
	values  [batchValues]parquet.Value
	pending []parquet.Value
}

func (c *chunk) batch(out []byte) ([]byte, error) {
	switch err := c.read(); {
	case err != nil:
		return out, damaged(c.name, err)
	case len(c.pending) == 0:
		c.close()
		return out, errChunkEnd
	}
	for ; len(c.pending) > 0 && len(out) < batchBytes; c.pending = c.pending[1:] {
		at := len(out)
		if out = binary.LittleEndian.AppendUint32(out, nullLength); !c.pending[0].IsNull() {
			out = c.render(out, c.pending[0])
			binary.LittleEndian.PutUint32(out[at:], uint32(len(out)-at-lengthBytes))
		}
	}
	return out, nil
}

// read leaves pending empty only at the chunk's end.
func (c *chunk) read() (err error) {
	defer survive(&err)
	for len(c.pending) == 0 && c.pages != nil {
		if c.reader == nil {
			if err := c.turnPage(); errors.Is(err, io.EOF) && c.missing == 0 {
				return nil
			} else if err != nil {
				return fmt.Errorf("%w, with %d values of a row group left to read", err, c.missing)
			}
		}
		n, err := c.reader.ReadValues(c.values[:])
		if c.pending, c.missing = c.values[:n], c.missing-int64(n); c.missing < 0 {
			return errors.New("it has more values than rows")
		}
		switch {
		case errors.Is(err, io.EOF):
			c.reader = nil
		case err != nil:
			return err
		case n == 0:
			return io.ErrNoProgress
		}
	}
	return nil
}

func (c *chunk) turnPage() error {
	parquet.Release(c.page)
	c.page = nil
	page, err := c.pages.ReadPage()
	if err != nil {
		return err
	}
	c.page, c.reader, c.held = page, page.Values(), page.Size()
	if dictionary := page.Dictionary(); dictionary != nil {
		c.held += dictionary.Page().Size()
	}
	return nil
}

// close hands the pages back to the library's pool. It may be called again.
func (c *chunk) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // it only frees memory
		*c = chunk{}
	}
}
