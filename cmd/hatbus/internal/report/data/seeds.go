package data

import (
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
)

// SeedsJSON writes each scenario's spread.
func SeedsJSON(to io.Writer, all []*seeds.Summary) error {
	type entry struct {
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

	best := report.BestScenarios(all)
	entries := make([]entry, len(all))
	for i, s := range all {
		entries[i] = entry{
			Scenario: s.Worst.Scenario, Hindsight: s.Worst.Hindsight, Best: slices.Contains(best, s),
			Seed: s.FirstSeed, Seeds: s.Seeds, CompleteShare: s.CompleteShare(),
			WorstSeed: s.WorstSeed, WorstDigest: s.Worst.Digest, Replay: s.Replay,
			Tally: map[string]seeds.Stats{}, Requirements: s.HeldShares(),
		}
		for _, spread := range s.Spreads {
			entries[i].Tally[spread.Name] = spread.Stats()
		}
	}
	return JSON(to, map[string]any{"results": entries, "tie": len(best) > 1})
}
