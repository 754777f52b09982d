package merge

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// states is the state table that lies beside the table.
func (t *table) states() location.Relation {
	return location.Relation{Schema: t.Target.Schema, Name: location.StateTable}
}

func (t *table) loadState(ctx context.Context) error {
	if columns, err := t.db.columns(ctx, t.states()); columns == nil {
		t.run = -1
		return err
	}
	rows, err := t.db.ask(ctx, "SELECT version, run, filled, state FROM "+t.states().SQL()+" WHERE name = $1", t.Target.Name)
	if err != nil || len(rows) == 0 {
		return err
	}
	version, run, filled, state := rows[0][0], rows[0][1], rows[0][2], rows[0][3]
	if version != strconv.Itoa(transfer.StateVersion) {
		return fmt.Errorf("its state is of version %.20s, and this hatbus reads version %d: use a later hatbus", version, transfer.StateVersion)
	}
	if t.run, err = strconv.ParseInt(run, 10, 64); err == nil {
		err = json.Unmarshal([]byte(state), &t.Saved)
	}
	if err != nil {
		return fmt.Errorf("its state is damaged (%w): delete its row from %s, and run with --adopt", err, location.StateTable)
	}
	t.Altered = t.Altered || filled == "1" && !t.Filled
	return nil
}

// setUp creates the state table in a transaction of its own, or two first loads would wait for each other.
func (t *table) setUp(ctx context.Context) error {
	if t.run >= 0 {
		return nil
	}
	t.run = 0
	create := "CREATE TABLE IF NOT EXISTS " + t.states().SQL() +
		" (name text PRIMARY KEY, version integer NOT NULL, run bigint NOT NULL, filled integer NOT NULL, state text NOT NULL)"
	if err := t.db.setUp(ctx, t.Target.Schema, create); err != nil {
		return fmt.Errorf("cannot create the table %s in the target: %w", location.StateTable, err)
	}
	return nil
}

// finish drops the stages and saves the state. The count of runs catches a sync that got past the lock, as one behind a pooler might.
func (t *table) finish(ctx context.Context, state []byte) error {
	if err := t.checkCount(ctx); err != nil {
		return err
	}
	for _, s := range []stage{t.rows, t.keys} {
		if s.made {
			if _, err := t.db.exec(ctx, "DROP TABLE "+s.name); err != nil {
				return err
			}
		}
	}
	filled, err := t.hasRows(ctx)
	if err != nil {
		return err
	}
	saved, err := t.db.ask(ctx, fmt.Sprintf(`INSERT INTO %s AS t (name, version, run, filled, state) VALUES ($1, %d, %d, CAST(%t AS integer), $2)
		ON CONFLICT (name) DO UPDATE SET version = excluded.version, run = excluded.run, filled = excluded.filled, state = excluded.state
		WHERE t.run = excluded.run - 1 RETURNING 1`, t.states().SQL(), transfer.StateVersion, t.run+1, filled), t.Target.Name, string(state))
	if err == nil && len(saved) == 0 {
		return fmt.Errorf("another sync has loaded it meanwhile: %w", transfer.ErrBusy)
	}
	return err
}
