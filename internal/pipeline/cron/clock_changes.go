package cron

import (
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// After returns the first tick after an instant, or calendar.Never.
//
// Airflow works each tick out from the one before. So around a clock change, its ticks depend on where they start:
// pass the last tick, or the instant at which the schedule begins.
func (s *Schedule) After(t calendar.Time, zone *time.Location) calendar.Time {
	switch s.Tool {
	case Airflow:
		return s.airflowStep(t, zone, s.next)
	case Dagster, Prefect, Vixie:
		return s.firstPlacedAfter(t, zone)
	}
	return s.hatbusAfter(t, zone)
}

// hatbusAfter ticks for a time that the zone skips at the first instant after the gap, and for one that it repeats
// once, the second time.
func (s *Schedule) hatbusAfter(t calendar.Time, zone *time.Location) calendar.Time {
	// If the clocks are about to go back, a tick that is still to come may read earlier than t does.
	instant := t.Time()
	wall := instant.Add(min(offsetAt(instant, zone), offsetAt(instant.Add(24*time.Hour), zone)))

	for {
		wall = s.next(wall)
		if wall.IsZero() {
			return calendar.Never
		}

		tick := calendar.TimeOf(calendar.Place(wall, zone))
		if tick > t {
			return tick
		}
	}
}

func offsetAt(instant time.Time, zone *time.Location) time.Duration {
	return calendar.Wall(instant, zone).Sub(instant)
}

// airflowStep goes from an instant to the next tick or to the one before, as Airflow's CronMixin does.
func (s *Schedule) airflowStep(t calendar.Time, zone *time.Location, step func(time.Time) time.Time) calendar.Time {
	from := calendar.Wall(t.Time(), zone)
	wall := step(from)
	switch {
	case wall.IsZero():
		return calendar.Never
	case s.EveryHour:
		// The distance on the wall clock is taken for elapsed time, even where the clocks change on the way.
		return t.Add(calendar.TimeOf(wall).Sub(calendar.TimeOf(from)))
	case isSkipped(wall, zone):
		return calendar.TimeOf(calendar.PlaceUnchanged(wall, zone))
	}
	return calendar.TimeOf(calendar.Place(wall, zone))
}

// IntervalAfter returns the data interval that follows one which ended at a tick. Its run is due at its end.
//
// That is from the tick to the next one, except in Airflow's CronDataIntervalTimetable. It first checks the tick by
// stepping back and forth, and across a clock change that may lead to another start, and so to another end.
// That end may even lie before the tick, as it does for "0 * * * 1-5" on the Monday after the clocks go back.
// Airflow 3.1 then never advances, so a caller that must do so takes After's tick in its place.
func (s *Schedule) IntervalAfter(tick calendar.Time, zone *time.Location) (start, end calendar.Time) {
	start = tick
	if s.Tool == Airflow {
		previous := s.airflowStep(tick, zone, s.previous)
		if previous != calendar.Never && s.After(previous, zone) != tick {
			start = previous
		}
	}
	return start, s.After(start, zone)
}

func isSkipped(wall time.Time, zone *time.Location) bool {
	return !calendar.Wall(calendar.Place(wall, zone), zone).Equal(wall)
}

// longestChange is the most by which a zone moves its clocks for the summer, with room to spare.
const longestChange = 3 * time.Hour

// firstPlacedAfter returns the first tick of a tool that places each time of the wall clock by itself.
func (s *Schedule) firstPlacedAfter(t calendar.Time, zone *time.Location) calendar.Time {
	// Near a clock change, a tick that is still to come may read earlier than t does.
	instant := t.Time()
	wall := instant.Add(min(offsetAt(instant.Add(-longestChange), zone), offsetAt(instant.Add(longestChange), zone)))

	earliest := calendar.Never
	for {
		wall = s.next(wall)
		if wall.IsZero() {
			return earliest
		}

		for _, placed := range s.place(wall, zone) {
			if tick := calendar.TimeOf(placed); tick > t {
				earliest = min(earliest, tick)
			}
		}
		// No later time of the wall clock can tick before this one first shows.
		if earliest <= calendar.TimeOf(calendar.PlaceFirst(wall, zone)) {
			return earliest
		}
	}
}

// place returns the instants at which Dagster, Prefect or cron ticks for a time of the wall clock.
func (s *Schedule) place(wall time.Time, zone *time.Location) []time.Time {
	first := calendar.PlaceFirst(wall, zone)
	last := calendar.Place(wall, zone)
	followsClock := s.EveryHour && s.Tool != Prefect
	// In most places, Dagster looks for a clock change only at these hours.
	isDagsterHour := 1 <= wall.Hour() && wall.Hour() <= 3

	if isSkipped(wall, zone) {
		switch {
		case followsClock:
			return nil
		case s.Tool == Vixie, s.Tool == Dagster && isDagsterHour:
			// This is the first instant after the gap.
			return []time.Time{last}
		}
		return []time.Time{calendar.PlaceUnchanged(wall, zone)}
	}

	switch {
	case followsClock:
		return []time.Time{first, last}
	case s.Tool == Dagster && (isDagsterHour || !s.Simple):
		return []time.Time{last}
	}
	return []time.Time{first}
}
