package bus

import (
	"context"
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
)

// deliverFunc delivers one round: all events of one instant and phase. It hands their consumers' answers to schedule
// in a fixed order: event by event and, for each event, producer, orchestrator, sink and worker.
type deliverFunc func(round []event.Event, schedule func([]event.Event)) error

// clock is the virtual clock. It holds the events that have not happened yet, and moves in lock step:
// a round begins only when the one before it has been answered.
type clock struct {
	now event.Time
	// lastID is the ID of the latest event that has happened.
	lastID uint64

	// present holds the events of this instant by phase, in the order in which they were scheduled.
	present [event.Phases][]event.Event
	future  timeline

	// spare is the slice of the last round, and record the digest's buffer. Both are kept to be used again.
	spare  []event.Event
	record record
}

// run plays sim until no event is left. Then it sends End, so that the roles give their final counts.
func (c *clock) run(ctx context.Context, sim *Simulation, deliver deliverFunc) error {
	c.now = sim.Begin
	c.lastID = 0

	if err := c.runFrom(ctx, event.Start, sim, deliver); err != nil {
		return err
	}
	return c.runFrom(ctx, event.End, sim, deliver)
}

// runFrom plays one event of the clock's own, and all that follows from it.
func (c *clock) runFrom(ctx context.Context, first event.Kind, sim *Simulation, deliver deliverFunc) error {
	c.addToPresent(&event.Event{Kind: first, At: c.now, Period: -1})

	schedule := c.schedule // a method value is allocated each time it is made
	for {
		round := c.nextRound()
		if len(round) == 0 {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("stopped at %s, virtual time: %w", c.now, err)
		}

		for i := range round {
			e := &round[i]
			c.lastID++
			e.ID = c.lastID
			e.At = c.now

			if sim.Digest != nil {
				c.record = c.record[:0].event(e)
				sim.Digest.Write(c.record)
			}
		}

		if err := deliver(round, schedule); err != nil {
			return err
		}
		c.spare = round[:0]
	}
}

// schedule takes events that are to happen. One that is dated in the past happens at this instant.
func (c *clock) schedule(events []event.Event) {
	for i := range events {
		e := &events[i]
		if e.At <= c.now {
			c.addToPresent(e)
		} else {
			c.future.push(e)
		}
	}
}

func (c *clock) addToPresent(e *event.Event) {
	phase := &c.present[e.Kind.Traits().Phase]
	*phase = append(*phase, *e)
}

// nextRound removes and returns all events of the lowest time and phase, or nil if no event is left.
func (c *clock) nextRound() []event.Event {
	for {
		for phase := range c.present {
			round := c.present[phase]
			if len(round) > 0 {
				c.present[phase] = c.spare
				c.spare = nil
				return round
			}
		}

		if c.future.isEmpty() {
			return nil
		}
		c.advance()
	}
}

// advance moves to the next instant at which something happens.
func (c *clock) advance() {
	c.now = c.future.first().At
	for !c.future.isEmpty() && c.future.first().At == c.now {
		c.addToPresent(c.future.first())
		c.future.removeFirst()
	}
}
