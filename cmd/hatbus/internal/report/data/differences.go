package data

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
)

// sortedBytes is about how much of a list of differences is sorted at a time.
const sortedBytes = 24 << 20

// Differences writes every difference as CSV. They come in no useful order, so it sorts as many at a time as fit in memory.
type Differences struct {
	writer  *csv.Writer
	pending []*reconcile.Difference
	size    int
	// keyWidth is the number of the key's columns.
	keyWidth int
}

// NewDifferences writes nothing yet.
func NewDifferences(to io.Writer) *Differences { return &Differences{writer: csv.NewWriter(to)} }

// Begin writes the header, with the names of the key's columns.
func (l *Differences) Begin(key []string) error {
	l.keyWidth = len(key)
	return l.write(slices.Concat([]string{"difference", "partition"}, key, []string{"column", "left", "right", "cause"}))
}

// Add keeps d.
func (l *Differences) Add(d *reconcile.Difference) error {
	const overhead = 256
	l.pending, l.size = append(l.pending, d), l.size+overhead+len(valueIn(d, d.Left))+len(valueIn(d, d.Right))
	for _, value := range d.Key {
		l.size += len(value)
	}
	if l.size < sortedBytes {
		return nil
	}
	return l.writePending()
}

// End writes what is pending, and then a line for each thing that the comparison does not cover.
func (l *Differences) End(r *reconcile.Result) error {
	if err := l.writePending(); err != nil {
		return err
	}

	for _, omission := range r.NotCovered {
		columns := strings.Join(omission.Columns, ", ")
		line := slices.Concat([]string{"not_covered", ""}, make([]string, l.keyWidth),
			[]string{columns, omission.Text, "", string(omission.Kind)})
		if err := l.write(line); err != nil {
			return err
		}
	}
	l.writer.Flush()
	return l.writer.Error()
}

func (l *Differences) writePending() error {
	slices.SortFunc(l.pending, (*reconcile.Difference).Compare)
	for _, d := range l.pending {
		line := slices.Concat([]string{string(d.Kind), d.Partition}, d.Key,
			[]string{d.Column, valueIn(d, d.Left), valueIn(d, d.Right), string(d.Cause)})
		if err := l.write(line); err != nil {
			return err
		}
	}
	l.pending = nil
	l.size = 0
	return nil
}

// valueIn writes a changed cell's NULL as \N, to tell it from the empty text.
func valueIn(d *reconcile.Difference, value *string) string {
	switch {
	case value != nil:
		return *value
	case d.Kind == reconcile.Changed:
		return `\N`
	}
	return ""
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

func (l *Differences) write(line []string) error {
	for i, text := range line {
		if safe := words.Cell(text); safe != text && !negativeNumber.MatchString(text) {
			line[i] = safe
		}
	}
	return l.writer.Write(line)
}
