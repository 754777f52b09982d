package producer

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// maxOutageLead is how many minutes before a due time an outage may begin.
const maxOutageLead = 120

// feedState is what one period of a change feed leaves to the next.
type feedState struct {
	// Outage is the latest, or nil if there has been none.
	Outage *outage
	// LastArrival is when the period before was whole. The watermark never moves back.
	LastArrival event.Time
}

// outage keeps a feed's watermark at From, until the feed is back.
type outage struct {
	From  event.Time
	Until event.Time
}

// drawFeed adds one period of a change feed. It is one chunk, which is whole when the feed's watermark passes the due
// time. A heartbeat says so.
func (s *source) drawFeed(period int) {
	settings := s.settings.Feed
	feed := &s.state.Feed
	due := s.calendar.Due(period)

	// The order of these draws is part of what a seed means.
	seed := s.seedOf(period)
	lag := settings.Lag.Draw(&seed)
	fails := seed.Chance(settings.Outage)
	lead := calendar.Span(seed.Between(0, maxOutageLead)) * calendar.Minute
	length := settings.OutageLength.Draw(&seed)

	failsAt := due.Add(-lead)
	if fails && (feed.Outage == nil || failsAt > feed.Outage.Until) {
		feed.Outage = &outage{From: failsAt, Until: failsAt.Add(length)}
	}

	if settings.Probe > 0 {
		s.drawProbe(period, due.Add(-settings.Probe), lag)
	}

	at := due.Add(lag)
	if feed.Outage != nil {
		at = max(at, feed.Outage.Until)
	}
	if period > 0 {
		at = max(at, feed.LastArrival)
	}
	feed.LastArrival = at

	arrival := plan.Arrival{At: at, Period: int32(period), Chunk: 1, Version: 1, Declared: 1}
	passed := heartbeat{At: at, Period: period + 1, Body: &event.Beat{Watermark: due}}
	s.state.Upcoming = append(s.state.Upcoming, arrival)
	s.state.Heartbeats = append(s.state.Heartbeats, passed)
}

// drawProbe adds the report of the watermark that the feed gives before a due time.
func (s *source) drawProbe(period int, at event.Time, lag calendar.Span) {
	watermark := at.Add(-lag)
	if outage := s.state.Feed.Outage; outage != nil && at < outage.Until {
		watermark = min(watermark, outage.From)
	}

	probe := heartbeat{At: at, Period: period, Body: &event.Beat{Watermark: watermark, Probe: true}}
	s.state.Heartbeats = append(s.state.Heartbeats, probe)
}
