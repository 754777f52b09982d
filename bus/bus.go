// Package bus carries a simulation's events over NATS JetStream, under a
// virtual clock that moves only when every consumer has answered.
package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	streamName = "HATBUS"
	// streamBound is how much a stream keeps, but for a store. Older messages make room for new ones.
	streamBound = 64 << 20
	// dedupeWindow only has to outlast a retried publish, and the server holds every id within it.
	dedupeWindow = 10 * time.Second
)

// Options say which server carries the events. The zero value is one in this process, which opens no port and writes nothing that lasts.
type Options struct {
	// Listen is an address for the nats CLI and for workers to connect to. Port 0 is any free one. Beyond loopback it needs a Token.
	Listen string
	// Store is a folder in which the stream stays. Each run adds to it.
	Store string

	// Server is the URL of a shared server, or several with commas, and Context a context of the nats CLI. With either, none is embedded.
	Server, Context string
	// These name files, as the flags of the nats CLI do.
	Creds, TLSCA, TLSCert, TLSKey string
	// Hold keeps each run's stream on a shared server until Close.
	Hold bool

	// Token is asked of the clients of an embedded server, or given to a shared one.
	Token string
	// Workers is how many this process runs: by default one for each task, and one for each core in a sweep
	// or where tasks share a consumer. Below 0 it runs none.
	Workers int
	// Pace is real time to spend on each virtual instant. On an embedded server the first waits a little for a subscriber.
	Pace time.Duration
	Log  *zap.Logger
	// Notify is told what a person would want to know of workers and connections. It is called from several goroutines.
	Notify func(string)
}

func (o *Options) shared() bool { return o.Server != "" || o.Context != "" }

// Bus is a connection to a server. It takes one simulation at a time.
type Bus struct {
	*client
	// server and stream are nil on a shared server, where each run has a stream of its own.
	server *embedded
	stream jetstream.Stream

	running sync.Mutex
	runs    map[string]bool
	leases  []*lease
}

// Open starts a server in this process, or connects to a shared one.
func Open(ctx context.Context, options Options) (*Bus, error) {
	b := &Bus{client: newClient(options), runs: map[string]bool{}}
	open := b.embed
	if options.shared() {
		open = b.join
	}
	if err := open(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.log.Info("the bus is up", zap.String("url", b.URL()), zap.String("store", options.Store))
	return b, nil
}

func (b *Bus) embed(ctx context.Context) (err error) {
	if b.server, err = startServer(b.options, b.log); err != nil {
		return err
	}
	if err := b.connectInside(b.server); err != nil {
		return err
	}
	config := streamConfig(streamName, "hatbus.>")
	if config.Storage = jetstream.MemoryStorage; b.options.Store != "" {
		// A bound would let a new run push out one that the user chose to keep.
		config.Storage, config.MaxBytes = jetstream.FileStorage, -1
	}
	if b.stream, err = b.js.CreateOrUpdateStream(ctx, config); err != nil {
		return fmt.Errorf("create the stream %s: %w", streamName, err)
	}
	return nil
}

func streamConfig(name, subjects string) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: name, Description: "The events of hatbus runs, in the order in which they happened",
		Subjects: []string{subjects}, MaxBytes: streamBound, Duplicates: dedupeWindow,
	}
}

// URL returns where the server listens, without any password or token, or nothing if it opened no port.
func (b *Bus) URL() string {
	switch {
	case b.server == nil:
		return b.address
	case b.options.Listen == "":
		return ""
	}
	return b.server.ClientURL()
}

// Streams names the streams that hold the runs so far.
func (b *Bus) Streams() (names []string) {
	if b.server != nil {
		return []string{streamName}
	}
	for _, l := range b.leases {
		names = append(names, l.config.Name)
	}
	return names
}

// Close removes all that the bus made, outside a store, and stops an embedded server.
func (b *Bus) Close() error {
	if b.client == nil {
		return nil
	}

	b.endLeases()
	b.close()
	if b.server == nil {
		return nil
	}
	return b.server.stop()
}

// Run plays a simulation to its end.
func (b *Bus) Run(ctx context.Context, sim *Simulation) error {
	sim, err := sim.withDefaults()
	if err != nil {
		return err
	}

	return b.host(ctx, sim, func(ctx context.Context, p *publisher) error {
		if err := p.startRoles(ctx, p.answers); err != nil {
			return err
		}
		return p.startTasks(ctx)
	}, func(ctx context.Context, p *publisher) error {
		return new(clock).run(ctx, sim, p.round(ctx))
	})
}

// host names a run, lets start set up its consumers and play publish its events, and cleans up after it.
func (b *Bus) host(ctx context.Context, sim *Simulation, start, play func(context.Context, *publisher) error) (err error) {
	if b.client == nil {
		return errors.New("this bus is not open: make one with bus.Open")
	}
	b.running.Lock()
	defer b.running.Unlock()
	if b.options.Workers < 0 && (sim.Brief == nil || b.URL() == "") {
		return errors.New("no worker could take this run: one outside this process needs a server to connect to, and cannot run a trigger or a task of the program's own")
	}
	ctx, end := b.watch(ctx)
	defer end(&err)
	first, l := len(b.runs) == 0, &participant{client: b.client, sim: sim, stream: streamName}
	// The name is for people, and may come again once a server has gone. The id never does.
	base, unique := escape(sim.Name[:min(len(sim.Name), 64)]), strings.ToLower(rand.Text()[:10])
	if b.server != nil {
		l.run, l.earlier, err = b.nameRun(ctx, base)
		l.id = l.run + "-" + unique
	} else {
		l.run = strings.ReplaceAll(base, "%", "_") + "-" + unique
		l.id, l.stream = l.run, streamName+"_"+l.run
		l.lease, err = b.takeLease(ctx, l.stream, l.run)
		if !b.options.Hold {
			defer b.endLeases()
		}
	}
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	p := newPublisher(l)
	defer p.close(cancel)
	if err := errors.Join(p.hearTasks(ctx, p.answers), p.hearReceipts(ctx), start(ctx, p)); err != nil {
		return err
	}
	if b.URL() != "" && sim.Brief != nil {
		if err := p.offer(ctx); err != nil {
			return err
		}
	}
	if first && b.options.Pace > 0 && b.server != nil && b.URL() != "" {
		b.server.awaitSubscriber(ctx)
	}
	started := time.Now()
	if err := play(ctx, p); err != nil {
		return err
	}
	b.log.Info("the run has ended", zap.String("run", l.run), zap.Duration("took", time.Since(started)))
	return p.acknowledge()
}

// nameRun numbers a name if the stream has had a run of it. It also returns the place of the stream's last message.
func (b *Bus) nameRun(ctx context.Context, base string) (run string, last uint64, err error) {
	for number := 1; ; number++ {
		name := base
		if number > 1 {
			name += "-" + strconv.Itoa(number)
		}
		info, err := b.stream.Info(ctx, jetstream.WithSubjectFilter("hatbus."+name+".>"))
		if err != nil {
			return "", 0, fmt.Errorf("list the stream's runs: %w", err)
		}
		if len(info.State.Subjects) == 0 && !b.runs[name] {
			b.runs[name] = true
			return name, info.State.LastSeq, nil
		}
	}
}
