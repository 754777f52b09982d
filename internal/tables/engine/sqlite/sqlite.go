// Package sqlite is the engine for SQLite files. It lists and scans tables, is a source by the methods Full and
// Watermark, and is a target.
//
// Nothing but SQLite may open a database's file. On POSIX systems, closing any descriptor of a file drops all the locks
// that the process holds on it, and another program could then remove the write-ahead log under its connections.
package sqlite

import (
	"context"

	codes "modernc.org/sqlite/lib"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

const (
	scheme = "sqlite:"
	// dialect marks the types that are in SQLite's own terms.
	dialect = "sqlite"
)

// Engine is SQLite.
type Engine struct{}

// Info implements engine.Engine.
func (Engine) Info() engine.Info {
	return engine.Info{Name: "SQLite", Schemes: []string{scheme}, Usage: "sqlite:PATH"}
}

// Guarantees leaves foreign keys out. They stay off, as they are by default, so they neither act nor are checked.
func (Engine) Guarantees() engine.Guarantees {
	return engine.Guarantees{AtomicSchema: true, Sequences: true}
}

// Transient reports whether an error says that another program has the file locked.
func (Engine) Transient(err error) bool { return primaryCode(err) == codes.SQLITE_BUSY }

// Recognize implements engine.Recognizer.
func (Engine) Recognize(ctx context.Context, path string) (string, bool) {
	return scheme + path, pageSize(ctx, path) > 0
}
