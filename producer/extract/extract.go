// Package extract is the producer's adapter to real databases: it reads the tables that "hatbus sync" loads.
// Only that command can wire it, since all that it takes and gives is internal.
package extract

import (
	"context"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
)

// Open connects to a source.
func Open(ctx context.Context, where string, options *transfer.Options) (transfer.Source, error) {
	if path, ok := strings.CutPrefix(where, "sqlite:"); ok {
		return openSQLite(path, options)
	}
	return openPostgres(ctx, where, options)
}

// chooseColumns settles the key and the cursor, and starts the load's next state.
func chooseColumns(l *transfer.Load, o *transfer.Options, primary []string) (err error) {
	if l.Key, err = l.Find("the primary key", primary); o.Key != nil {
		l.Key, err = l.Find("--key", o.Key)
	}
	if err != nil {
		return err
	}
	if l.Key == nil && o.Method != plan.Full {
		return fmt.Errorf("%s has no primary key, so a changed row could not be found again: name its key with --key, or use --method full, or run:\nALTER TABLE %s ADD PRIMARY KEY (…);",
			l.Relation, l.SQL())
	}
	l.Cursor, err = l.Find("--cursor", o.Cursor)
	l.Next.Method, l.Next.Key, l.Next.Cursor = o.Method, l.Names(l.Key), l.Names(l.Cursor)
	return err
}

// quoted returns the names of some columns as SQL, each through a format.
func quoted(l *transfer.Load, columns []int, format string) []string {
	names := l.Names(columns)
	for i, name := range names {
		names[i] = fmt.Sprintf(format, location.Quote(name))
	}
	return names
}

// query is one read of a snapshot.
type query struct {
	load    *transfer.Load
	table   int
	kind    transfer.Kind
	columns []int
	// cursor is nil unless the read follows one.
	cursor *cursor
}

// readSnapshot writes each load's rows, after its keys if deletes are looked for.
func readSnapshot(loads []*transfer.Load, cursors map[*transfer.Load]*cursor, to *transfer.Writer, read func(query) error) error {
	for i, l := range loads {
		queries := []query{{l, i, transfer.Rows, l.All(), cursors[l]}}
		if l.Prune && !l.Whole {
			queries = []query{{l, i, transfer.Keys, l.Key, nil}, queries[0]}
		}
		for _, q := range queries {
			err := to.Write(q.kind, i, nil)
			if err == nil {
				err = read(q)
			}
			if err == nil {
				err = to.Write(transfer.End, i, nil)
			}
			if err != nil {
				return fmt.Errorf("cannot read %s from the source: %w", l.Relation, err)
			}
		}
		if c := cursors[l]; c != nil {
			c.advance(l)
		}
	}
	return nil
}

// count notes a row, unless it is only a key.
func (q query) count(to *transfer.Writer, size int) error {
	if q.kind == transfer.Keys {
		return nil
	}
	return to.Count(q.load, size)
}
