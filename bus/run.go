package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/hatbus/hatbus/internal/text/words"
)

// maxRunName is how many bytes of a simulation's name go into its subjects.
const maxRunName = 64

// Run plays a simulation to its end.
func (b *Bus) Run(ctx context.Context, sim *Simulation) error {
	sim, err := sim.withDefaults()
	if err != nil {
		return err
	}

	sim = sim.withLocks()

	start := func(ctx context.Context, p *publisher) error {
		if err := p.startRoles(ctx, p.answers); err != nil {
			return err
		}
		if err := p.createTaskConsumers(ctx); err != nil {
			return err
		}
		return p.startTaskWorkers(ctx)
	}
	play := func(ctx context.Context, p *publisher) error {
		var c clock
		return c.run(ctx, sim, withLocalTasks(sim, p.deliverer(ctx)))
	}
	return b.host(ctx, sim, start, play)
}

// runStage is the part of a run in which a simulation and a batch of simulations differ.
type runStage func(context.Context, *publisher) error

// host gives a run its name and its stream, lets start set up its consumers and play publish its events,
// and cleans up after it.
func (b *Bus) host(ctx context.Context, sim *Simulation, start, play runStage) (err error) {
	if b.client == nil {
		return errors.New("this bus is not open: make one with bus.Open")
	}
	b.running.Lock()
	defer b.running.Unlock()

	canOffer := b.URL() != "" && sim.Brief != nil
	if b.options.Workers < 0 && !canOffer {
		return errors.New("no worker could take this run: one outside this process needs a server to connect to, " +
			"and cannot run a trigger or a task of the program's own")
	}
	waitsForSubscriber := b.server != nil && b.options.Listen != "" && b.options.Pace > 0 && len(b.runNames) == 0

	ctx, finish := b.untilFailure(ctx)
	defer finish(&err)
	if !b.options.Hold {
		defer b.endLeases()
	}

	run, err := b.newRun(ctx, sim)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer run.leave(cancel)

	p, err := startPublisher(ctx, run)
	if err != nil {
		return err
	}
	if err := start(ctx, p); err != nil {
		return err
	}
	if canOffer {
		if err := p.startOffers(ctx); err != nil {
			return err
		}
	}
	if waitsForSubscriber {
		b.server.awaitSubscriber(ctx)
	}

	started := time.Now()
	if err := play(ctx, p); err != nil {
		return err
	}
	b.log.Info("the run has ended", zap.String("run", p.runName), zap.Duration("took", time.Since(started)))

	return p.sendAcks()
}

// newRun names a run and, on a shared server, creates its stream.
func (b *Bus) newRun(ctx context.Context, sim *Simulation) (*participant, error) {
	p := &participant{client: b.client, sim: sim}
	name := words.Token(sim.Name[:min(len(sim.Name), maxRunName)])
	suffix := "-" + strings.ToLower(rand.Text()[:10])

	var err error
	if b.server != nil {
		p.runName, p.startSequence, err = b.unusedRunName(ctx, name)
		p.runID = p.runName + suffix
		p.stream = streamName
		return p, err
	}

	// Other people's runs may be on the server too, so the name itself must be unique.
	p.runName = strings.ReplaceAll(name, "%", "_") + suffix
	p.runID = p.runName
	p.stream = streamName + "_" + p.runName
	p.lease, err = b.takeLease(ctx, p.stream, p.runName)
	return p, err
}

// unusedRunName returns the first of base, base-2, base-3 and so on that no run in the stream has.
// It also returns the sequence number of the stream's last message.
func (b *Bus) unusedRunName(ctx context.Context, base string) (name string, lastSequence uint64, err error) {
	for number := 1; ; number++ {
		name = base
		if number > 1 {
			name += "-" + strconv.Itoa(number)
		}

		info, err := b.stream.Info(ctx, jetstream.WithSubjectFilter(runPrefix(name)+">"))
		if err != nil {
			return "", 0, fmt.Errorf("list the stream's runs: %w", err)
		}
		if len(info.State.Subjects) == 0 && !b.runNames[name] {
			b.runNames[name] = true
			return name, info.State.LastSeq, nil
		}
	}
}
