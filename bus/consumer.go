package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/hatbus/hatbus/bus/event"
)

// ackWait is when a message that has had no answer is delivered again. No simulated wait depends on it.
const ackWait = 10 * time.Second

var roles = [firstWorker]struct{ name, description string }{
	{"producer", "Says what arrives and when"},
	{"orchestrator", "Decides when a run starts and which task is next"},
	{"sink", "Stores what tasks write, and counts what the runs saw"},
}

// startRoles puts each role behind its durable consumer. Their filters take
// any run, so the runs of one bus share them, and one that a user paused stays paused.
func (l *link) startRoles(ctx context.Context) error {
	sinkStep := func(e *event.Event, out []event.Event) ([]event.Event, error) {
		l.store.Lock()
		defer l.store.Unlock()
		return l.sim.Sink(e, out)
	}
	sinkRead := func(q event.Query) (event.Answer, error) {
		l.store.Lock()
		defer l.store.Unlock()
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
		if err := l.consume(ctx, number, config, step); err != nil {
			return err
		}
	}
	for task, name := range l.sim.Tasks {
		read, err := l.reader(ctx)
		if err != nil {
			return err
		}
		config := jetstream.ConsumerConfig{
			Durable: consumerName(name), Description: "Runs the task " + strconv.Quote(name),
			FilterSubject: subject("*", event.Task, escape(name)),
		}
		if err := l.consume(ctx, firstWorker+task, config, l.sim.Worker(task, read)); err != nil {
			return err
		}
	}
	return nil
}

// consumerName keeps a task that is called like a role off that role's consumer. No escaped name ends in %.
func consumerName(task string) string {
	if slices.ContainsFunc(roles[:], func(role struct{ name, description string }) bool { return strings.EqualFold(role.name, task) }) {
		return task + "%"
	}
	return escape(task)
}

func (l *link) consume(ctx context.Context, number int, config jetstream.ConsumerConfig, step event.Step) error {
	config.AckPolicy, config.AckWait = jetstream.AckExplicitPolicy, ackWait
	durable, err := l.stream.CreateOrUpdateConsumer(ctx, config)
	if err != nil {
		return fmt.Errorf("create the consumer %s: %w", config.Durable, err)
	}
	c := &consumer{
		link: l, number: number, step: step, prefix: "hatbus." + l.run + ".",
		pieces: joiner{}, early: map[uint64]delivery{}, answered: map[uint64]*answer[any]{},
	}
	consuming, err := durable.Consume(c.receive)
	if err != nil {
		return fmt.Errorf("start the consumer %s: %w", config.Durable, err)
	}
	l.stops = append(l.stops, func() {
		closed := consuming.Closed()
		consuming.Stop()
		<-closed
	})
	return nil
}

// consumer feeds one role from its durable consumer. Delivery is at least
// once and in any order. A worker can bear that; the other roles keep state, so
// they get each event once and in turn, and a repeat gets the answer that it got before.
type consumer struct {
	*link
	number int
	step   event.Step
	prefix string
	pieces joiner

	turn uint64
	// early holds deliveries by turn until it is theirs.
	early map[uint64]delivery
	// answered holds the answers, by event, that the clock may still lack: those from oldest on.
	answered map[uint64]*answer[any]
	oldest   uint64
}

type delivery struct {
	id   uint64
	data []byte
	ack  string
}

func (c *consumer) receive(msg jetstream.Msg) {
	if err := c.handle(msg); err != nil {
		c.log.Debug("a message is left to be delivered again", zap.String("subject", msg.Subject()), zap.Error(err))
	}
}

func (c *consumer) handle(msg jetstream.Msg) error {
	header := msg.Headers()
	id, err := strconv.ParseUint(header.Get(headerEvent), 10, 64)
	if err != nil || !strings.HasPrefix(msg.Subject(), c.prefix) || id < c.oldest {
		// Someone else's message, what a stored run left behind, or a repeat that the clock no longer waits on.
		return msg.Ack()
	}
	if before := c.answered[id]; before != nil {
		before.Ack = msg.Reply()
		return c.send(c.private("answer"), "", before)
	}
	data, whole := c.pieces.join(header, msg.Data())
	if !whole {
		return msg.Ack()
	}
	arrived := delivery{id, data, msg.Reply()}
	if c.number >= firstWorker {
		return c.answer(arrived)
	}

	var turns [firstWorker]uint64
	for i, field := range strings.SplitN(header.Get(headerTurn), ",", len(turns)) {
		turns[i], _ = strconv.ParseUint(field, 10, 64) // 0 is no one's turn
	}
	if turns[c.number] <= c.turn {
		return msg.Ack()
	}
	c.early[turns[c.number]] = arrived
	if oldest, _ := strconv.ParseUint(header.Get(headerOldest), 10, 64); oldest > c.oldest {
		c.oldest = oldest
		maps.DeleteFunc(c.answered, func(id uint64, _ *answer[any]) bool { return id < oldest })
	}
	for next, ok := c.early[c.turn+1]; ok; next, ok = c.early[c.turn+1] {
		c.turn++
		delete(c.early, c.turn)
		err = errors.Join(err, c.answer(next))
	}
	return err
}

func (c *consumer) answer(to delivery) error {
	e, err := decode(to.data)
	var out []event.Event
	if err == nil {
		out, err = c.step(&e, nil)
	}
	if errors.Is(err, errNoReply) {
		return err
	}
	a := &answer[any]{Event: to.id, Consumer: c.number, Ack: to.ack}
	for i := range out {
		a.Events = append(a.Events, wrap(&out[i]))
	}
	if err != nil {
		a.Error = err.Error()
	}
	if c.number < firstWorker {
		c.answered[to.id] = a
	}
	return c.send(c.private("answer"), "", a)
}
