package location

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// PlainText makes the text of a value independent of the server's settings and the user's, and hidden rows an error.
const PlainText = `SET client_encoding = 'UTF8'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'postgres'; SET TimeZone = 'UTC';
	SET extra_float_digits = 3; SET bytea_output = 'hex'; SET row_security = off;
	SET array_nulls = on; SET xmloption = content; SET standard_conforming_strings = on; SET quote_all_identifiers = off;`

// BeginSnapshot starts a transaction that reads one snapshot: an exported one, unless that is empty.
// Its settings are its own, so that they also hold behind a pooler.
func BeginSnapshot(exported string) string {
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
	if exported != "" {
		begin += "SET TRANSACTION SNAPSHOT '" + strings.ReplaceAll(exported, "'", "''") + "';"
	}
	return begin + strings.ReplaceAll(PlainText+"SET lock_timeout = '1min';", "SET ", "SET LOCAL ")
}

// postgresTable is a table or a view, in one read-only transaction.
type postgresTable struct {
	schema   Schema
	relation Relation
	reads    []columnRead
	conn     *pgconn.PgConn
	row      int64
}

func openPostgres(ctx context.Context, address string, options Options) (Table, error) {
	connect := ConnectPostgres
	if options.NoTimeouts {
		connect = ConnectSession
	}
	conn, err := connect(ctx, address, false)
	if err != nil {
		return nil, err
	}
	t := &postgresTable{schema: Schema{Name: Redact(address)}, conn: conn}
	if err := t.open(ctx, options); err != nil {
		_ = t.Close() // the first error is the one to tell
		return nil, err
	}
	return t, nil
}

func (t *postgresTable) open(ctx context.Context, options Options) (err error) {
	if err := t.exec(ctx, BeginSnapshot("")); err != nil {
		return err
	}
	catalog, err := ListPostgres(ctx, t.conn, t.schema.Name)
	if err != nil {
		return err
	}
	if t.relation, err = catalog.Find(options.Table); err != nil {
		return err
	}
	t.schema.Name += " (" + t.relation.String() + ")"
	t.schema.Table = t.relation

	// A table that is truncated or rewritten looks empty to an older snapshot, so the
	// transaction starts anew and locks first. The query then takes the snapshot, and tries the rights.
	start := "ROLLBACK; " + BeginSnapshot(options.Snapshot) + t.relation.Lock()
	if err := t.exec(ctx, start+"SELECT FROM "+t.relation.SQL()+" LIMIT 0"); err != nil {
		return err
	}
	if t.schema.Columns, t.reads, err = postgresColumns(ctx, t.conn, t.relation); err != nil {
		return t.failure(ctx, err)
	}
	identity, err := askAbout(ctx, t.conn, t.relation, "SELECT concat_ws(' ', pg_postmaster_start_time(), current_database(), $1::regclass::oid)")
	if err != nil {
		return t.failure(ctx, err)
	}
	t.schema.relation = identity[0]
	t.schema.Key, err = PostgresKey(ctx, t.conn, t.relation)
	return t.failure(ctx, err)
}

func (t *postgresTable) exec(ctx context.Context, statements string) error {
	return t.failure(ctx, t.conn.Exec(ctx, statements).Close())
}

// failure adds the next step to an error of the driver.
func (t *postgresTable) failure(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	cause, told := errors.AsType[*pgconn.PgError](err)
	advice := "check that psql can read it, and run again"
	switch {
	case !told || t.conn.IsClosed():
		advice = "the connection was lost before all rows were read: check the server, and run again"
	case cause.Routine == "check_enable_rls":
		advice = "row security could hide rows: connect as a role with BYPASSRLS"
	case cause.Code == "42501":
		advice = "grant this user USAGE on the schema and SELECT on the table"
	case cause.Code == "55P03":
		advice = "run again when the transaction that locks it has ended"
	case cause.Code == "57014":
		advice = "if statement_timeout is too short, add ?statement_timeout=0 to the URL"
	}
	return fmt.Errorf("cannot read %s: %w; %s", t.schema.Name, err, advice)
}

func (t *postgresTable) Scan(ctx context.Context, columns []int, row func([][]byte) error) error {
	selected := make([]string, len(columns))
	for i, column := range columns {
		selected[i] = t.reads[column].usual
	}
	query, abandon := context.WithCancel(ctx)
	defer abandon()
	result := t.conn.ExecParams(query, "SELECT "+strings.Join(selected, ", ")+" FROM "+t.relation.SQL(), nil, nil, nil, nil)
	for result.NextRow() {
		t.row++
		if err := row(result.Values()); err != nil {
			// Otherwise Close would read all the other rows.
			abandon()
			_, _ = result.Close()
			return err
		}
	}
	tag, err := result.Close()
	if err == nil && (!tag.Select() || tag.RowsAffected() != t.row) {
		err = fmt.Errorf("%d rows came, and the server ended with %q", t.row, tag)
	}
	return t.failure(ctx, err)
}

func (t *postgresTable) Neutralise(column int) { t.reads[column].usual = t.reads[column].neutral }

func (t *postgresTable) Schema() *Schema { return &t.schema }

func (t *postgresTable) Place() string { return rowPlace(t.schema.Name, t.row) }

func (t *postgresTable) Notes() []string { return nil }

func (t *postgresTable) Close() error {
	HangUp(t.conn)
	return nil
}
