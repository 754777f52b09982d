package history

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/words"
)

const (
	maxLines = 10_000_000
	// Drafts are kept in blocks, because growing one slice would copy it again and again.
	blockSize = 4096
)

// entry is a Line whose times are still as written.
type entry struct {
	at          stamp
	object      string
	rows, bytes int64
	group
}

// group is the part of an entry that tends to be the same as on the line before.
type group struct {
	period         stamp
	chunks, source int32
}

// draft is an entry in 32 bytes, since all of them are in memory beside the lines that they become.
type draft struct {
	at                calendar.Time
	rows, bytes       int64
	objectSize, group int32
}

type block struct {
	drafts []draft
	groups []group
	// objects holds the drafts' names end to end.
	objects string
	// swapped holds, for each time that reads both ways, the reading with the month first.
	swapped map[int]calendar.Time
}

// drafts gathers the entries of a history in any format. They cannot become
// lines until the last is in, as it may settle how to read the first.
type drafts struct {
	name string
	// line says how far the reading has come. It is 0 for a folder.
	line  func() int
	opts  Options
	order orderEvidence

	full    []block
	open    block
	objects []byte
	// seen includes what the format leaves out. Of the kept, local have a time
	// with no offset, and timed have a label that is not a midnight.
	seen, kept, local, timed int
}

func newDrafts(name string, line func() int, opts Options) *drafts {
	return &drafts{name: name, line: line, opts: opts, order: orderEvidence{flag: orderFlags[opts.DateOrder]}}
}

// errorf returns an error that names the history and, unless it is 0, a line of it.
func (d *drafts) errorf(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", d.name, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s: line %d: %w", d.name, line, fmt.Errorf(format, args...))
}

// count holds one more line against the limit.
func (d *drafts) count() error {
	if d.seen++; d.seen > maxLines {
		return d.errorf(d.line(), "the history is longer than the limit of 10 million lines: keep fewer periods or sources in it")
	}
	return nil
}

func (d *drafts) readStamp(column, text string, parse func(string) (stamp, error)) (stamp, error) {
	s, err := parse(text)
	if err != nil {
		return stamp{}, d.errorf(d.line(), "%s %w", cell{column: column, text: text}, err)
	}
	return s, d.noteOrder(s, column, text)
}

func (d *drafts) noteOrder(s stamp, column, text string) error {
	if s.order == noOrder {
		return nil
	}
	at := cell{d.line(), column, text}
	if err := d.order.note(s, at); err != nil {
		return d.errorf(at.line, "%s %w", at, err)
	}
	return nil
}

func (d *drafts) add(e entry) {
	if len(d.open.drafts) == cap(d.open.drafts) {
		d.nextBlock()
	}
	b := &d.open
	if len(b.groups) == 0 || b.groups[len(b.groups)-1] != e.group {
		b.groups = append(b.groups, e.group)
	}
	if e.at.order == eitherFirst {
		b.swapped[len(b.drafts)] = calendar.TimeOf(e.at.instant(true, d.opts.ListingZone))
	}
	at := calendar.TimeOf(e.at.instant(false, d.opts.ListingZone))
	b.drafts = append(b.drafts, draft{at, e.rows, e.bytes, int32(len(e.object)), int32(len(b.groups) - 1)})
	d.objects = append(d.objects, e.object...)

	d.kept++
	if !e.at.zoned {
		d.local++
	}
	if e.period.millis != 0 {
		d.timed++
	}
}

func (d *drafts) nextBlock() {
	d.open.objects, d.objects = string(d.objects), d.objects[:0]
	d.full = append(d.full, d.open)
	d.open = block{drafts: make([]draft, 0, blockSize), swapped: map[int]calendar.Time{}}
}

// history turns the drafts into the lines of one source.
func (d *drafts) history(format string) (*History, error) {
	swap, doubtful := d.order.settle()
	if doubtful.text != "" {
		return nil, d.errorf(doubtful.line,
			"%s is ambiguous: the day or the month could be first, and no other line settles it: give --date-order dmy or --date-order mdy", doubtful)
	}
	d.nextBlock()
	h := &History{Lines: make([]Line, 0, d.kept), Sources: []string{""}, Format: format}
	periods := labels{zone: d.opts.Zone, swap: swap, dates: d.timed == 0}
	for _, b := range d.full {
		for i, line := range b.drafts {
			if other, ok := b.swapped[i]; ok && swap {
				line.at = other
			}
			g := b.groups[line.group]
			h.Lines = append(h.Lines, Line{
				At: line.at, Period: periods.start(g.period), Object: b.objects[:line.objectSize],
				Rows: line.rows, Bytes: line.bytes, Chunks: g.chunks, Source: g.source,
			})
			b.objects = b.objects[line.objectSize:]
		}
	}
	h.Every = periods.every()
	if d.local > 0 {
		h.Notes = append(h.Notes, fmt.Sprintf("%s with no offset read in %s: if the clock was in another zone, give --listing-timezone",
			words.Count(d.local, "time"), d.opts.ListingZone))
	}
	return h, nil
}
