package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// ackWait is when a message that has had no answer is delivered again. No simulated wait depends on it.
	ackWait = 5 * time.Second
	// pullExpiry is how long a request for messages lasts on a shared server.
	pullExpiry = 2 * time.Second
	// manyDeliveries is at which delivery of a message that keeps failing the user is told.
	manyDeliveries = 5
)

// handler takes the whole of one event. Delivery is at least once, and in any order.
type handler func(id uint64, data []byte, msg jetstream.Msg) error

// declare creates a durable consumer. Filters take any run, so the runs of
// an embedded server share their consumers, and one that a user paused stays paused.
func (l *participant) createConsumer(ctx context.Context, config jetstream.ConsumerConfig) error {
	if l.outside {
		return nil
	}

	config.AckPolicy = jetstream.AckExplicitPolicy
	config.AckWait = ackWait
	if l.lease != nil {
		config.InactiveThreshold = l.lease.config.MaxAge
	}

	err := l.persist(ctx, func(ctx context.Context) error {
		_, err := l.js.CreateOrUpdateConsumer(ctx, l.stream, config)
		return err
	})
	if err != nil {
		return fmt.Errorf("create the consumer %s: %w", config.Durable, err)
	}
	l.consumers = append(l.consumers, config)
	return nil
}

// withdraw deletes the consumers that were declared after the first few.
func (l *participant) withdraw(ctx context.Context, keep int) error {
	for _, config := range l.consumers[keep:] {
		err := l.persist(ctx, func(ctx context.Context) error {
			err := l.js.DeleteConsumer(ctx, l.stream, config.Durable)
			if isGone(err) {
				return nil
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("delete the consumer %s: %w", config.Durable, err)
		}
	}
	l.consumers = l.consumers[:keep]
	return nil
}

// consume puts a handler behind a consumer until ctx ends, and again if the consumer is lost and made anew.
// It asks for up to batch messages at a time. An error that will not pass ends the run.
func (l *participant) consume(ctx context.Context, durable string, batch int, handle handler) {
	receive := l.receiver(ctx, handle)
	l.busy.Go(func() {
		for alive := true; alive; alive = pause(ctx, retryPause) {
			if err := l.pull(ctx, durable, batch, receive); err != nil && ctx.Err() == nil {
				l.judge(durable, err)
			}
		}
	})
}

// pull takes a consumer's messages until ctx ends or the consumer is lost.
func (l *participant) pull(ctx context.Context, durable string, batch int, receive jetstream.MessageHandler) error {
	try, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := l.js.Consumer(try, l.stream, durable)
	if err != nil {
		return err
	}

	// The server writes its own limit into the consumer, and refuses a request for more.
	if limit := consumer.CachedInfo().Config.MaxRequestBatch; limit > 0 {
		batch = min(batch, limit)
	}
	options := []jetstream.PullConsumeOpt{
		jetstream.PullMaxMessages(batch),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) {
			if ctx.Err() == nil {
				l.judge(durable, err)
			}
		}),
	}
	if l.options.shared() {
		// A request for messages dies with its server, and only its missing heartbeats tell.
		options = append(options, jetstream.PullExpiry(pullExpiry), jetstream.PullHeartbeat(pullExpiry/4))
	} else {
		// The client may skip a request while it is sending the one before, and then also waits for missing heartbeats.
		options = append(options, jetstream.PullHeartbeat(time.Second))
	}

	consuming, err := consumer.Consume(receive, options...)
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

// judge ends the run for a consumer's error, unless that is known to pass.
func (l *participant) judge(durable string, err error) {
	switch {
	case isGone(err) && !l.options.shared():
		// On a shared server the run makes it again, since a restart may have lost it.
		l.fail(fmt.Errorf("the consumer %s or its stream was deleted during the run: start the run again", durable))
	case isGone(err) || isInterruption(err):
		l.log.Debug("a consumer is interrupted", zap.String("consumer", durable), zap.Error(err))
	case isAPIError(err) && !isRefusal(err):
		l.log.Warn("a consumer cannot be reached", zap.String("consumer", durable), zap.Error(err))
	default:
		l.fail(fmt.Errorf("the server refuses to deliver from the consumer %s (%w): check its limits for consumers", durable, err))
	}
}

// receiver returns what hands this run's events to a handler, and disposes of other messages.
func (l *participant) receiver(ctx context.Context, handle handler) jetstream.MessageHandler {
	prefix := "hatbus." + l.run + "."
	pieces := joiner{}
	receive := func(msg jetstream.Msg) error {
		id, err := strconv.ParseUint(msg.Headers().Get(headerEvent), 10, 64)
		ours := strings.HasPrefix(msg.Headers().Get(nats.MsgIdHdr), l.id+".")
		switch {
		case l.outside && !ours && l.isOfAnEarlierRun(msg):
			return msg.Ack()
		case l.outside && (!ours || ctx.Err() != nil):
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

	return func(msg jetstream.Msg) {
		err := receive(msg)
		if err == nil {
			return
		}

		level := zap.DebugLevel
		if about, _ := msg.Metadata(); about != nil && about.NumDelivered == manyDeliveries && ctx.Err() == nil {
			level = zap.WarnLevel
		}
		l.log.Log(level, "a message is left to be delivered again", zap.String("subject", msg.Subject()), zap.Error(err))
	}
}

func (l *participant) isOfAnEarlierRun(msg jetstream.Msg) bool {
	about, err := msg.Metadata()
	return err == nil && about.Sequence.Stream <= l.earlier
}

// isGone reports whether a consumer or its stream does not exist.
func isGone(err error) bool {
	return errors.Is(err, jetstream.ErrConsumerNotFound) ||
		errors.Is(err, jetstream.ErrConsumerDeleted) ||
		errors.Is(err, jetstream.ErrStreamNotFound)
}
