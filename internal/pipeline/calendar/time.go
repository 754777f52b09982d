// Package calendar is virtual time: instants, spans, and the periods of a
// pipeline with their due times in a zone.
package calendar

import (
	"fmt"
	"math"
	"time"
)

// Time is an instant, in milliseconds since the Unix epoch.
type Time int64

// Never is later than every instant. It is null in JSON.
const Never Time = math.MaxInt64

// TimeOf rounds t up to a millisecond, so that nothing is seen before it happened.
func TimeOf(t time.Time) Time {
	return Time(t.Add(time.Millisecond - 1).UnixMilli())
}

// Time returns t in UTC.
func (t Time) Time() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the instant s after t.
func (t Time) Add(s Span) Time { return t + Time(s) }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) Span { return Span(t - u) }

func (t Time) String() string {
	if t == Never {
		return "never"
	}
	return t.Time().Format(time.RFC3339Nano)
}

// MarshalJSON writes t as RFC 3339 in UTC.
func (t Time) MarshalJSON() ([]byte, error) {
	if t == Never {
		return []byte("null"), nil
	}

	data, err := t.Time().MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("the run reaches the year %d, and JSON has only the years 0 to 9999: "+
			"narrow the calendar with --from and --to, or use --in-memory with a format other than JSON",
			t.Time().Year())
	}
	return data, nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Time) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*t = Never
		return nil
	}
	var parsed time.Time
	if err := parsed.UnmarshalJSON(data); err != nil {
		return fmt.Errorf("read an instant: %w", err)
	}
	*t = TimeOf(parsed)
	return nil
}

// Place returns the instant at which the clocks of zone show wall, whose own
// zone must be UTC. A time that the zone skips happens at the first instant
// after the gap; one that it repeats happens the second time. time.Date
// promises neither.
func Place(wall time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return wall
	}
	var placed time.Time
	for _, side := range [...]time.Duration{24 * time.Hour, -24 * time.Hour} {
		_, offset := wall.Add(side).In(zone).Zone()
		placed = wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := placed.Zone(); actual == offset {
			return placed
		}
	}
	gapEnd, _ := placed.ZoneBounds()
	return gapEnd
}

// PlaceFirst is like Place, but a time that the zone repeats happens the first time.
func PlaceFirst(wall time.Time, zone *time.Location) time.Time {
	early := PlaceUnchanged(wall, zone)
	if Wall(early, zone).Equal(wall) {
		return early
	}
	return Place(wall, zone)
}

// PlaceUnchanged returns the instant at which the clocks of zone would show wall, had they not changed in the day
// before. Where they go from 02:00 to 03:00, it places 02:30 at 03:30.
func PlaceUnchanged(wall time.Time, zone *time.Location) time.Time {
	_, offset := wall.Add(-24 * time.Hour).In(zone).Zone()
	return wall.Add(-time.Duration(offset) * time.Second)
}

// Wall returns what the clocks of zone show at t, as a time in UTC.
func Wall(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Zone finds a time zone. It refuses "Local", which would give another result on another machine.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%.60q is not a time zone: write a name from the IANA database, "+
			"such as Europe/Istanbul or UTC", name)
	}
	return zone, nil
}
