package extract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
)

type postgresSource struct {
	*transfer.Options
	address  string
	identity transfer.Identity
	conn     *pgconn.PgConn
	tables   map[*transfer.Load]*catalogue
	cursors  map[*transfer.Load]*cursor
	// inSnapshot says that conn has a transaction open.
	inSnapshot bool
	// log is nil until the log is followed. It stays open from round to round.
	log *logReader
	// stop is where the log is read to, and made the slot that this round has created.
	stop int64
	made string
}

func openPostgres(ctx context.Context, address string, options *transfer.Options) (transfer.Source, error) {
	conn, err := location.ConnectSession(ctx, address, false)
	if err != nil {
		return nil, err
	}
	s := &postgresSource{Options: options, address: address, conn: conn, tables: map[*transfer.Load]*catalogue{}}
	if s.identity, err = transfer.IdentifyPostgres(ctx, conn); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot ask the source: %w", err)
	}
	return s, nil
}

func (s *postgresSource) Identity() transfer.Identity { return s.identity }

func (s *postgresSource) exec(ctx context.Context, statements string) error {
	return s.conn.Exec(ctx, statements).Close()
}

// one runs a query that gives one row.
func (s *postgresSource) one(ctx context.Context, query string, arguments ...string) ([]string, error) {
	rows, err := location.Ask(ctx, s.conn, query, arguments...)
	if err != nil {
		return nil, fmt.Errorf("cannot ask the source: %w", err)
	}
	return rows[0], nil
}

func (s *postgresSource) Describe(ctx context.Context, table string) (l *transfer.Load, err error) {
	l = &transfer.Load{Postgres: true}
	if l.Relation, err = location.FindInPostgres(ctx, s.conn, location.Redact(s.address), table); err != nil {
		return nil, err
	}
	c, err := s.lookUp(ctx, l.Relation)
	if err != nil {
		return nil, err
	}
	s.tables[l], l.Next.Source, l.Next.Shape = c, c.database+" "+l.SQL(), c.shape
	if c.grant != "" {
		return nil, fmt.Errorf("this user may not read %s; run:\n%s", l.Relation, c.grant)
	}
	for _, column := range c.columns {
		if column.generated && s.Method == plan.Log {
			l.Note("the log leaves out the generated column %q, and so does this load", column.Name)
		} else {
			l.Columns = append(l.Columns, column.Column)
		}
	}
	primary, err := location.PostgresKey(ctx, s.conn, l.Relation)
	if err == nil {
		err = chooseColumns(l, s.Options, primary)
	}
	if err != nil {
		return nil, err
	}
	l.Unique = primary != nil && !c.inherited && !slices.ContainsFunc(primary, func(name string) bool { return !slices.Contains(l.Next.Key, name) })
	switch s.Method {
	case plan.ByWatermark:
		_, err = cursorType(l)
	case plan.Log:
		err = s.checkLog(ctx, l, c)
	}
	return l, err
}

func (s *postgresSource) Begin(ctx context.Context, loads []*transfer.Load, verify bool) error {
	s.cursors, s.made = map[*transfer.Load]*cursor{}, ""
	switch s.Method {
	case plan.ByWatermark:
		return s.beginWatermark(ctx, loads)
	case plan.Log:
		return s.beginLog(ctx, loads, verify)
	}
	return s.beginSnapshot(ctx, loads, "")
}

// beginSnapshot locks the tables first, since one that is truncated or rewritten looks empty to an older snapshot.
func (s *postgresSource) beginSnapshot(ctx context.Context, loads []*transfer.Load, exported string) error {
	statements := []string{location.BeginSnapshot(exported)}
	for _, l := range loads {
		statements = append(statements, l.Lock())
	}
	s.inSnapshot = true
	if err := s.exec(ctx, strings.Join(statements, "")); err != nil {
		return fmt.Errorf("cannot take a snapshot of the source: %w", err)
	}
	for _, l := range loads {
		if c, err := s.lookUp(ctx, l.Relation); err != nil || c.shape != l.Next.Shape {
			return cmp.Or(err, transfer.ErrReshaped)
		}
	}
	return nil
}

func (s *postgresSource) Read(ctx context.Context, loads []*transfer.Load, to *transfer.Writer) error {
	if s.Method == plan.Log && !loads[0].Whole {
		return s.log.read(ctx, loads, s.tables, s.stop, to)
	}
	return readSnapshot(loads, s.cursors, to, func(q query) error { return s.read(ctx, q, to) })
}

func (s *postgresSource) Snapshot(ctx context.Context, of *transfer.Load) (location.Options, error) {
	row, err := s.one(ctx, "SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		return location.Options{}, err
	}
	return location.Options{Table: of.SQL(), Snapshot: row[0]}, nil
}

func (s *postgresSource) End(ctx context.Context, loads []*transfer.Load) (int64, error) {
	if clear(s.tables); s.inSnapshot {
		if err := s.exec(ctx, "ROLLBACK"); err != nil {
			return 0, fmt.Errorf("cannot end the snapshot of the source: %w", err)
		}
	}
	if s.inSnapshot = false; s.Method != plan.Log {
		return 0, nil
	}
	return s.confirm(ctx, &loads[0].Next)
}

func (s *postgresSource) Abandon(ctx context.Context) error {
	if s.made == "" {
		return nil
	}
	// The connection may be in any state, and the slot would hold back the log for no one.
	fresh, err := openPostgres(ctx, s.address, s.Options)
	if err == nil {
		defer fresh.Close()
		_, err = fresh.Release(ctx, s.made)
	}
	if err != nil {
		return fmt.Errorf("the slot %s is left in the source, and --detach removes it: %w", s.made, err)
	}
	return nil
}

func (s *postgresSource) Close() {
	s.closeLog()
	location.HangUp(s.conn)
}
