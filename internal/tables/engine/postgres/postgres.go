// Package postgres is the engine for PostgreSQL: a source by all three methods, and a target.
//
// As a target it guarantees that rows, new tables, new columns and positions all commit in one transaction.
package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/location"
)

// dialect marks the types and the bulk format that are in PostgreSQL's own terms.
const dialect = "postgres"

// Engine is PostgreSQL.
type Engine struct{}

// Claims reports whether a location is a postgres:// URL.
func (Engine) Claims(where string) bool { return location.IsPostgres(where) }

// The beginnings of the SQLSTATEs that go away by themselves.
var transientCodes = []string{
	"08",    // a lost connection
	"25P03", // a session that was idle for too long
	"40",    // a deadlock
	"53300", // too many clients
	"55006", // a slot that is in use
	"55P03", // a lock that is in use
	"57P",   // a server that is stopping or starting
}

// Transient reports whether an error goes away by itself.
func (Engine) Transient(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(transientCodes, func(code string) bool { return strings.HasPrefix(refusal.Code, code) })
	}
	_, broken := errors.AsType[*net.OpError](err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	lost := slices.ContainsFunc([]error{pgconn.ErrConnClosed, net.ErrClosed, io.ErrUnexpectedEOF, io.EOF}, func(loss error) bool {
		return errors.Is(err, loss)
	})
	return broken || unreachable || lost || pgconn.SafeToRetry(err)
}

// session is a connection, and what is known of its server.
type session struct {
	conn   *pgconn.PgConn
	server server
}

type server struct {
	System   string
	Database string
	Started  string
	// Version is as in 150004 for 15.4.
	Version int
	// MoneyDigits is how many decimals the type money has under the session's lc_monetary.
	MoneyDigits int
	// PlainMoney says that money is written as in the locale C.
	PlainMoney bool
	// Replica says that the session starts with session_replication_role set to replica.
	Replica bool
}

func (s server) major() int { return s.Version / 10000 }

func connect(ctx context.Context, address string) (*session, error) {
	conn, err := location.ConnectSession(ctx, address, false)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn}
	s.server, err = queryOne[server](ctx, s, `
		SELECT system_identifier::text AS System, current_database() AS Database, pg_postmaster_start_time()::text AS Started,
			current_setting('server_version_num')::int AS Version, scale(1::money::numeric) AS MoneyDigits,
			(-1234.5)::money::text = '-$1,234.50' AS PlainMoney, current_setting('session_replication_role') = 'replica' AS Replica
		FROM pg_control_system()`)
	if err != nil {
		location.HangUp(conn)
		return nil, err
	}
	return s, nil
}

func (s *session) Identity() engine.Identity {
	return engine.Identity{Lasting: s.server.System + " " + s.server.Database, Started: s.server.Started}
}

func (s *session) label(table location.Relation) string { return s.server.Database + " " + table.SQL() }

func (s *session) exec(ctx context.Context, statements string) error {
	return s.conn.Exec(ctx, statements).Close()
}

// query returns each row as a struct, whose fields are named as the query's columns are.
func query[T any](ctx context.Context, s *session, sql string, arguments ...string) ([]T, error) {
	rows, err := location.Ask(ctx, s.conn, "SELECT row_to_json(q) FROM ("+sql+") AS q", arguments...)
	if err != nil {
		return nil, err
	}
	results := make([]T, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row[0]), &results[i]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// queryOne runs a query that always gives one row.
func queryOne[T any](ctx context.Context, s *session, sql string, arguments ...string) (T, error) {
	rows, err := query[T](ctx, s, sql, arguments...)
	if err != nil {
		var none T
		return none, err
	}
	return rows[0], nil
}

// queryValue runs a query that always gives one value.
func queryValue[T any](ctx context.Context, s *session, expression string, arguments ...string) (T, error) {
	row, err := queryOne[struct{ Value T }](ctx, s, "SELECT ("+expression+") AS Value", arguments...)
	return row.Value, err
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// array writes a list as the argument of a query.
func array[T any](items []T, text func(T) string) string {
	elements := make([]string, len(items))
	for i, item := range items {
		elements[i] = `"` + arrayEscapes.Replace(text(item)) + `"`
	}
	return "{" + strings.Join(elements, ",") + "}"
}

func formatInt(n int64) string { return strconv.FormatInt(n, 10) }

// families is a recursive query of the tables whose OIDs are in $1, each with its partitions and the tables that
// inherit from it. position counts the OIDs from 0.
const families = `
	family (position, oid) AS (
		SELECT position - 1, oid FROM unnest($1::oid[]) WITH ORDINALITY AS given (oid, position)
		UNION SELECT position, inhrelid FROM family JOIN pg_inherits ON inhparent = family.oid)`

// triggersOfFamilies lists the triggers and rules of families, without those that enforce constraints.
const triggersOfFamilies = `
	WITH RECURSIVE ` + families + `
	SELECT position AS Table, c.oid::regclass::text AS Relation, pg_has_role(relowner, 'USAGE') AS Owned, t.*
	FROM family JOIN pg_class c USING (oid), LATERAL (
		SELECT 'TRIGGER' AS Kind, tgname AS Name, tgenabled AS Enabled, concat_ws(' ', proname, tgtype, tgargs) AS Action
		FROM pg_trigger g JOIN pg_proc p ON p.oid = tgfoid
		WHERE tgrelid = c.oid AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = tgconstraint AND contype <> 't')
		UNION ALL
		SELECT 'RULE', rulename, ev_enabled, substring(pg_get_ruledef(oid) FROM ' AS\s+(ON .*)')
		FROM pg_rewrite WHERE ev_class = c.oid AND ev_type <> '1') AS t
	ORDER BY position, c.oid, t.Name`

// trigger is a row of triggersOfFamilies.
type trigger struct {
	engine.Trigger
	Table    int
	Relation string
	Owned    bool
	// Kind is TRIGGER or RULE.
	Kind string
	// Enabled is O if it fires as usual, R only on a replica, A always, and D never.
	Enabled string
}
