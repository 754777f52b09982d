package bus

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

// ackWait is when a message that has had no answer is delivered again. No simulated wait depends on it.
const ackWait = 5 * time.Second

// handler takes the whole of one event. Delivery is at least once, and in any order.
type handler func(id uint64, data []byte, msg jetstream.Msg) error

// declare creates a durable consumer. Filters take any run, so the runs of
// an embedded server share their consumers, and one that a user paused stays paused.
func (l *link) declare(ctx context.Context, config jetstream.ConsumerConfig) error {
	if l.outside {
		return nil
	}
	if config.AckPolicy, config.AckWait = jetstream.AckExplicitPolicy, ackWait; l.lease != nil {
		config.InactiveThreshold = l.lease.config.MaxAge
	}
	l.consumers = append(l.consumers, config)
	if err := l.persist(ctx, func(ctx context.Context) error {
		_, err := l.js.CreateOrUpdateConsumer(ctx, l.stream, config)
		return err
	}); err != nil {
		return fmt.Errorf("create the consumer %s: %w", config.Durable, err)
	}
	return nil
}

// consume puts a handler behind a consumer until ctx ends, and again if the consumer is lost and made anew.
func (l *link) consume(ctx context.Context, durable string, handle handler, options ...jetstream.PullConsumeOpt) {
	if l.options.shared() {
		// A request for messages dies with its server, and only its missing heartbeats tell.
		options = append(options, jetstream.PullExpiry(2*time.Second), jetstream.PullHeartbeat(time.Second/2))
	}
	receive := l.receiver(ctx, handle)
	pull := func() error {
		try, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		consumer, err := l.js.Consumer(try, l.stream, durable)
		if err != nil {
			return err
		}
		consuming, err := consumer.Consume(func(msg jetstream.Msg) {
			if err := receive(msg); err != nil {
				l.log.Debug("a message is left to be delivered again", zap.String("subject", msg.Subject()), zap.Error(err))
			}
		}, options...)
		if err != nil {
			return err
		}
		stop := consuming.Stop
		if l.outside {
			// A worker hands back what is on its way to it, rather than let that wait to be delivered again.
			stop = consuming.Drain
		}
		closed := consuming.Closed()
		defer context.AfterFunc(ctx, stop)()
		select {
		case <-closed:
		case <-l.failed.Done():
			consuming.Stop()
		}
		return nil
	}
	l.busy.Go(func() {
		for alive := true; alive; alive = pause(ctx, retryPause) {
			if err := pull(); err != nil {
				l.log.Debug("a consumer cannot be reached", zap.String("consumer", durable), zap.Error(err))
			}
		}
	})
}

func (l *link) receiver(ctx context.Context, handle handler) func(jetstream.Msg) error {
	prefix, pieces := "hatbus."+l.run+".", joiner{}
	return func(msg jetstream.Msg) error {
		id, err := strconv.ParseUint(msg.Headers().Get(headerEvent), 10, 64)
		switch {
		case l.outside && (ctx.Err() != nil || !strings.HasPrefix(msg.Headers().Get(nats.MsgIdHdr), l.id+".")):
			return msg.NakWithDelay(retryPause / 10) // it may be the next run's
		case err != nil || !strings.HasPrefix(msg.Subject(), prefix):
			return msg.Ack() // someone else's message, or one that a stored run left behind
		}
		data, whole := pieces.join(msg.Headers(), msg.Data())
		if !whole {
			return msg.Ack()
		}
		return handle(id, data, msg)
	}
}
