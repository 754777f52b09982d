package orchestrator

import (
	"cmp"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// view is what has arrived, by one way of knowing. The zero value keeps nothing, for a way that no trigger asks about.
type view struct {
	// Sources has a column for each source, and Totals has their sum.
	Sources byperiod.Table[sourceView]
	Totals  byperiod.Table[Load]
	// Watermarks holds each source's latest period so far. Its watermark has passed those before.
	Watermarks []int
}

// sourceView is what is known of one source's period.
type sourceView struct {
	Load
	Declared  int
	Marker    bool
	ChangedAt event.Time
	// Sizes is by chunk, so that a rewrite replaces its earlier version.
	Sizes []chunkSize
}

// usualChunks is how many chunks of a period there is room for at first.
const usualChunks = 2

type chunkSize struct {
	Version int32
	Rows    int64
	Bytes   int64
}

func newView(sources int) view {
	v := view{Watermarks: make([]int, sources)}
	v.Sources.Width = sources
	v.Totals.Width = 1
	return v
}

func (s *state) view(via Via) *view {
	if via == Listings {
		return &s.Listed
	}
	return &s.Heard
}

// progress returns what is known of one source's period.
func (s *state) progress(via Via, period, source int) plan.Progress {
	v := s.view(via)
	if !s.Kept.Has(period) {
		return plan.Progress{Passed: v.Watermarks[source] > period}
	}

	known := v.Sources.At(period, source)
	return plan.Progress{
		Chunks:   known.Chunks,
		Rows:     known.Rows,
		Bytes:    known.Bytes,
		Declared: known.Declared,
		Marker:   known.Marker,
		Passed:   v.Watermarks[source] > period,
	}
}

// learnVia takes in a chunk, a marker or a heartbeat, and returns what that changed.
func (s *state) learnVia(via Via, e *event.Event) Change {
	v := s.view(via)
	change := Change{Via: via, Period: e.Period, Source: int(e.Of)}
	if v.Watermarks == nil {
		return change
	}

	chunk, isChunk := e.Body.(*event.Chunk)
	change.Watermark = max(v.Watermarks[e.Of], v.Totals.First)
	if !isChunk || !chunk.Marker {
		v.Watermarks[e.Of] = max(v.Watermarks[e.Of], e.Period)
	}
	if !isChunk {
		return change
	}

	known := v.Sources.At(e.Period, int(e.Of))
	known.Declared = max(known.Declared, int(chunk.Declared))
	known.Marker = known.Marker || chunk.Marker

	if known.Sizes == nil {
		known.Sizes = s.room.sizes.Make(usualChunks)[:0]
	}
	gain, isNew := known.addVersion(chunk)
	if isNew {
		known.ChangedAt = e.At
		known.add(gain)
		v.Totals.At(e.Period, 0).add(gain)
	}
	change.NewData = isNew
	change.Object = chunk.Object
	change.Chunk = int(chunk.Number)
	change.modified = cmp.Or(chunk.Modified, e.At)
	return change
}

// addVersion notes the size of a chunk, unless that version or a later one is known already.
// It returns what the chunk adds to the load. A rewrite may take something away.
func (s *sourceView) addVersion(chunk *event.Chunk) (gain Load, isNew bool) {
	if chunk.Number == 0 {
		return Load{}, false
	}

	for len(s.Sizes) < int(chunk.Number) {
		s.Sizes = append(s.Sizes, chunkSize{})
	}
	before := s.Sizes[chunk.Number-1]
	if chunk.Version <= before.Version {
		return Load{}, false
	}
	s.Sizes[chunk.Number-1] = chunkSize{Version: chunk.Version, Rows: chunk.Rows, Bytes: chunk.Bytes}

	gain = Load{Rows: chunk.Rows - before.Rows, Bytes: chunk.Bytes - before.Bytes}
	if before.Version == 0 {
		gain.Chunks = 1
	}
	return gain, true
}

func (l *Load) add(gain Load) {
	l.Chunks += gain.Chunks
	l.Rows += gain.Rows
	l.Bytes += gain.Bytes
}
