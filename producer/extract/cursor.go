package extract

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/transfer"
	"github.com/hatbus/hatbus/internal/watermark"
)

// The overlaps of a PostgreSQL source whose open transactions set no bound.
const (
	usualOverlap = 10 * time.Minute
	usualCount   = 1000
)

// furthestEast is how far a time with no zone can be ahead of UTC.
const furthestEast = 14 * time.Hour

// cursor follows a watermark through one read. Times are microseconds since 1970.
type cursor struct {
	saved, from, highest watermark.Position
	// A stamp above ceiling lies in the future. Its row is read each time, and does not move the position.
	ceiling int64
	// bound and lag hold the new position below what an open transaction has stamped: at most bound, and at least lag below the highest.
	bound, lag int64
	// writers are the transactions that were writing to the table just before the snapshot.
	writers []string
	pending *transfer.Pending
}

// newCursor starts from the load's saved position. If doubt is not empty, it says why an overlap is needed.
func newCursor(l *transfer.Load, isTime bool, overlap transfer.Overlap, doubt string) (*cursor, error) {
	c := &cursor{saved: watermark.Beginning, highest: watermark.Beginning, ceiling: math.MaxInt64, bound: math.MaxInt64}
	if !l.Whole {
		c.saved, c.pending = l.Saved.Position, l.Saved.Pending
	}
	given, other, size, example := overlap.Count, overlap.Microseconds, int64(usualCount), "numbers: give a count, such as 1000"
	if isTime {
		given, other, size, example = other, given, usualOverlap.Microseconds(), "times: give a duration, such as 10m"
	}
	switch {
	case other != nil && *other != 0:
		return nil, fmt.Errorf("--cursor-overlap: the cursor of %s holds %s", l.Relation, example)
	case given != nil:
		size = *given
	case doubt == "" || other != nil:
		size = 0
	}
	if said := fmt.Sprint(size, " values"); doubt != "" {
		if isTime {
			said = (time.Duration(size) * time.Microsecond).String()
		}
		l.Note("%s, so each run reads an overlap of %s again (--cursor-overlap); a transaction that is further behind may be missed", doubt, said)
	}
	c.from = watermark.From(c.saved, size)
	return c, nil
}

// where selects the rows to read, by the SQL of the cursor's columns and of the position. One with no stamp at all is read each time.
func (c *cursor) where(columns []string, from string) string {
	if c == nil || c.from == watermark.Beginning {
		return ""
	}
	return " WHERE " + strings.Join(columns, " >= "+from+" OR ") + " >= " + from + " OR " + strings.Join(columns, " IS NULL AND ") + " IS NULL"
}

func (c *cursor) see(stamp int64) {
	if stamp <= c.ceiling {
		c.highest = max(c.highest, stamp)
	}
}

// advance sets the position to save.
//
// The bound covers only stamps from the server's clock. So the position also waits until each writer has ended, and a read has followed.
func (c *cursor) advance(l *transfer.Load) {
	next, reached := &l.Next, min(watermark.From(c.highest, c.lag), c.bound)
	if c.highest < c.saved {
		l.Note("no row is at or past the saved position: if the cursor has been set back, only --resync finds the new rows")
	}
	if len(c.writers) == 0 {
		next.Position = watermark.Advance(c.saved, reached)
		return
	}
	next.Position, next.Pending = c.saved, &transfer.Pending{Position: reached, Writers: c.writers}
	switch {
	case c.pending == nil:
	case slices.ContainsFunc(c.pending.Writers, func(writer string) bool { return slices.Contains(c.writers, writer) }):
		next.Pending = c.pending
	default:
		next.Position = watermark.Advance(c.saved, c.pending.Position)
	}
}
