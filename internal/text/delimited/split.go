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
	errQuote   = errors.New(`a double quote is out of place or never closed: put the whole cell in double quotes, and write each one inside it as ""`)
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

	// lines counts those read so far, and size the bytes of the row in hand.
	lines, size int
	// ended says that the row in hand ends in a line end.
	ended bool

	cells        [][]byte
	long, quoted []byte
	// inQuotes indexes the cells that stood in quotes.
	ends, inQuotes []int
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

// next returns the cells of the next row, or io.EOF. They hold until the next call.
func (s *splitter) next() ([][]byte, error) {
	s.size, s.cells, s.inQuotes = 0, s.cells[:0], s.inQuotes[:0]
	line, end, err := s.readLine()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return s.unquote(line, end)
	}
	// Cells are short, so eight bytes at a time beats a call of IndexByte for each.
	const low, high = 0x0101010101010101, 0x8080808080808080
	cells, start, at := s.cells, 0, 0
	for separators := low * uint64(s.separator); at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:]) ^ separators
		for found := ^(word&^high + ^uint64(high) | word) & high; found != 0; found &= found - 1 {
			stop := at + bits.TrailingZeros64(found)/8
			cells, start = append(cells, line[start:stop]), stop+1
		}
	}
	for ; at < len(line); at++ {
		if line[at] == s.separator {
			cells, start = append(cells, line[start:at]), at+1
		}
	}
	s.cells = append(cells, line[start:])
	return s.cells, nil
}

func (s *splitter) unpad(text []byte) []byte {
	if s.padded {
		return bytes.TrimLeft(text, " ")
	}
	return text
}

// unquote splits a row that has quotes, and may go on over more lines. A quote in the middle of a cell is just a character.
func (s *splitter) unquote(line, end []byte) (_ [][]byte, err error) {
	if s.quoted, s.ends = s.quoted[:0], s.ends[:0]; s.quoted == nil {
		s.quoted = []byte{} // no cell is nil
	}
	for more := true; more; s.ends = append(s.ends, len(s.quoted)) {
		var cell []byte
		if inside, ok := bytes.CutPrefix(s.unpad(line), []byte(`"`)); ok {
			s.inQuotes = append(s.inQuotes, len(s.ends))
			if line, end, err = s.readQuoted(inside, end); err != nil {
				return nil, err
			}
			if line = s.unpad(line); len(line) > 0 && line[0] != s.separator {
				return nil, errQuote
			}
		}
		cell, line, more = bytes.Cut(line, []byte{s.separator})
		s.quoted = append(s.quoted, cell...)
	}
	start := 0
	for _, stop := range s.ends {
		s.cells, start = append(s.cells, s.quoted[start:stop]), stop
	}
	return s.cells, nil
}

// readQuoted takes in a cell from after its opening quote, and returns what follows its closing one.
// A line end inside the quotes is part of the value, whatever the file's own lines end in.
func (s *splitter) readQuoted(line, end []byte) (rest, restEnd []byte, err error) {
	for {
		text, after, closed := bytes.Cut(line, []byte(`"`))
		s.quoted = append(s.quoted, text...)
		if closed && bytes.HasPrefix(after, []byte(`"`)) {
			s.quoted = append(s.quoted, '"')
			line = after[1:]
			continue
		}
		if closed {
			return after, end, nil
		}

		s.quoted = append(s.quoted, end...)
		line, end, err = s.readLine()
		if errors.Is(err, io.EOF) {
			return nil, nil, errQuote
		}
		if err != nil {
			return nil, nil, err
		}
	}
}
