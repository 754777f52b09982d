package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Options say what to search.
type Options struct {
	// Load returns the scenario under these triggers, with these settings after the user's own.
	Load func(triggers string, set ...string) (*scenarios.Scenario, error)
	// Allow holds the kinds of trigger to try.
	Allow []plan.TriggerKind
	// MaxDelay bounds the mean delay. It is negative if there is no bound.
	MaxDelay calendar.Span
	// Progress is told of each simulation, with how many are known to be needed.
	Progress func(done, total int)
}

// probe is the trigger under which a source is first looked at. It is cheap, and its result says whether a manifest would be hindsight.
const probe = "{kind: readiness, until: manifest}"

// pairedOfEachKind is how many of each kind's best go into pairs.
const pairedOfEachKind = 3

type search struct {
	Options
	on             *bus.Bus
	train, holdout part
	tried          []*Candidate
	done, total    int
	result         Result
}

func (s *search) warn(format string, args ...any) {
	s.result.Warnings = append(s.result.Warnings, fmt.Sprintf(format, args...))
}

func (s *search) note(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

// Search tries candidates on one part of the scenario, chooses among them, and checks the front on the other part.
func Search(ctx context.Context, on *bus.Bus, options Options) (*Result, error) {
	s := &search{Options: options, on: on}
	all, err := s.Load(probe)
	if err != nil {
		return nil, err
	}
	whole, err := all.Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	s.leaveOutHopelessSweeps(&whole.Tally)
	if err := s.split(all, whole); err != nil {
		return nil, err
	}
	periods, err := s.train.periodsOf(ctx, s.train.scenario)
	if err != nil {
		return nil, err
	}

	h := observe(whole.Setup.Every, periods)
	j := judge{length: h.length, maxDelay: s.MaxDelay}
	for _, late := range h.landed {
		j.floor += max(late, 0) / calendar.Span(len(h.landed))
	}
	if err := s.fit(ctx, h, j, !whole.Hindsight); err != nil {
		return nil, err
	}

	r := &s.result
	r.Tried = len(s.tried)
	r.TrainSeeds = s.train.seeds
	r.HoldoutSeeds = s.holdout.seeds
	r.Front = useful(front(s.tried), h)
	j.rank(r.Front)
	r.Recommended = j.choose(r.Front)
	if err := s.simulate(ctx, s.holdout, r.Front, func(c *Candidate) *sink.Tally { return &c.Holdout }); err != nil {
		return nil, err
	}
	if r.Scenario, err = s.Load(r.Recommended.Flag); err != nil {
		return nil, err
	}
	if r.Whole, err = r.Scenario.Run(ctx, nil); err != nil {
		return nil, err
	}
	if r.TrainDelay, err = s.delay(ctx, s.train); err != nil {
		return nil, err
	}
	if r.HoldoutDelay, err = s.delay(ctx, s.holdout); err != nil {
		return nil, err
	}

	s.explainCounts()
	s.doubt(j)
	r.Sentence = sentence(r.Recommended, whole.Setup.Every)
	r.Settings = settings(r.Recommended)
	return r, nil
}

// fit tries each kind alone, and then pairs of the best of different kinds.
func (s *search) fit(ctx context.Context, h habits, j judge, manifests bool) error {
	var singles, pairs [][]plan.Trigger
	for _, kind := range plan.TriggerKinds {
		for _, t := range h.singles(kind, manifests) {
			if t.Kind = kind; slices.Contains(s.Allow, kind) {
				singles = append(singles, []plan.Trigger{t})
			}
		}
	}
	if err := s.try(ctx, singles); err != nil {
		return err
	}
	// A sign that the source never gives would leave only its time-out, under a false name.
	for _, c := range slices.Clone(s.tried) {
		if t := c.Triggers[0]; t.Until.Sign != "" && t.Refire && t.Timeout == nil && c.Train.Runs == 0 {
			s.tried = slices.DeleteFunc(s.tried, func(other *Candidate) bool { return other.Triggers[0].Until == t.Until })
		}
	}

	var best []plan.Trigger
	for _, kind := range plan.TriggerKinds {
		own := slices.DeleteFunc(slices.Clone(s.tried), func(c *Candidate) bool { return c.Triggers[0].Kind != kind || c.Train.Runs == 0 })
		own = front(own)
		j.rank(own)
		for _, c := range own[:min(len(own), pairedOfEachKind)] {
			best = append(best, c.Triggers[0])
		}
		// A partner makes up for what a trigger misses, so the quick ones that miss a little get a turn, and so do the sweeps that look least.
		own = slices.DeleteFunc(own, func(c *Candidate) bool { return 2*c.Train.Missing > withData(&c.Train) })
		slices.SortStableFunc(own, j.asPartner)
		for _, c := range own[:min(len(own), pairedOfEachKind)] {
			best = append(best, c.Triggers[0])
		}
	}
	for i, first := range best {
		for _, second := range best[i+1:] {
			if first.Kind != second.Kind && (first.Kind == plan.Schedule || second.Kind == plan.Sweep) {
				pairs = append(pairs, []plan.Trigger{first, second})
			}
		}
	}
	return s.try(ctx, pairs)
}

// try fits the candidates that are new.
func (s *search) try(ctx context.Context, all [][]plan.Trigger) error {
	known := len(s.tried)
	for _, triggers := range all {
		texts := make([]string, len(triggers))
		for i, t := range triggers {
			texts[i] = t.String()
		}
		flag := strings.Join(texts, ", ")
		if len(texts) > 1 {
			flag = "[" + flag + "]"
		}
		if !slices.ContainsFunc(s.tried, func(c *Candidate) bool { return c.Flag == flag }) {
			s.tried = append(s.tried, &Candidate{Triggers: triggers, Flag: flag})
		}
	}
	return s.simulate(ctx, s.train, s.tried[known:], func(c *Candidate) *sink.Tally { return &c.Train })
}

func (s *search) simulate(ctx context.Context, on part, all []*Candidate, into func(*Candidate) *sink.Tally) error {
	if len(all) == 0 {
		return nil
	}
	sweep := scenarios.Sweep{Seeds: on.seeds}
	for _, c := range all {
		sweep.Triggers = append(sweep.Triggers, c.Flag)
	}
	s.total += len(all) * on.seeds
	return on.scenario.Sweep(ctx, s.on, sweep, func(o *scenarios.Outcome) error {
		into(all[o.Variant]).Add(&o.Tally)
		s.done++
		s.Progress(s.done, s.total)
		return nil
	})
}

// delay measures the recommendation in one part, period by period, which a sweep's tallies cannot do.
func (s *search) delay(ctx context.Context, in part) (Delay, error) {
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
	return Delay{Median: percentile(delays, 50), P95: percentile(delays, 95)}, nil
}

// delayOf is zero for a period that never became whole, as in a tally.
func delayOf(p sink.Period) calendar.Span {
	if p.WholeAt == calendar.Never {
		return 0
	}
	return max(p.WholeAt.Sub(p.DueAt), 0)
}
