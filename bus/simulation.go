package bus

import (
	"errors"
	"fmt"
	"hash"
	"strconv"

	"github.com/hatbus/hatbus/bus/event"
)

// Simulation is the roles of one run, with the names that its messages need. Package scenarios builds it.
type Simulation struct {
	// Begin is an instant before which nothing happens.
	Begin event.Time

	// Producer, Orchestrator and Sink are the three roles that keep state.
	Producer, Orchestrator, Sink event.Step

	// Worker returns the step of a task. The step reads only through read, and answers with one event.
	Worker func(task int, read event.Reader) event.Step

	// Source answers the workers' queries for the producer, and Store those for the sink.
	Source, Store event.Reader

	// Name is the run's name in its subjects.
	Name string

	// Sources and Tasks are the names of what an event's Of counts.
	// Tasks that share a name share a subject and a consumer, and the step of the first of them may be handed any.
	Sources, Tasks []string

	// LocalTasks is how many of the tasks, counted from the last, are too many and too small to be worth a message.
	// A Bus steps their events, and the choice of the next jobs, with a function call, as InMemory does.
	LocalTasks int

	// Label returns the name of a period.
	Label func(period int) string

	// Digest, if set, takes in every event in order.
	Digest hash.Hash

	// Brief, if set, describes the run so that a worker in another process can take part.
	Brief func() ([]byte, error)
}

// busTasks returns the tasks whose events travel as messages.
func (s *Simulation) busTasks() []string { return s.Tasks[:len(s.Tasks)-s.LocalTasks] }

// isLocal reports whether an event stays off the bus.
func (s *Simulation) isLocal(e *event.Event) bool {
	if e.Kind == event.Dispatch || e.Kind == event.Allot {
		return s.LocalTasks > 0
	}
	return e.Kind.Traits().OfTask && int(e.Of) >= len(s.busTasks())
}

// withDefaults checks the simulation, and returns it with a default for each optional part that it lacks.
// The default of a role or a reader fails when it is called.
func (s *Simulation) withDefaults() (*Simulation, error) {
	if s == nil || s.Producer == nil || s.Orchestrator == nil {
		return nil, errors.New("a simulation needs a Producer and an Orchestrator")
	}
	if s.Worker == nil && len(s.Tasks) > 0 {
		return nil, errors.New("a simulation with Tasks needs a Worker")
	}
	if s.LocalTasks < 0 || s.LocalTasks > len(s.Tasks) {
		return nil, errors.New("a simulation's LocalTasks must be from 0 to the number of its Tasks")
	}
	if s.Sink != nil && s.Source != nil && s.Store != nil && s.Label != nil {
		return s, nil
	}

	complete := *s
	if complete.Sink == nil {
		complete.Sink = missingSink
	}
	if complete.Source == nil {
		complete.Source = missingReader("Source")
	}
	if complete.Store == nil {
		complete.Store = missingReader("Store")
	}
	if complete.Label == nil {
		complete.Label = strconv.Itoa
	}
	return &complete, nil
}

func missingSink(*event.Event, []event.Event) ([]event.Event, error) {
	return nil, errors.New("the simulation has no Sink to take an event")
}

func missingReader(name string) event.Reader {
	return func(event.Query) (event.Answer, error) {
		return event.Answer{}, fmt.Errorf("the simulation has no %s to answer a query", name)
	}
}
