// Package producer is the role that says what arrives and when: chunks and
// their notifications, heartbeats and the change feed, drawn from the seed or
// replayed from a history. It also answers the reads of its sources.
package producer

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// page is how many arrivals a source hands to the clock at a time, which keeps
// the clock small however long the history is.
const page = 256

// Producer holds the sources of one simulation.
type Producer struct {
	sources []source
}

type source struct {
	*plan.Source
	id       int32
	calendar *calendar.Calendar
	// arrivals is sorted by time. For the water meters, commits runs beside it.
	arrivals []plan.Arrival
	commits  []commit
	// beats are those of a change feed.
	beats []event.Event
	// versions holds, for each period, the indexes of its arrivals that are data.
	versions [][]int32
	// opens holds, for each period, when data first lands for it or a later one.
	opens  []event.Time
	cursor plan.Cursor

	news      random.Stream
	announced int
	// lastChunk is each period's true count of chunks, if the source has hindsight.
	lastChunk []int32

	memory struct {
		chunks  *arena.Pool[event.Chunk]
		changes *arena.Pool[event.Change]
		takes   *arena.Pool[meters.Take]
		batches *arena.Pool[meters.Batch]
		seen    *arena.Pool[event.Seen]
	}
}

// New draws the sources of p. What they hold depends on the seed and on their
// own settings, and never on the triggers or the tasks.
func New(p *plan.Plan) *Producer {
	sources := make([]source, len(p.Sources))
	for i := range sources {
		s := &sources[i]
		*s = source{Source: &p.Sources[i], id: int32(i), calendar: p.Calendar, cursor: p.Ingest.Cursor}
		switch {
		case s.Record != nil:
			s.arrivals = s.Record.Arrivals
		case s.Feed != nil:
			s.arrivals, s.beats = drawFeed(s.Feed, p.Calendar, p.Random("arrivals", s.Name))
		case s.Draw != nil:
			s.arrivals = draw(s.Draw, p.Calendar, p.Random("arrivals", s.Name))
		default:
			s.arrivals, s.commits = readMeters(s.Meters, p.Calendar, uint32(p.Seed), p.Arena())
		}
		s.news = p.Random("notifications", s.Name)
		s.index(p.Arena())
		m, a := &s.memory, p.Arena()
		m.chunks, m.changes, m.seen = arena.Of[event.Chunk](a), arena.Of[event.Change](a), arena.Of[event.Seen](a)
		m.takes, m.batches = arena.Of[meters.Take](a), arena.Of[meters.Batch](a)
	}
	return &Producer{sources}
}

func (s *source) index(memory *arena.Arena) {
	s.versions = arena.Make[[]int32](memory, s.calendar.Len())
	counts, all := make([]int32, len(s.versions)), make([]int32, len(s.arrivals))
	for i := range s.arrivals {
		counts[s.arrivals[i].Period]++
	}
	for period, count := range counts {
		s.versions[period], all, counts[period] = all[:0:count], all[count:], 0
	}
	for i := range s.arrivals {
		if a := &s.arrivals[i]; a.Chunk > 0 {
			s.versions[a.Period] = append(s.versions[a.Period], int32(i))
			counts[a.Period] = max(counts[a.Period], a.Chunk)
		}
	}
	if s.Hindsight {
		s.lastChunk = counts
	}
	s.opens = make([]event.Time, len(s.versions))
	opens := calendar.Never
	for period, versions := range slices.Backward(s.versions) {
		if len(versions) > 0 {
			opens = min(opens, s.arrivals[versions[0]].At)
		}
		s.opens[period] = opens
	}
}

// First returns when the first thing arrives, if that is before latest.
func (p *Producer) First(latest event.Time) event.Time {
	for i := range p.sources {
		if arrivals := p.sources[i].arrivals; len(arrivals) > 0 {
			latest = min(latest, arrivals[0].At)
		}
	}
	return latest
}

// Step is the producer's event.Step.
func (p *Producer) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	if e.Kind == event.More {
		return p.sources[e.Of].nextPage(e.At, out), nil
	}
	for i := range p.sources {
		out = p.sources[i].nextPage(e.At, p.sources[i].heartbeats(out))
	}
	return out, nil
}

func (s *source) nextPage(now event.Time, out []event.Event) []event.Event {
	for end := min(s.announced+page, len(s.arrivals)); s.announced < end; s.announced++ {
		out, now = s.announce(s.announced, out), s.arrivals[s.announced].At
	}
	last := event.Event{Kind: event.Drained, At: now, Period: -1, Of: s.id}
	if s.announced < len(s.arrivals) {
		last.Kind = event.More
	}
	return append(out, last)
}

// announce appends the events of one arrival: its change, its landing and its news.
func (s *source) announce(index int, out []event.Event) []event.Event {
	a := &s.arrivals[index]
	chunk := s.memory.chunks.New()
	*chunk = event.Chunk{
		Object: a.Object, Number: a.Chunk, Declared: a.Declared, Version: a.Version,
		Marker: a.Marker, Rows: a.Rows, Bytes: a.Bytes,
	}
	if s.Hindsight {
		chunk.Declared = s.lastChunk[a.Period]
	}
	landing := event.Event{Kind: event.Notified, At: a.At, Period: int(a.Period), Of: s.id, Body: chunk}
	if a.Marker {
		landing.Kind = event.Marked
	}
	if s.commits != nil {
		transaction, change := &s.commits[index].Transaction, s.memory.changes.New()
		change.Position, change.Changes = transaction.Position, event.Pack(transaction)
		out = append(out, event.Event{Kind: event.Changed, At: a.At, Period: landing.Period, Of: s.id, Body: change})
	}
	if s.Notifications == (plan.Notifications{}) {
		return append(out, landing)
	}

	fate := s.news.Split(int64(index))
	lost, doubled := fate.Chance(s.Notifications.Lost), fate.Chance(s.Notifications.Duplicate)
	echo, late := landing, *chunk
	late.Echo, echo.Body = true, &late
	echo.At = a.At.Add(s.Notifications.Delay.Draw(&fate))
	if lost || echo.At > a.At {
		landing.Kind = event.Landed
	}
	if out = append(out, landing); lost {
		return out
	}
	if echo.At > a.At {
		out = append(out, echo)
	}
	for copies := max(s.Notifications.Copies, 1); doubled && copies > 0; copies-- {
		echo.At = echo.At.Add(s.Notifications.Delay.Draw(&fate))
		out = append(out, echo)
	}
	return out
}

// heartbeats appends the beats that move the watermark: the first of each
// period, and the news of a period beyond the calendar. The others change nothing.
func (s *source) heartbeats(out []event.Event) []event.Event {
	for _, beat := range s.beats {
		beat.Of = s.id
		out = append(out, beat)
	}
	periods := s.calendar.Len()
	if s.Record != nil && s.Record.Beyond != calendar.Never {
		out = append(out, event.Event{Kind: event.Heartbeat, At: s.Record.Beyond, Period: periods, Of: s.id})
	}
	origin := s.calendar.Start(0)
	for period := 0; s.Heartbeat > 0 && period < periods; {
		beats := calendar.FloorDiv(s.calendar.Start(period+1).Sub(origin)-1, s.Heartbeat) + 1
		at := origin.Add(calendar.Span(beats) * s.Heartbeat)
		period = s.calendar.Index(at)
		out = append(out, event.Event{Kind: event.Heartbeat, At: at, Period: period, Of: s.id})
	}
	return out
}
