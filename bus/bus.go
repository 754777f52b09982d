package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// streamName is the one stream of an embedded server. On a shared server, a run's stream starts with it.
	streamName = "HATBUS"
	// maxStreamBytes is how much a stream keeps, unless it is in a store. It drops its oldest messages to make room.
	maxStreamBytes = 64 << 20
	// duplicateWindow is short because the server holds every message ID within it. It only has to outlast a retry.
	duplicateWindow = 10 * time.Second
)

// Bus is a connection to a server. It runs one simulation at a time.
type Bus struct {
	*client
	// server and stream are nil on a shared server, where each run has a stream of its own.
	server *embeddedServer
	stream jetstream.Stream

	// running is held for the whole of a run.
	running sync.Mutex
	// runNames holds the names of the runs so far on an embedded server.
	runNames map[string]bool
	// leases holds the streams on a shared server that are still to be removed.
	leases []*lease
}

// Open starts a server in this process, or connects to a shared one.
func Open(ctx context.Context, options Options) (*Bus, error) {
	b := &Bus{client: newClient(options), runNames: map[string]bool{}}

	var err error
	if options.shared() {
		err = b.openShared(ctx)
	} else {
		err = b.openEmbedded(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}

	b.log.Info("the bus is up", zap.String("url", b.URL()), zap.String("store", options.Store))
	return b, nil
}

func (b *Bus) openEmbedded(ctx context.Context) error {
	server, err := startServer(b.options, b.log)
	if err != nil {
		return err
	}
	b.server = server

	if err := b.connectEmbedded(server); err != nil {
		return err
	}

	config := streamConfig(streamName, "hatbus.>")
	config.Storage = jetstream.MemoryStorage
	if b.options.Store != "" {
		config.Storage = jetstream.FileStorage
		config.MaxBytes = -1 // with a limit, a new run could push out one that the user chose to keep
	}

	b.stream, err = b.js.CreateOrUpdateStream(ctx, config)
	if err != nil {
		return fmt.Errorf("create the stream %s: %w", streamName, err)
	}
	return nil
}

func (b *Bus) openShared(ctx context.Context) error {
	if b.options.Listen != "" || b.options.Store != "" {
		return errors.New("--listen and --store are for the embedded server, which a shared one replaces: " +
			"drop them, or --server and --context")
	}

	if err := b.connectShared("hatbus"); err != nil {
		return err
	}
	if err := b.checkJetStream(ctx); err != nil {
		return err
	}

	b.removeAbandonedStreams(ctx)
	return nil
}

func streamConfig(name, subjects string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        name,
		Description: "The events of hatbus runs, in the order in which they happened",
		Subjects:    []string{subjects},
		MaxBytes:    maxStreamBytes,
		Duplicates:  duplicateWindow,
	}
}

// URL returns where the server listens, without any password or token. It is empty if the server opened no port.
func (b *Bus) URL() string { return b.url(b.server) }

// url takes nil for a shared server.
func (c *client) url(server *embeddedServer) string {
	if server == nil {
		return c.address
	}
	if c.options.Listen == "" {
		return ""
	}
	return server.ClientURL()
}

// Streams returns the names of the streams that hold the runs so far.
func (b *Bus) Streams() []string {
	if b.server != nil {
		return []string{streamName}
	}

	var names []string
	for _, l := range b.leases {
		names = append(names, l.config.Name)
	}
	return names
}

// Close removes all that the bus made, except in a store, and stops an embedded server.
func (b *Bus) Close() error {
	if b.client == nil {
		return nil
	}

	b.endLeases()
	b.disconnect()
	if b.server == nil {
		return nil
	}
	return b.server.stop()
}
