// Package merge is the sink's adapter to real databases: it stages the rows of "hatbus sync" and merges them into their tables.
// Only that command can wire it, since all that it takes and gives is internal.
package merge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// database is what PostgreSQL and SQLite do in ways of their own. All other SQL here is common to both.
type database interface {
	Identity() transfer.Identity
	Close()
	// exec returns how many rows the last statement changed.
	exec(ctx context.Context, statements string) (int64, error)
	ask(ctx context.Context, query string, arguments ...string) ([][]string, error)
	syntax() syntax

	// place names the table that a load goes to.
	place(ctx context.Context, l *transfer.Load, o *transfer.Options) (location.Relation, error)
	// lock waits a moment for another sync to let go of a table, and reports whether it did.
	lock(ctx context.Context, r location.Relation) (bool, error)
	// setUp runs the statement that creates a schema's state table.
	setUp(ctx context.Context, schema, create string) error
	// columns returns nil if there is no such table.
	columns(ctx context.Context, r location.Relation) ([]column, error)
	// admit checks that a table can be written, and says how its rows are to come.
	admit(ctx context.Context, t *table) error
	// bind says how a source's column gets into the target's, and gives that a type if it is lacking.
	bind(ctx context.Context, l *transfer.Load, from transfer.Column, into *column) error
	// fill adds rows to a table whose columns these are, and returns how many. direct says that it is the target itself, and new.
	fill(ctx context.Context, t *table, name string, columns []column, direct bool, next frames) (int64, error)
}

// syntax holds the statements that differ, as formats.
type syntax struct {
	begin string
	// survey prepares a stage for joins. It takes the stage, and its key columns.
	survey string
	empty  string
	// impatient takes a statement that must not wait long for a lock, since new readers would queue behind it.
	impatient string
	// override lets an insert set an identity column.
	override string
	// keyLast says to build the key of a new table after its rows.
	keyLast bool
	// differ says whether two lists of values are not the very same.
	differ func(a, b []string) string
}

// frames gives the frames of one table's rows, and then io.EOF.
type frames func() (transfer.Frame, error)

type target struct {
	database
	*transfer.Options
	// locked holds the tables that this sync has to itself, and tables those of the round in hand.
	locked []string
	tables []*table
	// pending is the room that the changes not yet staged take.
	pending int
}

// Open connects to a target. It creates a SQLite file that is not there.
func Open(ctx context.Context, where string, options *transfer.Options) (_ transfer.Target, err error) {
	t := &target{Options: options}
	if path, ok := strings.CutPrefix(where, "sqlite:"); ok {
		t.database, err = openSQLite(ctx, path)
	} else {
		t.database, err = openPostgres(ctx, where)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *target) Inspect(ctx context.Context, loads []*transfer.Load) (err error) {
	t.tables, t.pending = nil, 0
	for i, l := range loads {
		if l.Target, err = t.place(ctx, l, t.Options); err != nil {
			return err
		}
		same := func(other *table) bool { return other.Target.SQL() == l.Target.SQL() }
		switch at := slices.IndexFunc(t.tables, same); {
		case strings.EqualFold(l.Target.Name, location.StateTable):
			return fmt.Errorf("the table %s holds the state of sync: choose another name with --target-table", l.Target)
		case at >= 0:
			return fmt.Errorf("%s and %s would both go to the table %s: sync one of them apart, with --target-table", loads[at].Relation, l.Relation, l.Target)
		case !slices.Contains(t.locked, l.Target.SQL()):
			if free, err := t.lock(ctx, l.Target); err != nil {
				return fmt.Errorf("cannot lock %s in the target: %w", l.Target, err)
			} else if !free {
				return fmt.Errorf("another sync is loading %s: %w", l.Target, transfer.ErrBusy)
			}
			t.locked = append(t.locked, l.Target.SQL())
		}
		next := &table{Load: l, options: t.Options, db: t.database}
		next.rows.name, next.keys.name = fmt.Sprint("hatbus_rows_", i), fmt.Sprint("hatbus_keys_", i)
		if err := next.inspect(ctx); err != nil {
			return err
		}
		t.tables = append(t.tables, next)
	}
	return nil
}

func (t *target) Write(ctx context.Context, from *transfer.Reader) error {
	for _, table := range t.tables {
		if err := table.setUp(ctx); err != nil {
			return err
		}
	}
	if _, err := t.exec(ctx, t.syntax().begin); err != nil {
		return fmt.Errorf("cannot write to the target: %w", err)
	}
	for {
		frame, err := from.Next()
		if err != nil {
			return err
		}
		switch table := t.tables[frame.Table]; frame.Kind {
		case transfer.Done:
			return t.commit(ctx, frame.Data)
		case transfer.Rows, transfer.Keys:
			err = table.failure(table.receive(ctx, frame.Kind, untilEnd(from)))
		case transfer.Truncate:
			err = table.failure(table.truncate(ctx))
		default:
			if t.pending += table.changes.add(table.Load, frame); t.pending > maxPending {
				err = t.settle(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

func untilEnd(from *transfer.Reader) frames {
	return func() (transfer.Frame, error) {
		frame, err := from.Next()
		if err == nil && frame.Kind == transfer.End {
			return frame, io.EOF
		}
		return frame, err
	}
}

// settle merges all that has come. Deletes go first and from the last table up, so foreign keys hold if parents are named first.
func (t *target) settle(ctx context.Context) error {
	t.pending = 0
	for _, table := range slices.Backward(t.tables) {
		if err := table.stageChanges(ctx); err != nil {
			return table.failure(err)
		}
		if err := table.remove(ctx); err != nil {
			return table.failure(err)
		}
	}
	for _, table := range t.tables {
		if err := table.put(ctx); err != nil {
			return table.failure(err)
		}
	}
	return nil
}

func (t *target) commit(ctx context.Context, data []byte) error {
	var states []json.RawMessage
	if err := errors.Join(json.Unmarshal(data, &states), t.settle(ctx)); err != nil {
		return err
	}
	for i, table := range t.tables {
		if err := table.finish(ctx, states[i]); err != nil {
			return table.failure(err)
		}
	}
	// Once it is asked for, a commit is seen through.
	if _, err := t.exec(context.WithoutCancel(ctx), "COMMIT"); err != nil {
		return fmt.Errorf("cannot commit to the target: %w; %w", err, transfer.ErrUncertain)
	}
	return nil
}
