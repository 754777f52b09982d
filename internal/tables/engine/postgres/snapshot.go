package postgres

import (
	"context"

	"github.com/hatbus/hatbus/internal/tables/engine"
)

// snapshot is one read-only transaction.
type snapshot struct{ session }

// OpenSnapshot starts a transaction that only reads. It keeps the time limits that the server sets for the user.
func OpenSnapshot(ctx context.Context, address string) (engine.Snapshot, error) {
	conn, err := dial(ctx, address, forQueries)
	if err != nil {
		return nil, err
	}

	s := &snapshot{session: session{address: address, conn: conn}}
	if err := s.exec(ctx, snapshotStatements("")); err != nil {
		defer s.Close()
		return nil, s.explainRead(ctx, engine.Redact(address), err)
	}
	return s, nil
}

func (s *snapshot) Describe(ctx context.Context, table string) (columns []string, readable bool, err error) {
	const query = `
		SELECT attname, pg_catalog.has_any_column_privilege(attrelid, 'SELECT') FROM pg_catalog.pg_attribute
		WHERE attrelid = pg_catalog.to_regclass($1) AND attnum > 0 AND NOT attisdropped`
	err = s.Query(ctx, query, []string{engine.Quote(table)}, func(row [][]byte) error {
		columns = append(columns, string(row[0]))
		readable = string(row[1]) == "t"
		return nil
	})
	return columns, readable, err
}

func (s *snapshot) Query(ctx context.Context, query string, arguments []string, use func([][]byte) error) error {
	values := make([][]byte, len(arguments))
	for i, argument := range arguments {
		values[i] = []byte(argument)
	}

	result := s.conn.ExecParams(ctx, query, values, nil, nil, nil)
	for result.NextRow() {
		if err := use(result.Values()); err != nil {
			_, _ = result.Close() // the first error is the one to report
			return err
		}
	}
	_, err := result.Close()
	return s.explainRead(ctx, engine.Redact(s.address), err)
}

func (s *snapshot) Close() error {
	disconnect(s.conn)
	return nil
}
