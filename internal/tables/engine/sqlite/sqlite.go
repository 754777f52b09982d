// Package sqlite is the engine for SQLite files: a source by the methods Full and Watermark, and a target.
//
// As a target it guarantees that rows, new tables, new columns and positions all commit in one transaction. It leaves
// foreign keys off, as SQLite does by default, so they neither act nor are checked.
//
// Nothing but SQLite may open a database's file. On POSIX systems, closing any descriptor of a file drops all the locks
// that the process holds on it.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/location"
)

const (
	scheme = "sqlite:"
	// dialect marks the types that are in SQLite's own terms.
	dialect = "sqlite"
)

// Engine is SQLite.
type Engine struct{}

// Claims reports whether a location is sqlite:PATH.
func (Engine) Claims(where string) bool { return strings.HasPrefix(where, scheme) }

// Transient reports whether an error says that another program has the file locked.
func (Engine) Transient(err error) bool { return primaryCode(err) == codes.SQLITE_BUSY }

func extendedCode(err error) int {
	if refusal, ok := errors.AsType[*driver.Error](err); ok {
		return refusal.Code()
	}
	return codes.SQLITE_OK
}

func primaryCode(err error) int { return extendedCode(err) & 0xff }

// identify follows the links to a file that exists.
func identify(path string) (engine.Identity, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return engine.Identity{}, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	return engine.Identity{Lasting: resolved, SingleWriter: true}, err
}

func label(path string, table location.Relation) string {
	return filepath.Base(path) + " " + table.Name
}

// querier is a connection or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, arguments ...any) (*sql.Rows, error)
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

// schemaEntry is a row of sqlite_schema.
type schemaEntry struct {
	kind  string
	name  string
	table string
	sql   string
}

// readSchema returns the entries of each table and view, its own among them, by its name in lower case.
func readSchema(ctx context.Context, q querier) (map[string][]schemaEntry, error) {
	rows, err := queryText(ctx, q, "SELECT type, name, lower(tbl_name), sql FROM main.sqlite_schema ORDER BY rowid")
	entries := map[string][]schemaEntry{}
	for _, row := range rows {
		entry := schemaEntry{kind: row[0], name: row[1], table: row[2], sql: row[3]}
		entries[entry.table] = append(entries[entry.table], entry)
	}
	return entries, err
}

// afterTriggerName matches a trigger's definition from the first word that follows its name.
var afterTriggerName = regexp.MustCompile(`(?is)\s(before|after|instead|delete|insert|update)\s.*`)

func (e schemaEntry) trigger() engine.Trigger {
	action := strings.Join(strings.Fields(afterTriggerName.FindString(e.sql)), " ")
	return engine.Trigger{Name: e.name, Action: action}
}
