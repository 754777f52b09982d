package data

import (
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
)

// summaryJSON is how one scenario did over the seeds.
type summaryJSON struct {
	Scenario      string                 `json:"scenario"`
	Hindsight     bool                   `json:"hindsight"`
	Best          bool                   `json:"best"`
	Seed          int64                  `json:"seed"`
	Seeds         int                    `json:"seeds"`
	CompleteShare float64                `json:"complete_share"`
	WorstSeed     int64                  `json:"worst_seed"`
	WorstDigest   string                 `json:"worst_digest"`
	Replay        string                 `json:"replay"`
	Tally         map[string]seeds.Stats `json:"tally"`
	Requirements  map[string]float64     `json:"requirements,omitempty"`
}

// SeedsJSON writes how each scenario did over many seeds.
func SeedsJSON(to io.Writer, summaries []*seeds.Summary) error {
	best := report.BestScenarios(summaries)

	results := make([]summaryJSON, len(summaries))
	for i, s := range summaries {
		tally := map[string]seeds.Stats{}
		for _, spread := range s.Spreads {
			tally[spread.Name] = spread.Stats()
		}

		results[i] = summaryJSON{
			Scenario:      s.Worst.Scenario,
			Hindsight:     s.Worst.Hindsight,
			Best:          slices.Contains(best, s),
			Seed:          s.FirstSeed,
			Seeds:         s.Seeds,
			CompleteShare: s.CompleteShare(),
			WorstSeed:     s.WorstSeed,
			WorstDigest:   s.Worst.Digest,
			Replay:        s.Replay,
			Tally:         tally,
			Requirements:  s.HeldShares(),
		}
	}
	return JSON(to, map[string]any{"results": results, "tie": len(best) > 1})
}
