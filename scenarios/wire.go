package scenarios

import (
	"errors"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/producer"
	"github.com/hatbus/hatbus/scenarios/internal/explain"
	"github.com/hatbus/hatbus/scenarios/internal/meters"
	"github.com/hatbus/hatbus/scenarios/internal/triggers"
	"github.com/hatbus/hatbus/sink"
	"github.com/hatbus/hatbus/workers"
)

// wire makes one rehearsal of a plan: the four roles, and what only a rehearsal puts around them.
func (s *Scenario) wire(p plan.Plan) (*bus.Simulation, *sink.Sink, error) {
	r, err := s.newRoles(&p, nil)
	if err != nil {
		return nil, nil, err
	}
	return r.rehearsal(), r.sink, nil
}

// roles is the four roles of a plan, with the triggers and the data set plugged in.
type roles struct {
	plan     *plan.Plan
	producer *producer.Producer
	sink     *sink.Sink
	// migration is nil unless the plan rehearses one.
	migration *migration
	// earliest is the first instant of a trigger that replays a record, or Never.
	earliest event.Time
	// bare has the roles' own steps, with nothing around them.
	bare bus.Simulation
}

// replayer is a trigger that replays recorded runs, which may have started before the calendar and any arrival.
type replayer interface {
	Earliest() event.Time
}

// newRoles completes p, which the roles keep. memory may be nil.
func (s *Scenario) newRoles(p *plan.Plan, memory *meters.Memory) (*roles, error) {
	r := &roles{plan: p, earliest: calendar.Never}

	allTriggers := triggers.New(p)
	if s.newTrigger == nil {
		p.Omit = triggers.Unused(p)
	} else {
		own := s.newTrigger()
		if own == nil {
			return nil, errors.New("Options.NewTrigger returned nil: it must return a trigger for each simulation")
		}
		allTriggers = append(allTriggers, own)
		if record, ok := own.(replayer); ok {
			r.earliest = record.Earliest()
		}
	}

	r.plugInDataSet(memory)
	r.producer = producer.New(p)
	r.sink = sink.New(p)
	newWorker := func(task int, read event.Reader) event.Step {
		return workers.New(p, task, read, s.tasks[p.Tasks[task].Name])
	}

	r.bare = bus.Simulation{
		Producer:     r.producer.Step,
		Orchestrator: orchestrator.New(p, allTriggers),
		Sink:         r.sink.Step,
		Worker:       newWorker,
		Source:       r.producer.Read,
		Store:        r.sink.Read,
		Name:         s.file.Name,
		Sources:      make([]string, len(p.Sources)),
		Tasks:        make([]string, len(p.Tasks)),
		Label:        p.Calendar.Label,
	}
	for i := range p.Sources {
		r.bare.Sources[i] = p.Sources[i].Name
	}
	for i := range p.Tasks {
		r.bare.Tasks[i] = p.Tasks[i].Name
	}
	return r, nil
}

func (r *roles) plugInDataSet(memory *meters.Memory) {
	switch {
	case r.plan.HasRows():
		r.plan.DataSet = meters.New(r.plan, memory)
	case r.plan.Migration != nil:
		r.migration = newMigration(r.plan)
	}
}

// begin returns an instant before which nothing happens.
func (r *roles) begin() event.Time {
	return r.producer.First(min(r.plan.Calendar.Start(0), r.plan.Calendar.Due(0), r.earliest))
}

// rehearsal returns one simulation of the roles, which must have had no event yet.
func (r *roles) rehearsal() *bus.Simulation {
	sim := r.bare
	sim.Begin = r.begin()

	sim.Orchestrator = explain.Wrap(r.plan, sim.Orchestrator)
	sim.Orchestrator = triggers.CountLooks(r.plan, sim.Orchestrator)
	if r.migration != nil {
		r.migration.wrap(r.plan, &sim, r.sink)
	}
	return &sim
}
