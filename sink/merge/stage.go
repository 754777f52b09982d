package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// stage is a temporary table, whose column c3 holds the source's fourth. It lasts for one transaction.
type stage struct {
	name string
	// made says that it exists, and ready that it holds something to merge.
	made, ready bool
}

func (t *table) stageColumns(prefix string, columns []int) (list []column) {
	for _, i := range columns {
		c := t.into[i]
		c.slot = fmt.Sprint(prefix, i)
		list = append(list, c)
	}
	return list
}

func stageName(i int, _ *column) string { return fmt.Sprint("c", i) }

func (t *table) fill(ctx context.Context, s *stage, columns []column, next frames) (err error) {
	start := fmt.Sprintf(t.db.syntax().empty, s.name)
	if !s.made {
		var parts []string
		for _, c := range columns {
			parts = append(parts, c.slot+" "+c.staged)
		}
		start = "CREATE TEMPORARY TABLE " + s.name + " (" + strings.Join(parts, ", ") + ")"
	}
	if _, err := t.db.exec(ctx, start); err != nil {
		return err
	}
	s.made, s.ready = true, true
	if _, err = t.db.fill(ctx, t, s.name, columns, false, next); err == nil && t.Key != nil {
		_, err = t.db.exec(ctx, fmt.Sprintf(t.db.syntax().survey, s.name, t.list(t.Key, stageName)))
	}
	return err
}

// sameKey is the condition that a row of the target and one of a stage have one key.
func (t *table) sameKey() string {
	return strings.Join(t.each(t.Key, func(i int, c *column) string { return held(i, c) + " = " + staged(i, c) }), " AND ")
}

func (t *table) delete(ctx context.Context, where string) (int64, error) {
	return t.db.exec(ctx, "DELETE FROM "+t.Target.SQL()+" AS t"+where)
}

func (t *table) listedIn(s *stage) string {
	return " WHERE (" + t.list(t.Key, held) + ") IN (SELECT " + t.list(t.Key, staged) + " FROM " + s.name + " AS s)"
}

func (t *table) absentFrom(s *stage) string {
	return " WHERE NOT EXISTS (SELECT 1 FROM " + s.name + " AS s WHERE " + t.sameKey() + ")"
}

func (t *table) truncate(ctx context.Context) error {
	deleted, err := t.delete(ctx, "")
	t.changes, t.Deleted = changes{}, t.Deleted+deleted
	return err
}

// remove checks what is staged, and deletes the rows that the source no longer has.
func (t *table) remove(ctx context.Context) (err error) {
	if t.rows.ready {
		if err = t.widen(ctx); err == nil {
			err = errors.Join(t.checkKeys(ctx), t.checkValues(ctx))
		}
	}
	var deleted int64
	switch {
	case err != nil:
	case t.keys.ready && t.fromLog():
		deleted, err = t.delete(ctx, t.listedIn(&t.keys))
	case t.keys.ready:
		deleted, err = t.delete(ctx, t.absentFrom(&t.keys))
	case t.rows.ready && t.Key == nil:
		deleted, err = t.delete(ctx, "")
	case t.rows.ready && t.Prune:
		deleted, err = t.delete(ctx, t.absentFrom(&t.rows))
	}
	t.keys.ready, t.Deleted = false, t.Deleted+deleted
	return err
}

// put writes the staged rows. A merge leaves a row that has not changed alone.
func (t *table) put(ctx context.Context) (err error) {
	if !t.rows.ready {
		return nil
	}
	t.rows.ready = false
	written := slices.DeleteFunc(t.All(), func(i int) bool { return t.into[i].generated })
	insert := fmt.Sprintf("INSERT INTO %s (%s) %s SELECT %s FROM %s AS s", t.Target.SQL(), t.list(written, named), t.db.syntax().override, t.list(written, staged), t.rows.name)
	var updated, inserted int64
	switch updatable := slices.DeleteFunc(slices.Clone(written), func(i int) bool { return t.into[i].key && t.into[i].identity }); {
	case t.Key == nil:
	case t.options.DeleteInsert:
		_, err = t.delete(ctx, t.listedIn(&t.rows))
	default:
		if len(updatable) > 0 {
			updated, err = t.db.exec(ctx, fmt.Sprintf("UPDATE %s AS t SET %s FROM %s AS s WHERE %s AND (%s)", t.Target.SQL(),
				t.list(updatable, func(i int, c *column) string { return named(i, c) + " = " + staged(i, c) }),
				t.rows.name, t.sameKey(), t.db.syntax().differ(t.each(updatable, held), t.each(updatable, staged))))
		}
		insert += " WHERE NOT EXISTS (SELECT 1 FROM " + t.Target.SQL() + " AS t WHERE " + t.sameKey() + ")"
	}
	if err == nil {
		inserted, err = t.db.exec(ctx, insert)
	}
	t.Written += updated + inserted
	return err
}
