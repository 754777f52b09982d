package scenarios

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios/internal/meters"
)

// trialRunner runs the trials of a sweep in memory, one after another. Where it can, it resets the roles of one trial
// for the next. With new roles each time, collecting their garbage would cost as much as the simulations do.
type trialRunner struct {
	// full is Sweep.Full.
	full bool

	// The rest is of the last trial. workers is by task, and filled as the clock asks for them.
	scenario *Scenario
	roles    *roles
	workers  []event.Step
	memory   meters.Memory
}

// run fills in the outcome for its seed.
func (t *trialRunner) run(ctx context.Context, s *Scenario, outcome *Outcome) error {
	if err := t.prepare(s, outcome.Seed); err != nil {
		return err
	}

	sim := t.roles.rehearsal()
	if t.full {
		sim.Digest = sha256.New()
	}
	s.limitInMemory(ctx, t.roles.plan, sim)
	if err := bus.InMemory(ctx, sim); err != nil {
		return err
	}

	outcome.Counts = t.roles.sink.Result().Counts
	if t.full {
		outcome.Digest = hex.EncodeToString(sim.Digest.Sum(nil))
	}
	return nil
}

// prepare gets roles ready for a scenario under a seed.
func (t *trialRunner) prepare(s *Scenario, seed int64) error {
	t.memory.Reset()

	// A migration and a trigger of the program's own have state that no Reset reaches.
	if s == t.scenario && s.newTrigger == nil && !s.IsMigration() {
		return t.resetRoles(seed)
	}

	p := s.plan
	p.Seed = seed
	p.Brief = !t.full
	p.Explain = -1

	roles, err := s.newRoles(&p, &t.memory)
	if err != nil {
		return err
	}
	t.scenario = s
	t.roles = roles
	t.keepWorkers()
	return nil
}

// keepWorkers makes each task's worker only once. Its reader stays good, since the producer and the sink stay too.
func (t *trialRunner) keepWorkers() {
	t.workers = make([]event.Step, len(t.roles.plan.Tasks))

	newWorker := t.roles.bare.Worker
	t.roles.bare.Worker = func(task int, read event.Reader) event.Step {
		if t.workers[task] == nil {
			t.workers[task] = newWorker(task, read)
		}
		return t.workers[task]
	}
}

var resetEvent = &event.Event{Kind: event.Reset, Period: -1}

func (t *trialRunner) resetRoles(seed int64) error {
	t.roles.plan.Seed = seed
	t.roles.plugInDataSet(&t.memory)

	bare := &t.roles.bare
	if err := reset(bare.Producer, bare.Orchestrator, bare.Sink); err != nil {
		return err
	}
	return reset(t.workers...)
}

func reset(steps ...event.Step) error {
	for _, step := range steps {
		if _, err := step(resetEvent, nil); err != nil {
			return err
		}
	}
	return nil
}
