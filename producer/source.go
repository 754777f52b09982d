package producer

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// periodsAtATime is how far ahead a calendar with no end is drawn. Any other is drawn whole.
const periodsAtATime = 256

// source is one source of the plan.
type source struct {
	settings *plan.Source
	id       int32
	calendar *calendar.Calendar
	// Arrivals and notifications have a seed each, so that a change to one moves nothing in the other.
	arrivalSeed      random.Stream
	notificationSeed random.Stream
	// trueChunks is each period's count of chunks, if the source has hindsight.
	trueChunks []int32

	state sourceState
}

// sourceState is how far a source has come. It is plain data, and is what a snapshot holds.
type sourceState struct {
	// Drawn counts the periods whose arrivals and heartbeats are known.
	Drawn int
	// Upcoming and Heartbeats hold those that have not been handed to the clock. Upcoming is in order of time.
	Upcoming   []plan.Arrival
	Heartbeats []heartbeat
	// Announced counts the arrivals that have.
	Announced int
	// Reached is the period of the latest heartbeat that has been drawn.
	Reached int
	Feed    feedState
	// Landed is what reads are answered from.
	Landed landings
}

// heartbeat says that a source has reached a period. Only a change feed's has a body.
type heartbeat struct {
	At     event.Time
	Period int
	Body   *event.Beat
}

func newSource(p *plan.Plan, id int, rows rowSource) source {
	settings := &p.Sources[id]
	s := source{settings: settings, id: int32(id), calendar: p.Calendar}
	s.state.Landed.Versions.Width = 1
	s.state.Landed.Versions.First = p.FirstOwn()

	if settings.Draw != nil || settings.Feed != nil {
		s.arrivalSeed = p.Random("arrivals", settings.Name)
	}
	if !settings.Notifications.AreReliable() {
		s.notificationSeed = p.Random("notifications", settings.Name)
	}

	switch {
	case rows != nil:
		s.state.Upcoming = rows.Arrivals()
	case settings.Record != nil:
		s.replay(settings.Record)
	}

	s.drawMore()
	return s
}

func (s *source) replay(record *plan.Record) {
	s.state.Upcoming = record.Arrivals
	s.state.Landed.Log = make([]landing, 0, len(record.Arrivals))

	for _, beat := range record.Beats {
		s.state.Heartbeats = append(s.state.Heartbeats, heartbeat{At: beat.At, Period: beat.Period})
	}
	// A chunk of a period after the calendar is no arrival, but it moves the watermark.
	if record.Beyond != calendar.Never {
		s.state.Heartbeats = append(s.state.Heartbeats, heartbeat{At: record.Beyond, Period: s.calendar.Len()})
	}

	if !s.settings.Hindsight {
		return
	}
	for _, a := range record.Arrivals {
		for len(s.trueChunks) <= int(a.Period) {
			s.trueChunks = append(s.trueChunks, 0)
		}
		s.trueChunks[a.Period] = max(s.trueChunks[a.Period], a.Chunk)
	}
}

func (s *source) isDrawn() bool { return s.state.Drawn == s.calendar.Len() }

// frontier returns the earliest instant at which a period that has not been drawn can have an event.
func (s *source) frontier() event.Time {
	if s.isDrawn() {
		return calendar.Never
	}

	due := s.calendar.Due(s.state.Drawn)
	if s.settings.Feed != nil {
		due = due.Add(-s.settings.Feed.Probe)
	}
	return min(s.calendar.Start(s.state.Drawn), due)
}

// drawMore adds the arrivals and heartbeats of the next periods.
func (s *source) drawMore() {
	first := s.state.Drawn
	end := s.calendar.Len()
	if s.calendar.Unfolds() {
		end = first + periodsAtATime
	}
	s.state.Drawn = end

	switch {
	case s.settings.Feed != nil:
		for period := first; period < end; period++ {
			s.drawFeed(period)
		}
	case s.settings.Draw != nil:
		for period := first; period < end; period++ {
			s.drawVolumes(period)
		}
		slices.SortStableFunc(s.state.Upcoming, func(a, b plan.Arrival) int { return cmp.Compare(a.At, b.At) })
	}

	if s.settings.Heartbeat > 0 {
		s.drawHeartbeats(end)
	}
}

// drawHeartbeats adds the heartbeats that move the watermark, until it has passed the periods before end.
// Those are the first after each period's end. The others would change nothing.
func (s *source) drawHeartbeats(end int) {
	beats := calendar.Series{Origin: s.calendar.Start(0), Every: s.settings.Heartbeat}

	for s.state.Reached < end {
		at := beats.AtOrAfter(s.calendar.End(s.state.Reached))
		s.state.Reached = s.calendar.LatestEnded(at, 0) + 1
		s.state.Heartbeats = append(s.state.Heartbeats, heartbeat{At: at, Period: s.state.Reached})
	}
}

// seedOf returns the generator of one period. It goes by the period's start and not by its number,
// so that a longer calendar keeps these periods as they are.
func (s *source) seedOf(period int) random.Stream {
	return s.arrivalSeed.Split(int64(s.calendar.Start(period)))
}
