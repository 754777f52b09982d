package sink

import (
	"sort"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
)

// load is what has landed for one source and period. Each chunk that lands, and each rewrite of one, is a version.
// A read sees the versions up to some point in the order of landing, so one number says what it saw.
type load struct {
	Versions int32
	Chunks   int32
	// Whole is how many versions a read must see to have every chunk.
	Whole    int32
	Rewrites []rewrite `json:",omitempty"`
	// LandedAt is when the latest chunk first arrived.
	LandedAt event.Time
}

// rewrite is a later version of a chunk.
type rewrite struct {
	// Place is its place among the load's versions, from 0.
	Place int32
	Chunk int32
}

// land adds a version of a chunk, and reports whether it is that chunk's first.
func (l *load) land(chunk int32) (isNewChunk bool) {
	l.Versions++
	if chunk <= l.Chunks {
		l.Rewrites = append(l.Rewrites, rewrite{Place: l.Versions - 1, Chunk: chunk})
		return false
	}

	l.Chunks = chunk
	l.Whole = l.Versions
	return true
}

// chunksIn returns how many chunks the first versions hold.
func (l *load) chunksIn(versions int32) int32 {
	rewrites := sort.Search(len(l.Rewrites), func(i int) bool { return l.Rewrites[i].Place >= versions })
	return versions - int32(rewrites)
}

// outdatedFrom returns the place of the first later rewrite of a chunk that is among the first versions.
func (l *load) outdatedFrom(versions int32) int32 {
	chunks := l.chunksIn(versions)
	for _, later := range l.Rewrites[versions-chunks:] {
		if later.Chunk <= chunks {
			return later.Place
		}
	}
	return l.Versions
}

// firstRewrite returns the place of the first version that is no new chunk.
func (l *load) firstRewrite() int32 {
	if len(l.Rewrites) == 0 {
		return l.Versions
	}
	return l.Rewrites[0].Place
}

// holding is how much of a load the target holds by one route.
type holding struct {
	// Held counts the versions that were written.
	Held int32
	// Fresh counts those of them that a reader of the target gets. It stops at the first version that an older one has
	// overwritten or, after an append, stands in front of.
	Fresh int32
	// Torn is how many versions a crashed append had seen. Half of its rows stand in front of all later ones.
	Torn int32
	// WholeAt is when it first held all of the first WholeOf versions.
	WholeOf int32
	WholeAt event.Time
}

func (h *holding) isWhole(l *load) bool { return h.Held >= l.Whole }

// write applies a write of what a read saw.
func (h *holding) write(seen event.Seen, l *load, mode keyed.Mode, now event.Time) {
	switch {
	case seen.From > h.Held:
		// The read skipped a version that the target never had, and no later one fills the gap.
		return
	case mode == keyed.Replace:
		h.Held = seen.To
		h.Fresh = seen.To
	case mode == keyed.Append:
		h.append(seen, l)
	case seen.To < h.Held:
		h.mergeOlder(seen, l)
	default:
		h.Held = seen.To
		if seen.From <= h.Fresh {
			h.Fresh = seen.To
		}
	}

	if h.isWhole(l) && h.WholeOf != l.Whole {
		h.WholeOf = l.Whole
		h.WholeAt = now
	}
}

// append adds rows behind those that are there, so a rewrite of a chunk that is held stays hidden.
func (h *holding) append(seen event.Seen, l *load) {
	if h.Fresh == h.Held && seen.To > h.Held {
		h.Fresh = min(seen.To, l.outdatedFrom(h.Held), l.outdatedFrom(h.Torn))
	}
	h.Held = max(h.Held, seen.To)
}

// mergeOlder applies a slow run that lands after a newer one. Its keys overwrite newer versions, and other keys stay.
func (h *holding) mergeOlder(seen event.Seen, l *load) {
	if seen.To > h.Fresh && seen.From <= h.Fresh {
		h.Fresh = h.Held
	}
	h.Fresh = min(h.Fresh, l.outdatedFrom(seen.To))
}

// crash applies a write that stopped half way. One that deletes first has lost what it was to write again.
func (h *holding) crash(seen event.Seen, mode keyed.Mode) {
	if mode == keyed.Append && h.Torn <= h.Held {
		h.Torn = seen.To
	}

	deletesFirst := mode == keyed.DeleteInsert || mode == keyed.Replace
	if deletesFirst && seen.To > seen.From {
		h.Held = min(h.Held, seen.From)
		h.Fresh = min(h.Fresh, seen.From)
	}
}
