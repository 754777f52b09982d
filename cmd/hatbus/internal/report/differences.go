package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"

	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/internal/words"
)

// sortedBytes is about how much of a list of differences is sorted at a time.
const sortedBytes = 24 << 20

// Differences writes every difference as CSV. They come in no useful order, so it sorts as many at a time as fit in memory.
type Differences struct {
	writer  *csv.Writer
	pending []*reconcile.Difference
	size    int
}

// NewDifferences writes nothing yet.
func NewDifferences(to io.Writer) *Differences { return &Differences{writer: csv.NewWriter(to)} }

// Begin writes the header, with the names of the key's columns.
func (l *Differences) Begin(key []string) error {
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
	return l.Close()
}

// Close writes what is pending.
func (l *Differences) Close() error {
	slices.SortFunc(l.pending, (*reconcile.Difference).Compare)
	for _, d := range l.pending {
		line := slices.Concat([]string{string(d.Kind), d.Partition}, d.Key, []string{d.Column, valueIn(d, d.Left), valueIn(d, d.Right), string(d.Cause)})
		if err := l.write(line); err != nil {
			return err
		}
	}
	l.pending, l.size = nil, 0
	l.writer.Flush()
	return l.writer.Error()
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
