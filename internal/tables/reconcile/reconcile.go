// Package reconcile proves two tables equal, or says which rows differ and why.
//
// Each side is read once. For each row a small entry (the hash of its key, its
// own hash, its place) goes to sorted runs in a temporary file. Merging the two
// sides' runs finds the keys that differ, and only their rows are read again:
// from a plain text file where they lie, and else from a temporary copy.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/text/words"
)

// The sides of a comparison.
const (
	left, right = 0, 1
)

var sideNames = [...]string{"left", "right"}

// Options say how to compare. Errors call each by its flag.
type Options struct {
	// Key is taken from a primary key if it is empty. With none, the tables are bags of rows.
	Key []string
	// Map renames columns: from the first name to the second.
	Map    [][2]string
	Ignore []string
	// Types overrides what the tables declare.
	Types []Typing

	// Partition names a column, and By is "", "day" or "month". From and To are labels, both included.
	Partition, By, From, To string
	// A key that either side stamped in ChangedAt after Cutoff is late. MaxLate is the share of rows that may be.
	ChangedAt, Cutoff string
	MaxLate           float64

	Zone *time.Location
	// Null, Comma and DateOrder say how text files spell NULL, decimals and dates.
	Null      *string
	Comma     bool
	DateOrder string
	// IgnoreLineEnds takes CRLF, CR and LF inside a cell for the same.
	IgnoreLineEnds bool

	TempDir string
	// Begin is told the names of the key's columns, before Each is told of every difference. Either may be nil.
	Begin func(key []string) error
	Each  func(*Difference) error
	// Progress is told how many rows have been read, or nil.
	Progress func(rows int)
}

// Typing gives a column a type.
type Typing struct {
	Column string
	Type   canon.Type
}

// Compare reads both tables to their ends. If it returns no error, it has seen every row.
func Compare(ctx context.Context, tables [2]engine.Table, options Options) (_ *Result, err error) {
	l, err := newLayout([2]*engine.Schema{tables[left].Schema(), tables[right].Schema()}, &options)
	if err != nil {
		return nil, err
	}
	l.neutralise(tables)

	var sides [2]*side
	for i := range sides {
		if sides[i], err = newSide(l, i); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, sides[i].close()) }()
	}
	if err := scanBoth(ctx, tables, sides); err != nil {
		return nil, err
	}
	if err := refuseGuesses(sides); err != nil {
		return nil, err
	}

	j := newJoin(l, sides)
	if options.Begin != nil {
		if err := options.Begin(j.result.Key); err != nil {
			return nil, err
		}
	}
	if err := j.run(ctx); err != nil {
		return nil, err
	}
	return j.finish(slices.Concat(tables[left].Notes(), tables[right].Notes()))
}

func scanBoth(ctx context.Context, tables [2]engine.Table, sides [2]*side) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var (
		scans    sync.WaitGroup
		progress sync.Mutex
		total    int
	)
	const step = 1 << 12
	for i, s := range sides {
		scans.Go(func() {
			s.place = tables[i].Place
			s.again, _ = tables[i].(engine.Revisitor)
			err := tables[i].Scan(ctx, s.reads, func(cells [][]byte) error {
				if s.read++; s.read%step == 0 && s.Progress != nil {
					progress.Lock()
					total += step
					s.Progress(total)
					progress.Unlock()
				}
				return s.take(cells)
			})
			if err == nil {
				err = s.seal()
			}
			if err != nil {
				cancel(err)
			}
		})
	}
	scans.Wait()
	return context.Cause(ctx)
}

// finish adds what takes both sides whole. The notes say what was left out in reading them.
func (j *join) finish(notes []string) (*Result, error) {
	r := j.result
	if err := j.describePartitions(); err != nil {
		return nil, err
	}
	j.describeColumns()
	r.Findings = j.findings.sorted()
	r.Samples = j.samples.sorted()

	larger := max(j.sides[left].inRange, j.sides[right].inRange)
	r.Left.Outside = j.sides[left].read - j.sides[left].inRange
	r.Right.Outside = j.sides[right].read - j.sides[right].inRange
	if outside := r.Left.Outside + r.Right.Outside; larger == 0 && outside > 0 {
		return nil, fmt.Errorf("none of the %s lies within --from and --to, so there is nothing to compare: check the labels",
			words.Count(outside, "row"))
	}

	r.TooLate = float64(r.Causes.Late) > j.MaxLate*float64(larger)*(1+1e-12)
	r.Equal = r.Differences.Rows() == 0 && !r.TooLate && len(r.Left.OnlyColumns)+len(r.Right.OnlyColumns) == 0
	for i := range r.Partitions {
		// The whole hashes have the last word, since the entries hold only half of each.
		r.Equal = r.Equal && r.Partitions[i].Equal
	}
	r.NotCovered = j.omissions(notes)

	r.Warnings = append(r.Warnings, notes...)
	warn := func(format string, args ...any) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...)) }
	if repeats := r.Differences.DuplicateKeys; repeats > 0 {
		warn("%s more than once on a side, such as %s; the rows of such a key were compared as a bag",
			words.Count(repeats, "key")+words.Pick(repeats, " occurs", " occur"), KeyText(r.Key, j.repeated))
	}
	if pairs := j.lineEndTwins.pairs(); pairs > 0 {
		warn("%s on the left and %s on the right differ only in line ends inside cells; --ignore-line-ends accepts that",
			words.Count(pairs, "row"), words.Number(pairs))
	}
	if larger == 0 {
		warn("both tables are empty, which proves little")
	}
	return r, nil
}
