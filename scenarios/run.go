package scenarios

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// Size returns the number of periods plus that of recorded or drawn chunks: a rough measure of the work in a run.
func (s *Scenario) Size() int {
	periods := s.plan.Calendar.Len()
	size := periods
	for _, source := range s.plan.Sources {
		if source.Record != nil {
			size += len(source.Record.Arrivals)
		} else if source.Draw != nil {
			size += periods * int(source.Draw.Chunks.Min+source.Draw.Chunks.Max) / 2
		}
	}
	return size * len(s.plan.Tasks)
}

// Run simulates the scenario over a bus or, if that is nil, in memory. The result is the same.
// A simulation that needs more than 10 million runs, retries or repeats is an error.
func (s *Scenario) Run(ctx context.Context, on *bus.Bus) (*Result, error) {
	if !s.isLoaded() {
		return nil, errNotLoaded
	}

	if s.past != nil {
		return s.replay(ctx, on)
	}

	r, err := s.newRoles(new(s.plan), nil)
	if err != nil {
		return nil, err
	}

	sim := r.rehearsal()
	sim.Digest = sha256.New()
	sim.Brief = s.brief(nil)
	if err := s.play(ctx, r.plan, sim, on); err != nil {
		return nil, err
	}

	result := s.describe(r.plan.Tasks)
	result.Digest = hex.EncodeToString(sim.Digest.Sum(nil))
	result.Result = r.sink.Result()
	return result, nil
}

// play steps the roles of a plan within the limit on runs.
func (s *Scenario) play(ctx context.Context, p *plan.Plan, sim *bus.Simulation, on *bus.Bus) error {
	if on == nil {
		s.limitInMemory(ctx, p, sim)
		return bus.InMemory(ctx, sim)
	}

	// A dry run costs about a hundredth of what the bus does.
	if s.canDryRun() {
		if err := s.dryRun(ctx, s.plan); err != nil {
			return err
		}
	}
	s.limit(p, sim)
	return on.Run(ctx, sim)
}

var errNotLoaded = errors.New("this scenario is empty: make one with scenarios.Load")

func (s *Scenario) isLoaded() bool { return s != nil && s.plan.Calendar != nil }
