package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// snapshot is one read transaction.
type snapshot struct {
	path string
	db   *sql.DB
	tx   *sql.Tx
	// unlocked is the file as it was found, if it is read without locks.
	unlocked os.FileInfo
}

// header is what the start of a database's file says.
type header struct {
	pageSize int64
	usesWAL  bool
}

// IsDatabase reports whether a path is a regular file that starts as a database does. Unlike SQLite, it creates no
// file beside it. The process must have no connection to that file, since it would lose its locks.
func IsDatabase(path string) bool {
	_, err := readHeader(path)
	return err == nil
}

func readHeader(path string) (header, error) {
	info, err := os.Stat(path)
	if err != nil {
		return header{}, engine.CannotOpen(path, err)
	}
	if !info.Mode().IsRegular() {
		return header{}, fmt.Errorf("%s is not a regular file: give the path of the database's own file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return header{}, engine.CannotOpen(path, err)
	}
	defer file.Close()

	start := make([]byte, 20)
	if _, err := io.ReadFull(file, start); err != nil || !bytes.HasPrefix(start, []byte("SQLite format 3\x00")) {
		return header{}, fmt.Errorf("%s is not a SQLite database", path)
	}
	found := header{pageSize: int64(binary.BigEndian.Uint16(start[16:])), usesWAL: start[19] == 2}
	if found.pageSize <= 1 {
		found.pageSize = 1 << 16
	}
	return found, nil
}

// OpenSnapshot starts a transaction that only reads, and neither creates nor changes a file. The process must have no
// other connection to the file, as for IsDatabase.
func OpenSnapshot(ctx context.Context, path string) (engine.Snapshot, error) {
	if path == "" {
		return nil, errNoPath
	}
	found, err := readHeader(path)
	if err != nil {
		return nil, err
	}
	// The log lies beside the file itself, and not beside a link to it.
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, engine.CannotOpen(path, err)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, engine.CannotOpen(path, err)
	}
	if info.Size()%found.pageSize != 0 {
		return nil, fmt.Errorf("%s is cut off inside a page: copy the file again", path)
	}

	s := &snapshot{path: path}
	settings, locks := tracelessSettings(resolved, found)
	if !locks {
		s.unlocked = info
	}
	s.db, err = Connect(resolved, settings)
	if err != nil {
		return nil, err
	}
	s.tx, err = beginRead(ctx, s.db)
	if err != nil {
		return nil, errors.Join(cannotRead(ctx, path, err), s.db.Close())
	}
	return s, nil
}

// tracelessSettings returns how to read a database without a trace. Under mode=ro alone, SQLite would create the
// write-ahead log and its index, and leave them behind, where they can lock out the database's owner.
func tracelessSettings(path string, found header) (settings string, locks bool) {
	if !found.usesWAL {
		return "mode=ro", true
	}

	log, logErr := os.Stat(path + "-wal")
	_, indexErr := os.Stat(path + "-shm")
	switch {
	case logErr == nil && indexErr == nil:
		return "mode=ro&readonly_shm=1", true
	case logErr == nil && log.Size() > 0:
		// This is a copy with its log. In exclusive mode SQLite keeps the log's index in memory.
		return "mode=ro&vfs=unix-none&_pragma=locking_mode(exclusive)", false
	default:
		return "mode=ro&immutable=1", false
	}
}

func (s *snapshot) Describe(ctx context.Context, table string) (columns []string, readable bool, err error) {
	err = s.Query(ctx, "SELECT name FROM pragma_table_info($1)", []string{table}, func(row [][]byte) error {
		columns = append(columns, string(row[0]))
		return nil
	})
	return columns, true, err
}

func (s *snapshot) Query(ctx context.Context, query string, arguments []string, use func([][]byte) error) error {
	values := make([]any, len(arguments))
	for i, argument := range arguments {
		values[i] = argument
	}
	rows, err := s.tx.QueryContext(ctx, query, values...)
	if err != nil {
		return cannotRead(ctx, s.path, err)
	}
	defer rows.Close()

	useErr, readErr := readAhead(rows, use)
	if useErr != nil {
		return useErr
	}
	return cannotRead(ctx, s.path, readErr)
}

func (s *snapshot) Close() error {
	_ = s.tx.Rollback() // nothing was written
	if err := s.db.Close(); err != nil {
		return err
	}
	if s.unlocked == nil {
		return nil
	}

	now, err := os.Stat(s.path)
	if err != nil {
		return engine.CannotOpen(s.path, err)
	}
	if now.Size() != s.unlocked.Size() || !now.ModTime().Equal(s.unlocked.ModTime()) {
		return fmt.Errorf("%s was written while hatbus read it: run again", s.path)
	}
	return nil
}
