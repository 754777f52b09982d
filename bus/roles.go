package bus

import (
	"context"
	"iter"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

// roleCount is the number of roles that keep state. Consumers are numbered from 0: the producer, the orchestrator,
// the sink, and then one for each task. A role's number is also the place of its bit in an event.Role.
const roleCount = 3

// roles describes the consumers of the roles that keep state.
var roles = [roleCount]struct{ name, description string }{
	{name: "producer", description: "Says what arrives and when"},
	{name: "orchestrator", description: "Decides when a run starts and which task is next"},
	{name: "sink", description: "Stores what tasks write, and counts what the runs saw"},
}

// consumersOf yields the numbers of the consumers that must answer e, in order.
func consumersOf(e *event.Event) iter.Seq[int] {
	return func(yield func(int) bool) {
		to := e.Kind.Traits().To
		if to == event.Worker {
			yield(roleCount + int(e.Of))
			return
		}

		for role := range roleCount {
			if includesRole(to, role) && !yield(role) {
				return
			}
		}
	}
}

func includesRole(set event.Role, role int) bool { return set&(1<<role) != 0 }

// startRoles starts the consumers of the producer, the orchestrator and the sink, and answers the workers' reads.
// These roles live in the clock's process, so their answers go to it directly and cannot be lost.
func (p *participant) startRoles(ctx context.Context, answers chan<- answer) error {
	if err := p.serveReads(readSource, p.sim.Source); err != nil {
		return err
	}
	if err := p.serveReads(readSink, p.sim.Store); err != nil {
		return err
	}

	for role, step := range [roleCount]event.Step{p.sim.Producer, p.sim.Orchestrator, p.sim.Sink} {
		config := roleConsumer(role)
		if err := p.createConsumer(ctx, config); err != nil {
			return err
		}
		p.consume(ctx, config.Durable, jetstream.DefaultMaxMessages, inTurn(ctx, role, step, answers))
	}
	return nil
}

// roleConsumer returns the configuration of the consumer that takes every kind of event that goes to a role.
func roleConsumer(role int) jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{Durable: roles[role].name, Description: roles[role].description}
	for kind := range event.Kinds {
		if includesRole(kind.Traits().To, role) {
			config.FilterSubjects = append(config.FilterSubjects, subject("*", kind, "*"))
		}
	}
	return config
}

// withLocks returns the simulation with a lock around each role that keeps state.
func (s *Simulation) withLocks() *Simulation {
	producer := &lockedRole{step: s.Producer, read: s.Source}
	orchestrator := &lockedRole{step: s.Orchestrator}
	sink := &lockedRole{step: s.Sink, read: s.Store}

	locked := *s
	locked.Producer = producer.Step
	locked.Source = producer.Read
	locked.Orchestrator = orchestrator.Step
	locked.Sink = sink.Step
	locked.Store = sink.Read
	return &locked
}

// lockedRole is a role that several goroutines call: its consumer, the clock for local events, and the workers' reads.
// A task that is delivered again may read at any moment.
type lockedRole struct {
	lock sync.Mutex
	step event.Step
	read event.Reader
}

func (r *lockedRole) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.step(e, out)
}

func (r *lockedRole) Read(q event.Query) (event.Answer, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.read(q)
}

// inTurn returns a handler that gives a role each of its events once, and in order.
// It holds back an event that comes before its turn, and drops one that comes again.
func inTurn(ctx context.Context, role int, step event.Step, answers chan<- answer) handler {
	type delivery struct {
		id   uint64
		data []byte
		ack  string
	}
	waiting := map[uint64]delivery{}
	nextTurn := uint64(1)

	return func(id uint64, data []byte, msg jetstream.Msg) error {
		turn := turnOf(msg, role)
		_, isWaiting := waiting[turn]
		if isWaiting || turn < nextTurn {
			return msg.Ack()
		}
		waiting[turn] = delivery{id: id, data: data, ack: msg.Reply()}

		for {
			next, ok := waiting[nextTurn]
			if !ok {
				return nil
			}
			delete(waiting, nextTurn)
			nextTurn++

			events, err := decodeAndStep(step, next.data)
			select {
			case answers <- answer{event: next.id, consumer: role, events: events, err: err, ack: next.ack}:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}
