package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

const (
	// trainPercent is the share of the periods or the seeds that candidates are fitted on.
	trainPercent = 70
	// shortHistory is the number of periods below which a rare late one is unlikely to have been seen.
	shortHistory = 30
)

// A scenario with chance in it is tried under as many seeds as keep its size times their number within seedBudget,
// but under no fewer than minSeeds and no more than maxSeeds.
const (
	seedBudget = 20_000
	minSeeds   = 10
	maxSeeds   = 100
)

// part is the periods and seeds that candidates are fitted on, or those that are held out.
type part struct {
	scenario *scenarios.Scenario
	seeds    int
	// bounds are the settings that narrow the calendar to its periods.
	bounds []string
}

// periodsOf runs a scenario under each of the part's seeds, and returns how all the periods ended.
func (p part) periodsOf(ctx context.Context, scenario *scenarios.Scenario) ([]sink.Period, error) {
	var periods []sink.Period
	for offset := range int64(p.seeds) {
		result, err := scenario.AtSeed(p.scenario.Seed()+offset).Run(ctx, nil)
		if err != nil {
			return nil, err
		}
		periods = append(periods, result.Periods...)
	}
	return periods, nil
}

// split divides a history by its periods, and a drawn source by seeds. Probe is the scenario's result.
func (s *search) split(scenario *scenarios.Scenario, probe *scenarios.Result) error {
	seeds := min(max(seedBudget/scenario.Size(), minSeeds), maxSeeds)
	trainSeeds := seeds * trainPercent / 100

	isHistory := probe.Setup.RecordedUntil != calendar.Never
	switch {
	case !isHistory:
		s.splitSeeds(scenario, probe, trainSeeds, seeds-trainSeeds)
		return nil
	case scenario.UsesSeed():
		// Beside a history the seed may still matter: notifications may get lost, and tasks may fail.
		return s.splitHistory(probe, trainSeeds)
	}
	return s.splitHistory(probe, 1)
}

func (s *search) splitSeeds(scenario *scenarios.Scenario, probe *scenarios.Result, trainSeeds, holdoutSeeds int) {
	s.train = part{scenario: scenario, seeds: trainSeeds}
	s.holdout = part{scenario: scenario.AtSeed(probe.Seed + int64(trainSeeds)), seeds: holdoutSeeds}

	r := &s.result
	r.TrainSeeds = trainSeeds
	r.HoldoutSeeds = holdoutSeeds
	r.Train = fmt.Sprintf("%d seeds from %d", trainSeeds, probe.Seed)
	r.Holdout = fmt.Sprintf("the next %d seeds", holdoutSeeds)

	if periods := trainSeeds * len(probe.Periods); periods < shortHistory {
		s.warnf("the calendar is too short to trust: its seeds make only %s to fit on", words.Count(periods, "period"))
	}
}

// splitHistory holds out the last periods. Both parts run under the same seeds.
func (s *search) splitHistory(probe *scenarios.Result, seeds int) error {
	periods := s.usablePeriods(probe)
	if len(periods) < 2 {
		return ErrTooShort
	}

	every := probe.Setup.Every
	cut := max(len(periods)*trainPercent/100, 1)
	s.warnIfShort(periods)
	s.warnOfChanges(every, periods)
	s.warnIfUneven(periods[:cut], periods[cut:])

	r := &s.result
	r.TrainSeeds = seeds
	r.HoldoutSeeds = seeds
	r.HoldoutFrom = periods[cut].Label
	r.Train = describe(periods[:cut])
	r.Holdout = describe(periods[cut:])
	if seeds > 1 {
		r.Train += fmt.Sprintf(", under %d seeds", seeds)
		r.Holdout += fmt.Sprintf(", under %d seeds", seeds)
	}

	var err error
	s.train, err = s.partOf(every, periods[:cut], seeds)
	if err != nil {
		return err
	}
	s.holdout, err = s.partOf(every, periods[cut:], seeds)
	return err
}

// usablePeriods leaves out the periods that may still be filling, and those at either end that have nothing.
func (s *search) usablePeriods(probe *scenarios.Result) []sink.Period {
	periods := probe.Periods
	recordedUntil := probe.Setup.RecordedUntil

	// Two periods stay in any case: one to fit on, and one to hold out.
	filling := min(stillFilling(probe.Setup.Every, periods, recordedUntil), len(periods)-2)
	if filling > 0 {
		kept := len(periods) - filling
		s.notef("Left out %s, which may still be filling: the record ends at %s.",
			describe(periods[kept:]), recordedUntil)
		periods = periods[:kept]
	}

	// An outage at either end could leave one part with nothing in it.
	first := max(slices.IndexFunc(periods, hasData), 0)
	end := len(periods)
	for end > first && !hasData(periods[end-1]) {
		end--
	}
	for _, empty := range [][]sink.Period{periods[:first], periods[end:]} {
		if len(empty) > 0 {
			s.notef("Left out %s, for which nothing arrived.", describe(empty))
		}
	}
	return periods[first:end]
}

// stillFilling counts the periods at the end that may have had more to come when the record stopped: those not yet
// due, and those within the time by which 95% of periods were complete. The second kind is kept to a fifth of the
// periods that were due, so that one old backfill does not use up the history.
func stillFilling(every string, periods []sink.Period, recordedUntil calendar.Time) int {
	usualLateness := max(Percentile(observe(every, periods).landed, 95), 0)

	var notDue, recent int
	for _, p := range periods {
		switch {
		case p.DueAt > recordedUntil:
			notDue++
		case p.DueAt.Add(usualLateness) >= recordedUntil:
			recent++
		}
	}

	fifth := (len(periods) - notDue + 4) / 5
	return notDue + min(recent, fifth)
}

func (s *search) partOf(every string, periods []sink.Period, seeds int) (part, error) {
	bounds := []string{
		"calendar.every=" + every,
		"calendar.from=" + periods[0].Label,
		"calendar.to=" + periods[len(periods)-1].Label,
	}
	scenario, err := s.Load(probeTrigger, bounds...)
	return part{scenario: scenario, seeds: seeds, bounds: bounds}, err
}

func hasData(p sink.Period) bool {
	return p.State != sink.Absent
}

// describe names some periods, as in "3 periods (2026-01 to 2026-03)".
func describe(periods []sink.Period) string {
	labels := periods[0].Label
	if len(periods) > 1 {
		labels += " to " + periods[len(periods)-1].Label
	}
	return fmt.Sprintf("%s (%s)", words.Count(len(periods), "period"), labels)
}
