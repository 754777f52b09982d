package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
	"github.com/hatbus/hatbus/internal/words"
)

// column is a column of a target table.
type column struct {
	name, typ string
	// slot is its name in a stage.
	slot string
	// lacking is set until the target has it. One that is generated is never written, and an identity is never updated.
	lacking, generated, identity bool
	key                          bool
	// staged is its type in a stage. cast and uncast follow a value from there and back.
	staged, cast, uncast string
	// exactly is a type in which its values can be told from what rounding or cutting makes of them, if its own might do that.
	exactly string
	// from is the plain type of the source's column, if that is PostgreSQL's.
	from string
}

// table is the target of one load, for one round.
type table struct {
	*transfer.Load
	options *transfer.Options
	db      database
	exists  bool
	// into has the target's column for each of the source's.
	into []column
	// run counts the rounds that have been saved, and is -1 if there is no state table.
	run int64

	// rows stages what is to be written. keys stages those to keep or, from the log, those to delete.
	rows, keys stage
	changes    changes
}

func (t *table) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot load %s, so the target is as it was: %w", t.Target, err)
}

// fromLog reports whether the round brings changes, and not a snapshot.
func (t *table) fromLog() bool { return t.options.Method == plan.Log && !t.Whole }

func (t *table) inspect(ctx context.Context) error {
	has, err := t.db.columns(ctx, t.Target)
	if err != nil {
		return fmt.Errorf("cannot look at %s in the target: %w", t.Target, err)
	}
	// A name in another case is a match, unless the source has that very name too.
	sourceNames, names := t.Names(t.All()), make([]string, len(has))
	for i, c := range has {
		names[i] = c.name
	}
	for i, name := range sourceNames {
		c := column{name: name, lacking: true}
		if at := words.Index(names, name); at >= 0 && (names[at] == name || !slices.Contains(sourceNames, names[at])) {
			c = has[at]
		}
		c.key = slices.Contains(t.Key, i)
		t.into, t.Altered = append(t.into, c), t.Altered || c.lacking
	}
	t.exists = has != nil
	if err := t.db.admit(ctx, t); err != nil {
		return err
	}
	if t.Filled, err = t.hasRows(ctx); err == nil {
		err = t.loadState(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot look at %s in the target: %w", t.Target, err)
	}
	return nil
}

func (t *table) hasRows(ctx context.Context) (bool, error) {
	if !t.exists {
		return false, nil
	}
	rows, err := t.db.ask(ctx, "SELECT 1 FROM "+t.Target.SQL()+" LIMIT 1")
	return len(rows) > 0, err
}

func (t *table) bind(ctx context.Context) error {
	for i, c := range t.Columns {
		if t.Postgres {
			t.into[i].from = c.Plain
		}
		if err := t.db.bind(ctx, t.Load, c, &t.into[i]); err != nil {
			return err
		}
	}
	return nil
}

// each lists what a function makes of some columns.
func (t *table) each(columns []int, text func(i int, c *column) string) (list []string) {
	for _, i := range columns {
		list = append(list, text(i, &t.into[i]))
	}
	return list
}

func (t *table) list(columns []int, text func(i int, c *column) string) string {
	return strings.Join(t.each(columns, text), ", ")
}

// These name a column in the target, which is t, and give its value from a stage, which is s.
func named(_ int, c *column) string  { return location.Quote(c.name) }
func held(_ int, c *column) string   { return "t." + location.Quote(c.name) }
func staged(i int, c *column) string { return fmt.Sprint("s.c", i, c.cast) }

// receive takes in the rows or the keys of a snapshot.
func (t *table) receive(ctx context.Context, kind transfer.Kind, next frames) error {
	if err := t.bind(ctx); err != nil {
		return err
	}
	switch {
	case kind == transfer.Keys:
		return t.fill(ctx, &t.keys, t.stageColumns("c", t.Key), next)
	case t.exists:
		return t.fill(ctx, &t.rows, t.stageColumns("c", t.All()), next)
	}
	return t.create(ctx, next)
}

// create makes the table and fills it with no stage, since no reader sees it before the commit.
func (t *table) create(ctx context.Context, next frames) (err error) {
	parts := t.each(t.All(), func(i int, c *column) string {
		if c.key {
			return named(i, c) + " " + c.typ + " NOT NULL"
		}
		return named(i, c) + " " + c.typ
	})
	key, keyLast := "PRIMARY KEY ("+t.list(t.Key, named)+")", t.db.syntax().keyLast
	if t.Key != nil && !keyLast {
		parts = append(parts, key)
	}
	if _, err := t.db.exec(ctx, "CREATE TABLE "+t.Target.SQL()+" ("+strings.Join(parts, ", ")+")"); err != nil {
		return err
	}
	t.exists = true
	if t.Written, err = t.db.fill(ctx, t, t.Target.SQL(), t.into, true, next); err == nil && t.Key != nil && keyLast {
		_, err = t.db.exec(ctx, "ALTER TABLE "+t.Target.SQL()+" ADD "+key)
	}
	return err
}

// widen adds the columns that the source has gained. It comes late, since it keeps readers waiting until the commit.
func (t *table) widen(ctx context.Context) error {
	for i := range t.into {
		c := &t.into[i]
		if !c.lacking {
			continue
		}
		statement := "ALTER TABLE " + t.Target.SQL() + " ADD COLUMN " + named(i, c) + " " + c.typ
		if _, err := t.db.exec(ctx, fmt.Sprintf(t.db.syntax().impatient, statement)); err != nil {
			return fmt.Errorf("the source has a new column: %w; in the target, run:\n%s;", err, statement)
		}
		c.lacking = false
		t.Note("the column %q was added to the target", c.name)
	}
	return nil
}
