package bus

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

var roles = [firstWorker]struct{ name, description string }{
	{"producer", "Says what arrives and when"},
	{"orchestrator", "Decides when a run starts and which task is next"},
	{"sink", "Stores what tasks write, and counts what the runs saw"},
}

// answer is what a consumer makes of one event, even if nothing follows from it.
type answer struct {
	event    uint64
	consumer int
	events   []event.Event
	err      error
	// ack is the subject that acknowledges the event's message. The clock does
	// that, so a worker's answer that gets lost leaves its task to be delivered again.
	ack string
	// stored is set in place of all but event by the stream's receipt, and is the event's place there.
	stored uint64
}

// startRoles starts the three roles that keep state. They live in the clock's
// process, so their answers go to it directly and cannot be lost.
func (l *link) startRoles(ctx context.Context, answers chan<- answer) error {
	var store sync.Mutex
	sinkStep := func(e *event.Event, out []event.Event) ([]event.Event, error) {
		store.Lock()
		defer store.Unlock()
		return l.sim.Sink(e, out)
	}
	sinkRead := func(q event.Query) (event.Answer, error) {
		store.Lock()
		defer store.Unlock()
		return l.sim.Store(q)
	}
	if err := errors.Join(l.serve("read.source", l.sim.Source), l.serve("read.sink", sinkRead)); err != nil {
		return err
	}
	for number, step := range []event.Step{l.sim.Producer, l.sim.Orchestrator, sinkStep} {
		config := jetstream.ConsumerConfig{Durable: roles[number].name, Description: roles[number].description}
		for kind := range event.Kinds {
			if kind.Traits().To&(1<<number) != 0 {
				config.FilterSubjects = append(config.FilterSubjects, subject("*", kind, "*"))
			}
		}
		if err := l.declare(ctx, config); err != nil {
			return err
		}
		l.consume(ctx, config.Durable, jetstream.DefaultMaxMessages, inTurn(ctx, number, step, answers))
	}
	return nil
}

// inTurn gives a role each of its events once, and in the order of their IDs.
func inTurn(ctx context.Context, number int, step event.Step, answers chan<- answer) handler {
	type delivery struct {
		id   uint64
		data []byte
		ack  string
	}
	done, early := uint64(0), map[uint64]delivery{}
	return func(id uint64, data []byte, msg jetstream.Msg) error {
		var turn uint64
		if turns := strings.Split(msg.Headers().Get(headerTurn), ","); number < len(turns) {
			turn, _ = strconv.ParseUint(turns[number], 10, 64) // 0 is no one's turn
		}
		if _, twice := early[turn]; twice || turn <= done {
			return msg.Ack()
		}
		early[turn] = delivery{id, data, msg.Reply()}
		for next, ok := early[done+1]; ok; next, ok = early[done+1] {
			done++
			delete(early, done)
			a := answer{event: next.id, consumer: number, ack: next.ack}
			a.events, a.err = play(step, next.data)
			select {
			case answers <- a:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	}
}

func play(step event.Step, data []byte) ([]event.Event, error) {
	e, err := decode(data)
	if err != nil {
		return nil, err
	}
	return step(&e, nil)
}
