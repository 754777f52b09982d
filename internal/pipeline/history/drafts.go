package history

import (
	"fmt"
	"iter"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/dates"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// MaxLines is how many lines or objects a history may have.
	MaxLines = 10_000_000
	// Drafts are kept in blocks, because growing one slice would copy it again and again.
	blockSize = 4096
)

// entry is one arrival as a format's reader finds it.
type entry struct {
	at dates.Stamp
	// modified is zero if it is not given.
	modified dates.Stamp
	object   string
	// rows and bytes are -1 where they are not given.
	rows, bytes    int64
	chunks, source int32
	// label is the period that a column gives. With none, the period comes from the object's path.
	label *label
	// byLoadTime is set if at is when the file was loaded, for want of when it arrived.
	byLoadTime bool
}

// status says whether a draft becomes a line, or why it does not.
type status uint8

const (
	kept status = iota
	undated
	twoDates
	sideFile
	// tooLong is for a path that names a longer period than the history has, such as a month's summary among days.
	tooLong
	// unclear is for a path whose date a history would refuse, where drafts.lenient is set.
	unclear
	statusCount
)

// draft is an entry in few bytes, since all of them are in memory beside the lines that they become.
type draft struct {
	at, modified   calendar.Time
	rows, bytes    int64
	label          *label
	chunks, source int32
	objectSize     int32
	// line is where in the file it stands, or 0 in a folder.
	line   int32
	status status
	// fromPath is set if no column gave its period, and local if its time has no offset.
	fromPath, local, byLoadTime bool
}

// block holds up to blockSize drafts.
type block struct {
	drafts []draft
	// objects holds the drafts' names end to end.
	objects string
	// swapped holds, for each time that reads both ways, the reading with the month first.
	swapped, swappedModified map[int]calendar.Time
}

// drafts gathers the entries of a history in any format. They cannot become lines until the last is in: it may settle
// whether days or months come first, which folders hold the data, and how long a period is.
type drafts struct {
	name string
	// line says how far the reading has come. It is 0 for a folder.
	line  func() int
	opts  Options
	order orderEvidence

	// full holds the blocks that are complete. open is being filled, and objects holds its names so far.
	full    []block
	open    block
	objects []byte

	labels     labelSet
	pathReader dates.PathReader
	// wantsQuarters is set if a quarter in a path comes before its other dates.
	wantsQuarters bool

	modified modifiedColumn

	// lenient leaves out a path whose date is in doubt, and does not fail. doubt then holds the first such error.
	lenient bool
	doubt   error

	// seen counts the lines read so far, with those that are no files, such as headings.
	seen int
	// hasPaths and hasLabels say whether any period comes from a path, and whether any from a column.
	hasPaths, hasLabels bool
	manySources         bool

	// folders counts the objects that only stand for a folder.
	folders int
	// byStatus counts the drafts of each status, once settle has run.
	byStatus        [statusCount]sample
	notes, warnings []string
}

func newDrafts(name string, line func() int, opts Options) *drafts {
	order := orderEvidence{flag: orderFlags[opts.DateOrder]}
	return &drafts{
		name:          name,
		line:          line,
		opts:          opts,
		order:         order,
		labels:        labelSet{keepMinutes: opts.Every.InMinutes()},
		wantsQuarters: opts.Every == calendar.Quarterly,
		modified:      modifiedColumn{order: order},
	}
}

// errorf returns an error that names the history and, unless it is 0, a line of it.
func (d *drafts) errorf(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", d.name, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s: line %d: %w", d.name, line, fmt.Errorf(format, args...))
}

// cellError puts a cell in front of an error that has no subject, such as "is not a period".
func (d *drafts) cellError(at cell, err error) error {
	return d.errorf(at.line, "%s %w", at, err)
}

func (d *drafts) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *drafts) warnf(format string, args ...any) {
	d.warnings = append(d.warnings, d.name+": "+fmt.Sprintf(format, args...))
}

func (d *drafts) noteLeftOut(s sample, noun, why string) {
	d.notes = s.appendNote(d.notes, noun, why)
}

func (d *drafts) noteUndated() {
	d.noteLeftOut(d.byStatus[undated], "file", "with no date in the path")
	d.noteLeftOut(d.byStatus[twoDates], "file", "with two dates in the path")
}

// count counts one more line, and fails past the limit.
func (d *drafts) count() error {
	d.seen++
	if d.seen > MaxLines {
		return d.errorf(d.line(),
			"the history is longer than the limit of 10 million lines: keep fewer periods or sources in it")
	}
	return nil
}

// readTime reads a time of arrival.
func (d *drafts) readTime(column, text string) (dates.Stamp, error) {
	stamp, err := dates.ParseTime(text)
	if err == nil && stamp.Order != dates.NoOrder {
		err = d.order.note(stamp, cell{line: d.line(), column: column, text: text})
	}
	if err != nil {
		return dates.Stamp{}, d.cellError(cell{line: d.line(), column: column, text: text}, err)
	}
	return stamp, nil
}

// readLabel reads a cell of the column "period".
func (d *drafts) readLabel(text string) (*label, error) {
	stamp, err := dates.ParseLabel(text)
	if err == nil {
		err = stamp.CheckYear()
	}
	if err == nil && stamp.Order != dates.NoOrder {
		err = d.order.note(stamp, cell{line: d.line(), column: "period", text: text})
	}
	if err == nil {
		stamp, err = stamp.ResolveZoneName(d.opts.Zone)
	}
	if err != nil {
		return nil, d.cellError(cell{line: d.line(), column: "period", text: text}, err)
	}
	return d.labels.find(dates.Label{Stamp: stamp}), nil
}

// add keeps an entry as a draft, and counts its line.
func (d *drafts) add(e *entry) error {
	if e.label == nil && isFolderObject(e.object) {
		d.folders++
		return d.count()
	}
	if len(d.open.drafts) == cap(d.open.drafts) {
		d.nextBlock()
	}

	b := &d.open
	if e.at.Order == dates.EitherFirst {
		b.swapped[len(b.drafts)] = calendar.TimeOf(calendar.Instant(e.at.WithMonthFirst(), d.opts.ListingZone))
	}
	if e.modified.Order == dates.EitherFirst {
		b.swappedModified[len(b.drafts)] = d.modifiedTime(e.modified.WithMonthFirst())
	}
	b.drafts = append(b.drafts, draft{
		at:         calendar.TimeOf(calendar.Instant(e.at, d.opts.ListingZone)),
		modified:   d.modifiedTime(e.modified),
		rows:       e.rows,
		bytes:      e.bytes,
		chunks:     e.chunks,
		source:     e.source,
		label:      e.label,
		objectSize: int32(len(e.object)),
		line:       int32(d.line()),
		fromPath:   e.label == nil,
		local:      !e.at.Zoned,
		byLoadTime: e.byLoadTime,
	})
	d.objects = append(d.objects, e.object...)

	d.hasPaths = d.hasPaths || e.label == nil
	d.hasLabels = d.hasLabels || e.label != nil
	d.manySources = d.manySources || e.source > 0
	return d.count()
}

func (d *drafts) nextBlock() {
	d.open.objects = string(d.objects)
	d.objects = d.objects[:0]
	d.full = append(d.full, d.open)
	d.open = block{
		drafts:          make([]draft, 0, blockSize),
		swapped:         map[int]calendar.Time{},
		swappedModified: map[int]calendar.Time{},
	}
}

// all yields each draft with its object's name. It covers the last block only once settle has closed that.
func (d *drafts) all() iter.Seq2[*draft, string] {
	return func(yield func(*draft, string) bool) {
		for _, b := range d.full {
			objects := b.objects
			for i := range b.drafts {
				size := b.drafts[i].objectSize
				if !yield(&b.drafts[i], objects[:size]) {
					return
				}
				objects = objects[size:]
			}
		}
	}
}

// settle gives each draft its period or a reason to be left out. It returns the length of period that the labels show.
func (d *drafts) settle() (calendar.Every, error) {
	d.nextBlock()
	if d.hasPaths {
		d.placePaths()
	}
	if err := d.checkPathLabels(); err != nil {
		return "", err
	}
	if err := d.settleOrder(); err != nil {
		return "", err
	}
	d.settleModified()
	every := d.settleLength()

	for draft, object := range d.all() {
		d.byStatus[draft.status].add(object)
	}
	return every, nil
}

// settleOrder puts the month first in every date that reads both ways, if the file or the flag says so.
func (d *drafts) settleOrder() error {
	monthFirst, doubtful := d.order.settle()
	if doubtful.text != "" {
		return d.refuse(d.ambiguous(doubtful), func(l *label) bool { return l.Order == dates.EitherFirst && !l.Dotted })
	}
	if !monthFirst {
		return nil
	}

	for _, l := range d.labels.all {
		l.Stamp = l.WithMonthFirst()
		l.Finer = l.Finer.WithMonthFirst()
	}
	for _, b := range d.full {
		for i, at := range b.swapped {
			b.drafts[i].at = at
		}
	}
	return nil
}

func (d *drafts) ambiguous(doubtful cell) error {
	return d.errorf(doubtful.line, "%s is ambiguous: the day or the month could be first, and no other line "+
		"settles it: give --date-order dmy or --date-order mdy", doubtful)
}

// history turns the drafts that settle has kept into the lines of one source.
func (d *drafts) history(format string, every calendar.Every) *History {
	h := &History{Lines: make([]Line, 0, d.byStatus[kept].count), Sources: []string{""}, Every: every, Format: format}
	local := 0
	for draft, object := range d.all() {
		if draft.status != kept {
			continue
		}
		h.Lines = append(h.Lines, Line{
			At: draft.at, Modified: draft.modified, Period: draft.label.start, Object: object,
			Rows: draft.rows, Bytes: draft.bytes, Chunks: draft.chunks, Source: draft.source,
		})
		if draft.local {
			local++
		}
	}
	h.intervals = d.intervals(every)

	if local > 0 {
		h.Notes = append(h.Notes, fmt.Sprintf(
			"%s with no offset read in %s: if the clock was in another zone, give --listing-timezone",
			words.Count(local, "time"), d.opts.ListingZone))
	}
	d.noteUndated()
	d.noteLeftOut(d.byStatus[sideFile], "side file", "with no data")
	h.Notes = append(h.Notes, d.notes...)
	h.Warnings = d.warnings
	h.BadModified = d.modified.problem
	return h
}
