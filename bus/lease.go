package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// leaseKey is the metadata that marks a stream as ours, and says until when its run is known to be alive.
	leaseKey  = "hatbus.lease"
	leaseTime = time.Minute
	// Messages and consumers expire after lifetime, so a killed run leaves only an empty stream. A live one publishes again what it still needs.
	lifetime     = 2 * time.Minute
	heldLifetime = 24 * time.Hour
)

// lease is a run's stream on a shared server.
type lease struct {
	*client
	config   jetstream.StreamConfig
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// join connects to a shared server, and removes the streams that killed runs have left there.
func (b *Bus) join(ctx context.Context) error {
	if b.options.Listen != "" || b.options.Store != "" {
		return errors.New("--listen and --store are for the embedded server, which a shared one replaces: drop them, or --server and --context")
	}
	if err := b.dial("hatbus"); err != nil {
		return err
	}
	if err := b.checkJetStream(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// What is missed here, a later run finds.
	for info := range b.js.ListStreams(ctx, jetstream.WithStreamListSubject("hatbus.>")).Info() {
		until, err := time.Parse(time.RFC3339, info.Config.Metadata[leaseKey])
		if err == nil && strings.HasPrefix(info.Config.Name, streamName+"_") && info.State.Msgs == 0 && time.Now().After(until) {
			b.log.Info("removing the stream of a run that was killed", zap.String("stream", info.Config.Name), zap.Error(b.remove(ctx, info.Config.Name)))
		}
	}
	return nil
}

// remove deletes a run's stream, and first the bucket of the same name.
func (c *client) remove(ctx context.Context, stream string) error {
	for _, name := range []string{"OBJ_" + stream, stream} {
		if err := c.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}

// takeLease creates a run's stream, with three replicas where a cluster has room for them, and keeps it alive.
func (b *Bus) takeLease(ctx context.Context, stream, run string) (*lease, error) {
	l := &lease{client: b.client, config: streamConfig(stream, "hatbus."+run+".>")}
	if l.config.MaxAge = lifetime; b.options.Hold {
		l.config.MaxAge = heldLifetime
	}
	if b.conn.ConnectedClusterName() != "" {
		l.config.Replicas = 3
	}
	renewals, stop := context.WithCancel(b.failed)
	l.stop, b.leases = stop, append(b.leases, l)
	config := l.renewed()
	if err := b.persist(ctx, func(ctx context.Context) error {
		_, err := b.js.CreateStream(ctx, config)
		if config.Duplicates > 0 && mentions(err, "duplicates window") {
			// The window only spares the consumers some repeats, which they would drop. Without one, the server sets its own.
			b.notify("The server's duplicate_window limit is under %v, so the run's stream takes that limit.", dedupeWindow)
			config.Duplicates = 0
			_, err = b.js.CreateStream(ctx, config)
		}
		if config.Replicas > 1 && (mentions(err, "no suitable peers", "not supported") || isRefusal(err)) {
			config.Replicas = 1
			_, err = b.js.CreateStream(ctx, config)
		}
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot create the run's stream: %w", err)
	}

	l.config = config
	l.renewing.Go(func() {
		for pause(renewals, leaseTime/4) {
			if _, err := b.js.UpdateStream(renewals, l.renewed()); isRefusal(err) {
				b.log.Warn("the server refuses to renew the lease", zap.String("stream", stream), zap.Error(err))
			} else if err != nil {
				b.log.Info("the lease was not renewed", zap.String("stream", stream), zap.Error(err))
			}
		}
	})
	return l, nil
}

func (l *lease) renewed() jetstream.StreamConfig {
	config := l.config
	config.Metadata = map[string]string{leaseKey: time.Now().Add(leaseTime).UTC().Format(time.RFC3339)}
	return config
}

// restore makes the stream again if a server has lost it, and returns what it holds.
func (l *lease) restore(ctx context.Context) (*jetstream.StreamInfo, error) {
	stream, err := l.js.Stream(ctx, l.config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = l.js.CreateStream(ctx, l.renewed())
	}
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// endLeases removes the streams, also after Ctrl-C. A result does not depend on it, so it does not wait long.
func (b *Bus) endLeases() {
	for _, l := range b.leases {
		l.stop()
		l.renewing.Wait()
		if err := b.removeInTime(l.config.Name); err != nil {
			b.notify("The stream %s could not be removed: %v. It will empty itself, and a later run may then remove it.", l.config.Name, err)
		}
	}
	b.leases = nil
}

func (c *client) removeInTime(stream string) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*requestTimeout)
	defer cancel()
	if c.failed.Err() != nil {
		// Whatever the server has denied, it may be this too, and then nothing answers.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		return c.remove(ctx, stream)
	}
	ctx, end := c.watch(ctx)
	defer end(&err)
	return c.persist(ctx, func(ctx context.Context) error { return c.remove(ctx, stream) })
}
