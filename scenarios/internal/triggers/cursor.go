package triggers

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
)

// cursorSweep is a sweep that keeps no list of what has been read. It remembers only the highest key or modified time
// that it has seen of each source, and takes what lies past that. An object that sorts lower is never noticed.
type cursorSweep struct {
	sweep
	plan   *plan.Plan
	cursor plan.SweepCursor
	state  cursorState
}

// cursorState is plain data.
type cursorState struct {
	// Cursors holds each source's as of the last look, or nil before it has one.
	// Highest holds what the next look will move them to, for the sources that have something new.
	Cursors []*mark
	Highest map[int]*mark
}

// mark is an object's place in the order of a cursor, which sets only its own fields.
// A chunk that has no name sorts by its period and number, as it would in a folder named after the period.
type mark struct {
	Modified calendar.Time
	Key      string
	Period   int
	Chunk    int
}

func (m *mark) isPast(cursor *mark) bool {
	return cursor == nil || cmp.Or(
		cmp.Compare(m.Modified, cursor.Modified),
		cmp.Compare(m.Key, cursor.Key),
		cmp.Compare(m.Period, cursor.Period),
		cmp.Compare(m.Chunk, cursor.Chunk),
	) > 0
}

func (s *cursorSweep) Start(*orchestrator.Control) {
	s.state = cursorState{
		Cursors: make([]*mark, len(s.plan.Sources)),
		Highest: map[int]*mark{},
	}
}

func (s *cursorSweep) markOf(change *orchestrator.Change) *mark {
	switch {
	case s.cursor == plan.ByModified:
		return &mark{Modified: calendar.TimeOf(change.Modified())}
	case change.Object != "":
		return &mark{Key: change.Object}
	}
	return &mark{Period: change.Period, Chunk: change.Chunk}
}

func (s *cursorSweep) describe(m *mark) string {
	switch {
	case s.cursor == plan.ByModified:
		return s.plan.Calendar.Clock(m.Modified)
	case m.Key != "":
		return m.Key
	}
	return fmt.Sprintf("chunk %d of %s", m.Chunk, s.plan.Calendar.Label(m.Period))
}

// Changed ignores a run that has failed to read, since the cursor has moved on.
func (s *cursorSweep) Changed(c *orchestrator.Control, change orchestrator.Change) {
	if change.Via != orchestrator.Listings || change.Chunk == 0 {
		return
	}

	object := s.markOf(&change)
	cursor := s.state.Cursors[change.Source]
	if !object.isPast(cursor) {
		c.Hold(change.Period, orchestrator.Reason{Code: decision.BehindCursor, Text: s.describe(cursor)})
		return
	}

	if object.isPast(s.state.Highest[change.Source]) {
		s.state.Highest[change.Source] = object
	}
	c.Sweep(change.Period, s.origin, s.every)
}

func (s *cursorSweep) Check(c *orchestrator.Control, period int) {
	for source, highest := range s.state.Highest {
		s.state.Cursors[source] = highest
	}
	clear(s.state.Highest)

	s.sweep.Check(c, period)
}

func (s *cursorSweep) WaitsFor(c *orchestrator.Control, period int) (orchestrator.Reason, bool) {
	return orchestrator.Reason{Text: "its data sorts before the sweep's cursor"}, c.Unread(period) && s.window == 0
}

func (s *cursorSweep) Save() ([]byte, error) { return json.Marshal(s.state) }

func (s *cursorSweep) Restore(saved []byte) error { return json.Unmarshal(saved, &s.state) }
