package sink

import (
	"sort"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

// load is what has landed for one source and period. A read sees the versions
// of its chunks up to some point in the order of landing, so one number says what it saw.
type load struct {
	versions, chunks int32
	// whole is how many versions it takes to have every chunk.
	whole    int32
	rewrites []rewrite
}

// rewrite is a later version of a chunk, with its place among the versions from 0.
type rewrite struct{ place, chunk int32 }

func (l *load) land(chunk int32) {
	if l.versions++; chunk > l.chunks {
		l.chunks, l.whole = chunk, l.versions
	} else {
		l.rewrites = append(l.rewrites, rewrite{l.versions - 1, chunk})
	}
}

// chunksIn returns how many chunks the first versions hold.
func (l *load) chunksIn(versions int32) int32 {
	return versions - int32(sort.Search(len(l.rewrites), func(i int) bool { return l.rewrites[i].place >= versions }))
}

// outdatedFrom returns the place of the first later rewrite of a chunk that is among the first versions.
func (l *load) outdatedFrom(versions int32) int32 {
	chunks := l.chunksIn(versions)
	for _, r := range l.rewrites[versions-chunks:] {
		if r.chunk <= chunks {
			return r.place
		}
	}
	return l.versions
}

// firstRewrite returns the place of the first version that is no new chunk.
func (l *load) firstRewrite() int32 {
	if len(l.rewrites) == 0 {
		return l.versions
	}
	return l.rewrites[0].place
}

// holding is how much of a load one reading task has committed.
type holding struct {
	// held counts the versions that were written, and fresh those of them before
	// the first that an older version has overwritten or stands in front of.
	held, fresh int32
	// torn is how many versions a crashed append had seen. Half of its rows stand in front of all later ones.
	torn int32
	// wholeAt is when it first held all of the first wholeOf versions.
	wholeOf int32
	wholeAt event.Time
}

func (h *holding) whole(l *load) bool { return h.held >= l.whole }

func (h *holding) write(seen event.Seen, l *load, mode keyed.Mode, now event.Time) {
	switch {
	case seen.From > h.held:
		// The read skipped a version that the target never had, and no later one fills the gap.
		return
	case mode == keyed.Replace:
		h.held, h.fresh = seen.To, seen.To
	case mode == keyed.Append:
		if h.fresh == h.held && seen.To > h.held {
			h.fresh = min(seen.To, l.outdatedFrom(h.held), l.outdatedFrom(h.torn))
		}
		h.held = max(h.held, seen.To)
	case seen.To < h.held:
		// A slow old run: its keys overwrite newer versions, and the other keys stay.
		if seen.To > h.fresh && seen.From <= h.fresh {
			h.fresh = h.held
		}
		h.fresh = min(h.fresh, l.outdatedFrom(seen.To))
	default:
		if h.held = seen.To; seen.From <= h.fresh {
			h.fresh = seen.To
		}
	}
	if h.whole(l) && h.wholeOf != l.whole {
		h.wholeOf, h.wholeAt = l.whole, now
	}
}

// crash applies a write that stopped half way. Those that delete first have lost what they were to write again.
func (h *holding) crash(seen event.Seen, mode keyed.Mode) {
	if mode == keyed.Append && h.torn <= h.held {
		h.torn = seen.To
	}
	if (mode == keyed.DeleteInsert || mode == keyed.Replace) && seen.To > seen.From {
		h.held, h.fresh = min(h.held, seen.From), min(h.fresh, seen.From)
	}
}
