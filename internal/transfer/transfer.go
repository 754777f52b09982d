// Package transfer is the vocabulary of sync: what is to be loaded, what a target
// remembers of it, and how rows travel from the producer to the sink.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/suggest"
	"github.com/hatbus/hatbus/internal/words"
)

// Options are the flags of the same names.
type Options struct {
	Method                    plan.Method
	Key, Cursor               []string
	Overlap                   Overlap
	TargetTable, TargetSchema string
	DeleteInsert, Deletes     bool
	Verify, Adopt, Resync     bool
	// Notify, if set, is told of a wait that may be long.
	Notify func(string)
}

// Overlap is how far before the saved position a watermark reads. With neither part, none was asked for.
type Overlap struct{ Microseconds, Count *int64 }

// Column is a column of a source table.
type Column struct {
	Name string
	// Type is as the source declares it. Plain is the nearest type that every PostgreSQL has, and that loses nothing.
	Type, Plain string
}

// Load is what one run does with one table. The source describes it, the target adds what it holds, and the wiring decides.
type Load struct {
	location.Relation
	Postgres bool
	Columns  []Column
	// Key and Cursor index Columns. Unique says that the source itself keeps the key unique and never NULL.
	Key, Cursor []int
	Unique      bool
	// Next is the state to save with the rows.
	Next State

	Target location.Relation
	// Saved is nil if the target has no state of the table.
	Saved *State
	// Filled says that the target has rows. Altered says that it lacks a column, or all the rows that the last run left.
	Filled, Altered bool
	// Binary says that the rows may come as PostgreSQL's binary COPY, in their plain types.
	Binary bool
	// Survey asks a SQLite source to fill in the plain types, which takes a look at every row.
	Survey bool

	// Whole says to read every row. Prune says to delete the keys that the source lacks.
	Whole, Prune bool

	Read, Written, Deleted int64
	// Both the producer and the sink add to Notes.
	Notes  []string
	noting sync.Mutex
}

// Note tells the user something of this load.
func (l *Load) Note(format string, args ...any) {
	l.noting.Lock()
	defer l.noting.Unlock()
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// Names returns the names of some columns.
func (l *Load) Names(columns []int) (names []string) {
	for _, i := range columns {
		names = append(names, l.Columns[i].Name)
	}
	return names
}

// All indexes every column.
func (l *Load) All() []int {
	all := make([]int, len(l.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}

// Find indexes the columns that a flag names.
func (l *Load) Find(flag string, names []string) (found []int, err error) {
	all := l.Names(l.All())
	for _, name := range names {
		at := words.Index(all, name)
		if at < 0 {
			return nil, fmt.Errorf("%s: %s has no column %q: %s", flag, l.Relation, name, suggest.Hint(name, all))
		}
		if !slices.Contains(found, at) {
			found = append(found, at)
		}
	}
	return found, nil
}

// Source is the producer's side. A round is Describe for each table, Begin, Read and End.
type Source interface {
	Identity() Identity
	// Describe checks that the method can read a table.
	Describe(ctx context.Context, table string) (*Load, error)
	// Begin fixes what Read will give: one snapshot, or a stretch of the log. With verify, Snapshot will be called.
	Begin(ctx context.Context, loads []*Load, verify bool) error
	// Read writes the rows, and moves each load's Next on.
	Read(ctx context.Context, loads []*Load, to *Writer) error
	// Snapshot says how to open a table as it stood at the end of what was read.
	Snapshot(ctx context.Context, of *Load) (location.Options, error)
	// End is told that the target has committed. It returns the bytes of log that a slot holds back.
	End(ctx context.Context, loads []*Load) (int64, error)
	// Abandon is told that the target has not committed and will not.
	Abandon(ctx context.Context) error
	// Release removes a slot and its publication, and reports whether there were any.
	Release(ctx context.Context, slot string) (bool, error)
	Close()
}

// Target is the sink's side.
type Target interface {
	Identity() Identity
	// Inspect keeps other syncs off the loads' tables until Close, and fills in what the target holds.
	Inspect(ctx context.Context, loads []*Load) error
	// Write applies the rows and saves the states that end them, all in one transaction.
	Write(ctx context.Context, from *Reader) error
	// Close rolls back what a Write that failed has left.
	Close()
}

var (
	// ErrReshaped says that a round is to be run again, from every row.
	ErrReshaped = errors.New("the source's table or its columns have changed")
	// ErrMissed says the same.
	ErrMissed = errors.New("the source has keys that no stamp told of")
	// ErrUncertain marks a failed commit, which may have taken effect all the same.
	ErrUncertain = errors.New("the commit was not confirmed, and the next run will find out whether it took effect")
	// ErrBusy marks a table that another sync holds.
	ErrBusy = errors.New("wait for it to end, or stop it")
)

// Passing reports whether an error is of a kind that goes away, as when a database restarts.
func Passing(err error) bool {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		// These are lost connections, deadlocks, shutdowns, too many clients, and a slot or a lock in use.
		return slices.ContainsFunc([]string{"08", "40", "57P", "53300", "55006", "55P03"}, func(code string) bool { return strings.HasPrefix(cause.Code, code) })
	}
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code()&0xff == codes.SQLITE_BUSY
	}
	_, broken := errors.AsType[*net.OpError](err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	return broken || unreachable || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, ErrBusy)
}
