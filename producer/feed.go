package producer

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// outageLead is how long before a due time an outage may begin.
const outageLead = 2 * calendar.Hour

// drawFeed makes a change feed. Each period is one chunk, which is whole when the feed's watermark passes the due time. It also returns the heartbeats that say so.
func drawFeed(f *plan.Feed, in *calendar.Calendar, seed random.Stream) (arrivals []plan.Arrival, beats []event.Event) {
	// The feed is stuck at a watermark until it is back.
	stuck, back := -calendar.Never, -calendar.Never
	for period := range in.Len() {
		own, due := seed.Split(int64(in.Start(period))), in.Due(period)
		lag, fails, lead, length := f.Lag.Draw(&own), own.Chance(f.Outage), calendar.Span(own.Between(0, int64(outageLead/calendar.Minute)))*calendar.Minute, f.OutageLength.Draw(&own)
		if from := due.Add(-lead); fails && from > back {
			stuck, back = from, from.Add(length)
		}
		if probe := due.Add(-f.Probe); f.Probe > 0 {
			watermark := probe.Add(-lag)
			if probe < back {
				watermark = min(watermark, stuck)
			}
			beats = append(beats, event.Event{Kind: event.Heartbeat, At: probe, Period: period, Body: &event.Beat{Watermark: watermark, Probe: true}})
		}
		at := max(due.Add(lag), back)
		if period > 0 {
			at = max(at, arrivals[period-1].At)
		}
		arrivals = append(arrivals, plan.Arrival{At: at, Period: int32(period), Chunk: 1, Version: 1, Declared: 1})
		beats = append(beats, event.Event{Kind: event.Heartbeat, At: at, Period: period + 1, Body: &event.Beat{Watermark: due}})
	}
	return arrivals, beats
}
