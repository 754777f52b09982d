package delimited

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

var (
	errLongRow = errors.New("the row is longer than the limit of 64 MiB: look for a double quote that is never closed")
	errQuote   = errors.New("a double quote is out of place or never closed: " +
		`put the whole cell in double quotes, and write each one inside it as ""`)
)

// splitter cuts text into rows of cells, by RFC 4180. encoding/csv will not do
// for a comparison: it drops the CR of a CRLF inside a quoted cell, so that two
// values that differ read alike, and it allocates for every row.
type splitter struct {
	from      *bufio.Reader
	separator byte
	// padded lets a quoted cell stand between spaces.
	padded bool
	// mac lets a carriage return alone end a line.
	mac bool

	// lines counts those read so far, and size the bytes of the current row.
	lines, size int
	// ended says that the current row ends in a line end.
	ended bool

	cells [][]byte
	// inQuotes indexes the cells that stood in quotes.
	inQuotes []int

	// long holds a line that does not fit into from's buffer.
	long []byte
	// unquoted holds the cells of a row with quotes, end to end, and ends says where each of them ends.
	unquoted []byte
	ends     []int
}

// readLine returns the next line without its end, and that end.
func (s *splitter) readLine() (line, end []byte, err error) {
	line, err = s.readSlice()
	if errors.Is(err, bufio.ErrBufferFull) {
		s.long = append(s.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && s.size+len(s.long) <= maxRowInFile {
			line, err = s.readSlice()
			s.long = append(s.long, line...)
		}
		line = s.long
	}

	s.size += len(line)
	if s.size > maxRowInFile {
		return nil, nil, errLongRow
	}
	s.ended = err == nil
	if !s.ended && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return nil, nil, err
	}

	s.lines++
	text := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	return text, line[len(text):], nil
}

// readSlice reads up to and including a line end, as bufio.Reader.ReadSlice does.
func (s *splitter) readSlice() ([]byte, error) {
	if !s.mac {
		return s.from.ReadSlice('\n')
	}

	if _, err := s.from.Peek(1); err != nil {
		return nil, err
	}
	ahead, _ := s.from.Peek(s.from.Buffered()) // what is buffered can be looked at, and discarded
	end := bytes.IndexAny(ahead, "\r\n")
	if end < 0 {
		_, _ = s.from.Discard(len(ahead))
		return ahead, bufio.ErrBufferFull
	}
	_, _ = s.from.Discard(end + 1)
	return ahead[:end+1], nil
}

// next returns the cells of the next row, or io.EOF. They are valid until the next call.
func (s *splitter) next() ([][]byte, error) {
	s.size = 0
	s.cells = s.cells[:0]
	s.inQuotes = s.inQuotes[:0]

	line, end, err := s.readLine()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return s.unquote(line, end)
	}

	s.cells = appendCells(s.cells, line, s.separator)
	return s.cells, nil
}

// appendCells splits a line that has no quotes. Cells are short, so to look at eight bytes at a time is faster than to
// call IndexByte for each cell.
func appendCells(cells [][]byte, line []byte, separator byte) [][]byte {
	separators := 0x0101010101010101 * uint64(separator)
	start := 0

	at := 0
	for ; at+8 <= len(line); at += 8 {
		found := zeroBytes(binary.LittleEndian.Uint64(line[at:]) ^ separators)
		for found != 0 {
			stop := at + bits.TrailingZeros64(found)/8
			cells = append(cells, line[start:stop])
			start = stop + 1
			found &= found - 1 // clears the lowest bit that is set
		}
	}

	for ; at < len(line); at++ {
		if line[at] == separator {
			cells = append(cells, line[start:at])
			start = at + 1
		}
	}
	return append(cells, line[start:])
}

// zeroBytes returns a word in which the top bit of a byte is set if that byte of word is zero, and no other bit.
func zeroBytes(word uint64) uint64 {
	// The sum carries into a byte's top bit if any of its lower seven bits is set.
	const lowSeven = 0x7f7f7f7f7f7f7f7f
	return ^((word&lowSeven + lowSeven) | word | lowSeven)
}

func (s *splitter) unpad(text []byte) []byte {
	if s.padded {
		return bytes.TrimLeft(text, " ")
	}
	return text
}

// unquote splits a row that has quotes, and may go on over more lines. A quote in the middle of a cell is an ordinary
// character.
func (s *splitter) unquote(line, end []byte) ([][]byte, error) {
	if s.unquoted == nil {
		// A nil cell would stand for NULL.
		s.unquoted = []byte{}
	}
	s.unquoted = s.unquoted[:0]
	s.ends = s.ends[:0]

	for {
		if inside, ok := bytes.CutPrefix(s.unpad(line), []byte(`"`)); ok {
			s.inQuotes = append(s.inQuotes, len(s.ends))

			var err error
			line, end, err = s.readQuoted(inside, end)
			if err != nil {
				return nil, err
			}
			line = s.unpad(line)
			if len(line) > 0 && line[0] != s.separator {
				return nil, errQuote
			}
		}

		cell, rest, hasMore := bytes.Cut(line, []byte{s.separator})
		s.unquoted = append(s.unquoted, cell...)
		s.ends = append(s.ends, len(s.unquoted))
		if !hasMore {
			break
		}
		line = rest
	}

	// The cells are cut only at the end, since the buffer may move while it grows.
	start := 0
	for _, stop := range s.ends {
		s.cells = append(s.cells, s.unquoted[start:stop])
		start = stop
	}
	return s.cells, nil
}

// readQuoted takes in a cell from after its opening quote, and returns what follows its closing one.
// A line end inside the quotes is part of the value, whatever the file's own lines end in.
func (s *splitter) readQuoted(line, end []byte) (rest, restEnd []byte, err error) {
	for {
		text, after, closed := bytes.Cut(line, []byte(`"`))
		s.unquoted = append(s.unquoted, text...)
		if closed && bytes.HasPrefix(after, []byte(`"`)) {
			s.unquoted = append(s.unquoted, '"')
			line = after[1:]
			continue
		}
		if closed {
			return after, end, nil
		}

		s.unquoted = append(s.unquoted, end...)
		line, end, err = s.readLine()
		if errors.Is(err, io.EOF) {
			return nil, nil, errQuote
		}
		if err != nil {
			return nil, nil, err
		}
	}
}
