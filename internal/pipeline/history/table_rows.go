package history

import (
	"errors"
	"io"
	"slices"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

// findColumns returns the index of each column, or -1.
func findColumns(rows *delimited.Reader, names []string) (index map[string]int, err error) {
	index = map[string]int{}
	for _, name := range names {
		if index[name], err = rows.Column(name); err != nil {
			return nil, err
		}
	}
	return index, nil
}

// eachRow calls read for each row. It skips the header where it comes again, as in exports that were joined end to end.
func eachRow(rows *delimited.Reader, read func(cells []string) error) error {
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		if slices.Equal(cells, rows.Header()) {
			continue
		}
		if err := read(cells); err != nil {
			return err
		}
	}
}

// cellAt gives an empty cell for a column that the table lacks.
func cellAt(cells []string, column int) string {
	if column < 0 {
		return ""
	}
	return cells[column]
}
