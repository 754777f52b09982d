package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// fit tries each allowed kind of trigger alone, and then pairs of the best of different kinds.
func (s *search) fit(ctx context.Context, o offer, j judge) error {
	var singles [][]plan.Trigger
	for _, kind := range s.Allow {
		for _, trigger := range o.triggers(kind) {
			trigger.Kind = kind
			singles = append(singles, []plan.Trigger{trigger})
		}
	}
	if err := s.try(ctx, singles); err != nil {
		return err
	}
	s.dropSignsNeverGiven()
	if len(s.tried) == 0 {
		return fmt.Errorf("%s has no trigger of the kind %s that suits this source and its due time: "+
			"allow another kind, or change --for", ToolName(s.For), listKinds(s.Allow))
	}

	var partners []plan.Trigger
	for _, kind := range s.Allow {
		partners = append(partners, s.partners(kind, j)...)
	}
	return s.try(ctx, o.pairs(partners))
}

// try simulates on the fitted part each list of triggers that has not been tried.
func (s *search) try(ctx context.Context, lists [][]plan.Trigger) error {
	known := len(s.tried)
	for _, triggers := range lists {
		flag := flagOf(triggers)
		if !slices.ContainsFunc(s.tried, func(c *Candidate) bool { return c.Flag == flag }) {
			s.tried = append(s.tried, &Candidate{Triggers: triggers, Flag: flag})
		}
	}

	added := s.tried[known:]
	tallies, err := s.simulate(ctx, s.train, added)
	if err != nil {
		return err
	}
	for i, c := range added {
		c.Train = tallies[i]
	}
	return nil
}

// flagOf writes triggers as --trigger takes them.
func flagOf(triggers []plan.Trigger) string {
	if len(triggers) == 1 {
		return triggers[0].String()
	}

	texts := make([]string, len(triggers))
	for i, trigger := range triggers {
		texts[i] = trigger.String()
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// dropSignsNeverGiven drops the candidates that wait for a sign, such as a marker, that the source never gives.
// With a time-out they would run all the same, and be a schedule under a misleading name.
func (s *search) dropSignsNeverGiven() {
	var neverGiven []plan.Until
	for _, c := range s.tried {
		trigger := c.Triggers[0]
		waitsOnlyForSign := trigger.Refire && trigger.Timeout == nil
		if s.For != plan.Hatbus {
			waitsOnlyForSign = trigger.OnTimeout != plan.Run
		}
		if trigger.Until.Sign != "" && waitsOnlyForSign && c.Train.Runs == 0 {
			neverGiven = append(neverGiven, trigger.Until)
		}
	}

	s.tried = slices.DeleteFunc(s.tried, func(c *Candidate) bool {
		return slices.Contains(neverGiven, c.Triggers[0].Until)
	})
}

// partners returns the triggers of one kind that are worth a try in a pair. It may repeat some.
func (s *search) partners(kind plan.TriggerKind, j judge) []plan.Trigger {
	const perRanking = 3

	var triggers []plan.Trigger
	takeFirst := func(ranked []*Candidate) {
		for _, c := range ranked[:min(len(ranked), perRanking)] {
			triggers = append(triggers, c.Triggers[0])
		}
	}

	var ofKind []*Candidate
	for _, c := range s.tried {
		if c.Triggers[0].Kind == kind && c.Train.Runs > 0 {
			ofKind = append(ofKind, c)
		}
	}
	best := j.front(ofKind)
	j.rank(best)
	takeFirst(best)

	// The other trigger of a pair makes up for what one misses. So the cheapest get a turn too, unless they miss most.
	cheapest := slices.DeleteFunc(best, func(c *Candidate) bool { return 2*c.Train.Missing > withData(&c.Train) })
	slices.SortStableFunc(cheapest, j.compareAsPartners)
	takeFirst(cheapest)
	return triggers
}

// pairsOf pairs a schedule with any other kind, and any other kind with a sweep.
// The triggers are in the order of plan.TriggerKinds.
func pairsOf(triggers []plan.Trigger) [][]plan.Trigger {
	var pairs [][]plan.Trigger
	for i, first := range triggers {
		for _, second := range triggers[i+1:] {
			if first.Kind != second.Kind && (first.Kind == plan.Schedule || second.Kind == plan.Sweep) {
				pairs = append(pairs, []plan.Trigger{first, second})
			}
		}
	}
	return pairs
}

// leaveOutHopelessSweeps spares the search the millions of runs that a sweep makes of a read that always fails.
func (s *search) leaveOutHopelessSweeps(probe *sink.Tally) {
	// So many runs must fail, with none that loads its period, to show that trying again will not help.
	const enoughRuns = 100

	hopeless := probe.Runs >= enoughRuns && probe.Failed >= probe.Runs && probe.Whole() == 0
	others := slices.DeleteFunc(slices.Clone(s.Allow), func(kind plan.TriggerKind) bool { return kind == plan.Sweep })
	if !hopeless || !slices.Contains(s.Allow, plan.Sweep) || len(others) == 0 {
		return
	}

	s.Allow = others
	s.warnf("no sweep was tried: all %s failed before their periods were loaded, and a sweep would fire each period "+
		"again at every look. Lower fail of the task that reads, or of one before it", words.Count(probe.Runs, "run"))
}
