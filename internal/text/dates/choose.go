package dates

import (
	"slices"
	"time"
)

// withoutShared drops the dates that lie wholly within the first bytes of the path.
func withoutShared(all []candidate, shared int) []candidate {
	hasOwnPartition := slices.ContainsFunc(all, func(c candidate) bool { return c.end > shared && c.rank == partition })
	return slices.DeleteFunc(all, func(c candidate) bool {
		return c.end <= shared && (c.rank < partition || hasOwnPartition)
	})
}

// choose returns the period among the dates of one path, which come in the path's order.
func choose(all []candidate) (Label, error) {
	if len(all) == 0 {
		return Label{}, ErrNoDate
	}

	best := &all[0]
	tied := false
	for i := 1; i < len(all); i++ {
		c := &all[i]
		switch {
		case c.beats(best):
			tied = tied && c.rank == best.rank
			best = c
		case c.rank == best.rank && c.err == nil && !best.contains(c.Stamp) && !c.contains(best.Stamp):
			tied = tied || !sameHour(c.Stamp, best.Stamp)
		}
	}
	if best.err != nil {
		return Label{}, best.err
	}
	if tied {
		return Label{}, ErrTwoDates
	}

	label := best.Label
	for _, c := range all {
		if !label.HasFiner && c.err == nil && c.rank > timeOfWriting && label.contains(c.Stamp) {
			label.Finer = c.Stamp
			label.HasFiner = true
		}
	}
	return label, nil
}

// beats compares a date with one that stands before it in the path.
func (c *candidate) beats(earlier *candidate) bool {
	switch {
	case c.rank == earlier.rank && earlier.err != nil:
		return c.err == nil
	case c.rank == earlier.rank:
		// Of month=2026-03/dt=2026-03-08/, the day is the period.
		return c.err == nil && earlier.contains(c.Stamp)
	case c.rank == monthFolder && earlier.rank == dayInName:
		// The day of backup-20250101/2026/02/ is not that of the data.
		return !c.contains(earlier.Stamp)
	case c.rank == weakDate && earlier.rank == monthFolder:
		// The month of 2026/03/15032026.csv vouches for the day.
		return earlier.contains(c.Stamp)
	}
	return c.rank > earlier.rank
}

// sameHour reports whether two stamps name one period, however they are spelled.
func sameHour(a, b Stamp) bool {
	hourOfA := a.Wall().Truncate(time.Hour)
	hourOfB := b.Wall().Truncate(time.Hour)
	return a.Grain == b.Grain && a.Offset == b.Offset && hourOfA.Equal(hourOfB)
}
