package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

const (
	trainPercent = 70
	// shortHistory is the number of periods below which a rare late one is unlikely to have been seen.
	shortHistory = 30
	// A scenario with chance in it is tried on as many seeds as make this size, within these bounds.
	seedBudget, fewestSeeds, mostSeeds = 20_000, 10, 100
)

// part is the periods and seeds that candidates are fitted on, or those that are held out.
type part struct {
	scenario *scenarios.Scenario
	seeds    int
}

// split divides a history by its periods, and a drawn source by seeds. whole is the scenario's run under any trigger.
func (s *search) split(all *scenarios.Scenario, whole *scenarios.Result) error {
	seeds := min(max(seedBudget/all.Size(), fewestSeeds), mostSeeds)
	fitted := seeds * trainPercent / 100
	if whole.Setup.RecordedUntil == calendar.Never {
		s.train, s.holdout = part{all, fitted}, part{all.AtSeed(whole.Seed + int64(fitted)), seeds - fitted}
		s.result.Train = fmt.Sprintf("%d seeds from %d", fitted, whole.Seed)
		s.result.Holdout = fmt.Sprintf("the next %d seeds", seeds-fitted)
		if periods := fitted * len(whole.Periods); periods < shortHistory {
			s.warn("the calendar is too short to trust: its seeds make only %s to fit on", words.Count(periods, "period"))
		}
		return nil
	}
	// Beside a history the seed may still matter: notifications may get lost, and tasks may fail.
	if !all.UsesSeed() {
		fitted = 1
	}
	return s.splitHistory(whole, fitted)
}

func (s *search) splitHistory(whole *scenarios.Result, seeds int) (err error) {
	periods := whole.Periods
	if left := min(filling(whole.Setup.Every, periods, whole.Setup.RecordedUntil), len(periods)-2); left > 0 {
		s.result.Notes = append(s.result.Notes, fmt.Sprintf("Left out %s, which may still be filling: the record ends at %s.",
			describe(periods[len(periods)-left:]), whole.Setup.RecordedUntil))
		periods = periods[:len(periods)-left]
	}
	// An outage at either end could leave one part with nothing in it.
	arrived := func(p sink.Period) bool { return p.State != sink.Absent }
	first, end := max(slices.IndexFunc(periods, arrived), 0), len(periods)
	for end > first && !arrived(periods[end-1]) {
		end--
	}
	for _, empty := range [][]sink.Period{periods[:first], periods[end:]} {
		if len(empty) > 0 {
			s.result.Notes = append(s.result.Notes, fmt.Sprintf("Left out %s, for which nothing arrived.", describe(empty)))
		}
	}
	if periods = periods[first:end]; len(periods) < 2 {
		return errors.New("the history is too short to tune on: it has one period, and none to hold out; \"hatbus compare\" shows the triggers on it")
	}
	if len(periods) < shortHistory {
		s.warn("the history is too short to trust: %s cannot show how late the source gets now and then; record %d or more",
			words.Count(len(periods), "period"), shortHistory)
	}
	for _, c := range changes(whole.Setup.Every, periods) {
		s.result.Changes = append(s.result.Changes, c.label)
		s.warn("the source changed its habits on %s: %s. What suited it before may not suit it now: try --from %[1]s", c.label, c.what)
	}

	cut := max(len(periods)*trainPercent/100, 1)
	s.result.HoldoutFrom = periods[cut].Label
	s.result.Train, s.result.Holdout = describe(periods[:cut]), describe(periods[cut:])
	if seeds > 1 {
		s.result.Train += fmt.Sprintf(", under %d seeds", seeds)
	}
	if s.train, err = s.between(whole, periods[:cut], seeds); err == nil {
		s.holdout, err = s.between(whole, periods[cut:], seeds)
	}
	return err
}

func (s *search) between(whole *scenarios.Result, periods []sink.Period, seeds int) (part, error) {
	scenario, err := s.Load(probe, "calendar.every="+whole.Setup.Every, "calendar.from="+periods[0].Label, "calendar.to="+periods[len(periods)-1].Label)
	return part{scenario, seeds}, err
}

func describe(periods []sink.Period) string {
	labels := slices.Compact([]string{periods[0].Label, periods[len(periods)-1].Label})
	return fmt.Sprintf("%s (%s)", words.Count(len(periods), "period"), words.List(labels, "to"))
}

// observe returns the source's habits in this part.
func (p part) observe(ctx context.Context) (habits, error) {
	var (
		periods []sink.Period
		every   string
	)
	for seed := range int64(p.seeds) {
		result, err := p.scenario.AtSeed(p.scenario.Seed()+seed).Run(ctx, nil)
		if err != nil {
			return habits{}, err
		}
		periods, every = append(periods, result.Periods...), result.Setup.Every
	}
	return observe(every, periods), nil
}
