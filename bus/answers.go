package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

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

// work returns a handler that runs a worker's step, and sends the clock its answer.
func (l *participant) work(ctx context.Context, step event.Step) handler {
	return func(id uint64, data []byte, msg jetstream.Msg) error {
		done, err := l.results.once(id, func() (*result, error) {
			defer keepAlive(msg)()
			return l.attempt(ctx, step, data)
		})
		if err != nil {
			return errors.Join(err, msg.NakWithDelay(retryPause))
		}
		if done == nil {
			return nil // another delivery of the event answers it
		}

		answer := &nats.Msg{Subject: l.private("answer"), Data: done.data, Header: nats.Header{
			headerEvent: {strconv.FormatUint(id, 10)},
			headerAck:   {msg.Reply()},
		}}
		if done.failed {
			answer.Header.Set(headerError, "true")
		}

		l.answered.Add(1)
		err = l.send(answer)
		if lasting(err) {
			l.fail(fmt.Errorf("a worker's answer cannot be sent: %w", err))
		}
		return err
	}
}

// attempt runs a step. Its error says nothing of the job, which is then left to be delivered again.
func (l *participant) attempt(ctx context.Context, step event.Step, data []byte) (*result, error) {
	events, err := decodeAndStep(step, data)
	if errors.Is(err, errNoReply) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	if err == nil && len(events) == 0 {
		err = errors.New("a worker answered with no event")
	}
	if err == nil {
		data, err = encode(&events[0], l.sim)
	}

	if err != nil {
		return &result{data: []byte(err.Error()), failed: true}, nil //nolint:nilerr // the error is the answer
	}
	return &result{data: data}, nil
}

// keepAlive tells the server that a long job is alive, so that it is not handed to another worker, until stop is called.
func keepAlive(msg jetstream.Msg) (stop func()) {
	stopped := make(chan struct{})
	// Most jobs end before the first beat, and so start no goroutine.
	first := time.AfterFunc(ackWait/4, func() {
		for beat := time.Tick(ackWait / 4); ; {
			_ = msg.InProgress() // at worst the job is delivered twice
			select {
			case <-stopped:
				return
			case <-beat:
			}
		}
	})
	return func() {
		first.Stop()
		close(stopped)
	}
}

// result is a worker's answer to one event: the event that follows from it, or the text of an error.
type result struct {
	data   []byte
	failed bool
}

// results sees that code of the program's own is called once for each event, however often that is delivered.
// It can, because such code runs only in the clock's process. It remembers as many events as can be in flight.
type results struct {
	lock  sync.Mutex
	slots [windowEvents]struct {
		id uint64
		// result is nil while the event is being worked on.
		result *result
	}
}

// once returns the result of an event, and calls compute unless that has been done.
// It returns nothing while compute is still running. With no results, it always calls compute.
func (r *results) once(id uint64, compute func() (*result, error)) (*result, error) {
	if r == nil {
		return compute()
	}

	r.lock.Lock()
	slot := &r.slots[id%windowEvents]
	known := *slot
	if known.id < id {
		slot.id = id
		slot.result = nil
	}
	r.lock.Unlock()

	if known.id == id {
		return known.result, nil
	}
	if known.id > id {
		// The clock has moved on, so it only acknowledges this answer.
		return &result{failed: true, data: []byte("the event has been answered")}, nil
	}

	computed, err := compute()

	r.lock.Lock()
	defer r.lock.Unlock()
	slot.result = computed
	if err != nil {
		slot.id = known.id // the next delivery tries again
		slot.result = known.result
	}
	return computed, err
}

// hearTasks passes the workers' answers on to the clock.
func (l *participant) hearTasks(ctx context.Context, answers chan<- answer) error {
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
	a := answer{consumer: roleCount, events: make([]event.Event, 1), ack: header.Get(headerAck)}
	a.event, _ = strconv.ParseUint(header.Get(headerEvent), 10, 64) // the clock waits on no event 0
	if header.Get(headerError) != "" {
		a.err = errors.New(string(data))
	} else {
		a.events[0], a.err = decode(data)
	}
	return a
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

func decodeAndStep(step event.Step, data []byte) ([]event.Event, error) {
	e, err := decode(data)
	if err != nil {
		return nil, err
	}
	return step(&e, nil)
}
