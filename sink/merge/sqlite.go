package merge

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

type sqliteFile struct {
	db *sql.DB
	// conn is the one connection, which has the transaction and the stages.
	conn     *sql.Conn
	identity transfer.Identity
	locks    []*flock.Flock
}

func openSQLite(ctx context.Context, path string) (_ database, err error) {
	if path == "" {
		return nil, errors.New("sqlite: names no file: write sqlite:PATH")
	}
	settings := "_pragma=cache_size(-16384)"
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		// In this mode a load keeps no reader waiting.
		settings += "&_pragma=journal_mode(wal)"
	}
	s := &sqliteFile{}
	if s.db, err = location.ConnectSQLite(path, settings); err != nil {
		return nil, err
	}
	if s.conn, err = s.db.Conn(ctx); err == nil {
		s.identity, err = transfer.IdentifyFile(path)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open sqlite:%s: %w; check that it is a SQLite database, and that its folder exists and is yours to write in", path, err)
	}
	return s, nil
}

func (s *sqliteFile) Identity() transfer.Identity { return s.identity }

// Close rolls back what has not been committed. What has been is safe whatever these calls return.
func (s *sqliteFile) Close() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	_ = s.db.Close()
	for _, lock := range s.locks {
		_, _ = os.Remove(lock.Path()), lock.Close()
	}
}

func (s *sqliteFile) syntax() syntax {
	return syntax{
		begin: "BEGIN IMMEDIATE", survey: "CREATE INDEX IF NOT EXISTS %[1]s_key ON %[1]s (%[2]s)", empty: "DELETE FROM %s", impatient: "%s",
		differ: func(a, b []string) string {
			var left, right []string
			for i := range a {
				left, right = append(left, a[i]+" COLLATE BINARY, typeof("+a[i]+")"), append(right, b[i]+", typeof("+b[i]+")")
			}
			return "(" + strings.Join(left, ", ") + ") IS NOT (" + strings.Join(right, ", ") + ")"
		},
	}
}

func sqliteCode(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code()
	}
	return codes.SQLITE_OK
}

func advise(err error) error {
	switch sqliteCode(err) & 0xff {
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		return fmt.Errorf("%w; make room on the disks of the target and of temporary files, and run again", err)
	case codes.SQLITE_BUSY:
		return fmt.Errorf("%w; run again when the program that uses the target has finished", err)
	}
	return err
}

func (s *sqliteFile) exec(ctx context.Context, statements string) (int64, error) {
	result, err := s.conn.ExecContext(ctx, statements)
	if err != nil {
		return 0, advise(err)
	}
	return result.RowsAffected()
}

func (s *sqliteFile) ask(ctx context.Context, query string, arguments ...string) (all [][]string, err error) {
	var values []any
	for _, argument := range arguments {
		values = append(values, argument)
	}
	rows, err := s.conn.QueryContext(ctx, query, values...)
	if err != nil {
		return nil, advise(err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		cells, into, row := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range into {
			into[i] = &cells[i]
		}
		err = rows.Scan(into...)
		for i, cell := range cells {
			row[i] = cell.String
		}
		all = append(all, row)
	}
	return all, advise(cmp.Or(err, rows.Err()))
}

func (s *sqliteFile) place(ctx context.Context, l *transfer.Load, o *transfer.Options) (location.Relation, error) {
	r := location.Relation{Schema: "main", Name: cmp.Or(o.TargetTable, l.Name), Visible: true}
	if o.TargetSchema != "" {
		return r, errors.New("--target-schema: SQLite has no schemas, so leave it out")
	}
	rows, err := s.ask(ctx, "SELECT name FROM main.sqlite_schema WHERE name = $1 COLLATE NOCASE", r.Name)
	if err != nil {
		return r, fmt.Errorf("cannot read the target: %w", err)
	} else if len(rows) > 0 {
		r.Name = rows[0][0]
	}
	return r, nil
}

// lock takes a file beside the database. Its last holder may have removed the very file that was opened.
func (s *sqliteFile) lock(_ context.Context, r location.Relation) (bool, error) {
	for {
		lock := flock.New(s.identity.Lasting + "-hatbus-" + transfer.Digest(strings.ToLower(r.Name)) + ".lock")
		if free, err := lock.TryLock(); !free {
			return false, err
		}
		locked, err := lock.Stat()
		if current, gone := os.Stat(lock.Path()); err == nil && gone == nil && os.SameFile(locked, current) {
			s.locks = append(s.locks, lock)
			return true, nil
		}
		if err := errors.Join(err, lock.Close()); err != nil {
			return false, err
		}
	}
}

func (s *sqliteFile) setUp(ctx context.Context, _, create string) error {
	_, err := s.exec(ctx, create)
	return err
}

func (s *sqliteFile) columns(ctx context.Context, r location.Relation) (columns []column, err error) {
	rows, err := s.ask(ctx, "SELECT name, type, hidden > 1 FROM pragma_table_xinfo($1, 'main') WHERE hidden <> 1 ORDER BY cid", r.Name)
	for _, row := range rows {
		columns = append(columns, column{name: row[0], typ: declaration(row[1]), generated: row[2] == "1"})
	}
	return columns, err
}

func (s *sqliteFile) admit(context.Context, *table) error { return nil }

func (s *sqliteFile) fill(ctx context.Context, t *table, name string, columns []column, direct bool, next frames) (count int64, err error) {
	insert, err := s.conn.PrepareContext(ctx, "INSERT INTO "+name+" VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")") //nolint:gosec // the name is quoted
	if err != nil {
		return 0, advise(err)
	}
	defer insert.Close()
	var cells []transfer.Cell
	// The driver starts a goroutine for each statement that can be cancelled. The frames end with ctx.
	values, uncancelled := make([]any, len(columns)), context.Background()
	for ; ; count++ {
		frame, err := next()
		if errors.Is(err, io.EOF) {
			return count, nil
		} else if err != nil {
			return 0, err
		}
		cells = transfer.Cells(cells[:0], frame.Data)
		for i, cell := range cells {
			if values[i], err = columns[i].value(cell); err != nil {
				return 0, err
			}
		}
		// SQLite would put a new number in the place of an integer key that is NULL.
		if direct && slices.ContainsFunc(t.Key, func(i int) bool { return values[i] == nil }) {
			return 0, fmt.Errorf("the source's key %s is NULL in a row; %w", t.list(t.Key, named), errBadKey)
		}
		if _, err := insert.ExecContext(uncancelled, values...); sqliteCode(err)&0xff == codes.SQLITE_CONSTRAINT {
			return 0, fmt.Errorf("%w; %w", err, errBadKey)
		} else if err != nil {
			return 0, advise(err)
		}
	}
}
