package bus

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

// ackWait is when a message that has had no answer is delivered again. No simulated wait depends on it.
const ackWait = 10 * time.Second

// handler takes the whole of one event. Delivery is at least once, and in any order.
type handler func(id uint64, data []byte, msg jetstream.Msg) error

// consume puts a handler behind a durable consumer. Filters take any run, so
// the runs of one bus share their consumers, and one that a user paused stays paused.
func (l *link) consume(ctx context.Context, config jetstream.ConsumerConfig, handle handler, options ...jetstream.PullConsumeOpt) error {
	config.AckPolicy, config.AckWait = jetstream.AckExplicitPolicy, ackWait
	durable, err := l.stream.CreateOrUpdateConsumer(ctx, config)
	if err != nil {
		return fmt.Errorf("create the consumer %s: %w", config.Durable, err)
	}
	prefix, pieces := "hatbus."+l.run+".", joiner{}
	receive := func(msg jetstream.Msg) error {
		id, err := strconv.ParseUint(msg.Headers().Get(headerEvent), 10, 64)
		if err != nil || !strings.HasPrefix(msg.Subject(), prefix) {
			return msg.Ack() // someone else's message, or one that a stored run left behind
		}
		data, whole := pieces.join(msg.Headers(), msg.Data())
		if !whole {
			return msg.Ack()
		}
		return handle(id, data, msg)
	}
	consuming, err := durable.Consume(func(msg jetstream.Msg) {
		if err := receive(msg); err != nil {
			l.log.Debug("a message is left to be delivered again", zap.String("subject", msg.Subject()), zap.Error(err))
		}
	}, options...)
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
