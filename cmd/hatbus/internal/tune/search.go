package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune/snippet"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// NoMaxDelay is the value of Options.MaxDelay that accepts any delay.
const NoMaxDelay calendar.Span = -1

// ErrTooShort is the error about a history of one period.
var ErrTooShort = errors.New("the history is too short to tune on: it has one period, and none to hold out; " +
	`"hatbus compare" shows the triggers on it`)

// Kinds lists the kinds of trigger that are tried for hatbus itself.
var Kinds = []plan.TriggerKind{plan.Schedule, plan.Event, plan.Readiness, plan.Sweep}

// Options say what to search.
type Options struct {
	// Load returns the scenario under these triggers, with these settings after the user's own.
	Load func(triggers string, set ...string) (*scenarios.Scenario, error)
	// For is the tool whose triggers are tried, under its rules. By default it is the one that the scenario is like.
	For plan.Like
	// Allow holds the kinds of trigger to try, of those that the tool has. If it is nil, all are tried.
	Allow []plan.TriggerKind
	// MaxDelay bounds the mean delay, unless it is NoMaxDelay.
	MaxDelay calendar.Span
	// Progress is told of each simulation, with how many are known to be needed.
	Progress func(done, total int)
}

// probeTrigger is the trigger under which a source is first looked at. It is cheap, and its result says whether
// waiting for a manifest would be hindsight.
const probeTrigger = "{kind: readiness, until: manifest}"

// search is the state of one call of Search.
type search struct {
	Options
	bus *bus.Bus
	// isStrict makes the judge strict, whatever the tool and the scenario.
	isStrict bool

	train   part
	holdout part
	tried   []*Candidate
	result  Result

	// done and total count simulations, for Progress.
	done, total int
}

// Search tries candidates on one part of the scenario, chooses among them, and checks the front on the other part.
// It simulates over a bus, or in memory if that is nil.
func Search(ctx context.Context, on *bus.Bus, options Options) (*Result, error) {
	s := &search{Options: options, bus: on}
	j, err := s.recommend(ctx)
	if err != nil {
		return nil, err
	}

	r := &s.result
	s.explainCounts()
	s.warnOfRecommendation(j)
	r.Sentence = Sentence(r.Recommended.Triggers, plan.Of(r.Scenario))
	if s.For == plan.Hatbus {
		r.Settings = settings(r.Recommended)
		return r, nil
	}

	written, err := snippet.Of(r.Scenario, r.Whole)
	if err != nil {
		return nil, err
	}
	r.Snippet = written.Text
	r.Settings = []Setting{{Tool: ToolName(s.For), Look: written.Summary}}
	r.Warnings = append(r.Warnings, written.Differences...)

	if err := s.compareWithOwn(ctx, options, j); err != nil {
		return nil, err
	}
	return r, nil
}

// recommend finds the front and the best of it, and returns the judge that chose.
func (s *search) recommend(ctx context.Context) (judge, error) {
	if err := s.adoptTool(); err != nil {
		return judge{}, err
	}

	scenario, probe, err := s.runWhole(ctx, probeTrigger)
	if err != nil {
		return judge{}, err
	}
	s.leaveOutHopelessSweeps(&probe.Tally)
	if err := s.split(scenario, probe); err != nil {
		return judge{}, err
	}

	periods, err := s.train.periodsOf(ctx, s.train.scenario)
	if err != nil {
		return judge{}, err
	}
	h := observe(probe.Setup.Every, periods)

	r := &s.result
	r.For = s.For
	r.HasDeadlines = hasDeadlines(plan.Of(scenario))
	r.IsStrict = s.isStrict || s.For != plan.Hatbus || r.HasDeadlines
	j := judge{
		periodLength: h.periodLength,
		maxDelay:     s.MaxDelay,
		sourceDelay:  h.meanLateness(),
		isStrict:     r.IsStrict,
		seeds:        s.train.seeds,
	}

	o := offer{habits: h, plan: plan.Of(scenario), hasManifests: !probe.Hindsight}
	if err := s.fit(ctx, o, j); err != nil {
		return judge{}, err
	}

	r.Tried = len(s.tried)
	r.Front = j.useful(j.front(s.tried), h)
	j.rank(r.Front)
	r.Recommended = j.choose(r.Front)
	return j, s.check(ctx)
}

func (s *search) warnf(format string, args ...any) {
	s.result.Warnings = append(s.result.Warnings, fmt.Sprintf(format, args...))
}

func (s *search) notef(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

// runWhole simulates all the periods once, under some triggers.
func (s *search) runWhole(ctx context.Context, triggers string) (*scenarios.Scenario, *scenarios.Result, error) {
	scenario, err := s.Load(triggers)
	if err != nil {
		return nil, nil, err
	}

	result, err := scenario.Run(ctx, nil)
	return scenario, result, err
}

// check simulates the front on the held-out part, and the recommendation in full.
func (s *search) check(ctx context.Context) error {
	r := &s.result
	tallies, err := s.simulate(ctx, s.holdout, r.Front)
	if err != nil {
		return err
	}
	for i, c := range r.Front {
		c.Holdout = tallies[i]
	}

	r.Scenario, r.Whole, err = s.runWhole(ctx, r.Recommended.Flag)
	if err != nil {
		return err
	}

	r.TrainDelay, err = s.measureDelay(ctx, s.train)
	if err != nil {
		return err
	}
	r.HoldoutDelay, err = s.measureDelay(ctx, s.holdout)
	return err
}

// simulate returns each candidate's tally in a part, summed over the part's seeds.
func (s *search) simulate(ctx context.Context, in part, candidates []*Candidate) ([]sink.Tally, error) {
	if len(candidates) == 0 {
		return nil, nil
	}

	batch := scenarios.Sweep{Seeds: in.seeds}
	for _, c := range candidates {
		batch.Triggers = append(batch.Triggers, c.Flag)
	}
	s.total += len(candidates) * in.seeds

	tallies := make([]sink.Tally, len(candidates))
	err := in.scenario.Sweep(ctx, s.bus, batch, func(outcome *scenarios.Outcome) error {
		tallies[outcome.Variant].Add(&outcome.Tally)
		s.done++
		s.Progress(s.done, s.total)
		return nil
	})
	return tallies, err
}

// measureDelay finds the percentiles of the recommendation's delay in a part. A tally has only the sum.
func (s *search) measureDelay(ctx context.Context, in part) (Delay, error) {
	scenario, err := s.Load(s.result.Recommended.Flag, in.bounds...)
	if err != nil {
		return Delay{}, err
	}
	periods, err := in.periodsOf(ctx, scenario)
	if err != nil {
		return Delay{}, err
	}

	var delays []calendar.Span
	for _, p := range periods {
		if p.WholeAt != calendar.Never {
			delays = append(delays, delayOf(p))
		}
	}

	slices.Sort(delays)
	return Delay{Median: Percentile(delays, 50), P95: Percentile(delays, 95)}, nil
}

// delayOf is zero for a period that never became whole, as in a tally.
func delayOf(p sink.Period) calendar.Span {
	if p.WholeAt == calendar.Never {
		return 0
	}
	return max(p.WholeAt.Sub(p.DueAt), 0)
}
