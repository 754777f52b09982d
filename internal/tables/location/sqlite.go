package location

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// sqliteTable is a table or a view, in one read transaction.
type sqliteTable struct {
	schema   Schema
	relation Relation
	db       *sql.DB
	tx       *sql.Tx
	// borrowed says that tx is the caller's.
	borrowed bool
	row      int64
}

func openSQLite(ctx context.Context, path string, options Options) (Table, error) {
	db, err := ReadSQLite(ctx, path)
	if err != nil {
		return nil, err
	}
	t := &sqliteTable{schema: Schema{Name: "sqlite:" + path, Paths: []string{path}}, db: db, tx: options.Within, borrowed: options.Within != nil}
	if err := t.open(ctx, options.Table); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// ReadSQLite opens a database that exists, for reading only.
func ReadSQLite(ctx context.Context, path string) (*sql.DB, error) {
	if path == "" {
		return nil, errors.New("sqlite: names no file: write sqlite:PATH")
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, cannotOpen(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: write sqlite:PATH with the path of the database's own file", path)
	}

	// SQLite would fill the rest of a page that is cut off with zeros. If it cannot read the file at all, the first query says so.
	if pageSize := sqlitePageSize(ctx, path); pageSize > 0 && info.Size()%pageSize != 0 {
		return nil, fmt.Errorf("%s is cut off inside a page: copy the file again", path)
	}
	return ConnectSQLite(path, "mode=ro")
}

// ConnectSQLite opens a database under the driver's settings. It waits a while for another's lock.
func ConnectSQLite(path, settings string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, cannotOpen(path, err)
	}
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(absolute), RawQuery: "_pragma=busy_timeout(10000)&" + settings}
	return sql.Open("sqlite", address.String())
}

// sqlitePageSize returns 0 unless path is a SQLite database that has pages.
//
// It asks SQLite, and never opens the file itself. Closing it would drop the locks of all this process's connections
// to it, and another program could then remove the write-ahead log under them.
func sqlitePageSize(ctx context.Context, path string) int64 {
	// What is read from a pipe is gone.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	db, err := ConnectSQLite(path, "mode=ro")
	if err != nil {
		return 0
	}
	defer db.Close()

	var size int64
	err = db.QueryRowContext(ctx, "SELECT page_size FROM pragma_page_size, pragma_page_count WHERE page_count > 0").Scan(&size)
	if err != nil {
		return 0
	}
	return size
}

func (t *sqliteTable) open(ctx context.Context, name string) (err error) {
	// The transaction lasts until Close, and takes its snapshot at the first query.
	if !t.borrowed {
		if t.tx, err = t.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true}); err != nil {
			return t.failure(ctx, err)
		}
	}
	catalog, err := ListSQLite(ctx, t.tx, t.schema.Name)
	if err != nil {
		return err
	}
	if t.relation, err = catalog.Find(name); err != nil {
		return err
	}
	t.schema.Name, t.schema.relation = t.schema.Name+" ("+t.relation.String()+")", t.relation.SQL()
	t.schema.Table = t.relation
	if t.schema.Columns, t.schema.Key, err = SQLiteColumns(ctx, t.tx, t.relation); err != nil {
		return t.failure(ctx, err)
	}
	return t.failure(ctx, surveySQLite(ctx, t.tx, t.relation, t.schema.Columns))
}

// failure adds the next step to an error of the driver.
func (t *sqliteTable) failure(ctx context.Context, err error) error {
	return sqliteFailure(ctx, t.schema.Name, err)
}

func sqliteFailure(ctx context.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	advice := "check that the sqlite3 shell can read it"
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		switch cause.Code() & 0xff {
		case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
			advice = "try again when its writer has finished"
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
			advice = "check the path, or copy the file again"
		case codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY, codes.SQLITE_PERM:
			advice = "check the permissions of the file and its folder"
		}
	}
	return fmt.Errorf("cannot read %s: %w; %s", name, err, advice)
}

// sqliteCell takes a value from the driver as text.
type sqliteCell struct {
	buffer []byte
	text   *[]byte
}

func (c *sqliteCell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c.text = nil
		return nil
	case int64:
		c.buffer = strconv.AppendInt(c.buffer[:0], v, 10)
	case float64:
		c.buffer = AppendFloat(c.buffer[:0], v, 64)
	case string:
		c.buffer = append(c.buffer[:0], v...)
	case []byte:
		c.buffer = appendBinary(c.buffer[:0], v)
	default:
		return fmt.Errorf("the driver gave a %T", value)
	}
	*c.text = c.buffer
	return nil
}

func (t *sqliteTable) Scan(ctx context.Context, columns []int, row func([][]byte) error) error {
	cells := make([][]byte, len(columns))
	var selected []string
	var into []any
	for i, column := range columns {
		// The + changes no value, but hides the declared type, by which the driver would parse text as a time.
		selected = append(selected, "+t."+Quote(t.schema.Columns[column].Name))
		into = append(into, &sqliteCell{buffer: []byte{}, text: &cells[i]})
	}
	if len(columns) == 0 {
		selected, into = []string{"NULL"}, []any{new(any)}
	}
	rows, err := t.tx.QueryContext(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM "+t.relation.SQL()+" AS t") //nolint:gosec // the names are quoted
	if err != nil {
		return t.failure(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return t.failure(ctx, err)
		}
		t.row++
		if err := row(cells); err != nil {
			return err
		}
	}
	return t.failure(ctx, rows.Err())
}

func (t *sqliteTable) Schema() *Schema { return &t.schema }

func (t *sqliteTable) Place() string { return rowPlace(t.schema.Name, t.row) }

func (t *sqliteTable) Notes() []string { return nil }

func (t *sqliteTable) Close() error {
	if t.tx != nil && !t.borrowed {
		_ = t.tx.Rollback() // nothing was written
	}
	return t.db.Close()
}
