package plan

import "github.com/hatbus/hatbus/internal/pipeline/calendar"

// Horizon follows how near a rehearsal is to its end. A calendar with no end has no horizon.
type Horizon struct {
	// Time is the calendar's last due time or the latest arrival so far, whichever is later.
	Time calendar.Time
	// OpenSources counts the sources at which something may still arrive.
	OpenSources int
}

// Horizon returns the horizon as it is before anything has arrived.
func (p *Plan) Horizon() Horizon {
	horizon := Horizon{Time: calendar.Never, OpenSources: len(p.Sources)}
	if !p.Calendar.Unfolds() {
		horizon.Time = p.Calendar.Due(p.Calendar.Len() - 1)
	}
	return horizon
}

// Passed reports whether the last arrival and the last due time are both in the past.
func (h Horizon) Passed(now calendar.Time) bool {
	return h.OpenSources == 0 && now > h.Time
}
