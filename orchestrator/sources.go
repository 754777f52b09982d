package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// sources is what the orchestrator knows of the arrivals.
type sources struct {
	all []int
	// heard is what notifications said, and landed is what a look would find.
	heard, landed view
	// progress is by period and source.
	progress    []progress
	lastLanding event.Time
	drained     int
}

// progress counts versions of chunks: those that landed, those that some run
// has read or is about to, and those that were committed.
type progress struct{ landed, taken, committed int32 }

// news is what one event changed.
type news struct {
	period, source int
	// heard and landed are what it changed in each view.
	heard, landed change
}

// change is what one event meant to one way of knowing.
type change struct {
	// known says that the event was taken in, and fresh that it brought data that had been lacking.
	known, fresh bool
	// gain is what it added to its period's load. A rewrite may take something away.
	gain Load
}

// newSources leaves a view empty unless some trigger will consult it.
func newSources(p *plan.Plan, hears, looks bool) sources {
	s := sources{
		all:         make([]int, len(p.Sources)),
		progress:    make([]progress, p.Calendar.Len()*len(p.Sources)),
		lastLanding: p.Calendar.Due(0),
	}
	for i := range s.all {
		s.all[i] = i
	}

	if hears {
		s.heard = newView(p.Calendar.Len(), len(p.Sources))
	}
	if looks {
		s.landed = newView(p.Calendar.Len(), len(p.Sources))
	}
	return s
}

// apply takes in a landing, a notification or a heartbeat.
func (s *sources) apply(e *event.Event) news {
	chunk, _ := e.Body.(*event.Chunk)
	n := news{period: e.Period, source: int(e.Of)}

	if e.Kind != event.Landed {
		n.heard = s.heard.apply(n.period, n.source, chunk)
	}
	if chunk != nil && chunk.Echo {
		return n
	}

	s.lastLanding = max(s.lastLanding, e.At)
	n.landed = s.landed.apply(n.period, n.source, chunk)
	// A sweep needs to know this too, and keeps no view.
	n.landed.fresh = chunk != nil && chunk.Number > 0
	if n.landed.fresh {
		s.of(n.period)[n.source].landed++
	}
	return n
}

func (s *sources) of(period int) []progress {
	return s.progress[period*len(s.all):][:len(s.all)]
}

// take notes that what has landed for a period is about to be read.
func (s *sources) take(period int, which []int) {
	for _, source := range which {
		p := &s.of(period)[source]
		p.taken = p.landed
	}
}

// giveBack undoes take after the read has failed for good.
func (s *sources) giveBack(period int, which []int) {
	for _, source := range which {
		p := &s.of(period)[source]
		p.taken = p.committed
	}
}

func (s *sources) commit(saw []event.Seen) {
	for _, seen := range saw {
		p := &s.of(int(seen.Period))[seen.Source]
		p.taken, p.committed = max(p.taken, seen.To), max(p.committed, seen.To)
	}
}

func (s *sources) unread(period int) bool {
	for _, p := range s.of(period) {
		if p.landed > p.taken {
			return true
		}
	}
	return false
}

// view is the state of every source's periods, by one way of knowing.
type view struct {
	// loads is by period and source.
	loads []load
	// reached is each source's latest period so far. Its watermark has passed those before.
	reached []int
	// totals is by period, summed over the sources.
	totals []Load
}

func newView(periods, sources int) view {
	return view{
		loads:   make([]load, periods*sources),
		reached: make([]int, sources),
		totals:  make([]Load, periods),
	}
}

type load struct {
	Load
	declared int
	marker   bool
	// sizes is by chunk, so that a rewrite replaces its earlier version.
	sizes []size
}

type size struct {
	version     int32
	rows, bytes int64
}

func (v *view) of(period, source int) *load { return &v.loads[period*len(v.reached)+source] }

// apply takes in a chunk, or with nil a heartbeat.
func (v *view) apply(period, source int, chunk *event.Chunk) change {
	result := change{known: true}
	if v.loads == nil {
		return result
	}

	if chunk == nil || !chunk.Marker {
		v.reached[source] = max(v.reached[source], period)
	}
	if chunk == nil {
		return result
	}

	l := v.of(period, source)
	l.declared = max(l.declared, int(chunk.Declared))
	l.marker = l.marker || chunk.Marker
	if chunk.Number == 0 {
		return result
	}

	for len(l.sizes) < int(chunk.Number) {
		l.sizes = append(l.sizes, size{})
	}
	before := &l.sizes[chunk.Number-1]
	if chunk.Version <= before.version {
		return result
	}

	result.fresh = true
	result.gain = Load{Rows: chunk.Rows - before.rows, Bytes: chunk.Bytes - before.bytes}
	if before.version == 0 {
		result.gain.Chunks = 1
	}
	*before = size{version: chunk.Version, rows: chunk.Rows, bytes: chunk.Bytes}
	l.add(result.gain)
	v.totals[period].add(result.gain)
	return result
}

// total returns a period's load over all sources. One outside the calendar has none.
func (v *view) total(period int) Load {
	if period < 0 || period >= len(v.totals) {
		return Load{}
	}
	return v.totals[period]
}

// describe tells of an arrival or its notification in a period's story.
func (o *orchestrator) describe(e *event.Event) string {
	chunk := e.Body.(*event.Chunk)
	what := fmt.Sprintf("chunk %d", chunk.Number)
	switch {
	case chunk.Marker:
		what = "the marker"
	case chunk.Number == 0:
		what = "an empty placeholder"
	case chunk.Version > 1:
		what = fmt.Sprintf("version %d of %s", chunk.Version, what)
	case chunk.Declared > 0 && !o.plan.Sources[e.Of].Hindsight:
		what += fmt.Sprintf(" of %d", chunk.Declared)
	}
	var details []string
	if chunk.Object != "" {
		details = append(details, chunk.Object)
	}
	if chunk.Rows > 0 {
		details = append(details, words.Count(chunk.Rows, "row"))
	}
	if len(details) > 0 {
		what += " (" + words.List(details, "with") + ")"
	}
	what += o.from(int(e.Of))
	switch {
	case chunk.Echo:
		return "a notification comes for " + what
	case e.Kind == event.Landed:
		return what + " lands, with no notification yet"
	}
	return what + " arrives"
}

// from names a source, if there is more than one.
func (o *orchestrator) from(source int) string {
	if len(o.plan.Sources) == 1 {
		return ""
	}
	return " from " + o.plan.Sources[source].Name
}
