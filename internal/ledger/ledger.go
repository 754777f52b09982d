// Package ledger keeps a migration's log in one SQLite file. The log is all that it keeps: the state is what the log replays to.
package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hatbus/hatbus/internal/cutover"
	"github.com/hatbus/hatbus/internal/location"
)

const (
	// applicationID is "hatl". With version, it is in the file's header.
	applicationID = 0x6861746c
	version       = 1

	schema = `
		CREATE TABLE log (number INTEGER PRIMARY KEY, entry TEXT NOT NULL, hash TEXT NOT NULL) STRICT;
		CREATE TRIGGER no_update BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log is only appended to'); END;
		CREATE TRIGGER no_delete BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log is only appended to'); END;
		PRAGMA application_id = %d; PRAGMA user_version = %d`
)

// Line is an entry in its place. Its hash is over the hash before it and its own JSON, so the last one stands for the whole log.
type Line struct {
	Number int `json:"number"`
	cutover.Entry
	Hash string `json:"hash"`
	// SQL is that of a retirement, and Lapsed says that the entry took back a switch. Both follow from the log, and are not stored.
	SQL    string `json:"sql,omitempty"`
	Lapsed bool   `json:"switch_lapsed,omitempty"`
}

// Ledger is a log with its state.
type Ledger struct {
	Lines []Line
	*cutover.State
}

func (l *Ledger) hashOf(entry []byte) string {
	before := ""
	if len(l.Lines) > 0 {
		before = l.Lines[len(l.Lines)-1].Hash
	}
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(before), entry...)))
}

// take applies a line and keeps it.
func (l *Ledger) take(line Line) error {
	var table *cutover.Table
	if line.Table != "" {
		table, _ = l.Table(line.Table) // if there is none, Apply says so
	}
	switching := table != nil && table.Group.Next == cutover.New
	if err := l.Apply(&line.Entry); err != nil {
		return err
	}
	if line.Lapsed = switching && table.Group.Next != cutover.New; line.Action == cutover.Retire {
		line.SQL = table.Retirement()
	}
	l.Lines = append(l.Lines, line)
	return nil
}

// Read replays a ledger.
func Read(ctx context.Context, path string) (*Ledger, error) { return use(ctx, path, nil) }

// Append adds an entry if the state takes it, as it is once all earlier commands have ended. Adding a group or opening a period makes the file.
func Append(ctx context.Context, path string, entry *cutover.Entry) (*Ledger, error) {
	return use(ctx, path, entry)
}

func use(ctx context.Context, path string, entry *cutover.Entry) (*Ledger, error) {
	l := &Ledger{Lines: []Line{}, State: cutover.NewState(cutover.ProofPeriods)}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if entry == nil || entry.Action != cutover.Add && entry.Action != cutover.Open {
			return nil, fmt.Errorf("there is no ledger %s: check the path, or start one with \"hatbus cutover add\"", path)
		} else if err := cutover.NewState(cutover.ProofPeriods).Apply(entry); err != nil {
			return nil, err
		}
	}
	failure := func(err error) error {
		return fmt.Errorf("cannot use the ledger %s: %w; check the path and its permissions, and that no other program holds the file", path, err)
	}
	db, err := location.ConnectSQLite(path, "_txlock=immediate&_pragma=synchronous(extra)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: entry == nil})
	if err != nil {
		return nil, failure(err)
	}
	defer func() { _ = tx.Rollback() }() // after a commit there is nothing to do

	var application, written, objects int
	if err := tx.QueryRowContext(ctx, "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version").Scan(&application, &written, &objects); err != nil {
		return nil, failure(err)
	}
	switch {
	case objects == 0 && entry != nil:
		_, err = tx.ExecContext(ctx, fmt.Sprintf(schema, applicationID, version))
	case objects == 0:
	case application != applicationID:
		return nil, fmt.Errorf("%s is a database of something else, and no ledger: name another file", path)
	case written != version:
		return nil, fmt.Errorf("the ledger %s has version %d, and this hatbus reads version %d: use a later hatbus", path, written, version)
	default:
		if err := l.replay(ctx, tx); err != nil {
			return nil, fmt.Errorf("the ledger %s is damaged, or has been edited, at entry %d (%v): restore it from a copy", path, len(l.Lines)+1, err) //nolint:errorlint // it is no refusal
		}
	}
	if err != nil {
		return nil, failure(err)
	} else if entry == nil {
		return l, nil
	}
	text, err := json.Marshal(entry)
	line := Line{Number: len(l.Lines) + 1, Entry: *entry, Hash: l.hashOf(text)}
	if err := cmp.Or(err, l.take(line)); err != nil {
		return nil, err
	}
	if _, err = tx.ExecContext(ctx, "INSERT INTO log VALUES (?, ?, ?)", line.Number, string(text), line.Hash); err == nil {
		err = tx.Commit()
	}
	if err != nil {
		return nil, failure(err)
	}
	return l, nil
}

func (l *Ledger) replay(ctx context.Context, tx *sql.Tx) error {
	rows, err := tx.QueryContext(ctx, "SELECT number, entry, hash FROM log ORDER BY number")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			line Line
			text []byte
		)
		if err := rows.Scan(&line.Number, &text, &line.Hash); err != nil {
			return err
		}
		if line.Hash != l.hashOf(text) {
			return errors.New("its hash does not follow from the entries so far")
		}
		if err := json.Unmarshal(text, &line.Entry); err != nil {
			return err
		}
		if err := l.take(line); err != nil {
			return err
		}
	}
	return rows.Err()
}
