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
	// leaseKey is the metadata that marks a stream as ours. Its value is the time at which the lease expires.
	leaseKey = "hatbus.lease"
	// leaseDuration is how far ahead a renewal sets that time.
	leaseDuration = time.Minute

	// maxAge is when messages and idle consumers expire, so that a killed run leaves only an empty stream.
	// A live run publishes again what it still needs.
	maxAge = 2 * time.Minute
	// heldMaxAge takes its place with Options.Hold, where a person is to look at the stream.
	heldMaxAge = 24 * time.Hour
)

// lease is a run's stream on a shared server, and the goroutine that keeps it marked as in use.
type lease struct {
	*client
	config       jetstream.StreamConfig
	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup
}

// takeLease creates a run's stream, and renews its lease until endLeases.
func (b *Bus) takeLease(ctx context.Context, stream, run string) (*lease, error) {
	config := streamConfig(stream, runPrefix(run)+">")
	config.MaxAge = maxAge
	if b.options.Hold {
		config.MaxAge = heldMaxAge
	}
	if b.conn.ConnectedClusterName() != "" {
		config.Replicas = 3
	}

	// The lease is listed before its stream exists, since a request that seems to fail may still create it.
	renewalCtx, stop := context.WithCancel(b.failed)
	l := &lease{client: b.client, config: withNewLease(config), stopRenewing: stop}
	b.leases = append(b.leases, l)

	if err := b.retry(ctx, l.createStream); err != nil {
		return nil, fmt.Errorf("cannot create the run's stream: %w", err)
	}

	l.renewing.Go(func() {
		repeat(renewalCtx, leaseDuration/4, func() { l.renew(renewalCtx) })
	})
	return l, nil
}

// withNewLease returns a stream's configuration with a lease that starts now.
func withNewLease(config jetstream.StreamConfig) jetstream.StreamConfig {
	expiry := time.Now().Add(leaseDuration).UTC()
	config.Metadata = map[string]string{leaseKey: expiry.Format(time.RFC3339)}
	return config
}

// createStream creates the stream, and asks for less where the server's limits demand it.
// Trying it again is safe, since the server accepts a stream that exists with the same configuration.
func (l *lease) createStream(ctx context.Context) error {
	_, err := l.js.CreateStream(ctx, l.config)

	if l.config.Duplicates > 0 && mentions(err, "duplicates window") {
		// The window only spares the consumers some repeats, which they would drop. With 0, the server sets its own.
		l.notify("The server's duplicate_window limit is under %v, so the run's stream takes that limit.",
			duplicateWindow)
		l.config.Duplicates = 0
		_, err = l.js.CreateStream(ctx, l.config)
	}

	if l.config.Replicas > 1 && (mentions(err, "no suitable peers", "not supported") || isPermanent(err)) {
		l.config.Replicas = 1
		_, err = l.js.CreateStream(ctx, l.config)
	}
	return err
}

func (l *lease) renew(ctx context.Context) {
	_, err := l.js.UpdateStream(ctx, withNewLease(l.config))
	if isPermanent(err) {
		l.log.Warn("the server refuses to renew the lease", zap.String("stream", l.config.Name), zap.Error(err))
	} else if err != nil {
		l.log.Info("the lease was not renewed", zap.String("stream", l.config.Name), zap.Error(err))
	}
}

// restoreStream creates the stream again if the server has lost it, and returns what it holds.
func (l *lease) restoreStream(ctx context.Context) (*jetstream.StreamInfo, error) {
	stream, err := l.js.Stream(ctx, l.config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = l.js.CreateStream(ctx, withNewLease(l.config))
	}
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// endLeases removes the streams of the runs so far. No result depends on that, so a failure is only a notice.
func (b *Bus) endLeases() {
	for _, l := range b.leases {
		if err := l.end(); err != nil {
			b.notify("The stream %s could not be removed: %v. "+
				"It will empty itself, and a later run may then remove it.", l.config.Name, err)
		}
	}
	b.leases = nil
}

// end removes the stream. It has a short deadline of its own, so that it also works after Ctrl-C.
func (l *lease) end() (err error) {
	l.stopRenewing()
	l.renewing.Wait()

	remove := func(ctx context.Context) error { return l.removeStream(ctx, l.config.Name) }

	if l.failed.Err() != nil {
		// A server that has denied one request may deny this one too, and a denied request gets no reply.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		return remove(ctx)
	}

	ctx, cancel := context.WithTimeout(context.Background(), 5*requestTimeout)
	defer cancel()
	ctx, finish := l.untilFailure(ctx)
	defer finish(&err)
	return l.retry(ctx, remove)
}

// removeAbandonedStreams removes the streams of runs that were killed. What it misses, a later run finds.
func (c *client) removeAbandonedStreams(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	streams := c.js.ListStreams(ctx, jetstream.WithStreamListSubject("hatbus.>"))
	for info := range streams.Info() {
		if !isAbandoned(info) {
			continue
		}

		name := info.Config.Name
		err := c.removeStream(ctx, name)
		c.log.Info("removing the stream of a run that was killed", zap.String("stream", name), zap.Error(err))
	}
}

// isAbandoned reports whether a stream is one of ours, is empty, and has a lease that has expired.
func isAbandoned(info *jetstream.StreamInfo) bool {
	if !strings.HasPrefix(info.Config.Name, streamName+"_") || info.State.Msgs > 0 {
		return false
	}

	expiry, err := time.Parse(time.RFC3339, info.Config.Metadata[leaseKey])
	return err == nil && time.Now().After(expiry)
}

// removeStream deletes a run's stream, and first the bucket of its brief, which no one could find without the stream.
func (c *client) removeStream(ctx context.Context, stream string) error {
	bucketStream := "OBJ_" + stream
	for _, name := range []string{bucketStream, stream} {
		err := c.js.DeleteStream(ctx, name)
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}
