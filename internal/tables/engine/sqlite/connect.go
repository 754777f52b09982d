package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

var errNoPath = errors.New("sqlite: names no file: write sqlite:PATH")

// Connect opens a database under the driver's settings. It waits a while for another program's lock.
func Connect(path, settings string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, engine.CannotOpen(path, err)
	}
	address := url.URL{
		Scheme:   "file",
		Path:     filepath.ToSlash(absolute),
		RawQuery: "_pragma=busy_timeout(10000)&" + settings,
	}
	return sql.Open("sqlite", address.String())
}

// connectToRead opens a database that exists, for reading only.
func connectToRead(ctx context.Context, path string) (*sql.DB, error) {
	if path == "" {
		return nil, errNoPath
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, engine.CannotOpen(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: write sqlite:PATH with the path of the database's own file",
			path)
	}

	// SQLite would fill the rest of a page that is cut off with zeros.
	// If it cannot read the file at all, the first query says so.
	size := pageSize(ctx, path)
	if size > 0 && info.Size()%size != 0 {
		return nil, fmt.Errorf("%s is cut off inside a page: copy the file again", path)
	}
	return Connect(path, "mode=ro")
}

// beginRead starts a transaction that outlasts ctx. It takes its snapshot at the first query.
func beginRead(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	return db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
}

// pageSize returns 0 unless path is a SQLite database that has pages. It asks SQLite, and never opens the file itself.
func pageSize(ctx context.Context, path string) int64 {
	// What is read from a pipe is gone.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	db, err := Connect(path, "mode=ro")
	if err != nil {
		return 0
	}
	defer db.Close()

	const query = "SELECT page_size FROM pragma_page_size, pragma_page_count WHERE page_count > 0"
	var size int64
	if err := db.QueryRowContext(ctx, query).Scan(&size); err != nil {
		return 0
	}
	return size
}

// identify follows the links to a file that exists.
func identify(path string) (engine.Identity, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return engine.Identity{}, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	return engine.Identity{Lasting: resolved, SingleWriter: true}, err
}

func label(path string, table engine.Relation) string {
	return filepath.Base(path) + " " + table.Name
}

func extendedCode(err error) int {
	if refusal, ok := errors.AsType[*driver.Error](err); ok {
		return refusal.Code()
	}
	return codes.SQLITE_OK
}

func primaryCode(err error) int { return extendedCode(err) & 0xff }

// cannotRead adds the next step to an error in reading a database or a table. It returns nil for nil.
func cannotRead(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	advice := "check that the sqlite3 shell can read it"
	switch primaryCode(err) {
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
		advice = "try again when its writer has finished"
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		advice = "check the path, or copy the file again"
	case codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY, codes.SQLITE_PERM:
		advice = "check the permissions of the file and its folder"
	}
	return fmt.Errorf("cannot read %s: %w; %s", name, err, advice)
}

// querier is a database, a connection or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, arguments ...any) (*sql.Rows, error)
}

// eachRow runs a query, and calls use after each row has been scanned into the targets.
func eachRow(ctx context.Context, q querier, query string, arguments, targets []any, use func()) error {
	rows, err := q.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()

	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		use()
	}
	return rows.Err()
}

// queryText returns a query's rows as text. NULL is the empty text.
func queryText(ctx context.Context, q querier, query string, arguments ...string) ([][]string, error) {
	values := make([]any, len(arguments))
	for i, argument := range arguments {
		values[i] = argument
	}
	rows, err := q.QueryContext(ctx, query, values...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}

	cells := make([]sql.NullString, len(names))
	var all [][]string
	for rows.Next() {
		if err := rows.Scan(pointersTo(cells)...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func pointersTo[T any](values []T) []any {
	pointers := make([]any, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

// storedValue is the SQL of a column of the table t. The + changes no value, but hides the declared type, by which the
// driver would parse text as a time.
func storedValue(column string) string { return "+t." + engine.Quote(column) }
