package tune

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// warnIfShort warns of a history that has too few periods to fit on.
func (s *search) warnIfShort(periods []sink.Period) {
	count := countWithData(periods)
	if count >= shortHistory {
		return
	}

	size := words.Count(count, "period")
	if count < len(periods) {
		size += " with data"
	}
	s.warnf("the history is too short to trust: %s cannot show how late the source gets now and then; "+
		"record %d or more", size, shortHistory)
}

// warnOfChanges warns of each point from which the source behaves differently, with the flags that tune from there.
func (s *search) warnOfChanges(every string, periods []sink.Period) {
	for _, c := range findChanges(every, periods) {
		flags := "--from " + c.label
		if c.every != "" {
			flags += " --every " + c.every
		}

		s.result.Changes = append(s.result.Changes, c.label)
		s.warnf("the source changed its habits on %s: %s. What suited it before may not suit it now: try %s",
			c.label, c.what, flags)
	}
}

// warnIfUneven warns if the share of periods with data is more than twice as high in one part as in the other.
func (s *search) warnIfUneven(train, holdout []sink.Period) {
	trainCount := countWithData(train)
	holdoutCount := countWithData(holdout)
	trainShare := float64(trainCount) / float64(len(train))
	holdoutShare := float64(holdoutCount) / float64(len(holdout))
	if max(trainShare, holdoutShare) <= 2*min(trainShare, holdoutShare) {
		return
	}

	s.warnf("%s of %s held-out periods have data, against %s of the %s fitted on, so the counts of the two parts "+
		"cannot be compared: narrow the history with --from or --to",
		words.Number(holdoutCount), words.Number(len(holdout)), words.Number(trainCount), words.Number(len(train)))
}

func countWithData(periods []sink.Period) int {
	count := 0
	for _, p := range periods {
		if hasData(p) {
			count++
		}
	}
	return count
}

// warnOfRecommendation warns of all that speaks against the recommendation.
func (s *search) warnOfRecommendation(j judge) {
	train := &s.result.Recommended.Train
	if train.Missing > 0 {
		remedy := "allow a sweep"
		if !slices.Contains(kindsOf[s.For], plan.Sweep) {
			remedy = "plan to load them by hand"
		}
		s.warnf("no candidate missed nothing: the best still misses %s; %s, or look at the tasks that fail",
			s.train.ofPeriods(train.Missing, train), remedy)
	}
	if train.Late > 0 {
		s.warnf(`the recommendation misses a deadline in %s; "hatbus run" on the file from --out says what decides it`,
			s.train.ofPeriods(train.Late, train))
	}
	if j.excessDelay(train) > 0 {
		s.warnf("no candidate that misses so little keeps the mean delay within %s: "+
			"the source itself is %s late on average, and this one comes closest, at %s",
			j.maxDelay, j.sourceDelay.Rough(), meanDelay(train).Rough())
	}

	whole := &s.result.Whole.Tally
	if whole.Unfinished > 0 {
		s.warnf("%s of all %s ran but never finished, because a task failed or waits for a period that never ran",
			words.Number(whole.Unfinished), words.Count(whole.Periods, "period"))
	}

	if worse := s.worseWhenHeldOut(j); len(worse) > 0 {
		s.warnf("the recommendation does worse on the held-out part: %s", words.List(worse, "and"))
	}
}

// worseWhenHeldOut has a clause for each way in which the recommendation does clearly worse on the held-out part.
func (s *search) worseWhenHeldOut(j judge) []string {
	r := &s.result
	train := &r.Recommended.Train
	holdout := &r.Recommended.Holdout

	// The parts are compared by their periods with data, since an absent period cannot go wrong.
	perPeriod := func(count int64, t *sink.Tally) float64 { return float64(count) / float64(max(withData(t), 1)) }

	var worse []string
	if perPeriod(holdout.Missing, holdout) > perPeriod(train.Missing, train) {
		worse = append(worse, "it misses "+s.holdout.ofPeriods(holdout.Missing, holdout))
	}
	if perPeriod(holdout.Stale, holdout) > 1.5*perPeriod(train.Stale, train)+0.01 {
		worse = append(worse, "it leaves "+s.holdout.ofPeriods(holdout.Stale, holdout)+" stale")
	}
	if perPeriod(holdout.Late, holdout) > 1.5*perPeriod(train.Late, train)+0.01 {
		worse = append(worse, "it misses a deadline in "+s.holdout.ofPeriods(holdout.Late, holdout))
	}
	if perPeriod(holdout.Runs, holdout) > 1.5*perPeriod(train.Runs, train) {
		worse = append(worse, fmt.Sprintf("it takes %.1f runs for each period with data, not %.1f",
			perPeriod(holdout.Runs, holdout), perPeriod(train.Runs, train)))
	}

	isMuchLonger := func(heldOut, fitted calendar.Span) bool { return heldOut > fitted*3/2+j.periodLength/24 }
	breaksLimit := j.excessDelay(holdout) > 0 && j.excessDelay(train) == 0
	switch {
	case isMuchLonger(meanDelay(holdout), meanDelay(train)) || breaksLimit:
		worse = append(worse, fmt.Sprintf("its mean delay is %s, not %s",
			meanDelay(holdout).Rough(), meanDelay(train).Rough()))

	case isMuchLonger(r.HoldoutDelay.Median, r.TrainDelay.Median) && r.HoldoutDelay.Median > r.TrainDelay.P95:
		// A backfill in the fitted part can raise its mean so far that only the median shows the change.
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
