package scenarios

import (
	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/sink"
)

// Wire hands a test the roles of one simulation, so that it can listen to them or cut them off.
func (s *Scenario) Wire() (*bus.Simulation, *sink.Sink) {
	sim, store, err := s.wire(&s.plan, nil)
	if err != nil {
		panic(err)
	}
	return sim, store
}
