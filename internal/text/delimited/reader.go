package delimited

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/hatbus/hatbus/internal/text/fold"
)

const (
	// MaxRow is the size of the longest row.
	MaxRow = 64 << 20
	// maxRowInFile allows for CRLF.
	maxRowInFile = MaxRow + 2
)

// ErrEmpty is the error about a file in which no row holds anything.
var ErrEmpty = errors.New("the file is empty: give a table with a header line")

// Options say what the caller expects of a table.
type Options struct {
	// Columns are the names by which the header is told from a title above it.
	// None of them has to be there. Without them, a title is a few lines of one cell.
	Columns []string
	// SkipLines, if set, is the number of lines above the header, which is then not looked for.
	SkipLines *int
	// Trim drops the space around each cell. A comparison must not ask for it.
	Trim bool
	// Null, if set, spells NULL where it is not in quotes. A row whose cells are all there and all empty is then
	// not skipped.
	Null *string
}

// Reader streams a table's rows. Its errors name the file and the line.
type Reader struct {
	text *Text
	rows splitter
	// trim and null are those of Options.
	trim bool
	null *string

	header     []string
	headerLine int
	start      Start
	// skipped counts the lines above the header, which rows never sees.
	skipped int

	// line and offset say where the latest row starts in the text.
	line   int
	offset int64
	// blanks counts the empty rows that had a cell for each column.
	blanks int

	// These are buffers: one for CellsAt, and two for Next.
	rereader *bufio.Reader
	strings  []string
	joined   []byte
}

// NewReader reads up to and including the header. Errors call the file name.
func NewReader(source io.Reader, name string, opts Options) (*Reader, error) {
	text, err := Open(source, name)
	if err != nil {
		return nil, err
	}
	return text.Table(opts)
}

// Table reads a text of which nothing has been read yet, up to and including the header.
func (t *Text) Table(opts Options) (*Reader, error) {
	found := findLayout(t.head, opts)
	r := &Reader{text: t, trim: opts.Trim, skipped: found.line - 1}
	r.rows = splitter{from: t.buffered, separator: byte(found.separator), padded: opts.Trim, mac: t.mac}

	below := t.head
	for range r.skipped {
		_, below, _ = bytes.Cut(below, []byte("\n"))
	}
	above := t.head[:len(t.head)-len(below)]
	if opts.SkipLines == nil {
		r.start = judgeStart(above, below, found)
	}
	r.offset = int64(len(above))
	_, _ = t.buffered.Discard(len(above)) // these lines are already in the buffer

	header, err := r.nextRow()
	if errors.Is(err, io.EOF) {
		return nil, r.Errorf(1, "%w", ErrEmpty)
	}
	if err != nil {
		return nil, err
	}

	// Spreadsheets both add and drop empty cells at the end of a row.
	for isEmpty(header[len(header)-1:]) {
		header = header[:len(header)-1]
	}
	for _, name := range header {
		r.header = append(r.header, string(bytes.TrimSpace(name)))
	}

	r.headerLine = r.line
	r.null = opts.Null
	return r, nil
}

// Start says what was found at the start of the file. It is the zero value under SkipLines, where nothing is guessed.
func (r *Reader) Start() Start { return r.start }

// Blanks counts the skipped rows that might stand for a row of NULLs.
func (r *Reader) Blanks() int { return r.blanks }

// Header returns the columns' names as written, without the space around them.
func (r *Reader) Header() []string { return r.header }

// Separator returns the character between cells.
func (r *Reader) Separator() rune { return rune(r.rows.separator) }

// Line returns the line of the file on which the latest row, or else the header, starts.
func (r *Reader) Line() int { return r.line }

// Column returns the index of a column, or -1. Case, accents, spaces, _ and -
// do not count. It is an error for two columns to have the name.
func (r *Reader) Column(name string) (int, error) {
	folded := fold.Name(name)
	found := -1
	for i, column := range r.header {
		if fold.Name(column) != folded {
			continue
		}
		if found >= 0 {
			return 0, r.Errorf(r.headerLine, "columns %d and %d are both named %s: rename or remove one",
				found+1, i+1, Quote(name))
		}
		found = i
	}
	return found, nil
}

// Cells returns the next row that holds anything, with one cell for each column, or io.EOF. Only a NULL is nil.
// The cells are valid until the next call.
func (r *Reader) Cells() ([][]byte, error) {
	cells, err := r.nextRow()
	if err != nil {
		return nil, err
	}

	if len(cells) != len(r.header) {
		cells, err = r.fitToHeader(cells)
		if err != nil {
			return nil, err
		}
	}

	if r.trim {
		for i, cell := range cells {
			cells[i] = bytes.TrimSpace(cell)
		}
	}
	if r.null != nil {
		for i, cell := range cells {
			if string(cell) == *r.null && !slices.Contains(r.rows.inQuotes, i) {
				cells[i] = nil
			}
		}
	}
	return cells, nil
}

// fitToHeader adds or drops the empty cells at the end of a row, as spreadsheets do when they save it.
func (r *Reader) fitToHeader(cells [][]byte) ([][]byte, error) {
	width := len(r.header)
	if len(cells) < width && !r.rows.ended && !r.trim {
		return nil, r.Errorf(r.line, "the file stops after %d of the row's %d cells, so it may be cut off: "+
			"copy it again or, if it is whole, end the line", len(cells), width)
	}
	for len(cells) < width {
		cells = append(cells, []byte{})
	}

	if !isEmpty(cells[width:]) {
		separator := string(r.Separator())
		extra := string(bytes.Join(cells[width:], []byte(separator)))
		return nil, r.Errorf(r.line, "the row has %d cells and the header has %d, so %s has no column: "+
			"put double quotes around a cell that holds %q, or name the column",
			len(cells), width, Quote(extra), separator)
	}
	return cells[:width], nil
}

// Offset returns where in the source the latest row starts. It is false if the source had to be decoded.
func (r *Reader) Offset() (int64, bool) { return r.offset, r.text.verbatim }

// CellsAt is Cells for the row at an offset of the source. Reading cannot go on after it.
func (r *Reader) CellsAt(source io.ReaderAt, offset int64) ([][]byte, error) {
	if r.rereader == nil {
		r.rereader = bufio.NewReaderSize(nil, 1<<10)
	}
	r.rereader.Reset(io.NewSectionReader(source, offset, maxRowInFile))
	r.rows.from = r.rereader
	return r.Cells()
}

// Next is Cells as strings. The next call reuses the slice. A row's strings
// share their memory, so clone one that is to be kept.
func (r *Reader) Next() ([]string, error) {
	cells, err := r.Cells()
	if err != nil {
		return nil, err
	}

	// One string for the row takes one allocation, where a string for each cell would take many.
	r.joined = r.joined[:0]
	for _, cell := range cells {
		r.joined = append(r.joined, cell...)
	}
	row := string(r.joined)

	r.strings = r.strings[:0]
	for _, cell := range cells {
		r.strings = append(r.strings, row[:len(cell)])
		row = row[len(cell):]
	}
	return r.strings, nil
}

// nextRow returns the cells of the next row as they are written. It skips the rows that hold nothing.
func (r *Reader) nextRow() ([][]byte, error) {
	for {
		r.line = r.skipped + r.rows.lines + 1
		r.offset += int64(r.rows.size)
		cells, err := r.rows.next()
		switch {
		case err == nil && !isEmpty(cells):
			return cells, nil
		case errors.Is(err, io.EOF):
			return nil, io.EOF
		case err != nil:
			return nil, r.Errorf(r.line, "%w", err)
		case len(cells) != len(r.header):
			continue
		}

		// Unless cells are trimmed, a space is a value.
		hasSpace := slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
		if r.null != nil || hasSpace && !r.trim {
			return cells, nil
		}
		r.blanks++
	}
}

// Errorf returns an error that names the file and a line of it.
func (r *Reader) Errorf(line int, format string, args ...any) error {
	return r.text.Errorf(line, format, args...)
}

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string {
	const longest = 120
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q…", longest, text)
	}
	return strconv.Quote(text)
}
