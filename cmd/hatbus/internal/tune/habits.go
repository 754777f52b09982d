package tune

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

// habits is how a source behaves. Each list is sorted.
type habits struct {
	// length is the usual length of a period.
	length calendar.Span
	// landed is from each period's due time to its last chunk, and settled to its last rewrite.
	landed, settled []calendar.Span
	// gaps is from each arrival to its period's next.
	gaps   []calendar.Span
	chunks []int
}

var lengths = map[string]calendar.Span{"hour": calendar.Hour, "day": calendar.Day, "week": 7 * calendar.Day, "month": 30 * calendar.Day}

func observe(every string, periods []sink.Period) habits {
	h := habits{length: lengths[every]}
	for _, p := range periods {
		if p.Chunks == 0 {
			continue
		}
		h.landed, h.chunks = append(h.landed, p.LandedAt.Sub(p.DueAt)), append(h.chunks, p.Chunks)
		h.settled = append(h.settled, p.Arrivals[len(p.Arrivals)-1].Sub(p.DueAt))
		for i, at := range p.Arrivals[1:] {
			h.gaps = append(h.gaps, at.Sub(p.Arrivals[i]))
		}
	}
	slices.Sort(h.landed)
	slices.Sort(h.settled)
	slices.Sort(h.gaps)
	slices.Sort(h.chunks)
	return h
}

// percentile is by nearest rank, and zero for an empty list.
func percentile[T any](sorted []T, percent int) (value T) {
	if len(sorted) == 0 {
		return value
	}
	return sorted[max((len(sorted)*percent+99)/100-1, 0)]
}

// filling counts the periods at the end that may have had more to come when the record stopped:
// those not yet due, and those within the time by which 95% of periods were complete. The second
// kind is kept to a fifth of the periods, so that one old backfill does not use up the history.
func filling(every string, periods []sink.Period, recordedUntil calendar.Time) int {
	late := max(percentile(observe(every, periods).landed, 95), 0)
	undue, within := 0, 0
	for _, p := range periods {
		if p.DueAt > recordedUntil {
			undue++
		} else if p.DueAt.Add(late) >= recordedUntil {
			within++
		}
	}
	return undue + min(within, (len(periods)-undue+4)/5)
}

// longestWait is the longest offset or time-out that is worth a try. A longer one holds every period
// back for the sake of a few, such as those of a backfill, which a look-back or a sweep reads at no such cost.
func (h habits) longestWait() calendar.Span {
	// A source may deliver its hours twice a day, or its days once a fortnight.
	batched := 14 * min(h.length, calendar.Day)
	return max(2*max(percentile(h.landed, 50), 0)+3*h.length, batched)
}
