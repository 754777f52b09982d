package bus

import (
	"context"
	"sync"

	"github.com/hatbus/hatbus/bus/event"
)

// InMemory steps the roles of sim with no broker between them. They see the
// same events in the same order as over a Bus.
func InMemory(ctx context.Context, sim *Simulation) error {
	sim, err := sim.completed()
	if err != nil {
		return err
	}

	read := func(q event.Query) (event.Answer, error) {
		if q.ToSink() {
			return sim.Store(q)
		}
		return sim.Source(q)
	}
	steps := make([]event.Step, firstWorker, firstWorker+len(sim.Tasks))
	steps[0], steps[1], steps[2] = sim.Producer, sim.Orchestrator, sim.Sink
	for task := range sim.Tasks {
		steps = append(steps, sim.Worker(task, read))
	}

	c := clocks.Get().(*stepper)
	err = c.run(ctx, sim, func(events []event.Event, schedule func([]event.Event)) (err error) {
		for i := range events {
			c.answers = c.answers[:0]
			for consumer := range consumersOf(&events[i]) {
				if c.answers, err = steps[consumer](&events[i], c.answers); err != nil {
					return err
				}
			}
			schedule(c.answers)
		}
		return nil
	})
	// One that stopped early still holds events.
	if err == nil {
		clocks.Put(c)
	}
	return err
}

// clocks spares each simulation of a sweep from growing the queues anew.
var clocks = sync.Pool{New: func() any { return new(stepper) }}

type stepper struct {
	clock
	answers []event.Event
}

// Consumers are numbered: producer, orchestrator, sink, and then the tasks.
const firstWorker = 3

// consumersOf yields the numbers of the consumers that must answer e, in order.
func consumersOf(e *event.Event) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		to := e.Kind.Traits().To
		if to == event.Worker {
			yield(firstWorker + int(e.Of))
			return
		}
		for consumer := range firstWorker {
			if to&(1<<consumer) != 0 && !yield(consumer) {
				return
			}
		}
	}
}
