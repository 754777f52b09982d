package data

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

// candidateJSON has the sums over a part's seeds, and beside them the counts for one history.
type candidateJSON struct {
	Triggers    json.RawMessage    `json:"triggers"`
	Train       sink.Tally         `json:"train"`
	Holdout     sink.Tally         `json:"holdout"`
	TrainMean   map[string]float64 `json:"train_mean"`
	HoldoutMean map[string]float64 `json:"holdout_mean"`
	// Only the recommendation has these.
	TrainDelay   *delayJSON `json:"train_delay_seconds,omitempty"`
	HoldoutDelay *delayJSON `json:"holdout_delay_seconds,omitempty"`
}

// delayJSON describes the delay of one whole period.
type delayJSON struct {
	Mean int64 `json:"mean"`
	P50  int64 `json:"p50"`
	P95  int64 `json:"p95"`
}

func newCandidateJSON(r *tune.Result, c *tune.Candidate) (candidateJSON, error) {
	means := func(t *sink.Tally, seeds int) map[string]float64 {
		byName := map[string]float64{}
		for _, count := range t.List() {
			byName[count.Name] = float64(count.Value) / float64(seeds)
		}
		return byName
	}

	triggers, err := yaml.MarshalWithOptions(c.Triggers, yaml.JSON())
	return candidateJSON{
		Triggers: triggers, Train: c.Train, Holdout: c.Holdout,
		TrainMean: means(&c.Train, r.TrainSeeds), HoldoutMean: means(&c.Holdout, r.HoldoutSeeds),
	}, err
}

func newDelayJSON(t *sink.Tally, delay tune.Delay) *delayJSON {
	return &delayJSON{
		Mean: t.DelaySeconds / max(t.Whole(), 1),
		P50:  int64(delay.Median / calendar.Second),
		P95:  int64(delay.P95 / calendar.Second),
	}
}

// TuneJSON writes the recommendation and the whole front.
func TuneJSON(to io.Writer, r *tune.Result) error {
	recommended, err := newCandidateJSON(r, r.Recommended)
	if err != nil {
		return err
	}
	recommended.TrainDelay = newDelayJSON(&r.Recommended.Train, r.TrainDelay)
	recommended.HoldoutDelay = newDelayJSON(&r.Recommended.Holdout, r.HoldoutDelay)

	front := make([]candidateJSON, len(r.Front))
	for i, c := range r.Front {
		if front[i], err = newCandidateJSON(r, c); err != nil {
			return err
		}
	}

	return JSON(to, struct {
		Recommended  candidateJSON   `json:"recommended"`
		Sentence     string          `json:"in_words"`
		Settings     []tune.Setting  `json:"settings"`
		Train        string          `json:"fitted_on"`
		Holdout      string          `json:"held_out"`
		TrainSeeds   int             `json:"train_seeds"`
		HoldoutSeeds int             `json:"holdout_seeds"`
		Warnings     []string        `json:"warnings"`
		Tried        int             `json:"tried"`
		Front        []candidateJSON `json:"front"`
	}{
		Recommended: recommended, Sentence: r.Sentence, Settings: r.Settings,
		Train: r.Train, Holdout: r.Holdout, TrainSeeds: r.TrainSeeds, HoldoutSeeds: r.HoldoutSeeds,
		Warnings: append([]string{}, slices.Concat(r.Whole.Warnings, r.Warnings, r.Notes)...),
		Tried:    r.Tried, Front: front,
	})
}
