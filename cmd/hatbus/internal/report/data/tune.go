package data

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

type tuneJSON struct {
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

	For plan.Like `json:"for"`
	// Snippet and Own are left out if For is hatbus.
	Snippet string   `json:"snippet,omitempty"`
	Own     *ownJSON `json:"hatbus_would,omitempty"`
}

// ownJSON is the best of hatbus's own triggers.
type ownJSON struct {
	IsBetter bool   `json:"do_better"`
	Sentence string `json:"in_words"`
	candidateJSON
	// The savings are the recommendation's counts less these, for one history. A negative one is a loss.
	TrainSavings   map[string]float64 `json:"train_saves"`
	HoldoutSavings map[string]float64 `json:"holdout_saves"`
}

// candidateJSON has the sums over each part's seeds, and beside them the means, which are the counts for one history.
type candidateJSON struct {
	Triggers    json.RawMessage    `json:"triggers"`
	Train       sink.Tally         `json:"train"`
	Holdout     sink.Tally         `json:"holdout"`
	TrainMean   map[string]float64 `json:"train_mean"`
	HoldoutMean map[string]float64 `json:"holdout_mean"`

	// TrainDelay and HoldoutDelay are given only for the recommendation.
	TrainDelay   *delayJSON `json:"train_delay_seconds,omitempty"`
	HoldoutDelay *delayJSON `json:"holdout_delay_seconds,omitempty"`
}

// delayJSON describes the delays of the periods that became whole.
type delayJSON struct {
	Mean int64 `json:"mean"`
	P50  int64 `json:"p50"`
	P95  int64 `json:"p95"`
}

// TuneJSON writes the recommendation and the whole front.
func TuneJSON(to io.Writer, r *tune.Result) error {
	recommended, err := newRecommendedJSON(r)
	if err != nil {
		return err
	}

	var own *ownJSON
	if r.Own != nil {
		own, err = newOwnJSON(r.Own, &recommended)
		if err != nil {
			return err
		}
	}

	front := make([]candidateJSON, len(r.Front))
	for i, c := range r.Front {
		front[i], err = newCandidateJSON(r, c)
		if err != nil {
			return err
		}
	}

	// With no warnings, the list is empty and not null.
	warnings := append([]string{}, slices.Concat(r.Whole.Warnings, r.Warnings, r.Notes)...)

	return JSON(to, tuneJSON{
		Recommended:  recommended,
		Sentence:     r.Sentence,
		Settings:     r.Settings,
		Train:        r.Train,
		Holdout:      r.Holdout,
		TrainSeeds:   r.TrainSeeds,
		HoldoutSeeds: r.HoldoutSeeds,
		Warnings:     warnings,
		Tried:        r.Tried,
		Front:        front,
		For:          r.For,
		Snippet:      r.Snippet,
		Own:          own,
	})
}

func newRecommendedJSON(r *tune.Result) (candidateJSON, error) {
	recommended, err := newCandidateJSON(r, r.Recommended)
	recommended.TrainDelay = newDelayJSON(&r.Recommended.Train, r.TrainDelay)
	recommended.HoldoutDelay = newDelayJSON(&r.Recommended.Holdout, r.HoldoutDelay)
	return recommended, err
}

func newOwnJSON(own *tune.Own, theirs *candidateJSON) (*ownJSON, error) {
	ours, err := newRecommendedJSON(own.Result)
	if err != nil {
		return nil, err
	}

	return &ownJSON{
		IsBetter:       own.IsBetter,
		Sentence:       own.Sentence,
		candidateJSON:  ours,
		TrainSavings:   savings(ours.TrainMean, theirs.TrainMean, theirs.TrainDelay.Mean-ours.TrainDelay.Mean),
		HoldoutSavings: savings(ours.HoldoutMean, theirs.HoldoutMean, theirs.HoldoutDelay.Mean-ours.HoldoutDelay.Mean),
	}, nil
}

func savings(ours, theirs map[string]float64, meanDelay int64) map[string]float64 {
	saved := map[string]float64{"mean_delay_seconds": float64(meanDelay)}
	for _, name := range []string{"missing", "unfinished", "stale", "late", "partial", "runs", "peak_runs", "looks"} {
		saved[name] = theirs[name] - ours[name]
	}
	return saved
}

func newCandidateJSON(r *tune.Result, c *tune.Candidate) (candidateJSON, error) {
	triggers, err := yaml.MarshalWithOptions(c.Triggers, yaml.JSON())
	if err != nil {
		return candidateJSON{}, err
	}

	return candidateJSON{
		Triggers:    triggers,
		Train:       c.Train,
		Holdout:     c.Holdout,
		TrainMean:   meansOf(&c.Train, r.TrainSeeds),
		HoldoutMean: meansOf(&c.Holdout, r.HoldoutSeeds),
	}, nil
}

// meansOf divides each count of a sum of tallies by the number of seeds.
func meansOf(sum *sink.Tally, seeds int) map[string]float64 {
	means := map[string]float64{}
	for _, count := range sum.List() {
		means[count.Name] = float64(count.Value) / float64(seeds)
	}
	return means
}

func newDelayJSON(t *sink.Tally, delay tune.Delay) *delayJSON {
	return &delayJSON{
		Mean: t.DelaySeconds / max(t.Whole(), 1),
		P50:  int64(delay.Median / calendar.Second),
		P95:  int64(delay.P95 / calendar.Second),
	}
}
