package tune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// explainCounts notes what a reader of the recommendation's counts might take amiss.
func (s *search) explainCounts() {
	r := &s.result
	if r.TrainSeeds > 1 || r.HoldoutSeeds > 1 {
		s.note("The counts are for one history: each is a mean over the seeds.")
	}

	scope := "Over all " + words.Count(r.Whole.Tally.Periods, "period")
	if r.Scenario.UsesSeed() {
		scope += fmt.Sprintf(" of seed %d", r.Whole.Seed)
	}
	if whole := &r.Whole.Tally; whole.Partial > 0 {
		s.note("%s, %s of %s %s partial: the tasks ran on only part of a period's load.",
			scope, words.Number(whole.Partial), words.Count(whole.Runs, "run"), words.Pick(whole.Partial, "is", "are"))
	}

	// A mean above the 95th percentile is the work of a few periods.
	if meanDelay(&r.Recommended.Train) > r.TrainDelay.P95 || meanDelay(&r.Recommended.Holdout) > r.HoldoutDelay.P95 {
		s.noteLatestPeriods(scope)
	}
}

// noteLatestPeriods names the fewest periods that make up nine tenths of all the delay, if they are few.
func (s *search) noteLatestPeriods(scope string) {
	periods := slices.SortedStableFunc(slices.Values(s.result.Whole.Periods), func(a, b sink.Period) int {
		return cmp.Compare(delayOf(b), delayOf(a))
	})
	var total, sum calendar.Span
	for _, p := range periods {
		total += delayOf(p)
	}

	count := 0
	for sum < total-total/10 {
		sum += delayOf(periods[count])
		count++
	}
	if count == 0 || 10*int64(count) > s.result.Whole.Tally.Whole() {
		return
	}
	s.note("%s, %s %s up %d%% of the delay, so the median says more than the mean. The worst is %s, by %s.",
		scope, words.Number(count), words.Pick(count, "makes", "make"), 100*sum/total,
		periods[0].Label, delayOf(periods[0]).Rough())
}

// doubt warns of all that speaks against the recommendation.
func (s *search) doubt(j judge) {
	train := &s.result.Recommended.Train
	if train.Missing > 0 {
		s.warn("no candidate missed nothing: the best still misses %s; allow a sweep, or look at the tasks that fail",
			s.train.ofPeriods(train.Missing, train))
	}
	if j.excess(train) > 0 {
		s.warn("no candidate that misses so little keeps the mean delay within %s: "+
			"the source itself is %s late on average, and this one comes closest, at %s",
			j.maxDelay, j.floor.Rough(), meanDelay(train).Rough())
	}
	if whole := &s.result.Whole.Tally; whole.Unfinished > 0 {
		s.warn("%s of all %s ran but never finished, because a task failed or waits for a period that never ran",
			words.Number(whole.Unfinished), words.Count(whole.Periods, "period"))
	}

	if worse := s.worseWhenHeldOut(j); worse != nil {
		s.warn("the recommendation does worse on the held-out part: %s", words.List(worse, "and"))
	}
}

// worseWhenHeldOut compares the two parts by their periods with data, since an absent period cannot go wrong.
func (s *search) worseWhenHeldOut(j judge) (worse []string) {
	r := &s.result
	train := &r.Recommended.Train
	holdout := &r.Recommended.Holdout
	share := func(count int64, t *sink.Tally) float64 { return float64(count) / float64(max(withData(t), 1)) }

	if share(holdout.Missing, holdout) > share(train.Missing, train) {
		worse = append(worse, "it misses "+s.holdout.ofPeriods(holdout.Missing, holdout))
	}
	if share(holdout.Stale, holdout) > 1.5*share(train.Stale, train)+0.01 {
		worse = append(worse, "it leaves "+s.holdout.ofPeriods(holdout.Stale, holdout)+" stale")
	}
	if share(holdout.Runs, holdout) > 1.5*share(train.Runs, train) {
		worse = append(worse, fmt.Sprintf("it takes %.1f runs for each period with data, not %.1f",
			share(holdout.Runs, holdout), share(train.Runs, train)))
	}

	// A backfill in the fitted part can raise its mean so far that only the median shows the change.
	isLonger := func(heldOut, fitted calendar.Span) bool { return heldOut > fitted*3/2+j.length/24 }
	switch {
	case isLonger(meanDelay(holdout), meanDelay(train)), j.excess(holdout) > 0 && j.excess(train) == 0:
		worse = append(worse, fmt.Sprintf("its mean delay is %s, not %s", meanDelay(holdout).Rough(), meanDelay(train).Rough()))
	case isLonger(r.HoldoutDelay.Median, r.TrainDelay.Median) && r.HoldoutDelay.Median > r.TrainDelay.P95:
		worse = append(worse, fmt.Sprintf("its median delay is %s, not %s",
			r.HoldoutDelay.Median.Rough(), r.TrainDelay.Median.Rough()))
	}
	return worse
}

// ofPeriods writes a count from one of the part's tallies as "2 of 30 periods", for one history.
func (p part) ofPeriods(count int64, t *sink.Tally) string {
	text := PerSeed(count, p.seeds) + " of " + PerSeed(withData(t), p.seeds) + " periods"
	if t.Absent > 0 {
		text += " with data"
	}
	if p.seeds > 1 {
		text += " on average"
	}
	return text
}
