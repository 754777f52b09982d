package bus

// A worker answers a message with the event that ends its attempt, or with an error. This file has both ends of that.

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

const (
	// answerSubject is the private subject on which the clock hears the workers' answers.
	answerSubject = "answer"

	// headerAck holds the subject that acknowledges the message that is answered.
	headerAck = "Hatbus-Ack"
	// headerError marks an answer whose data is the text of an error.
	headerError = "Hatbus-Error"

	// progressInterval is how often a worker tells the server that it is still at work on a message.
	progressInterval = ackWait / 4
)

// answer is what a consumer has made of one event, even if nothing follows from it.
type answer struct {
	// event is the ID of the event that is answered.
	event uint64
	// consumer is the number of a role, or roleCount for any worker.
	consumer int
	events   []event.Event
	err      error
	// ack is the subject that acknowledges the event's message. It is the clock that sends to it,
	// so a message whose answer gets lost is delivered again.
	ack string
}

// result is a worker's answer as it is sent: an encoded event or, if failed is set, the text of an error.
type result struct {
	data   []byte
	failed bool
}

func failure(err error) *result {
	return &result{data: []byte(err.Error()), failed: true}
}

// workerHandler returns a handler that runs a worker's step, and sends the clock its answer.
func (p *participant) workerHandler(ctx context.Context, step event.Step) handler {
	return func(id uint64, data []byte, msg jetstream.Msg) error {
		done, err := p.results.once(id, func() (*result, error) {
			stop := reportProgress(msg)
			defer stop()
			return p.attempt(ctx, step, data)
		})
		if err != nil {
			return errors.Join(err, msg.NakWithDelay(retryPause))
		}
		if done == nil {
			return nil // another delivery of this event is at work, and will answer
		}
		return p.sendAnswer(id, msg.Reply(), done)
	}
}

// attempt runs a worker's step. An error of the step is a result, which ends the run.
// attempt returns an error only if the bus got in the way, and the message must then be delivered again.
func (p *participant) attempt(ctx context.Context, step event.Step, data []byte) (*result, error) {
	events, err := decodeAndStep(step, data)
	if err != nil {
		if errors.Is(err, errNoReply) || ctx.Err() != nil {
			return nil, err
		}
		return failure(err), nil
	}
	if len(events) == 0 {
		return failure(errors.New("a worker answered with no event")), nil
	}

	encoded, err := encode(&events[0], p.sim)
	if err != nil {
		return failure(err), nil
	}
	return &result{data: encoded}, nil
}

func decodeAndStep(step event.Step, data []byte) ([]event.Event, error) {
	e, err := decode(data)
	if err != nil {
		return nil, err
	}
	return step(&e, nil)
}

// reportProgress keeps the server from handing a message to another worker, until stop is called.
func reportProgress(msg jetstream.Msg) (stop func()) {
	stopped := make(chan struct{})

	// Most jobs end before the first report is due, and so start no goroutine.
	first := time.AfterFunc(progressInterval, func() {
		ticks := time.Tick(progressInterval)
		for {
			_ = msg.InProgress() // at worst the message is delivered twice
			select {
			case <-stopped:
				return
			case <-ticks:
			}
		}
	})

	return func() {
		first.Stop()
		close(stopped)
	}
}

func (p *participant) sendAnswer(id uint64, ack string, done *result) error {
	header := nats.Header{
		headerEvent: {strconv.FormatUint(id, 10)},
		headerAck:   {ack},
	}
	if done.failed {
		header.Set(headerError, "true")
	}

	p.answered.Add(1)
	err := p.send(&nats.Msg{Subject: p.privateSubject(answerSubject), Header: header, Data: done.data})
	if isFatalToPublish(err) {
		p.fail(fmt.Errorf("a worker's answer cannot be sent: %w", err))
	}
	return err
}

// receiveAnswers passes the workers' answers on to the clock.
func (p *publisher) receiveAnswers(ctx context.Context) error {
	parts := joiner{}
	return p.subscribe(answerSubject, func(msg *nats.Msg) {
		data, isWhole := parts.join(msg.Header, msg.Data)
		if !isWhole {
			return
		}

		select {
		case p.answers <- parseAnswer(msg.Header, data):
		case <-ctx.Done():
		}
	})
}

func parseAnswer(header nats.Header, data []byte) answer {
	a := answer{event: parseNumber(header.Get(headerEvent)), consumer: roleCount, ack: header.Get(headerAck)}
	if header.Get(headerError) != "" {
		a.err = errors.New(string(data))
		return a
	}

	e, err := decode(data)
	a.events = []event.Event{e}
	a.err = err
	return a
}
