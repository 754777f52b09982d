package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// Own is the best of hatbus's own triggers, beside a recommendation for another tool.
type Own struct {
	// Result is that of a search among them, by the same costs and on the same parts.
	*Result
	// IsBetter is set if it has fewer faults than the tool's, or a cost that is lower by more than nearEqual.
	IsBetter bool
	// Sentence says by how much, on the fitted part.
	Sentence string
}

// compareWithOwn searches again among hatbus's own triggers. Options are those that the user gave.
func (s *search) compareWithOwn(ctx context.Context, options Options, j judge) error {
	options.For = plan.Hatbus
	options.Allow = slices.Clone(options.Allow)
	if i := slices.Index(options.Allow, plan.Updates); i >= 0 {
		options.Allow[i] = plan.Event
	}

	again := &search{Options: options, bus: s.bus, isStrict: true, done: s.done, total: s.total}
	if _, err := again.recommend(ctx); err != nil {
		return err
	}

	own := &Own{Result: &again.result}
	ours := &own.Recommended.Train
	theirs := &s.result.Recommended.Train
	faults := j.compareFaults(ours, theirs)
	own.IsBetter = faults < 0 || faults == 0 && j.cost(ours)*(1+nearEqual) < j.cost(theirs)

	own.Sentence = "None of hatbus's own triggers would do clearly better."
	if own.IsBetter {
		own.Sentence = "hatbus's own trigger would do better" + gainsInWords(ours, theirs, s.train.seeds)
	}
	s.result.Own = own
	return nil
}

// sizeInWords writes the size of a difference between two sums over seeds, for one history.
func sizeInWords(difference int64, seeds int) string {
	size := max(difference, -difference)
	if mean := size / int64(seeds); mean >= 1000 {
		return words.Number(mean)
	}
	return PerSeed(size, seeds)
}

// gainsInWords ends a sentence with each count in which two tallies differ, the gains first.
func gainsInWords(ours, theirs *sink.Tally, seeds int) string {
	counts := []struct {
		noun       string
		difference int64
	}{
		{noun: "missing period", difference: ours.Missing - theirs.Missing},
		{noun: "unfinished period", difference: ours.Unfinished - theirs.Unfinished},
		{noun: "stale period", difference: ours.Stale - theirs.Stale},
		{noun: "late period", difference: ours.Late - theirs.Late},
		{noun: "partial run", difference: ours.Partial - theirs.Partial},
		{noun: "run", difference: ours.Runs - theirs.Runs},
		{noun: "look", difference: ours.Looks - theirs.Looks},
	}

	var gains, losses []string
	for _, count := range counts {
		size := sizeInWords(count.difference, seeds)
		if size != "1" {
			count.noun += "s"
		}

		if count.difference < 0 {
			gains = append(gains, size+" fewer "+count.noun)
		} else if count.difference > 0 {
			losses = append(losses, size+" more "+count.noun)
		}
	}

	if saved := meanDelay(theirs) - meanDelay(ours); saved >= minute {
		gains = append(gains, fmt.Sprintf("%s less mean delay", saved.Rough()))
	} else if saved <= -minute {
		losses = append(losses, fmt.Sprintf("%s more mean delay", (-saved).Rough()))
	}

	if saved := theirs.PeakRuns - ours.PeakRuns; saved > 0 {
		gains = append(gains, fmt.Sprintf("a peak of runs that is lower by %s", PerSeed(saved, seeds)))
	}

	switch {
	case len(gains) == 0:
		return " on the fitted part, with less delay."
	case len(losses) == 0:
		return fmt.Sprintf(" on the fitted part, with %s.", words.List(gains, "and"))
	}
	return fmt.Sprintf(" on the fitted part, with %s, though with %s.",
		words.List(gains, "and"), words.List(losses, "and"))
}
