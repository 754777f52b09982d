package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// textFile is one CSV or TSV file.
type textFile struct {
	*os.File
	schema engine.Schema
	rows   *delimited.Reader
	notes  []string
	// columns is what is scanned, and chosen those cells of the row in hand.
	columns []int
	chosen  [][]byte
}

func openText(path string, options engine.ScanOptions) (engine.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reading := delimited.Options{Columns: options.Header, Null: options.Null}
	if options.SkipLines >= 0 {
		reading.SkipLines = &options.SkipLines
	}
	t := &textFile{File: file, schema: engine.Schema{Name: path, Text: true, Paths: []string{path}}}
	if t.rows, err = delimited.NewReader(file, path, reading); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	for i, name := range t.rows.Header() {
		if name == "" {
			name = fmt.Sprint("column ", i+1)
		}
		t.schema.Columns = append(t.schema.Columns, engine.ScanColumn{Name: name, Type: canon.Auto})
	}
	t.schema.Start = t.rows.Start()
	if t.schema.Start.Title != nil {
		t.notes = append(t.notes, fmt.Sprintf("%s: line %d was taken for the header, and the text above it for a title; --skip-lines says otherwise", path, t.rows.Line()))
	}
	_, verbatim := t.rows.Offset()
	if info, err := file.Stat(); verbatim && err == nil && info.Mode().IsRegular() {
		return plainFile{t}, nil
	}
	return t, nil
}

// plainFile is one whose rows can be read again where they lie.
type plainFile struct{ *textFile }

func (p plainFile) Offset() int64 {
	offset, _ := p.rows.Offset()
	return offset
}

func (p plainFile) Revisit(offset int64) ([][]byte, error) {
	cells, err := p.rows.CellsAt(p.File, offset)
	if err != nil {
		return nil, err
	}
	return p.choose(cells), nil
}

func (t *textFile) choose(cells [][]byte) [][]byte {
	for i, column := range t.columns {
		t.chosen[i] = cells[column]
	}
	return t.chosen
}

func (t *textFile) Schema() *engine.Schema { return &t.schema }

func (t *textFile) Place() string { return fmt.Sprintf("%s: line %d", t.schema.Name, t.rows.Line()) }

func (t *textFile) Notes() []string { return t.notes }

func (t *textFile) Scan(ctx context.Context, columns []int, row func([][]byte) error) error {
	// Closing the file ends a read that waits on a pipe.
	defer context.AfterFunc(ctx, func() { _ = t.Close() })()
	t.columns, t.chosen = columns, make([][]byte, len(columns))
	for first := true; ; first = false {
		cells, err := t.rows.Cells()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			if blanks := t.rows.Blanks(); blanks > 0 {
				t.notes = append(t.notes, fmt.Sprintf(`%s: left out %s; if that stands for NULL in every column, give --null ""`, t.schema.Name, words.Count(blanks, "empty row")))
			}
			return nil
		case err != nil && first:
			return fmt.Errorf("%w; if a title stands above the header, give --skip-lines", err)
		case err != nil:
			return err
		}
		if err := row(t.choose(cells)); err != nil {
			return err
		}
	}
}
