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

	m := memoryRuns.Get().(*memoryRun)
	m.wire(sim, 0)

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

// wire makes the steps of the three roles, and of the tasks from firstTask on.
func (m *memoryRun) wire(sim *Simulation, firstTask int) {
	read := func(q event.Query) (event.Answer, error) {
		if q.ToSink() {
			return sim.Store(q)
		}
		return sim.Source(q)
	}

	m.steps = append(m.steps[:0], sim.Producer, sim.Orchestrator, sim.Sink)
	m.steps = append(m.steps, make([]event.Step, firstTask)...)
	for task := firstTask; task < len(sim.Tasks); task++ {
		m.steps = append(m.steps, sim.Worker(task, read))
	}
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

// withLocalTasks returns a deliverFunc that steps the local events of a round itself, and leaves the others to the bus.
// It takes them in stretches, one after the other, so that each role still sees its events in order.
func withLocalTasks(sim *Simulation, overBus deliverFunc) deliverFunc {
	if sim.LocalTasks == 0 {
		return overBus
	}
	var m memoryRun
	m.wire(sim, len(sim.busTasks()))

	return func(round []event.Event, schedule func([]event.Event)) error {
		for len(round) > 0 {
			isLocal := sim.isLocal(&round[0])
			end := 1
			for end < len(round) && sim.isLocal(&round[end]) == isLocal {
				end++
			}

			deliver := overBus
			if isLocal {
				deliver = m.deliver
			}
			if err := deliver(round[:end], schedule); err != nil {
				return err
			}
			round = round[end:]
		}
		return nil
	}
}
