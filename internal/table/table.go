// Package table reads text tables as programs, people and spreadsheets save
// them. It finds the header and splits the rows; what a cell means is left to
// the caller.
package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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
	// None of them has to be there. With none, the header is the first row.
	Columns []string
	// Trim drops the space around each cell. A comparison must not ask for it.
	Trim bool
}

// Reader streams a table's rows. Its errors name the file and the line.
type Reader struct {
	text   *Text
	trim   bool
	rows   *csv.Reader
	header []string
	// window ends one byte past the longest row that could come next, so an unclosed quote cannot fill the memory.
	window *io.LimitedReader
	// skipped counts the lines above the header, which rows never sees.
	skipped          int
	headerLine, line int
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
	r := &Reader{text: t, trim: opts.Trim}
	found := findLayout(t.head, opts.Columns)
	for ; r.skipped < found.line-1; r.skipped++ {
		_, _ = t.buffered.ReadSlice('\n') // these lines are already in the buffer
	}

	r.window = &io.LimitedReader{R: t, N: maxRowInFile + 1}
	r.rows = csv.NewReader(r.window)
	r.rows.FieldsPerRecord, r.rows.ReuseRecord = -1, true
	r.rows.Comma = found.separator
	// This lets a quote follow ", ", but between tabs it would swallow empty cells.
	r.rows.TrimLeadingSpace = opts.Trim && found.separator != '\t'

	header, err := r.nextRow()
	if errors.Is(err, io.EOF) {
		return nil, r.Errorf(1, "%w", ErrEmpty)
	}
	if err != nil {
		return nil, err
	}
	r.header, r.headerLine = slices.Clone(header), r.line
	trimAll(r.header)
	return r, nil
}

// Header returns the columns' names as written, without the space around them.
func (r *Reader) Header() []string { return r.header }

// Separator returns the character between cells.
func (r *Reader) Separator() rune { return r.rows.Comma }

// Line returns the line of the file on which the latest row, or else the header, starts.
func (r *Reader) Line() int { return r.line }

// Column returns the index of a column, or -1. Case, accents, spaces, _ and -
// do not count. It is an error for two columns to have the name.
func (r *Reader) Column(name string) (int, error) {
	found, folded := -1, fold(name)
	for i, column := range r.header {
		if fold(column) != folded {
			continue
		}
		if found >= 0 {
			return 0, r.Errorf(r.headerLine, "columns %d and %d are both named %s: rename or remove one", found+1, i+1, Quote(name))
		}
		found = i
	}
	return found, nil
}

// Next returns the next row that holds anything, with one cell for each column,
// or io.EOF. The next call reuses the slice. A row's cells share their memory,
// so clone one that is to be kept.
func (r *Reader) Next() ([]string, error) {
	cells, err := r.nextRow()
	if err != nil {
		return nil, err
	}
	// Spreadsheets both add and drop empty cells at the end of a row.
	width := len(r.header)
	for len(cells) < width {
		cells = append(cells, "")
	}
	if !isEmpty(cells[width:]) {
		separator := string(r.Separator())
		return nil, r.Errorf(r.line, "the row has %d cells and the header has %d, so %s has no column: put double quotes around a cell that holds %q, or name the column",
			len(cells), width, Quote(strings.Join(cells[width:], separator)), separator)
	}
	if r.trim {
		trimAll(cells)
	}
	return cells[:width], nil
}

func (r *Reader) nextRow() ([]string, error) {
	for {
		start := r.rows.InputOffset()
		cells, err := r.rows.Read()
		size := r.rows.InputOffset() - start
		r.window.N += size

		syntax, malformed := errors.AsType[*csv.ParseError](err)
		switch {
		case malformed:
			r.line = r.skipped + syntax.StartLine
		case len(cells) > 0:
			line, _ := r.rows.FieldPos(0)
			r.line = r.skipped + line
		}
		switch {
		case size > maxRowInFile:
			return nil, r.Errorf(r.line, "the row is longer than the limit of 64 MiB: look for a double quote that is never closed")
		case malformed:
			return nil, r.Errorf(r.line, `a double quote is out of place or never closed: put the whole cell in double quotes, and write each one inside it as ""`)
		case errors.Is(err, io.EOF):
			return nil, io.EOF
		case err != nil:
			return nil, r.Errorf(r.line, "%w", err)
		case !isEmpty(cells):
			return cells, nil
		}
	}
}

// Errorf returns an error that names the file and a line of it.
func (r *Reader) Errorf(line int, format string, args ...any) error {
	return r.text.Errorf(line, format, args...)
}

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string {
	const longest = 120
	if quoted := fmt.Sprintf("%.*q", longest, text); quoted != fmt.Sprintf("%.*q", longest+1, text) {
		return quoted + "…"
	}
	return fmt.Sprintf("%q", text)
}

func trimAll(cells []string) {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
}
