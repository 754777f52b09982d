package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

var errBadKey = errors.New("a key must be in every row, and in no two: correct the source, or choose another with --key")

// checkKeys refuses a key that does not identify a row, wherever no constraint is known to see to that.
func (t *table) checkKeys(ctx context.Context) error {
	find := func(table string, key []string, having string) ([]string, error) {
		list := strings.Join(key, ", ")
		rows, err := t.db.ask(ctx, fmt.Sprintf("SELECT %s FROM %s GROUP BY %[1]s HAVING %[3]s LIMIT 1", list, table, having))
		return slices.Concat(rows...), err
	}
	if t.Key != nil && !t.Unique && !t.fromLog() {
		key := t.each(t.Key, stageName)
		if found, err := find(t.rows.name, key, "count(*) > 1 OR "+strings.Join(key, " IS NULL OR ")+" IS NULL"); err != nil {
			return err
		} else if found != nil {
			return fmt.Errorf("the source's key %s is NULL or repeated at %.80q; %w", t.list(t.Key, named), found, errBadKey)
		}
	}
	if t.Key != nil && t.Filled && !t.options.DeleteInsert && (t.Saved == nil || !slices.Equal(t.Saved.Key, t.Names(t.Key))) {
		key := t.each(t.Key, held)
		if found, err := find(t.Target.SQL()+" AS t", key, "count(*) > 1 AND "+strings.Join(key, " IS NOT NULL AND ")+" IS NOT NULL"); err != nil {
			return err
		} else if found != nil {
			return fmt.Errorf("the target has the key %.80q more than once: delete the copies, or replace them with --write delete-insert", found)
		}
	}
	return nil
}

// checkCount uses the keys that --deletes has staged to find rows that no stamp told of, such as one whose key has changed.
func (t *table) checkCount(ctx context.Context) error {
	if !t.keys.made || t.fromLog() {
		return nil
	}
	rows, err := t.db.ask(ctx, "SELECT 1 WHERE (SELECT count(*) FROM "+t.Target.SQL()+") < (SELECT count(*) FROM "+t.keys.name+")")
	if len(rows) > 0 {
		return transfer.ErrMissed
	}
	return err
}

// checkValues refuses a value that PostgreSQL would round or cut to fit its column, and say nothing.
func (t *table) checkValues(ctx context.Context) error {
	for i, c := range t.into {
		if c.cast == "" || c.exactly == "" || c.generated {
			continue
		}
		exact := func(value string) string {
			if value += "::text"; c.exactly == "numeric" {
				// Money is printed as $1,234.50.
				value = "translate(" + value + ", '$,', '')"
			}
			return value + "::" + c.exactly
		}
		value := fmt.Sprint("s.c", i)
		rows, err := t.db.ask(ctx, fmt.Sprintf("SELECT %s::text FROM %s AS s WHERE %s <> %s LIMIT 1", value, t.rows.name, exact(value), exact(staged(i, &c))))
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			return fmt.Errorf("%w; in the target, run:\nALTER TABLE %s ALTER %s TYPE %s;",
				errNarrow(c.name, c.typ, rows[0][0]), t.Target.SQL(), location.Quote(c.name), cmp.Or(c.from, c.exactly))
		}
	}
	return nil
}

func errNarrow(name, typ, value string) error {
	return fmt.Errorf("its column %q is %s, which would change the value %.60q", name, typ, value)
}
