package producer

// This file turns a source's arrivals into events.

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// pageSize is how many arrivals a source hands to the clock at a time, which keeps the clock small however long the
// history is.
const pageSize = 256

// announcePage appends a source's next events. The last of them asks for more, or says that there is no more.
func (p *Producer) announcePage(s *source, now event.Time, out []event.Event) []event.Event {
	if !s.isDrawn() && !s.hasArrivalBefore(s.frontier()) {
		s.drawMore()
	}
	out = s.announceHeartbeats(out)

	frontier := s.frontier()
	next := event.Event{Kind: event.More, At: now, Period: -1, Of: s.id}
	if !s.isDrawn() {
		next.At = frontier
	}

	for count := 0; count < pageSize && s.hasArrivalBefore(frontier); count++ {
		arrival := &s.state.Upcoming[0]
		out = p.announce(s, arrival, out)
		next.At = arrival.At

		s.state.Upcoming = s.state.Upcoming[1:]
		s.state.Announced++
	}

	if s.isDrawn() && len(s.state.Upcoming) == 0 {
		next.Kind = event.Drained
	}
	return append(out, next)
}

func (s *source) hasArrivalBefore(t event.Time) bool {
	return len(s.state.Upcoming) > 0 && s.state.Upcoming[0].At < t
}

func (s *source) announceHeartbeats(out []event.Event) []event.Event {
	for _, beat := range s.state.Heartbeats {
		e := event.Event{Kind: event.Heartbeat, At: beat.At, Period: beat.Period, Of: s.id}
		if beat.Body != nil {
			e.Body = beat.Body
		}
		out = append(out, e)
	}

	s.state.Heartbeats = nil
	return out
}

// announce appends the events of a source's next arrival: its change, its landing and its notifications.
func (p *Producer) announce(s *source, a *plan.Arrival, out []event.Event) []event.Event {
	period := int(a.Period)
	if p.rows == nil {
		s.state.Landed.add(a)
	} else {
		change := p.rows.Change(s.state.Announced)
		out = append(out, event.Event{Kind: event.Changed, At: a.At, Period: period, Of: s.id, Body: change})
	}

	chunk := p.chunks.New()
	*chunk = event.Chunk{
		Object:   a.Object,
		Modified: a.Modified,
		Number:   a.Chunk,
		Declared: a.Declared,
		Version:  a.Version,
		Marker:   a.Marker,
		Rows:     a.Rows,
		Bytes:    a.Bytes,
		Prior:    a.Prior,
	}
	if s.settings.Hindsight {
		chunk.Declared = s.trueChunks[period]
	}

	notification := event.Event{Kind: event.Notified, At: a.At, Period: period, Of: s.id, Body: chunk}
	switch {
	case a.Prior:
		notification.Kind = event.Landed
	case a.Marker:
		notification.Kind = event.Marked
	}

	if a.Prior || s.settings.Notifications.AreReliable() {
		return append(out, notification)
	}
	return s.announceUnreliably(notification, out)
}

// announceUnreliably appends a notification that may be late, lost or repeated.
// If it is not on time, a listing reports the arrival first.
func (s *source) announceUnreliably(onTime event.Event, out []event.Event) []event.Event {
	settings := &s.settings.Notifications

	// The order of these draws is part of what a seed means.
	seed := s.notificationSeed.Split(int64(s.state.Announced))
	isLost := seed.Chance(settings.Lost)
	isRepeated := seed.Chance(settings.Duplicate)
	delay := settings.Delay.Draw(&seed)

	listed := onTime
	listed.Kind = event.Landed

	again := *onTime.Body.(*event.Chunk)
	again.Echo = true
	echo := onTime
	echo.At = onTime.At.Add(delay)
	echo.Body = &again

	switch {
	case isLost:
		return append(out, listed)
	case delay > 0:
		out = append(out, listed, echo)
	default:
		out = append(out, onTime)
	}

	if !isRepeated {
		return out
	}
	for range max(settings.Copies, 1) {
		echo.At = echo.At.Add(settings.Delay.Draw(&seed))
		out = append(out, echo)
	}
	return out
}
