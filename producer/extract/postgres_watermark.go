package extract

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/transfer"
)

// The types that a cursor is compared as. Sessions are in UTC, so a time with no zone is compared as it is written.
const (
	asNumber  = "bigint"
	asInstant = "timestamptz"
	asWall    = "timestamp"
	asDate    = "date"
)

// cursorType returns the type of the cursor. Of several columns it is that of the one which says least.
func cursorType(l *transfer.Load) (string, error) {
	var types []string
	for _, i := range l.Cursor {
		switch c := l.Columns[i]; {
		case c.Plain == "smallint" || c.Plain == "integer" || c.Plain == "bigint":
			types = append(types, asNumber)
		case c.Plain == "date":
			types = append(types, asDate)
		case strings.HasPrefix(c.Plain, "timestamp") && strings.HasSuffix(c.Plain, "with time zone"):
			types = append(types, asInstant)
		case strings.HasPrefix(c.Plain, "timestamp") && strings.HasSuffix(c.Plain, "without time zone"):
			types = append(types, asWall)
		default:
			return "", fmt.Errorf("--cursor: the column %q of %s is %s, which has no order in time: choose a timestamp, a date or an integer, or run:\nALTER TABLE %s ALTER %s TYPE timestamptz USING %[5]s::timestamptz;",
				c.Name, l.Relation, c.Type, l.SQL(), location.Quote(c.Name))
		}
	}
	// The names sort as bigint, date, timestamp, timestamptz.
	if slices.Sort(types); types[0] == asNumber && types[len(types)-1] != asNumber {
		return "", errMixedCursor(l)
	}
	return types[0], nil
}

const microseconds = "(extract(epoch FROM %s) * 1000000)::bigint"

// beginWatermark looks at the open transactions, and only then takes the snapshot. So a row that the snapshot
// lacks comes from one of those or from a later one. One that has not written yet counts too, since now() is its start.
func (s *postgresSource) beginWatermark(ctx context.Context, loads []*transfer.Load) error {
	oldest, err := s.one(ctx, fmt.Sprintf(`SELECT `+microseconds+` FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type IS DISTINCT FROM 'autovacuum worker' AND backend_type IS DISTINCT FROM 'walsender'`, "least(min(xact_start), now())"))
	if err != nil {
		return err
	}
	doubt, err := s.one(ctx, `SELECT CASE
		WHEN pg_is_in_recovery() THEN 'the source is a standby, which does not show the primary''s open transactions'
		WHEN NOT pg_has_role('pg_read_all_stats', 'USAGE') THEN format('this user cannot see other users'' open transactions (GRANT pg_read_all_stats TO %I;)', current_user)
		WHEN EXISTS (SELECT FROM pg_stat_activity WHERE state = 'disabled') THEN 'track_activities is off, which hides open transactions'
		WHEN EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database()) THEN 'the source has prepared transactions, which do not show when they began' END`)
	if err != nil {
		return err
	}
	writers := make([][][]string, len(loads))
	for i, l := range loads {
		if writers[i], err = location.Ask(ctx, s.conn, `
			SELECT DISTINCT virtualtransaction FROM pg_locks
			WHERE mode = 'RowExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
				AND (relation = $1 OR relation IN (SELECT relid FROM pg_partition_tree($1)))`, s.tables[l].oid); err != nil {
			return fmt.Errorf("cannot list the writers of %s: %w", l.Relation, err)
		}
	}
	if err := s.beginSnapshot(ctx, loads, ""); err != nil {
		return err
	}
	clock, err := s.one(ctx, fmt.Sprintf("SELECT "+microseconds, "clock_timestamp()"))
	if err != nil {
		return err
	}
	bound, now := number(oldest[0]), number(clock[0])

	for i, l := range loads {
		typ, _ := cursorType(l) // Describe has checked it
		why := doubt[0]
		if typ == asNumber {
			why = "a sequence does not show which open transaction holds a lower number"
		}
		c, err := newCursor(l, typ != asNumber, s.Overlap, why)
		if err != nil {
			return err
		}
		switch s.cursors[l], c.writers = c, slices.Concat(writers[i]...); {
		case typ == asNumber:
		case typ != asInstant:
			// The writers' zone is not known, but in any zone the oldest of them began no longer ago than this.
			c.ceiling, c.lag = now+furthestEast.Microseconds(), now-bound
			l.Note("the cursor has no time zone: if its writers differ in theirs, or their clock goes back in autumn, rows may be missed unless --cursor-overlap covers that")
		case why == "":
			c.ceiling, c.bound = now, bound
		default:
			c.ceiling = now
		}
	}
	return nil
}

// number reads what the server wrote as a bigint.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
