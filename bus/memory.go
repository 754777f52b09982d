package bus

import (
	"context"
	"sync"

	"github.com/hatbus/hatbus/bus/event"
)

// InMemory plays sim with a function call in place of the broker.
// The roles see the same events, in the same order, as over a Bus.
func InMemory(ctx context.Context, sim *Simulation) error {
	sim, err := sim.withDefaults()
	if err != nil {
		return err
	}

	read := func(q event.Query) (event.Answer, error) {
		if q.ToSink() {
			return sim.Store(q)
		}
		return sim.Source(q)
	}

	m := memoryRuns.Get().(*memoryRun)
	m.steps = append(m.steps[:0], sim.Producer, sim.Orchestrator, sim.Sink)
	for task := range sim.Tasks {
		m.steps = append(m.steps, sim.Worker(task, read))
	}

	if err := m.clock.run(ctx, sim, m.deliver); err != nil {
		return err // the clock still holds events, so it cannot be used again
	}

	clear(m.steps)
	memoryRuns.Put(m)
	return nil
}

// memoryRuns lets a simulation use the slices that an earlier one has grown.
var memoryRuns = sync.Pool{New: func() any { return new(memoryRun) }}

// memoryRun is the state of one call of InMemory.
type memoryRun struct {
	clock clock
	// steps holds the step of each consumer, by its number.
	steps []event.Step
	// answers is the buffer to which the consumers of one event append.
	answers []event.Event
}

// deliver is the deliverFunc that calls each consumer's step.
func (m *memoryRun) deliver(round []event.Event, schedule func([]event.Event)) error {
	for i := range round {
		e := &round[i]
		m.answers = m.answers[:0]

		for consumer := range consumersOf(e) {
			var err error
			m.answers, err = m.steps[consumer](e, m.answers)
			if err != nil {
				return err
			}
		}
		schedule(m.answers)
	}
	return nil
}
