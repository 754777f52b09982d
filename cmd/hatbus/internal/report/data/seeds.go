package data

import (
	"io"
	"math"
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
	// LateShare is given if the scenario has a deadline.
	LateShare *float64 `json:"late_share,omitempty"`
	// Baseline names the scenario that Differences are from. Neither is given for that scenario itself.
	Baseline    string                    `json:"baseline,omitempty"`
	Differences map[string]differenceJSON `json:"differences,omitzero"`
}

// differenceJSON is how much more of a count a scenario has than its baseline. A single seed gives no interval.
type differenceJSON struct {
	Mean    float64       `json:"mean"`
	Low     *float64      `json:"low"`
	High    *float64      `json:"high"`
	Verdict seeds.Verdict `json:"verdict"`
}

func differencesJSON(differences []seeds.Difference) map[string]differenceJSON {
	byName := map[string]differenceJSON{}
	for _, d := range differences {
		entry := differenceJSON{Mean: d.Mean, Verdict: d.Verdict}
		if !math.IsInf(d.High, 1) {
			entry.Low = new(d.Low)
			entry.High = new(d.High)
		}
		byName[d.Name] = entry
	}
	return byName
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
		if s.HasDeadline {
			results[i].LateShare = new(s.LateShare())
		}
	}

	for _, change := range report.Changes(summaries) {
		entry := &results[slices.Index(summaries, change.Scenario)]
		entry.Baseline = change.Baseline.Worst.Scenario
		entry.Differences = differencesJSON(change.Differences)
	}
	return JSON(to, map[string]any{"results": results, "tie": len(best) > 1})
}
