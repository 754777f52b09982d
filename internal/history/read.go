package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/table"
)

const (
	maxLines = 10_000_000
	// Drafts are kept in blocks, because growing one slice would copy it again and again.
	blockSize = 4096
)

var columnNames = []string{"arrived_at", "period", "object", "source", "rows", "bytes", "chunks"}

// draft is a Line whose times are still as written.
type draft struct {
	at, period     stamp
	object         string
	rows, bytes    int64
	chunks, source int32
}

type reader struct {
	table                             *table.Reader
	arrivedAt, period, object, source int
	rows, bytes, chunks               *countColumn

	order   orderEvidence
	sources *sources
	blocks  [][]draft
	lines   int
	// timed is set once a label is other than a midnight.
	timed bool
	// A period's lines tend to come together, so its label is parsed once.
	lastLabel  string
	lastPeriod stamp
}

// Read reads the table form of an arrival history. Errors call the file name.
// A zone that opts leaves out is UTC for Zone, and Zone for ListingZone.
func Read(source io.Reader, name string, opts Options) (*History, error) {
	flag, ok := orderFlags[opts.DateOrder]
	if !ok {
		return nil, fmt.Errorf("--date-order %s is not an order: give dmy or mdy", table.Quote(opts.DateOrder))
	}
	rows, err := table.NewReader(source, name, table.Options{Columns: columnNames, Trim: true})
	if err != nil {
		return nil, err
	}
	r := &reader{table: rows, order: orderEvidence{flag: flag}, sources: newSources()}
	if err := r.findColumns(); err != nil {
		return nil, err
	}
	if err := r.readLines(); err != nil {
		return nil, err
	}
	swap, err := r.order.settle(rows)
	if err = cmp.Or(err, r.rows.settle(rows), r.bytes.settle(rows), r.chunks.settle(rows)); err != nil {
		return nil, err
	}
	zone := cmp.Or(opts.Zone, time.UTC)
	return r.history(swap, zone, cmp.Or(opts.ListingZone, zone)), nil
}

func (r *reader) findColumns() (err error) {
	index := map[string]int{}
	for _, name := range columnNames {
		if index[name], err = r.table.Column(name); err != nil {
			return err
		}
	}
	r.arrivedAt, r.period, r.object, r.source = index["arrived_at"], index["period"], index["object"], index["source"]
	r.rows = newCountColumn("rows", index["rows"], math.MaxInt64)
	r.bytes = newCountColumn("bytes", index["bytes"], math.MaxInt64)
	r.chunks = newCountColumn("chunks", index["chunks"], math.MaxInt32)

	header := table.Quote(strings.Join(r.table.Header(), string(r.table.Separator())))
	switch {
	case r.arrivedAt < 0:
		return r.table.Errorf(r.table.Line(), `the header %s has no column "arrived_at": give that name to the column of arrival times`, header)
	case r.period < 0 && r.object < 0:
		return r.table.Errorf(r.table.Line(), `the header %s has no column "period": add one, or a column "object" with a date in each path`, header)
	}
	return nil
}

func (r *reader) readLines() error {
	headerLine := r.table.Line()
	for {
		cells, err := r.table.Next()
		switch {
		case errors.Is(err, io.EOF) && r.lines == 0:
			return r.table.Errorf(headerLine, "there are no lines below the header: add one for each arrival")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case slices.Equal(cells, r.table.Header()):
			continue // exports that were joined end to end repeat it
		case r.lines == maxLines:
			return r.table.Errorf(r.table.Line(), "the history is longer than the limit of 10 million lines: keep fewer periods or sources in the file")
		}
		line, err := r.readLine(cells)
		if err != nil {
			return err
		}
		if r.lines%blockSize == 0 {
			r.blocks = append(r.blocks, make([]draft, 0, blockSize))
		}
		r.blocks[r.lines/blockSize] = append(r.blocks[r.lines/blockSize], line)
		r.lines++
	}
}

func (r *reader) readLine(cells []string) (d draft, err error) {
	if isNull(cells[r.arrivedAt]) {
		return d, r.table.Errorf(r.table.Line(), "the line has no arrived_at: fill it in, or remove the line if it is a total, a note or something that never arrived")
	}
	if d.at, err = r.readStamp("arrived_at", cells[r.arrivedAt], parseArrival); err != nil {
		return d, err
	}
	d.object = strings.Clone(cellAt(cells, r.object))
	switch label := cellAt(cells, r.period); {
	case label != "" && label == r.lastLabel:
		d.period = r.lastPeriod
	case !isNull(label):
		d.period, err = r.readStamp("period", label, parsePeriod)
		r.lastLabel, r.lastPeriod = label, d.period
	case d.object != "":
		d.period, err = r.readStamp("object", d.object, periodInPath)
	default:
		err = r.table.Errorf(r.table.Line(), "the line has no period and no object to take it from: fill in one of them, or remove the line")
	}
	if err != nil {
		return d, err
	}
	r.timed = r.timed || d.period.millis != 0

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

func (r *reader) readStamp(column, text string, parse func(string) (stamp, error)) (stamp, error) {
	at := cell{r.table.Line(), column, text}
	s, err := parse(text)
	if err == nil {
		err = r.order.note(s, at)
	}
	if err != nil {
		return stamp{}, r.table.Errorf(at.line, "%s %w", at, err)
	}
	return s, nil
}

// history turns the drafts into lines, now that the whole file has been seen.
func (r *reader) history(swap bool, zone, listingZone *time.Location) *History {
	names, sorted := r.sources.sorted()
	h := &History{Lines: make([]Line, 0, r.lines), Sources: names}
	periods := labels{zone: zone, swap: swap, dates: !r.timed}
	for _, block := range r.blocks {
		for _, d := range block {
			h.Lines = append(h.Lines, Line{
				At: calendar.TimeOf(d.at.instant(swap, listingZone)), Period: periods.start(d.period),
				Object: d.object, Rows: d.rows, Bytes: d.bytes, Chunks: d.chunks, Source: sorted[d.source],
			})
		}
	}
	h.Every = periods.every()
	return h
}

// cellAt gives an empty cell for a column that the table lacks.
func cellAt(cells []string, column int) string {
	if column < 0 {
		return ""
	}
	return cells[column]
}
