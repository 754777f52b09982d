package scenarios

import (
	"errors"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/producer"
	"github.com/hatbus/hatbus/scenarios/internal/explain"
	"github.com/hatbus/hatbus/scenarios/internal/meters"
	"github.com/hatbus/hatbus/scenarios/internal/triggers"
	"github.com/hatbus/hatbus/sink"
	"github.com/hatbus/hatbus/workers"
)

// wire makes one rehearsal of a plan: the four roles, and what only a rehearsal puts around them. memory may be nil.
func (s *Scenario) wire(p plan.Plan, memory *meters.Memory) (*bus.Simulation, *sink.Sink, error) {
	sim, store, err := s.newRoles(&p, memory)
	if err != nil {
		return nil, nil, err
	}

	sim.Orchestrator = explain.Wrap(&p, sim.Orchestrator)
	sim.Orchestrator = triggers.CountLooks(&p, sim.Orchestrator)
	if p.Migration != nil {
		migrate(&p, sim, store)
	}
	return sim, store, nil
}

// newRoles makes the four roles, with the triggers and the data set plugged in. It completes p, which they keep.
func (s *Scenario) newRoles(p *plan.Plan, memory *meters.Memory) (*bus.Simulation, *sink.Sink, error) {
	if p.HasRows() {
		p.DataSet = meters.New(p, memory)
	}

	allTriggers := triggers.New(p)
	if s.newTrigger == nil {
		p.Omit = triggers.Unused(p)
	} else {
		own := s.newTrigger()
		if own == nil {
			return nil, nil, errors.New("Options.NewTrigger returned nil: it must return a trigger for each simulation")
		}
		allTriggers = append(allTriggers, own)
	}

	source := producer.New(p)
	store := sink.New(p)
	newWorker := func(task int, read event.Reader) event.Step {
		return workers.New(p, task, read, s.tasks[p.Tasks[task].Name])
	}

	sim := &bus.Simulation{
		Begin:        source.First(min(p.Calendar.Start(0), p.Calendar.Due(0))),
		Producer:     source.Step,
		Orchestrator: orchestrator.New(p, allTriggers),
		Sink:         store.Step,
		Worker:       newWorker,
		Source:       source.Read,
		Store:        store.Read,
		Name:         s.file.Name,
		Sources:      make([]string, len(p.Sources)),
		Tasks:        make([]string, len(p.Tasks)),
		Label:        p.Calendar.Label,
	}
	for i := range p.Sources {
		sim.Sources[i] = p.Sources[i].Name
	}
	for i := range p.Tasks {
		sim.Tasks[i] = p.Tasks[i].Name
	}
	return sim, store, nil
}
