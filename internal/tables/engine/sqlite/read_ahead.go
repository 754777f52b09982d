package sqlite

import "database/sql"

// batchCells is about how many values are handed from one goroutine to the other at a time.
const batchCells = 4096

// cellBatch has the values of some rows, one after the other.
type cellBatch struct {
	text []byte
	// cells point into text. A NULL is nil.
	cells [][]byte
}

// readAhead calls use with each row, while another goroutine reads the next ones. SQLite runs in this process, so
// that gives it a core of its own, as a server has.
func readAhead(rows *sql.Rows, use func([][]byte) error) (useErr, readErr error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}

	// Two batches go round. The reader stops when it gets none back.
	empty := make(chan *cellBatch, 2)
	empty <- &cellBatch{text: []byte{}}
	empty <- &cellBatch{text: []byte{}}
	filled := make(chan *cellBatch, cap(empty))
	go func() {
		defer close(filled)
		for batch := range empty {
			readErr = batch.fill(rows, len(names))
			if readErr != nil || len(batch.cells) == 0 {
				return
			}
			filled <- batch
		}
	}()

	for batch := range filled {
		if useErr != nil {
			continue
		}
		for row := batch.cells; len(row) > 0 && useErr == nil; row = row[len(names):] {
			useErr = use(row[:len(names)])
		}
		if useErr != nil {
			close(empty)
		} else {
			empty <- batch
		}
	}
	return useErr, readErr
}

// fill replaces the batch's rows with the next ones. It has none after the last.
func (b *cellBatch) fill(rows *sql.Rows, width int) error {
	b.text = b.text[:0]
	b.cells = b.cells[:0]
	row := make([]sql.RawBytes, width)
	targets := pointersTo(row)

	for len(b.cells) < batchCells && rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for _, cell := range row {
			if cell == nil {
				b.cells = append(b.cells, nil)
				continue
			}
			start := len(b.text)
			b.text = append(b.text, cell...)
			b.cells = append(b.cells, b.text[start:len(b.text):len(b.text)])
		}
	}
	return rows.Err()
}
