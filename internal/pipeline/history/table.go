package history

import (
	"cmp"
	"math"
	"strings"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

var columnNames = []string{"arrived_at", "period", "object", "source", "rows", "bytes", "chunks"}

// tableReader reads the form of history that is hatbus's own.
type tableReader struct {
	table *delimited.Reader
	// These index the columns, and are -1 for one that the table lacks.
	arrivedAt, modifiedAt, period, object, source int
	rows, bytes, chunks                           *countColumn

	drafts  *drafts
	sources *sources
	// A period's lines tend to come together, so its label is parsed once.
	lastText  string
	lastLabel *label
}

func readTable(text *delimited.Text, opts Options) (*History, error) {
	start := startOf(text.Head())
	rows, err := text.Table(delimited.Options{Columns: columnNames, Trim: true})
	if err != nil {
		return nil, err
	}
	r := &tableReader{table: rows, drafts: newDrafts(text.Name(), rows.Line, opts), sources: newSources()}
	if err := r.readHeader(start); err != nil {
		return nil, err
	}

	headerLine := rows.Line()
	if err := eachRow(rows, r.addLine); err != nil {
		return nil, err
	}
	if r.drafts.seen == 0 {
		return nil, rows.Errorf(headerLine, "there are no lines below the header: add one for each arrival")
	}

	every, err := r.drafts.settle()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.rows.settle(rows), r.bytes.settle(rows), r.chunks.settle(rows)); err != nil {
		return nil, err
	}
	if r.drafts.byStatus[kept].count == 0 {
		const remedy = `give each line its period, in a column "period"`
		why := r.drafts.whyNoPeriod(remedy)
		if why == "" {
			why = "its objects are all folders or side files: list the data, or " + remedy
		}
		return nil, r.drafts.errorf(0, "read as a table, %s", why)
	}

	h := r.drafts.history("a table", every)
	r.sources.sort(h)
	return h, nil
}

// readHeader finds the columns. If there are none, it guesses from the start of the file what else that is.
func (r *tableReader) readHeader(start []byte) error {
	index, err := findColumns(r.table, columnNames)
	if err != nil {
		return err
	}

	r.arrivedAt = index["arrived_at"]
	r.modifiedAt = r.drafts.findModified(r.table)
	r.period = index["period"]
	r.object = index["object"]
	r.source = index["source"]
	r.rows = newCountColumn("rows", index["rows"], math.MaxInt64)
	r.bytes = newCountColumn("bytes", index["bytes"], math.MaxInt64)
	r.chunks = newCountColumn("chunks", index["chunks"], math.MaxInt32)

	header := delimited.Quote(strings.Join(r.table.Header(), string(r.table.Separator())))
	switch {
	case r.arrivedAt < 0 && r.period < 0 && r.object < 0:
		reason := header + ` is neither a header with a column "arrived_at" nor a line of a listing`
		return r.table.Errorf(r.table.Line(), "%w", noHistory(start, reason))
	case r.arrivedAt < 0:
		return r.table.Errorf(r.table.Line(),
			`the header %s has no column "arrived_at": give that name to the column of arrival times`, header)
	case r.period < 0 && r.object < 0:
		return r.table.Errorf(r.table.Line(),
			`the header %s has no column "period": add one, or a column "object" with a date in each path`, header)
	}
	return nil
}

func (r *tableReader) addLine(cells []string) (err error) {
	if isNull(cells[r.arrivedAt]) {
		return r.table.Errorf(r.table.Line(), "the line has no arrived_at: fill it in, "+
			"or remove the line if it is a total, a note or something that never arrived")
	}

	e := entry{object: cellAt(cells, r.object)}
	if e.at, err = r.drafts.readTime("arrived_at", cells[r.arrivedAt]); err != nil {
		return err
	}
	e.modified = r.drafts.readModified(cellAt(cells, r.modifiedAt))
	if e.label, err = r.readLabel(cellAt(cells, r.period)); err != nil {
		return err
	}
	if e.label == nil && e.object == "" {
		return r.table.Errorf(r.table.Line(),
			"the line has no period and no object to take it from: fill in one of them, or remove the line")
	}

	if e.rows, err = r.rows.read(r.table, cells); err != nil {
		return err
	}
	if e.bytes, err = r.bytes.read(r.table, cells); err != nil {
		return err
	}
	chunks, err := r.chunks.read(r.table, cells)
	if err != nil {
		return err
	}
	e.chunks = int32(max(chunks, 0))

	if e.source, err = r.sources.number(r.table, cellAt(cells, r.source)); err != nil {
		return err
	}
	return r.drafts.add(&e)
}

// readLabel returns nil for an empty cell.
func (r *tableReader) readLabel(text string) (*label, error) {
	if text == r.lastText {
		return r.lastLabel, nil
	}
	if isNull(text) {
		return nil, nil
	}

	read, err := r.drafts.readLabel(text)
	r.lastText = text
	r.lastLabel = read
	return read, err
}
