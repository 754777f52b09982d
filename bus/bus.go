// Package bus carries a simulation's events over NATS JetStream, under a
// virtual clock that moves only when every consumer has answered.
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
	"go.uber.org/zap"
)

const (
	streamName = "HATBUS"
	// streamBound is how much a stream in memory keeps. Older messages make room for new ones.
	streamBound = 64 << 20
	// dedupeWindow only has to outlast a retried publish, and the server holds every id within it.
	dedupeWindow = 10 * time.Second
)

// Options say how the embedded server runs. The zero value opens no port and writes nothing that lasts.
type Options struct {
	// Listen is a loopback address for the nats CLI to connect to. Port 0 is any free one.
	Listen string
	// Store is a folder in which the stream stays. Each run adds to it.
	Store string
	// Pace is real time to spend on each virtual instant. The first waits a little for a subscriber.
	Pace time.Duration
	Log  *zap.Logger
}

// Bus is a running server with its stream. It takes one simulation at a time.
type Bus struct {
	options Options
	log     *zap.Logger
	server  *embedded
	conn    *nats.Conn
	js      jetstream.JetStream
	stream  jetstream.Stream
	// refused takes the first publish that the stream turned down.
	refused chan error

	running sync.Mutex
	runs    map[string]bool
}

// Open starts a server in this process.
func Open(ctx context.Context, options Options) (*Bus, error) {
	b := &Bus{options: options, log: options.Log, refused: make(chan error, 1), runs: map[string]bool{}}
	if b.log == nil {
		b.log = zap.NewNop()
	}
	var err error
	if b.server, err = startServer(options, b.log); err != nil {
		return nil, err
	}
	if err := b.connect(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.log.Info("the bus is up", zap.String("url", b.URL()), zap.String("store", options.Store))
	return b, nil
}

func (b *Bus) connect(ctx context.Context) (err error) {
	b.conn, err = nats.Connect("", nats.InProcessServer(b.server), nats.Name("hatbus"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.log.Warn("NATS reports an error", zap.Error(err))
		}))
	if err != nil {
		return fmt.Errorf("connect to the embedded server: %w", err)
	}
	b.js, err = jetstream.New(b.conn, jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, msg *nats.Msg, err error) {
		select {
		case b.refused <- fmt.Errorf("the stream refused %s: %w", msg.Subject, err):
		default:
		}
	}))
	if err != nil {
		return err
	}
	config := jetstream.StreamConfig{
		Name: streamName, Description: "The events of hatbus runs, in the order in which they happened",
		Subjects: []string{"hatbus.>"}, Storage: jetstream.MemoryStorage, MaxBytes: streamBound, Duplicates: dedupeWindow,
	}
	if b.options.Store != "" {
		// A bound would let a new run push out one that the user chose to keep.
		config.Storage, config.MaxBytes = jetstream.FileStorage, -1
	}
	if b.stream, err = b.js.CreateOrUpdateStream(ctx, config); err != nil {
		return fmt.Errorf("create the stream %s: %w", streamName, err)
	}
	return nil
}

// URL returns where the server listens, or nothing if it opened no port.
func (b *Bus) URL() string {
	if b.options.Listen == "" {
		return ""
	}
	return b.server.ClientURL()
}

// Close stops the server, and removes all that it wrote outside a store.
func (b *Bus) Close() error {
	if b.conn != nil {
		b.conn.Close()
	}
	return b.server.stop()
}

// Run plays a simulation to its end.
func (b *Bus) Run(ctx context.Context, sim *Simulation) error {
	return b.host(ctx, sim, func(ctx context.Context, p *publisher) error {
		return errors.Join(p.startRoles(ctx, p.answers), p.startTasks(ctx))
	}, func(ctx context.Context, p *publisher) error {
		return new(clock).run(ctx, sim, p.round(ctx))
	})
}

// host names a run, lets start set up its consumers and play publish its events, and cleans up after it.
func (b *Bus) host(ctx context.Context, sim *Simulation, start, play func(context.Context, *publisher) error) error {
	b.running.Lock()
	defer b.running.Unlock()
	first := len(b.runs) == 0
	name, err := b.nameRun(ctx, sim.Name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := newPublisher(&link{Bus: b, sim: sim, run: name})
	defer p.close(cancel)
	if err := errors.Join(p.hearTasks(ctx, p.answers), start(ctx, p)); err != nil {
		return err
	}
	if first && b.options.Pace > 0 && b.URL() != "" {
		b.server.awaitSubscriber(ctx)
	}
	started := time.Now()
	if err := play(ctx, p); err != nil {
		return err
	}
	b.log.Info("the run has ended", zap.String("run", name), zap.Duration("took", time.Since(started)))
	return p.flush(ctx)
}

// nameRun returns the scenario's name as a token, numbered if the stream has had a run of that name.
func (b *Bus) nameRun(ctx context.Context, scenario string) (string, error) {
	base := escape(scenario[:min(len(scenario), 64)])
	for number := 1; ; number++ {
		name := base
		if number > 1 {
			name += "-" + strconv.Itoa(number)
		}
		info, err := b.stream.Info(ctx, jetstream.WithSubjectFilter("hatbus."+name+".>"))
		if err != nil {
			return "", fmt.Errorf("list the stream's runs: %w", err)
		}
		if len(info.State.Subjects) == 0 && !b.runs[name] {
			b.runs[name] = true
			return name, nil
		}
	}
}
