package postgres

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// session is one connection.
type session struct {
	address string
	conn    *pgconn.PgConn
	// server is known only in a session of sync.
	server server
	// fields remembers the answers of fieldsOf, for one round.
	fields map[string][]string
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

const serverQuery = `
	SELECT system_identifier::text AS System, current_database() AS Database,
		pg_postmaster_start_time()::text AS Started, current_setting('server_version_num')::int AS Version,
		scale(1::money::numeric) AS MoneyDigits, (-1234.5)::money::text = '-$1,234.50' AS PlainMoney,
		current_setting('session_replication_role') = 'replica' AS Replica
	FROM pg_control_system()`

// connectForSync opens a session for a source or a target.
func connectForSync(ctx context.Context, address string) (*session, error) {
	conn, err := dialForSync(ctx, address, forQueries)
	if err != nil {
		return nil, err
	}

	s := &session{address: address, conn: conn}
	s.server, err = queryOne[server](ctx, s, serverQuery)
	if err != nil {
		disconnect(conn)
		return nil, err
	}
	return s, nil
}

func (s *session) Identity() engine.Identity {
	return engine.Identity{Lasting: s.server.System + " " + s.server.Database, Started: s.server.Started}
}

func (s *session) label(table engine.Relation) string { return s.server.Database + " " + table.SQL() }

func (s *session) exec(ctx context.Context, statements string) error {
	return s.conn.Exec(ctx, statements).Close()
}

// queryText returns a query's rows as text. NULL is the empty text.
func (s *session) queryText(ctx context.Context, sql string, arguments ...string) ([][]string, error) {
	values := make([][]byte, len(arguments))
	for i, argument := range arguments {
		values[i] = []byte(argument)
	}
	result := s.conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()

	rows := make([][]string, len(result.Rows))
	for i, row := range result.Rows {
		for _, cell := range row {
			rows[i] = append(rows[i], string(cell))
		}
	}
	return rows, result.Err
}

// query returns each row as a struct, whose fields are named as the query's columns are.
func query[T any](ctx context.Context, s *session, sql string, arguments ...string) ([]T, error) {
	rows, err := s.queryText(ctx, "SELECT row_to_json(q) FROM ("+sql+") AS q", arguments...)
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
