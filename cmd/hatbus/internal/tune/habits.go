package tune

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

const (
	minute = calendar.Minute
	hour   = calendar.Hour
	day    = calendar.Day
)

// habits is how a source behaves in the periods that have data. Each list is sorted.
type habits struct {
	periodLength calendar.Span
	// landed is the time from each period's due time until its last chunk first arrived.
	landed []calendar.Span
	// settled is the time from each period's due time until its last arrival, which may rewrite a chunk.
	settled []calendar.Span
	// gaps is the time from each arrival to the next of the same period.
	gaps []calendar.Span
	// chunks is the size of each period's load.
	chunks []int
}

func observe(every string, periods []sink.Period) habits {
	h := habits{periodLength: calendar.Every(every).Usual()}
	for _, p := range periods {
		if p.Chunks == 0 {
			continue
		}

		h.landed = append(h.landed, p.LandedAt.Sub(p.DueAt))
		h.settled = append(h.settled, p.Arrivals[len(p.Arrivals)-1].Sub(p.DueAt))
		h.chunks = append(h.chunks, p.Chunks)
		for i := 1; i < len(p.Arrivals); i++ {
			h.gaps = append(h.gaps, p.Arrivals[i].Sub(p.Arrivals[i-1]))
		}
	}

	slices.Sort(h.landed)
	slices.Sort(h.settled)
	slices.Sort(h.gaps)
	slices.Sort(h.chunks)
	return h
}

// Percentile returns a percentile of sorted values by nearest rank, or zero if there are none.
func Percentile[T any](sorted []T, percent int) T {
	if len(sorted) == 0 {
		var zero T
		return zero
	}

	rank := max((len(sorted)*percent+99)/100, 1)
	return sorted[rank-1]
}

// meanLateness is the delay that the source itself causes, which no trigger can save.
func (h habits) meanLateness() calendar.Span {
	// Each is divided first, since the sum might overflow.
	var mean calendar.Span
	for _, late := range h.landed {
		mean += max(late, 0) / calendar.Span(len(h.landed))
	}
	return mean
}

// longestWait is the longest offset or time-out that is worth a try. A longer one holds every period back for the
// sake of a few, such as those of a backfill, which a look-back or a sweep reads at no such cost.
func (h habits) longestWait() calendar.Span {
	usual := 2*max(Percentile(h.landed, 50), 0) + 3*h.periodLength

	// A source may deliver its hours twice a day, or its days once a fortnight.
	batched := 14 * min(h.periodLength, day)
	return max(usual, batched)
}
