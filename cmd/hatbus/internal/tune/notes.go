package tune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// explainCounts notes what a reader of the recommendation's counts might misunderstand.
func (s *search) explainCounts() {
	r := &s.result
	if r.TrainSeeds > 1 || r.HoldoutSeeds > 1 {
		s.notef("The counts are for one history: each is a mean over the seeds.")
	}

	whole := &r.Whole.Tally
	scope := "Over all " + words.Count(whole.Periods, "period")
	if r.Scenario.UsesSeed() {
		scope += fmt.Sprintf(" of seed %d", r.Whole.Seed)
	}

	if whole.Partial > 0 {
		s.notef("%s, %s of %s %s partial: the tasks ran on only part of a period's load.",
			scope, words.Number(whole.Partial), words.Count(whole.Runs, "run"), words.Pick(whole.Partial, "is", "are"))
	}

	loads := 0
	for i := range r.Whole.Runs {
		loads += len(r.Whole.Runs[i].Covers())
	}
	if loads > len(r.Whole.Runs) {
		s.notef("%s, a run may cover several: the %s make %s of a period.",
			scope, words.Count(whole.Runs, "run"), words.Count(loads, "load"))
	}

	// A mean above the 95th percentile is the work of a few periods.
	if meanDelay(&r.Recommended.Train) > r.TrainDelay.P95 || meanDelay(&r.Recommended.Holdout) > r.HoldoutDelay.P95 {
		s.noteLatestPeriods(scope)
	}
}

// noteLatestPeriods counts the fewest periods that make up nine tenths of all the delay, and tells of them if they
// are at most a tenth of the periods.
func (s *search) noteLatestPeriods(scope string) {
	periods := slices.Clone(s.result.Whole.Periods)
	slices.SortStableFunc(periods, func(a, b sink.Period) int { return cmp.Compare(delayOf(b), delayOf(a)) })

	var total calendar.Span
	for _, p := range periods {
		total += delayOf(p)
	}

	var sum calendar.Span
	count := 0
	for sum < total-total/10 {
		sum += delayOf(periods[count])
		count++
	}
	if count == 0 || 10*int64(count) > s.result.Whole.Tally.Whole() {
		return
	}

	worst := periods[0]
	s.notef("%s, %s %s up %d%% of the delay, so the median says more than the mean. The worst is %s, by %s.",
		scope, words.Number(count), words.Pick(count, "makes", "make"), 100*sum/total,
		worst.Label, delayOf(worst).Rough())
}
