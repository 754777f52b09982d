// Package watermark is the rule of a read that follows a cursor: a column that
// grows as rows are created or updated, such as a timestamp or a sequence.
package watermark

import "math"

// Position is a value of the cursor, in the cursor's own unit.
type Position = int64

// Beginning is the position of a task that has taken nothing yet.
const Beginning Position = math.MinInt64

// From returns the lowest cursor value that the next read takes. The saved
// position itself is read again, because a new row may tie with it. So is the
// overlap before it, for transactions that stamped early and committed late.
func From(saved Position, overlap int64) Position {
	if saved < Beginning+overlap {
		return Beginning
	}
	return saved - overlap
}

// Takes reports whether a read that starts at from takes a row.
func Takes(from, cursor Position) bool { return cursor >= from }

// Advance returns the position to save with the rows of a read, given the
// highest cursor value among them. A read of nothing but overlap leaves it be.
func Advance(saved, highest Position) Position { return max(saved, highest) }
