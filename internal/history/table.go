package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/table"
)

var columnNames = []string{"arrived_at", "period", "object", "source", "rows", "bytes", "chunks"}

// tableReader reads the form of history that is hatbus's own.
type tableReader struct {
	table                             *table.Reader
	arrivedAt, period, object, source int
	rows, bytes, chunks               *countColumn

	drafts  *drafts
	sources *sources
	// A period's lines tend to come together, so its label is parsed once.
	lastLabel  string
	lastPeriod stamp
}

func readTable(text *table.Text, opts Options) (*History, error) {
	rows, err := text.Table(table.Options{Columns: columnNames, Trim: true})
	if err != nil {
		return nil, err
	}
	r := &tableReader{table: rows, drafts: newDrafts(text.Name(), rows.Line, opts), sources: newSources()}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	headerLine := rows.Line()
	if err := eachRow(rows, r.addLine); err != nil {
		return nil, err
	}
	if r.drafts.kept == 0 {
		return nil, rows.Errorf(headerLine, "there are no lines below the header: add one for each arrival")
	}
	h, err := r.drafts.history("a table")
	if err = cmp.Or(err, r.rows.settle(rows), r.bytes.settle(rows), r.chunks.settle(rows)); err != nil {
		return nil, err
	}
	r.sources.sort(h)
	return h, nil
}

func (r *tableReader) readHeader() error {
	index, err := findColumns(r.table, columnNames)
	if err != nil {
		return err
	}
	r.arrivedAt, r.period, r.object, r.source = index["arrived_at"], index["period"], index["object"], index["source"]
	r.rows = newCountColumn("rows", index["rows"], math.MaxInt64)
	r.bytes = newCountColumn("bytes", index["bytes"], math.MaxInt64)
	r.chunks = newCountColumn("chunks", index["chunks"], math.MaxInt32)

	header := table.Quote(strings.Join(r.table.Header(), string(r.table.Separator())))
	switch {
	case slices.Max(slices.Collect(maps.Values(index))) < 0:
		return r.table.Errorf(r.table.Line(), `%s is neither a header with a column "arrived_at" nor a line of a listing: give such a table, or the output of %s`, header, knownListings)
	case r.arrivedAt < 0:
		return r.table.Errorf(r.table.Line(), `the header %s has no column "arrived_at": give that name to the column of arrival times`, header)
	case r.period < 0 && r.object < 0:
		return r.table.Errorf(r.table.Line(), `the header %s has no column "period": add one, or a column "object" with a date in each path`, header)
	}
	return nil
}

func (r *tableReader) addLine(cells []string) error {
	line, err := r.readLine(cells)
	if err != nil {
		return err
	}
	r.drafts.add(line)
	return r.drafts.count()
}

func (r *tableReader) readLine(cells []string) (d entry, err error) {
	if isNull(cells[r.arrivedAt]) {
		return d, r.table.Errorf(r.table.Line(), "the line has no arrived_at: fill it in, or remove the line if it is a total, a note or something that never arrived")
	}
	if d.at, err = r.drafts.readStamp("arrived_at", cells[r.arrivedAt], parseArrival); err != nil {
		return d, err
	}
	d.object = cellAt(cells, r.object)
	switch label := cellAt(cells, r.period); {
	case label != "" && label == r.lastLabel:
		d.period = r.lastPeriod
	case !isNull(label):
		d.period, err = r.drafts.readStamp("period", label, parsePeriod)
		r.lastLabel, r.lastPeriod = label, d.period
	case d.object != "":
		d.period, err = r.drafts.readStamp("object", d.object, periodInPath)
	default:
		err = r.table.Errorf(r.table.Line(), "the line has no period and no object to take it from: fill in one of them, or remove the line")
	}
	if err != nil {
		return d, err
	}

	if d.rows, err = r.rows.read(r.table, cells); err != nil {
		return d, err
	}
	if d.bytes, err = r.bytes.read(r.table, cells); err != nil {
		return d, err
	}
	chunks, err := r.chunks.read(r.table, cells)
	if err != nil {
		return d, err
	}
	d.chunks = int32(max(chunks, 0))
	d.source, err = r.sources.number(r.table, cellAt(cells, r.source))
	return d, err
}
