package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/words"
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
	// heard and landed say which views took the event in; newlyHeard and
	// newlyLanded, that it brought them data that they lacked.
	heard, landed           bool
	newlyHeard, newlyLanded bool
}

// newSources leaves a view empty unless some trigger will consult it.
func newSources(p *plan.Plan, hears, looks bool) sources {
	cells := p.Calendar.Len() * len(p.Sources)
	s := sources{all: make([]int, len(p.Sources)), progress: make([]progress, cells), lastLanding: p.Calendar.Due(0)}
	for i := range s.all {
		s.all[i] = i
	}
	if hears {
		s.heard = view{loads: make([]load, cells), reached: make([]int, len(p.Sources))}
	}
	if looks {
		s.landed = view{loads: make([]load, cells), reached: make([]int, len(p.Sources))}
	}
	return s
}

func (s *sources) apply(e *event.Event) news {
	chunk, _ := e.Body.(*event.Chunk)
	n := news{period: e.Period, source: int(e.Of), heard: e.Kind != event.Landed, landed: chunk == nil || !chunk.Echo}
	if n.heard {
		n.newlyHeard = s.heard.apply(n, chunk)
	}
	if n.landed {
		s.lastLanding = max(s.lastLanding, e.At)
		s.landed.apply(n, chunk)
		if n.newlyLanded = chunk != nil && chunk.Number > 0; n.newlyLanded {
			s.of(n.period)[n.source].landed++
		}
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

// apply takes in a chunk, or with nil a heartbeat, and reports whether it was new data.
func (v *view) apply(n news, chunk *event.Chunk) bool {
	if v.loads == nil {
		return false
	}
	if chunk == nil || !chunk.Marker {
		v.reached[n.source] = max(v.reached[n.source], n.period)
	}
	if chunk == nil {
		return false
	}
	l := v.of(n.period, n.source)
	l.declared, l.marker = max(l.declared, int(chunk.Declared)), l.marker || chunk.Marker
	if chunk.Number == 0 {
		return false
	}
	for len(l.sizes) < int(chunk.Number) {
		l.sizes = append(l.sizes, size{})
	}
	known := &l.sizes[chunk.Number-1]
	if chunk.Version <= known.version {
		return false
	}
	if known.version == 0 {
		l.Chunks++
	}
	l.Rows, l.Bytes = l.Rows+chunk.Rows-known.rows, l.Bytes+chunk.Bytes-known.bytes
	*known = size{chunk.Version, chunk.Rows, chunk.Bytes}
	return true
}

func (v *view) total(period int, sources []int) (sum Load) {
	if period < 0 || period >= len(v.loads)/len(v.reached) {
		return sum
	}
	for _, source := range sources {
		l := v.of(period, source)
		sum = Load{sum.Chunks + l.Chunks, sum.Rows + l.Rows, sum.Bytes + l.Bytes}
	}
	return sum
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
