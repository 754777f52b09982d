package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// maxName is how many bytes of a name PostgreSQL keeps.
const maxName = 63

type postgres struct {
	conn     *pgconn.PgConn
	identity transfer.Identity
}

func openPostgres(ctx context.Context, address string) (database, error) {
	conn, err := location.ConnectSession(ctx, address, false)
	if err != nil {
		return nil, err
	}
	p := &postgres{conn: conn}
	// A commit must last, since the source is then told to forget its changes. Compiling a merge takes longer than it saves.
	if _, err = p.exec(ctx, `SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off'; SET jit = off`); err == nil {
		p.identity, err = transfer.IdentifyPostgres(ctx, conn)
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("cannot ask the target: %w", err)
	}
	return p, nil
}

func (p *postgres) Identity() transfer.Identity { return p.identity }

func (p *postgres) Close() { location.HangUp(p.conn) }

func (p *postgres) syntax() syntax {
	return syntax{
		begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL DEFERRED", survey: "ANALYZE %s (%s)", empty: "TRUNCATE %s",
		override: "OVERRIDING SYSTEM VALUE", keyLast: true, impatient: "SET LOCAL lock_timeout = '5s'; %s; RESET lock_timeout",
		// This compares bytes, so it tells 1.0 from 1.00, and works for json, which has no "=".
		differ: func(a, b []string) string {
			return "ROW(" + strings.Join(a, ", ") + ")::record *<> ROW(" + strings.Join(b, ", ") + ")::record"
		},
	}
}

// explain adds what the server knows of an error, and the next step.
func explain(err error) error {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	if detail := cmp.Or(cause.Detail, cause.Where); detail != "" {
		err = fmt.Errorf("%w: %.200s", err, strings.TrimSuffix(detail, "."))
	}
	switch {
	case strings.HasPrefix(cause.Code, "22"):
		return fmt.Errorf("%w; a value does not fit its column: correct it in the source, or give the target's column a wider type", err)
	case cause.Code == "23503" || cause.Code == "23505" && cause.Routine == "_bt_check_unique":
		return fmt.Errorf("%w; rows are merged as a set, in no order: make that constraint of the target DEFERRABLE, or drop it", err)
	case cause.Code == "23505":
		return fmt.Errorf("%w; %w", err, errBadKey)
	case cause.Code == "53100":
		return fmt.Errorf("%w; make room on the target's disk, and run again", err)
	}
	return err
}

func (p *postgres) exec(ctx context.Context, statements string) (int64, error) {
	results, err := p.conn.Exec(ctx, statements).ReadAll()
	if err != nil {
		return 0, explain(err)
	}
	return results[len(results)-1].CommandTag.RowsAffected(), nil
}

func (p *postgres) ask(ctx context.Context, query string, arguments ...string) ([][]string, error) {
	rows, err := location.Ask(ctx, p.conn, query, arguments...)
	return rows, explain(err)
}

// place keeps a source's schema, unless that is the usual one. A name that no PostgreSQL has spelt also finds a table in lower case.
func (p *postgres) place(ctx context.Context, l *transfer.Load, o *transfer.Options) (location.Relation, error) {
	r := location.Relation{Name: l.Name}
	if o.TargetTable != "" {
		r = location.SplitName(o.TargetTable)
	} else if l.Postgres && l.Schema != "public" {
		r.Schema = l.Schema
	}
	r.Schema = cmp.Or(o.TargetSchema, r.Schema)
	for _, name := range append(l.Names(l.All()), r.Schema, r.Name) {
		if len(name) > maxName {
			return r, fmt.Errorf("the name %q is longer than the %d bytes that PostgreSQL keeps: choose a shorter one, if need be in a view", name, maxName)
		}
	}
	rows, err := p.ask(ctx, `
		SELECT schema, coalesce((SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE nspname = schema AND (relname = $2 OR $3 AND relname = lower($2)) ORDER BY relname = $2 DESC LIMIT 1), $2), schema = current_schema()
		FROM coalesce(nullif($1, ''), current_schema(), 'public') AS schema`, r.Schema, r.Name, fmt.Sprint(!l.Postgres || o.TargetTable != ""))
	if err != nil {
		return r, fmt.Errorf("cannot look for %s in the target: %w", r.Name, err)
	}
	return location.Relation{Schema: rows[0][0], Name: rows[0][1], Visible: rows[0][2] == "t"}, nil
}

// lock waits because the server takes a moment to notice that a sync was killed, and may still be committing it.
func (p *postgres) lock(ctx context.Context, r location.Relation) (bool, error) {
	_, err := p.exec(ctx, fmt.Sprintf("SET LOCAL lock_timeout = '3s'; SELECT pg_advisory_lock(x'%s'::bigint)", transfer.Digest(location.StateTable, r.SQL())))
	if location.HasCode(err, "55P03") {
		return false, nil
	}
	return err == nil, err
}

func (p *postgres) setUp(ctx context.Context, schema, create string) error {
	// Even with IF NOT EXISTS, creating a schema takes a right that the user may lack.
	found, err := p.ask(ctx, "SELECT 1 FROM pg_namespace WHERE nspname = $1", schema)
	if len(found) == 0 {
		create = "CREATE SCHEMA IF NOT EXISTS " + location.Quote(schema) + "; " + create
	}
	if err == nil {
		_, err = p.exec(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(x'%s'::bigint); %s", transfer.Digest(location.StateTable), create))
	}
	return err
}

// columns goes by a type's output function, which a domain shares with its base. An array goes by its element's.
func (p *postgres) columns(ctx context.Context, r location.Relation) (columns []column, err error) {
	rows, err := p.ask(ctx, `
		SELECT attname, format_type(atttypid, atttypmod), attgenerated <> '', attidentity = 'a', CASE
			WHEN output ~ '^(int|float|numeric)[248_]out' OR output = 'cash_out' AND e.oid IS NULL THEN 'numeric'
			WHEN output ~ '^(date|timestamp|timestamptz)_out' THEN 'timestamptz'
			WHEN output = 'time_out' THEN 'time'
			WHEN output = 'bpcharout' THEN 'bpchar'
			WHEN greatest(atttypmod, t.typtypmod, e.typtypmod) >= 0 OR output IN ('nameout', 'charout', 'cash_out') THEN 'text'
			END || CASE WHEN e.oid IS NULL THEN '' ELSE '[]' END
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
		LEFT JOIN pg_type e ON e.typarray = t.oid, LATERAL (SELECT coalesce(e.typoutput, t.typoutput)::text) AS o (output)
		WHERE nspname = $1 AND relname = $2 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, r.Schema, r.Name)
	for _, row := range rows {
		columns = append(columns, column{name: row[0], typ: row[1], generated: row[2] == "t", identity: row[3] == "t", exactly: row[4]})
	}
	return columns, err
}

func (p *postgres) admit(ctx context.Context, t *table) error {
	rows, err := p.ask(ctx, `
		SELECT format('GRANT %s TO %I;', lack, current_user) FROM (VALUES (1)) AS one
		LEFT JOIN pg_namespace n ON nspname = $1, LATERAL (
			SELECT format('CREATE ON DATABASE %I', current_database()) WHERE n.oid IS NULL AND NOT has_database_privilege(current_database(), 'CREATE')
			UNION ALL SELECT format('TEMPORARY ON DATABASE %I', current_database()) WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')
			UNION ALL SELECT format('USAGE ON SCHEMA %I', nspname) WHERE NOT has_schema_privilege(n.oid, 'USAGE')
			UNION ALL SELECT format('CREATE ON SCHEMA %I', nspname) WHERE NOT has_schema_privilege(n.oid, 'CREATE')
				AND (SELECT count(*) FROM pg_class WHERE relnamespace = n.oid AND relname IN ($2, $3)) < 2
			UNION ALL SELECT format('SELECT, INSERT, UPDATE, DELETE ON %I.%I', nspname, relname) FROM pg_class c WHERE relnamespace = n.oid AND relname IN ($2, $3)
				AND EXISTS (SELECT FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS what WHERE NOT has_table_privilege(c.oid, what))
		) AS lacks (lack)`, t.Target.Schema, t.Target.Name, location.StateTable)
	if err != nil {
		return fmt.Errorf("cannot check the target: %w", err)
	}
	if len(rows) > 0 {
		return fmt.Errorf("this user may not load %s; in the target, run:\n%s", t.Target, strings.Join(slices.Concat(rows...), "\n"))
	}
	if t.exists && (t.options.DeleteInsert || t.Key == nil) {
		if rows, err = p.ask(ctx, "SELECT conrelid::regclass FROM pg_constraint WHERE confrelid = $1::regclass AND confdeltype IN ('c', 'n', 'd')", t.Target.SQL()); len(rows) > 0 {
			return fmt.Errorf("to replace the rows of %s would change those of %s, through its foreign key: use --write merge, with a key", t.Target, rows[0][0])
		} else if err != nil {
			return fmt.Errorf("cannot check the target: %w", err)
		}
	}
	// Binary COPY would load a float into a bigint without complaint, so the types must be the same. A stage's always are.
	t.Survey, t.Binary = !t.Postgres && t.Altered, t.Postgres
	if t.Postgres && !t.exists {
		err = t.bind(ctx)
		t.Binary = !slices.ContainsFunc(t.into, func(c column) bool { return c.cast != "" })
	}
	return err
}

func (p *postgres) bind(ctx context.Context, l *transfer.Load, from transfer.Column, into *column) error {
	if into.staged = "text"; l.Postgres {
		into.staged = from.Plain
	}
	if into.lacking {
		into.typ = from.Plain
	}
	if into.lacking && l.Postgres && from.Type != from.Plain {
		rows, err := p.ask(ctx, "SELECT 1 WHERE to_regtype($1) IS NOT NULL", from.Type)
		if err != nil {
			return fmt.Errorf("cannot look for the type %s in the target: %w", from.Type, err)
		} else if len(rows) > 0 {
			into.typ = from.Type
		}
	}
	if into.cast, into.uncast = "", ""; into.typ != into.staged {
		// Every type can be read from text.
		into.cast, into.uncast = "::text::"+into.typ, "::text::"+into.staged
	}
	return nil
}
