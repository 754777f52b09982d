package bus

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

// A worker answers with the event that ends its attempt, or with an error in these headers.
const (
	// headerAck holds the subject that acknowledges the task's message.
	headerAck = "Hatbus-Ack"
	// headerError says that the data is the text of an error.
	headerError = "Hatbus-Error"
)

// startTasks starts the workers of each task. They share nothing with the clock but the bus.
func (l *link) startTasks(ctx context.Context) error {
	for task, name := range l.sim.Tasks {
		config := jetstream.ConsumerConfig{
			Durable: consumerName(name), Description: "Runs the task " + strconv.Quote(name),
			FilterSubject: subject("*", event.Task, escape(name)),
		}
		if err := l.declare(ctx, config); err != nil {
			return err
		}
		for range cmp.Or(l.options.Workers, 1) {
			read, err := l.reader(ctx)
			if err != nil {
				return err
			}
			// A worker takes few at a time, since they wait for it if it stalls.
			l.consume(ctx, config.Durable, l.work(ctx, l.sim.Worker(task, read)), jetstream.PullMaxMessages(16))
		}
	}
	return nil
}

// consumerName keeps a task that is called like a role off that role's consumer. No escaped name ends in %.
func consumerName(task string) string {
	for _, role := range roles {
		if strings.EqualFold(role.name, task) {
			return task + "%"
		}
	}
	return escape(task)
}

func (l *link) work(ctx context.Context, step event.Step) handler {
	return func(id uint64, data []byte, msg jetstream.Msg) error {
		answer := &nats.Msg{Subject: l.private("answer"), Header: nats.Header{
			headerEvent: {strconv.FormatUint(id, 10)}, headerAck: {msg.Reply()},
		}}
		events, err := play(step, data)
		if errors.Is(err, errNoReply) || err != nil && ctx.Err() != nil {
			// That says nothing of the job.
			return errors.Join(err, msg.NakWithDelay(retryPause))
		}
		if err == nil {
			answer.Data, err = encode(&events[0], l.sim)
		}
		if err != nil {
			answer.Header.Set(headerError, "true")
			answer.Data = []byte(err.Error())
		}
		l.answered.Add(1)
		return l.send(answer)
	}
}

// hearTasks passes the workers' answers on to the clock.
func (l *link) hearTasks(ctx context.Context, answers chan<- answer) error {
	pieces := joiner{}
	_, err := l.keep(l.conn.Subscribe(l.private("answer"), func(msg *nats.Msg) {
		if data, whole := pieces.join(msg.Header, msg.Data); whole {
			select {
			case answers <- accept(msg.Header, data):
			case <-ctx.Done():
			}
		}
	}))
	return err
}

func accept(header nats.Header, data []byte) answer {
	a := answer{consumer: firstWorker, events: make([]event.Event, 1), ack: header.Get(headerAck)}
	a.event, _ = strconv.ParseUint(header.Get(headerEvent), 10, 64) // the clock waits on no event 0
	if header.Get(headerError) != "" {
		a.err = errors.New(string(data))
	} else {
		a.events[0], a.err = decode(data)
	}
	return a
}
