package bus

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"strconv"

	"github.com/hatbus/hatbus/bus/event"
)

// Simulation is the roles of one run, with the names that its messages need.
type Simulation struct {
	// Begin is an instant before which nothing happens.
	Begin                        event.Time
	Producer, Orchestrator, Sink event.Step
	// Worker returns the consumer of a task, which reads through read alone and answers with one event.
	Worker func(task int, read event.Reader) event.Step
	// Source and Store answer the workers' queries for the producer and the sink.
	Source, Store event.Reader

	// Name becomes the run's token in its subjects.
	Name           string
	Sources, Tasks []string
	Label          func(period int) string
	// Digest, if set, takes in every event in order.
	Digest hash.Hash
	// Brief, if set, describes the run so that a worker in another process can take part.
	Brief func() ([]byte, error)
}

// completed returns the simulation with a stand-in for each part that it lacks. One that is needed gives an error.
func (s *Simulation) completed() (*Simulation, error) {
	switch {
	case s == nil || s.Producer == nil || s.Orchestrator == nil:
		return nil, errors.New("a simulation needs a Producer and an Orchestrator")
	case s.Worker == nil && len(s.Tasks) > 0:
		return nil, errors.New("a simulation with Tasks needs a Worker")
	case s.Sink != nil && s.Source != nil && s.Store != nil && s.Label != nil:
		return s, nil
	}

	whole := *s
	if whole.Sink == nil {
		whole.Sink = func(*event.Event, []event.Event) ([]event.Event, error) {
			return nil, errors.New("the simulation has no Sink to take an event")
		}
	}
	if whole.Source == nil {
		whole.Source = missingReader("Source")
	}
	if whole.Store == nil {
		whole.Store = missingReader("Store")
	}
	if whole.Label == nil {
		whole.Label = strconv.Itoa
	}
	return &whole, nil
}

func missingReader(name string) event.Reader {
	return func(event.Query) (event.Answer, error) {
		return event.Answer{}, fmt.Errorf("the simulation has no %s to answer a query", name)
	}
}

// round delivers events of one instant and phase, and hands what their
// consumers answered to schedule: in the order of the events and, for each,
// of producer, orchestrator, sink and worker.
type round func(events []event.Event, schedule func([]event.Event)) error

// clock holds the events that have not happened yet, and moves in lock step.
type clock struct {
	now event.Time
	// present holds the events of this instant by phase, in the order of scheduling.
	present [event.Phases][]event.Event
	// future is a heap. An event's ID is its order of scheduling until it happens.
	future    []event.Event
	scheduled uint64
	happened  uint64
	spare     []event.Event
	record    record
}

// run plays sim until nothing more can change, and then lets the roles close their books.
func (c *clock) run(ctx context.Context, sim *Simulation, deliver round) error {
	c.now, c.happened = sim.Begin, 0
	schedule := c.schedule
	for _, kind := range [...]event.Kind{event.Start, event.End} {
		schedule([]event.Event{{Kind: kind, At: c.now, Period: -1}})
		for events := c.next(); len(events) > 0; events = c.next() {
			if err := ctx.Err(); err != nil {
				return fmt.Errorf("stopped at %s, virtual time: %w", c.now, err)
			}
			for i := range events {
				c.happened++
				events[i].ID, events[i].At = c.happened, c.now
				if sim.Digest != nil {
					c.record = c.record[:0].event(&events[i])
					sim.Digest.Write(c.record)
				}
			}
			if err := deliver(events, schedule); err != nil {
				return err
			}
			c.spare = events[:0]
		}
	}
	return nil
}

func (c *clock) schedule(events []event.Event) {
	for i := range events {
		if e := &events[i]; e.At <= c.now {
			c.hold(e)
		} else {
			c.push(*e)
		}
	}
}

func (c *clock) hold(e *event.Event) {
	phase := &c.present[e.Kind.Traits().Phase]
	*phase = append(*phase, *e)
}

// next removes and returns all events of the lowest time and phase.
func (c *clock) next() []event.Event {
	for {
		for phase := range c.present {
			if events := c.present[phase]; len(events) > 0 {
				c.present[phase], c.spare = c.spare, nil
				return events
			}
		}
		if len(c.future) == 0 {
			return nil
		}
		for c.now = c.future[0].At; len(c.future) > 0 && c.future[0].At == c.now; c.pop() {
			c.hold(&c.future[0])
		}
	}
}

// The heap is written out because container/heap would allocate for each event.

func (c *clock) before(i, j int) bool {
	a, b := &c.future[i], &c.future[j]
	return a.At < b.At || a.At == b.At && a.ID < b.ID
}

func (c *clock) push(e event.Event) {
	c.scheduled++
	e.ID = c.scheduled
	c.future = append(c.future, e)
	for i := len(c.future) - 1; i > 0 && c.before(i, (i-1)/2); i = (i - 1) / 2 {
		c.future[i], c.future[(i-1)/2] = c.future[(i-1)/2], c.future[i]
	}
}

func (c *clock) pop() {
	last := len(c.future) - 1
	c.future[0] = c.future[last]
	c.future = c.future[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && c.before(child+1, child) {
			child++
		}
		if !c.before(child, i) {
			return
		}
		c.future[i], c.future[child] = c.future[child], c.future[i]
	}
}
