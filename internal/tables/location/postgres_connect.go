package location

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const connectTimeout = 10 * time.Second

// ConnectPostgres connects as libpq would, also by the PG* variables and the password file.
// With replication, the connection also takes the commands of logical replication.
func ConnectPostgres(ctx context.Context, address string, replication bool) (*pgconn.PgConn, error) {
	// The driver's own words are left out, since they quote the URL.
	malformed := fmt.Errorf("%s is not a valid PostgreSQL URL: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, "+
		"with @ / ? & %% in a name or a password as %%40 %%2F %%3F %%26 %%25, or give the password in PGPASSWORD", Redact(address))
	if strayPassword(address) {
		return nil, malformed
	}
	config, err := pgconn.ParseConfig(address)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s: %w", Redact(address), cannotOpen(missing.Path, missing))
	} else if err != nil {
		return nil, malformed
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "hatbus"
	}
	if replication {
		config.RuntimeParams["replication"] = "database"
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, &failedConnection{explainConnection(ctx, address, config, err), err}
	}
	return conn, nil
}

// failedConnection has hatbus's words, which hold no password, and the driver's error as its cause.
type failedConnection struct{ said, cause error }

func (f *failedConnection) Error() string { return f.said.Error() }

func (f *failedConnection) Unwrap() error { return f.cause }

func explainConnection(ctx context.Context, address string, config *pgconn.Config, err error) error {
	switch refusal, refused := errors.AsType[*pgconn.PgError](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case refused:
		return fmt.Errorf("%s refused the connection: %s; check the user, the password and the database's name", Redact(address), refusal.Message)
	case errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err):
		return fmt.Errorf("%s did not answer in %v: check the host and the port, or wait longer with ?connect_timeout=SECONDS", Redact(address), config.ConnectTimeout)
	}
	// There is a line for each attempt, and the last is the one with the fewest demands.
	cause := err.Error()
	if failure, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		cause = failure.Unwrap().Error()
	}
	return fmt.Errorf("cannot connect to %s: %s; check the host, the port and sslmode, and that the server runs", Redact(address), cause[strings.LastIndexByte(cause, '\n')+1:])
}

// strayPassword reports whether a password, or a part of one, might be taken for
// a user, a host or a database, which would send it out and show it in errors.
func strayPassword(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "@/"); end >= 0 && rest[end] == '@' {
		if passwordSetting.MatchString(rest[:end]) {
			return true
		}
		rest = rest[end+1:]
	}
	stray := func(text string) bool { return strings.Contains(text, "@") || passwordSetting.MatchString(text) }
	place, query, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if key, _, _ := strings.Cut(parameter, "="); key != "password" && key != "sslpassword" && stray(parameter) {
			return true
		}
	}
	return stray(place)
}

// sessionSettings turns off each time limit that this version of the server has. Compiling a query of sync takes longer
// than it saves.
const sessionSettings = `
	SELECT pg_catalog.set_config(name, '0', false) FROM pg_catalog.pg_settings
	WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout', 'idle_session_timeout', 'jit');
	SET tcp_keepalives_idle = 60;`

// ConnectSession connects for long work. Values are plain text, and the server soon notices a client that has gone.
func ConnectSession(ctx context.Context, address string, replication bool) (*pgconn.PgConn, error) {
	conn, err := ConnectPostgres(ctx, address, replication)
	if err != nil {
		return nil, err
	}
	if err := conn.Exec(ctx, sessionSettings+PlainText).Close(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", Redact(address), err), conn.Close(ctx))
	}

	// This setting came with PostgreSQL 14, and not on every system.
	_ = conn.Exec(ctx, "SET client_connection_check_interval = '500ms'").Close()
	return conn, nil
}

// HangUp ends a connection, and with it any transaction. The server cleans up whether or not it hears of it.
func HangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	_ = conn.Close(ctx)
}

// HasCode reports whether an error is the server's, with this SQLSTATE.
func HasCode(err error, code string) bool {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	return ok && cause.Code == code
}
