package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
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
	// bounds are the settings that narrow the calendar to its periods.
	bounds []string
}

// split divides a history by its periods, and a drawn source by seeds. whole is the scenario's run under any trigger.
func (s *search) split(all *scenarios.Scenario, whole *scenarios.Result) error {
	seeds := min(max(seedBudget/all.Size(), fewestSeeds), mostSeeds)
	fitted := seeds * trainPercent / 100
	if whole.Setup.RecordedUntil != calendar.Never {
		// Beside a history the seed may still matter: notifications may get lost, and tasks may fail.
		if !all.UsesSeed() {
			fitted = 1
		}
		return s.splitHistory(whole, fitted)
	}

	s.train = part{scenario: all, seeds: fitted}
	s.holdout = part{scenario: all.AtSeed(whole.Seed + int64(fitted)), seeds: seeds - fitted}
	s.result.Train = fmt.Sprintf("%d seeds from %d", fitted, whole.Seed)
	s.result.Holdout = fmt.Sprintf("the next %d seeds", seeds-fitted)
	if periods := fitted * len(whole.Periods); periods < shortHistory {
		s.warn("the calendar is too short to trust: its seeds make only %s to fit on", words.Count(periods, "period"))
	}
	return nil
}

func (s *search) splitHistory(whole *scenarios.Result, seeds int) (err error) {
	periods := s.settledPeriods(whole)
	if len(periods) < 2 {
		return errors.New("the history is too short to tune on: it has one period, and none to hold out; " +
			`"hatbus compare" shows the triggers on it`)
	}
	cut := max(len(periods)*trainPercent/100, 1)
	s.doubtHistory(whole.Setup.Every, periods, cut)

	s.result.HoldoutFrom = periods[cut].Label
	s.result.Train = describe(periods[:cut])
	s.result.Holdout = describe(periods[cut:])
	if seeds > 1 {
		s.result.Train += fmt.Sprintf(", under %d seeds", seeds)
		s.result.Holdout += fmt.Sprintf(", under %d seeds", seeds)
	}

	if s.train, err = s.between(whole, periods[:cut], seeds); err != nil {
		return err
	}
	s.holdout, err = s.between(whole, periods[cut:], seeds)
	return err
}

// settledPeriods leaves out the periods that may still be filling, and those at either end that have nothing.
func (s *search) settledPeriods(whole *scenarios.Result) []sink.Period {
	periods := whole.Periods
	if left := min(filling(whole.Setup.Every, periods, whole.Setup.RecordedUntil), len(periods)-2); left > 0 {
		s.note("Left out %s, which may still be filling: the record ends at %s.",
			describe(periods[len(periods)-left:]), whole.Setup.RecordedUntil)
		periods = periods[:len(periods)-left]
	}

	// An outage at either end could leave one part with nothing in it.
	first := max(slices.IndexFunc(periods, hasData), 0)
	end := len(periods)
	for end > first && !hasData(periods[end-1]) {
		end--
	}
	for _, empty := range [][]sink.Period{periods[:first], periods[end:]} {
		if len(empty) > 0 {
			s.note("Left out %s, for which nothing arrived.", describe(empty))
		}
	}
	return periods[first:end]
}

// doubtHistory warns where the past is a poor guide. The periods from cut on are held out.
func (s *search) doubtHistory(every string, periods []sink.Period, cut int) {
	fitted := countWithData(periods[:cut])
	heldOut := countWithData(periods[cut:])
	if fitted+heldOut < shortHistory {
		count := words.Count(fitted+heldOut, "period")
		if fitted+heldOut < len(periods) {
			count += " with data"
		}
		s.warn("the history is too short to trust: %s cannot show how late the source gets now and then; record %d or more",
			count, shortHistory)
	}

	for _, c := range changes(every, periods) {
		flags := "--from " + c.label
		if c.every != "" {
			flags += " --every " + c.every
		}
		s.result.Changes = append(s.result.Changes, c.label)
		s.warn("the source changed its habits on %s: %s. What suited it before may not suit it now: try %s",
			c.label, c.what, flags)
	}

	fittedShare := float64(fitted) / float64(cut)
	heldOutShare := float64(heldOut) / float64(len(periods)-cut)
	if 2*min(fittedShare, heldOutShare) < max(fittedShare, heldOutShare) {
		s.warn("%s of %s held-out periods have data, against %s of the %s fitted on, so the counts of the two parts "+
			"cannot be compared: narrow the history with --from or --to",
			words.Number(heldOut), words.Number(len(periods)-cut), words.Number(fitted), words.Number(cut))
	}
}

func hasData(p sink.Period) bool { return p.State != sink.Absent }

func countWithData(periods []sink.Period) (count int) {
	for _, p := range periods {
		if hasData(p) {
			count++
		}
	}
	return count
}

func (s *search) between(whole *scenarios.Result, periods []sink.Period, seeds int) (part, error) {
	bounds := []string{
		"calendar.every=" + whole.Setup.Every,
		"calendar.from=" + periods[0].Label,
		"calendar.to=" + periods[len(periods)-1].Label,
	}
	scenario, err := s.Load(probe, bounds...)
	return part{scenario: scenario, seeds: seeds, bounds: bounds}, err
}

func describe(periods []sink.Period) string {
	labels := slices.Compact([]string{periods[0].Label, periods[len(periods)-1].Label})
	return fmt.Sprintf("%s (%s)", words.Count(len(periods), "period"), words.List(labels, "to"))
}

// periodsOf runs a scenario under each of the part's seeds, and returns how all the periods ended.
func (p part) periodsOf(ctx context.Context, scenario *scenarios.Scenario) (periods []sink.Period, err error) {
	for seed := range int64(p.seeds) {
		result, err := scenario.AtSeed(p.scenario.Seed()+seed).Run(ctx, nil)
		if err != nil {
			return nil, err
		}
		periods = append(periods, result.Periods...)
	}
	return periods, nil
}
