package producer

import (
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// drawVolumes adds the arrivals of one period. Its chunks declare their total, and a marker follows the last.
func (s *source) drawVolumes(period int) {
	settings := s.settings.Draw

	// The order of these draws is part of what a seed means.
	seed := s.seedOf(period)
	isAbsent := seed.Chance(settings.Absent)
	chunks := seed.Between(settings.Chunks.Min, settings.Chunks.Max)
	rows := seed.Between(settings.Rows.Min, settings.Rows.Max)
	bytes := seed.Between(settings.Bytes.Min, settings.Bytes.Max)
	if isAbsent || chunks == 0 {
		return
	}

	at := settings.AnchorOf(s.calendar, period).Add(settings.Lateness.Draw(&seed))
	for chunk := range chunks {
		if chunk > 0 {
			at = at.Add(settings.Spacing.Draw(&seed))
		}

		s.state.Upcoming = append(s.state.Upcoming, plan.Arrival{
			At:       at,
			Period:   int32(period),
			Chunk:    int32(chunk + 1),
			Version:  1,
			Declared: int32(chunks),
			// These shares differ by at most one, and add up to the total.
			Rows:  (rows + chunk) / chunks,
			Bytes: (bytes + chunk) / chunks,
		})
	}
	s.state.Upcoming = append(s.state.Upcoming, plan.Arrival{At: at, Period: int32(period), Marker: true})
}
