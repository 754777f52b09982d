package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	fastjson "github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/hatbus/hatbus/bus/event"
)

// readTimeout is how long a worker waits for a reply, or its next part, before it leaves the task to be delivered again.
const readTimeout = 3 * time.Second

// The workers send their queries to these private subjects of a run.
const (
	readSource = "read.source"
	readSink   = "read.sink"
)

// errNoReply means that the bus failed a read. It says nothing of the task.
var errNoReply = errors.New("a read got no reply")

// link is one run's presence on the bus.
type participant struct {
	*client
	sim *Simulation
	// run is its name in the stream's subjects, and id that in all others.
	id, run, stream string
	// lease is nil unless this process made the stream, on a shared server. consumers are those that it made.
	lease     *lease
	consumers []jetstream.ConsumerConfig
	// earlier is the place in the stream up to which its messages are of earlier runs.
	earlier uint64
	// sharing is set if all tasks have one consumer.
	sharing bool
	// results is nil unless the work is code of the program's own.
	results *results
	// outside is set in a worker's process.
	outside  bool
	answered atomic.Int64

	busy  sync.WaitGroup
	stops []func()
}

// private returns a subject of this run outside the stream, which would keep any request sent under its own.
func (l *participant) private(name string) string { return "_HATBUS." + l.id + "." + name }

func (l *participant) close(cancel context.CancelFunc) {
	cancel()
	l.busy.Wait()
	for _, stop := range l.stops {
		stop()
	}
}

// keep ends a subscription with the run.
func (l *participant) keep(sub *nats.Subscription, err error) (*nats.Subscription, error) {
	if err != nil {
		return nil, fmt.Errorf("subscribe: %w", err)
	}
	// It fails only on a closed connection, which has no subscriptions left.
	l.stops = append(l.stops, func() { _ = sub.Unsubscribe() })
	return sub, nil
}

// send publishes a message outside the stream.
func (l *participant) send(msg *nats.Msg) error {
	for _, part := range split(msg, l.conn.MaxPayload(), rand.Text) {
		if err := l.conn.PublishMsg(part); err != nil {
			return fmt.Errorf("publish to %s: %w", msg.Subject, err)
		}
	}
	return nil
}

func (l *participant) sendJSON(subject, replyTo string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.send(&nats.Msg{Subject: subject, Reply: replyTo, Data: data})
}

// serve answers the workers' queries on one subject.
func (l *participant) serveReads(name string, read event.Reader) error {
	_, err := l.keep(l.conn.Subscribe(l.private(name), func(msg *nats.Msg) {
		var asked request
		err := fastjson.Unmarshal(msg.Data, &asked)
		found := reply{Number: asked.Number}
		if err == nil {
			found.Answer, err = read(asked.Query)
		}
		if err != nil {
			found.Error = err.Error()
		}
		if err := l.sendJSON(msg.Reply, "", found); lasting(err) {
			l.fail(fmt.Errorf("a worker's read cannot be answered: %w", err))
		} else if err != nil {
			l.log.Info("a read was not answered, and will be asked again", zap.Error(err))
		}
	}))
	return err
}

// reader returns a Reader for one consumer, which asks one thing at a time.
func (l *participant) reader(ctx context.Context) (event.Reader, error) {
	replies, err := l.keep(l.conn.SubscribeSync(l.private("reply." + rand.Text())))
	if err != nil {
		return nil, err
	}
	pieces, asked := joiner{}, uint64(0)
	return func(q event.Query) (event.Answer, error) {
		to := readSource
		if asked++; q.ToSink() {
			to = readSink
		}
		if err := l.sendJSON(l.private(to), replies.Subject, request{Number: asked, Query: q}); lasting(err) {
			return event.Answer{}, err
		} else if err != nil {
			return event.Answer{}, fmt.Errorf("%w: %w", errNoReply, err)
		}
		for {
			wait, cancel := context.WithTimeout(ctx, readTimeout)
			msg, err := replies.NextMsgWithContext(wait)
			if cancel(); err != nil {
				return event.Answer{}, fmt.Errorf("%w: %w", errNoReply, err)
			}
			data, whole := pieces.join(msg.Header, msg.Data)
			if !whole {
				continue
			}
			var found reply
			switch err := fastjson.Unmarshal(data, &found); {
			case err != nil:
				return event.Answer{}, fmt.Errorf("read a reply: %w", err)
			case found.Number != asked: // a late reply to a query that timed out
			case found.Error != "":
				return event.Answer{}, errors.New(found.Error)
			default:
				return found.Answer, nil
			}
		}
	}, nil
}
