// Package syncing wires a sync: the producer reads the source, the bus carries the rows, and the sink merges them into the target.
package syncing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/internal/transfer"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/producer/extract"
	"github.com/hatbus/hatbus/sink/merge"
)

// Sync keeps some tables of a target equal to those of a source, a round at a time.
type Sync struct {
	transfer.Options
	Source, Target string
	Tables         []string
	Queue          *bus.Queue
	// Progress is told how many rows of a round have been read.
	Progress func(rows int)

	// These are nil until a round needs them, and again after one has failed.
	source transfer.Source
	target transfer.Target
}

// Result is what a round did.
type Result struct {
	Tables []Table `json:"tables"`
	// Slot is set under the log method.
	Slot    *Slot   `json:"slot,omitempty"`
	Seconds float64 `json:"-"`
}

// Table is what a round did with one table. Written counts the rows that were inserted or really changed.
type Table struct {
	Table   string      `json:"table"`
	Target  string      `json:"target"`
	Method  plan.Method `json:"method"`
	Read    int64       `json:"read"`
	Written int64       `json:"written"`
	Deleted int64       `json:"deleted"`
	// Whole says that every row was read.
	Whole bool     `json:"whole"`
	Notes []string `json:"notes"`
	// Verified is set by --verify.
	Verified *reconcile.Result `json:"verified,omitempty"`
}

// Slot is a replication slot, and how much of the source's log it holds back.
type Slot struct {
	Name          string `json:"name"`
	RetainedBytes int64  `json:"retained_bytes"`
	Removed       bool   `json:"removed,omitempty"`
}

// Close ends the connections, and lets other syncs at the tables.
func (s *Sync) Close() {
	s.Rest()
	if s.target != nil {
		s.target.Close()
	}
	s.target = nil
}

// Rest leaves the source alone until the next round. A server cannot shut down while it waits for a reader of its log.
func (s *Sync) Rest() {
	if s.source != nil {
		s.source.Close()
	}
	s.source = nil
}

// Round loads what has changed, in one transaction of the target.
func (s *Sync) Round(ctx context.Context) (*Result, error) {
	const tries = 3
	var again error
	for try := 1; ; try++ {
		result, err := s.round(ctx, again)
		if err == nil {
			s.Verify, s.Resync = false, false
			return result, nil
		}
		s.Close()
		if again = transfer.ErrMissed; errors.Is(err, transfer.ErrReshaped) {
			again = transfer.ErrReshaped
		}
		if !errors.Is(err, again) || try == tries {
			return nil, err
		}
	}
}

func (s *Sync) round(ctx context.Context, again error) (*Result, error) {
	started := time.Now()
	loads, err := s.describe(ctx, func(table string) (*transfer.Load, error) { return s.source.Describe(ctx, table) })
	if err == nil {
		err = s.decide(loads, again)
	}
	if err == nil {
		err = s.release(ctx, loads, func(l *transfer.Load) *transfer.State { return l.Saved })
	}
	if err != nil {
		return nil, err
	}
	if err = s.source.Begin(ctx, loads, s.Verify); err == nil {
		err = s.carry(ctx, loads, s.source.Read)
	}
	if errors.Is(err, transfer.ErrUncertain) {
		return nil, err
	} else if err != nil {
		return nil, errors.Join(err, s.source.Abandon(context.WithoutCancel(ctx)))
	}

	result := &Result{}
	for _, l := range loads {
		t := Table{l.String(), l.Target.String(), s.Method, l.Read, l.Written, l.Deleted, l.Whole, append([]string{}, l.Notes...), nil}
		if s.Verify {
			if t.Verified, err = s.verify(ctx, l); err != nil {
				return nil, fmt.Errorf("%s was loaded, but cannot be verified: %w", l.Target, err)
			}
		}
		result.Tables = append(result.Tables, t)
	}
	retained, err := s.source.End(ctx, loads)
	if err == nil {
		err = s.release(ctx, loads, func(l *transfer.Load) *transfer.State { return &l.Next })
	}
	if err != nil {
		return nil, fmt.Errorf("the rows were loaded, but: %w", err)
	}
	if result.Seconds = time.Since(started).Seconds(); s.Method == plan.Log {
		result.Slot = &Slot{Name: loads[0].Next.Slot, RetainedBytes: retained}
	}
	return result, nil
}

// describe asks the source before it opens the target, so that a source which will not do leaves no trace there.
func (s *Sync) describe(ctx context.Context, describe func(table string) (*transfer.Load, error)) (loads []*transfer.Load, err error) {
	if s.source == nil {
		if s.source, err = extract.Open(ctx, s.Source, &s.Options); err != nil {
			return nil, err
		}
	}
	for _, table := range s.Tables {
		l, err := describe(table)
		if err != nil {
			return nil, err
		}
		loads = append(loads, l)
	}
	if s.target == nil {
		if s.target, err = merge.Open(ctx, s.Target, &s.Options); err != nil {
			return nil, err
		}
	}
	same := s.source.Identity() == s.target.Identity()
	if same && !location.IsPostgres(s.Source) {
		return nil, errors.New("the source and the target are one file: name another file as the target")
	}
	if err := s.target.Inspect(ctx, loads); err != nil {
		return nil, err
	}
	for _, from := range loads {
		for _, to := range loads {
			if same && from.SQL() == to.Target.SQL() {
				return nil, fmt.Errorf("%s would be both a source and a target: name another with --target-table or --target-schema", from.Relation)
			}
		}
	}
	return loads, nil
}

// carry sends what read writes, and then the states, over the bus to the target.
func (s *Sync) carry(ctx context.Context, loads []*transfer.Load, read func(context.Context, []*transfer.Load, *transfer.Writer) error) error {
	return s.Queue.Carry(ctx, func(ctx context.Context, to io.Writer) error {
		frames := transfer.NewWriter(to, s.Progress)
		if err := read(ctx, loads, frames); err != nil {
			return err
		}
		return frames.Finish(loads)
	}, func(ctx context.Context, from io.Reader) error { return s.target.Write(ctx, transfer.NewReader(from)) })
}

// verify compares the columns that were loaded with the snapshot that they were loaded from.
func (s *Sync) verify(ctx context.Context, l *transfer.Load) (*reconcile.Result, error) {
	snapshot, err := s.source.Snapshot(ctx, l)
	if err != nil {
		return nil, err
	}
	var tables [2]location.Table
	options := reconcile.Options{Key: l.Next.Key, Zone: time.UTC, Progress: s.Progress}
	for side, reading := range []location.Options{snapshot, {Table: l.Target.SQL()}} {
		if tables[side], err = location.Open(ctx, [...]string{s.Source, s.Target}[side], reading); err != nil {
			return nil, err
		}
		defer tables[side].Close()
		for _, c := range tables[side].Schema().Columns {
			if words.Index(l.Names(l.All()), c.Name) < 0 {
				options.Ignore = append(options.Ignore, c.Name)
			}
		}
	}
	return reconcile.Compare(ctx, tables, options)
}
