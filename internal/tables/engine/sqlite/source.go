package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/engine/cursor"
	"github.com/hatbus/hatbus/internal/tables/engine/merge"
	"github.com/hatbus/hatbus/internal/tables/location"
)

// source reads each round in one transaction, from Describe on.
type source struct {
	path     string
	identity engine.Identity
	db       *sql.DB

	// These belong to the round in hand. stamps and cursors have an entry for each table under the method Watermark.
	tx      *sql.Tx
	tables  []engine.Description
	plans   []engine.Plan
	stamps  map[int]stamps
	cursors map[int]*cursor.Cursor
}

// OpenSource opens a file for reading only.
func (Engine) OpenSource(ctx context.Context, where string, _ func(string)) (engine.Source, error) {
	path := strings.TrimPrefix(where, scheme)
	db, err := location.ReadSQLite(ctx, path)
	if err != nil {
		return nil, err
	}
	identity, err := identify(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &source{path: path, identity: identity, db: db}, nil
}

func (s *source) Identity() engine.Identity { return s.identity }

func (s *source) Describe(ctx context.Context, tables []engine.Settings) ([]engine.Description, error) {
	var err error
	s.tx, err = s.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", scheme+s.path, err)
	}
	catalog, err := location.ListSQLite(ctx, s.tx, scheme+s.path)
	if err != nil {
		return nil, err
	}
	schema, err := readSchema(ctx, s.tx)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", scheme+s.path, err)
	}
	var states map[string]*engine.State
	if schema[location.StateTable] != nil {
		states, err = merge.LoadedFrom("main", func(query string) ([][]string, error) { return queryText(ctx, s.tx, query) })
		if err != nil {
			return nil, fmt.Errorf("cannot read the state of sync in the source: %w", err)
		}
	}

	s.tables = make([]engine.Description, len(tables))
	s.stamps = map[int]stamps{}
	for i, settings := range tables {
		relation, err := catalog.Find(settings.Table)
		if err != nil {
			return nil, err
		}
		s.tables[i] = engine.Description{Relation: relation, Label: label(s.path, relation), LoadedFrom: states[relation.Name]}
		for _, entry := range schema[location.LowerASCII(relation.Name)] {
			if entry.kind == "trigger" {
				s.tables[i].Triggers = append(s.tables[i].Triggers, entry.trigger())
			}
		}
		if err := s.describeColumns(ctx, i, settings); err != nil {
			return nil, err
		}
	}
	return s.tables, nil
}

// declaredKinds has the declarations that Survey respects, as long as the values agree with them.
var declaredKinds = map[canon.Type]engine.Kind{canon.Boolean: engine.Boolean, canon.Number: engine.Decimal, canon.Binary: engine.Binary}

func (s *source) describeColumns(ctx context.Context, index int, settings engine.Settings) error {
	table := &s.tables[index]
	columns, primary, err := location.SQLiteColumns(ctx, s.tx, table.Relation)
	if err != nil {
		return fmt.Errorf("cannot read the columns of %s: %w", table.Relation, err)
	}
	var shape []string
	for _, column := range columns {
		described := engine.Type{Kind: engine.Dynamic, Dialect: dialect, Declared: column.Declared, Builtin: column.Declared}
		table.Columns = append(table.Columns, engine.Column{Name: column.Name, Type: described})
		shape = append(shape, column.Name, column.Declared)
	}
	if err := settings.ChooseColumns(table, primary); err != nil {
		return err
	}
	if err := s.avoidRowID(ctx, table, primary); err != nil {
		return fmt.Errorf("cannot read the key of %s: %w", table.Relation, err)
	}

	if settings.Method == engine.Watermark {
		s.stamps[index], err = s.findStamps(ctx, settings, table)
		if err != nil {
			return err
		}
	}
	table.Shape = engine.Digest(append(shape, strconv.FormatBool(s.stamps[index].times))...)
	return nil
}

// avoidRowID declares a key as INT where it is INTEGER and yet no rowid. As the INTEGER key of a new table it would
// become one, and hold nothing but integers.
func (s *source) avoidRowID(ctx context.Context, table *engine.Description, primary []string) error {
	if len(table.Key) != 1 {
		return nil
	}
	key := &table.Columns[table.Key[0]]
	if !strings.EqualFold(key.Type.Declared, "INTEGER") {
		return nil
	}

	// Any primary key but a rowid has an index.
	indexes, err := queryText(ctx, s.tx, "SELECT 1 FROM pragma_index_list(?, 'main') WHERE origin = 'pk'", table.Relation.Name)
	if len(indexes) > 0 || len(primary) != 1 || primary[0] != key.Name {
		key.Type.Builtin = "INT"
	}
	return err
}

func (s *source) Begin(_ context.Context, plans []engine.Plan, _ bool) error {
	s.plans = plans
	s.cursors = map[int]*cursor.Cursor{}
	for i := range plans {
		stamps, follows := s.stamps[i]
		if !follows {
			continue
		}
		var err error
		s.cursors[i], err = stamps.newCursor(plans[i])
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *source) Read(ctx context.Context, to *engine.Writer) ([]engine.Progress, error) {
	err := to.WriteSnapshot(s.plans, func(q engine.Query) error { return s.read(ctx, q, to) })
	if err != nil {
		return nil, err
	}

	progress := make([]engine.Progress, len(s.plans))
	for i := range progress {
		progress[i].Position = []byte("0")
	}
	for i, c := range s.cursors {
		progress[i], err = c.Progress()
		if err != nil {
			return nil, err
		}
	}
	return progress, nil
}

func (s *source) read(ctx context.Context, q engine.Query, to *engine.Writer) error {
	plan := &s.plans[q.Table]
	var selected []string
	for _, name := range plan.Source.Names(q.Columns(plan)) {
		// The + hides the declared type, by which the driver would parse text as a time.
		selected = append(selected, "+t."+location.Quote(name))
	}
	width := len(selected)

	where := ""
	c := s.cursors[q.Table]
	if c != nil && !q.KeysOnly {
		stamps := s.stamps[q.Table].sql(&plan.Source)
		selected = append(selected, stamps...)
		where = c.Where(stamps, func(stamp int64) string { return strconv.FormatInt(stamp, 10) }, nil)
	}

	//nolint:gosec // the names are quoted
	rows, err := s.tx.QueryContext(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM "+plan.Source.Relation.SQL()+" AS t"+where)
	if err != nil {
		return err
	}
	defer rows.Close()

	values := make([]any, len(selected))
	pointers := pointersTo(values)
	var row []byte
	for rows.Next() {
		if err := rows.Scan(pointers...); err != nil {
			return err
		}
		row = row[:0]
		for _, value := range values[:width] {
			row = appendValue(row, value)
		}
		for _, value := range values[width:] {
			if stamp, ok := value.(int64); ok {
				c.See(stamp)
			}
		}
		if err := to.WriteRow(q, row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func appendValue(row []byte, value any) []byte {
	var digits [32]byte
	switch v := value.(type) {
	case int64:
		return engine.AppendValues(row, engine.Value{Class: engine.IntegerValue, Data: strconv.AppendInt(digits[:0], v, 10)})
	case float64:
		return engine.AppendValues(row, engine.Value{Class: engine.FloatValue, Data: location.AppendFloat(digits[:0], v, 64)})
	case string:
		return engine.AppendValues(row, engine.TextOf(v))
	case []byte:
		return engine.AppendValues(row, engine.Value{Class: engine.BytesValue, Data: v})
	}
	return engine.AppendValues(row, engine.Value{Class: engine.NullValue})
}

func (s *source) Snapshot(_ context.Context, table int) (location.Options, error) {
	return location.Options{Table: s.tables[table].Relation.SQL(), Within: s.tx}, nil
}

func (s *source) End(context.Context) error {
	s.rollBack()
	return nil
}

func (s *source) Abandon(context.Context) error {
	s.rollBack()
	return nil
}

func (s *source) Close() {
	s.rollBack()
	_ = s.db.Close() // nothing was written
}

func (s *source) rollBack() {
	if s.tx != nil {
		_ = s.tx.Rollback() // nothing was written
	}
	s.tx = nil
}
