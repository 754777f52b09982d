package extract

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/canon"
	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
)

// sqliteSource reads a round in one transaction, from its first Describe on. SQLite has one writer at a time, so none commits out of order.
type sqliteSource struct {
	*transfer.Options
	path     string
	identity transfer.Identity
	db       *sql.DB
	tx       *sql.Tx
	cursors  map[*transfer.Load]*cursor
	// stamps has the format that makes a number of a load's cursor column.
	stamps map[*transfer.Load]string
}

// The formats of stamps. Text is read as SQLite's date functions do, or with an offset of hours alone. That rounds to a millisecond, which keeps the order.
const (
	numberStamp = "iif(typeof(%[1]s) IN ('integer', 'real'), CAST(floor(%[1]s) AS INTEGER), NULL)"
	timeStamp   = "iif(typeof(%[1]s) = 'text' AND %[1]s LIKE '____-__-__%%', 1000 * CAST(round(1000 * coalesce(unixepoch(%[1]s, 'subsec'), unixepoch(%[1]s || ':00', 'subsec'))) AS INTEGER), NULL)"
)

func openSQLite(path string, options *transfer.Options) (transfer.Source, error) {
	if options.Method == plan.Log {
		return nil, errors.New("SQLite has no log to follow: use --method watermark or --method full")
	}
	db, err := location.ReadSQLite(path)
	if err != nil {
		return nil, err
	}
	identity, err := transfer.IdentifyFile(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &sqliteSource{Options: options, path: path, db: db, identity: identity}, nil
}

func (s *sqliteSource) Identity() transfer.Identity { return s.identity }

func (s *sqliteSource) Describe(ctx context.Context, table string) (l *transfer.Load, err error) {
	if s.tx == nil {
		if s.tx, err = s.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true}); err != nil {
			return nil, fmt.Errorf("cannot read sqlite:%s: %w", s.path, err)
		}
		s.cursors, s.stamps = map[*transfer.Load]*cursor{}, map[*transfer.Load]string{}
	}
	l = &transfer.Load{}
	if l.Relation, err = location.FindInSQLite(ctx, s.tx, "sqlite:"+s.path, table); err != nil {
		return nil, err
	}
	columns, primary, err := location.SQLiteColumns(ctx, s.tx, l.Relation)
	if err != nil {
		return nil, fmt.Errorf("cannot read the columns of %s: %w", l.Relation, err)
	}
	var shape []string
	for _, c := range columns {
		plain := map[canon.Type]string{canon.Boolean: "boolean", canon.Number: "numeric", canon.Binary: "bytea"}[c.Type]
		l.Columns, shape = append(l.Columns, transfer.Column{Name: c.Name, Type: c.Declared, Plain: plain}), append(shape, c.Name, c.Declared)
	}
	if err := chooseColumns(l, s.Options, primary); err != nil {
		return nil, err
	}
	if l.Cursor != nil {
		if s.stamps[l], err = s.stampOf(ctx, l); err != nil {
			return nil, err
		}
	}
	l.Next.Source, l.Next.Shape = filepath.Base(s.path)+" "+l.Name, transfer.Digest(append(shape, strconv.FormatBool(s.stamps[l] == timeStamp))...)
	return l, nil
}

// stampOf tells a cursor of times from one of numbers by a value of each column, since any column may hold either.
func (s *sqliteSource) stampOf(ctx context.Context, l *transfer.Load) (format string, err error) {
	for _, name := range l.Names(l.Cursor) {
		var (
			value            string
			isTime, isNumber bool
		)
		column := "t." + location.Quote(name)
		//nolint:gosec // the names are quoted
		query := fmt.Sprintf("SELECT quote(%[1]s), %[2]s IS NOT NULL, %[3]s IS NOT NULL FROM %[4]s AS t WHERE %[1]s <> '' LIMIT 1",
			column, fmt.Sprintf(timeStamp, column), fmt.Sprintf(numberStamp, column), l.SQL())
		own := numberStamp
		switch err := s.tx.QueryRowContext(ctx, query).Scan(&value, &isTime, &isNumber); {
		case errors.Is(err, sql.ErrNoRows):
			continue
		case err != nil:
			return "", fmt.Errorf("cannot read %s: %w", l.Relation, err)
		case isTime:
			own = timeStamp
		case !isNumber:
			return "", fmt.Errorf("--cursor: the column %q of %s holds %.60s, which has no order in time: choose one of numbers, or of times such as 2026-03-01 08:43:00", name, l.Relation, value)
		}
		if format != "" && format != own {
			return "", errMixedCursor(l)
		}
		format = own
	}
	return format, nil
}

func errMixedCursor(l *transfer.Load) error {
	return fmt.Errorf("--cursor: the columns of %s share one position, so they must all be times or all be numbers", l.Relation)
}

func (s *sqliteSource) Begin(ctx context.Context, loads []*transfer.Load, _ bool) (err error) {
	for _, l := range loads {
		if l.Survey {
			if err := s.survey(ctx, l); err != nil {
				return fmt.Errorf("cannot read %s: %w", l.Relation, err)
			}
		}
		if l.Cursor == nil {
			continue
		}
		overlap := s.Overlap
		if s.stamps[l] == "" {
			// No row has a stamp yet.
			s.stamps[l], overlap = numberStamp, transfer.Overlap{}
		}
		if s.cursors[l], err = newCursor(l, s.stamps[l] == timeStamp, overlap, ""); err != nil {
			return err
		}
		if s.stamps[l] == timeStamp {
			s.cursors[l].ceiling = time.Now().Add(furthestEast).UnixMicro()
		}
	}
	return nil
}

func (s *sqliteSource) Read(ctx context.Context, loads []*transfer.Load, to *transfer.Writer) error {
	return readSnapshot(loads, s.cursors, to, func(q query) error { return s.read(ctx, q, to) })
}

func (s *sqliteSource) read(ctx context.Context, q query, to *transfer.Writer) error {
	// The + hides the declared type, by which the driver would parse text as a time.
	selected, where := quoted(q.load, q.columns, "+t.%s"), ""
	if q.cursor != nil {
		stamps := quoted(q.load, q.load.Cursor, strings.ReplaceAll(s.stamps[q.load], "%[1]s", "t.%[1]s"))
		selected, where = append(selected, stamps...), q.cursor.where(stamps, strconv.FormatInt(q.cursor.from, 10))
	}
	rows, err := s.tx.QueryContext(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM "+q.load.SQL()+" AS t"+where) //nolint:gosec // the names are quoted
	if err != nil {
		return err
	}
	defer rows.Close()
	values, into := make([]any, len(selected)), make([]any, len(selected))
	for i := range into {
		into[i] = &values[i]
	}
	var row []byte
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		row = row[:0]
		for _, value := range values[:len(q.columns)] {
			row = appendValue(row, value)
		}
		for _, value := range values[len(q.columns):] {
			if stamp, ok := value.(int64); ok && stamp != math.MaxInt64 {
				q.cursor.see(stamp)
			}
		}
		if err := errors.Join(q.count(to, len(row)), to.Write(transfer.Row, q.table, row)); err != nil {
			return err
		}
	}
	return rows.Err()
}

func appendValue(row []byte, value any) []byte {
	var digits [32]byte
	switch v := value.(type) {
	case int64:
		return transfer.Cell{Class: transfer.Integer, Data: strconv.AppendInt(digits[:0], v, 10)}.Append(row)
	case float64:
		return transfer.Cell{Class: transfer.Real, Data: location.AppendFloat(digits[:0], v, 64)}.Append(row)
	case string:
		return transfer.Cell{Class: transfer.Text, Data: []byte(v)}.Append(row)
	case []byte:
		return transfer.Cell{Class: transfer.Blob, Data: v}.Append(row)
	}
	return transfer.Cell{}.Append(row)
}

func (s *sqliteSource) Snapshot(_ context.Context, of *transfer.Load) (location.Options, error) {
	return location.Options{Table: of.SQL(), Within: s.tx}, nil
}

func (s *sqliteSource) End(ctx context.Context, _ []*transfer.Load) (int64, error) {
	return 0, s.Abandon(ctx)
}

func (s *sqliteSource) Abandon(context.Context) error {
	if s.tx != nil {
		_ = s.tx.Rollback() // nothing was written
	}
	s.tx = nil
	return nil
}

func (s *sqliteSource) Release(context.Context, string) (bool, error) { return false, nil }

func (s *sqliteSource) Close() {
	_ = errors.Join(s.Abandon(context.Background()), s.db.Close()) // nothing was written
}
