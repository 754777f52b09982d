package scenarios

import (
	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

// Wire hands a test the roles of one simulation, so that it can listen to them or cut them off.
func (s *Scenario) Wire() (*bus.Simulation, *sink.Sink) {
	sim, store, err := s.wire(s.plan)
	if err != nil {
		panic(err)
	}
	return sim, store
}

// Plan returns a copy of the scenario's plan, for a test to change.
func (s *Scenario) Plan() plan.Plan { return s.plan }

// NewRoles is Wire for such a plan, without what only a rehearsal puts around the roles.
func (s *Scenario) NewRoles(p plan.Plan) (*bus.Simulation, *sink.Sink) {
	r, err := s.newRoles(&p, nil)
	if err != nil {
		panic(err)
	}
	r.bare.Begin = r.begin()
	return &r.bare, r.sink
}
