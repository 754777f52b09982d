package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
)

// offerTimeout is how long a worker stays with a run of which it hears no offer.
const offerTimeout = 10 * time.Second

// Prepare turns a run's brief into its work. It returns either a simulation or a batch of simulations.
type Prepare func(brief []byte) (*Simulation, *Sweep, error)

// Work takes the tasks and jobs of every run on a shared server, until ctx ends.
// Programs call it through scenarios.Work.
func Work(ctx context.Context, options Options, prepare Prepare) (err error) {
	if !options.shared() || options.Workers < 0 {
		return errors.New("a worker needs a server to take work from, and at least one worker of its own")
	}
	if prepare == nil {
		return errors.New("a worker needs a Prepare, which turns a brief into work")
	}

	w := &remoteWorker{client: newClient(options), prepare: prepare, runs: map[string]*time.Timer{}}
	defer w.close()
	if err := w.connectShared("hatbus worker"); err != nil {
		return err
	}

	ctx, finish := w.untilFailure(ctx)
	defer finish(&err)

	offers, err := w.conn.SubscribeSync(offerSubject)
	if err != nil {
		return err
	}
	if err := w.checkJetStream(ctx); err != nil {
		return err
	}
	w.notify("Waiting for work from %s.", w.address)

	for {
		msg, err := offers.NextMsgWithContext(ctx)
		if ctx.Err() != nil {
			return context.Cause(w.failed) // nil if it was the caller that ended the work
		}
		if err != nil {
			continue // offers were dropped, and each is repeated
		}

		if o, ok := parseOffer(msg.Data); ok {
			w.onOffer(ctx, o)
		}
	}
}

// remoteWorker is a process that works for the runs of other processes.
type remoteWorker struct {
	*client
	prepare Prepare

	// runs holds a timer for each run that the worker takes part in, by the run's ID. When the timer fires, the worker
	// leaves the run. Each offer sets it back. lock guards the map.
	runs map[string]*time.Timer
	lock sync.Mutex
	// serving counts the goroutines of those runs.
	serving sync.WaitGroup
}

// close waits until the worker has left each run, and disconnects.
func (w *remoteWorker) close() {
	// Leaving a run hands messages back to the server, and would wait for one that is away.
	deadline := time.AfterFunc(requestTimeout, w.disconnect)
	defer deadline.Stop()

	w.serving.Wait()
	w.disconnect()
}

// parseOffer reads an offer. Of an offer of another protocol it needs only the run's ID, in order to refuse the run.
func parseOffer(data []byte) (*offer, bool) {
	var o offer
	err := json.Unmarshal(data, &o)
	if err != nil && o.Protocol == protocol {
		return nil, false
	}
	return &o, o.RunID != ""
}

// onOffer joins a new run, stays with a known one, or leaves one that has ended.
func (w *remoteWorker) onOffer(ctx context.Context, o *offer) {
	w.lock.Lock()
	defer w.lock.Unlock()

	timer, isKnown := w.runs[o.RunID]
	switch {
	case isKnown && o.Ended:
		timer.Reset(0)
	case isKnown:
		timer.Reset(offerTimeout)
	case !o.Ended:
		runCtx, cancel := context.WithCancel(ctx)
		w.runs[o.RunID] = time.AfterFunc(offerTimeout, cancel)
		w.serving.Go(func() {
			w.serve(runCtx, cancel, o)
			w.forget(o.RunID)
		})
	}
}

func (w *remoteWorker) forget(runID string) {
	w.lock.Lock()
	defer w.lock.Unlock()
	delete(w.runs, runID)
}

// serve works for one run, or says why it will not. Either way it returns when ctx ends, so a run is refused once.
func (w *remoteWorker) serve(ctx context.Context, cancel context.CancelFunc, o *offer) {
	p := &participant{
		client:             w.client,
		remote:             true,
		runID:              o.RunID,
		runName:            o.RunName,
		stream:             o.Stream,
		startSequence:      o.StartSequence,
		tasksShareConsumer: o.TasksShareConsumer,
	}
	defer p.leave(cancel)

	err := p.join(ctx, o, w.prepare)
	if err != nil && ctx.Err() != nil {
		return // the run has ended meanwhile
	}
	if err != nil {
		w.notify("Refused the run %s: %v.", o.RunID, err)
		_ = w.conn.Publish(p.privateSubject(refusalSubject), []byte(err.Error())) // the worker's user has been told
		<-ctx.Done()
		return
	}

	w.notify("Joined the run %s.", o.RunName)
	<-ctx.Done()
	w.notify("Left the run %s, after %d of its jobs.", o.RunName, p.answered.Load())
}

// join builds the work of an offer, and starts its workers.
func (p *participant) join(ctx context.Context, o *offer, prepare Prepare) error {
	if o.Protocol != protocol {
		return fmt.Errorf("the run speaks version %d of the protocol and the worker version %d: "+
			"use one release of hatbus for both", o.Protocol, protocol)
	}

	brief, err := p.fetchBrief(ctx, o)
	if err != nil {
		return fmt.Errorf("its scenario cannot be fetched: %w", err)
	}
	sim, batch, err := prepare(brief)
	if err != nil {
		return err
	}

	switch {
	case batch != nil && batch.Simulate != nil:
		p.sim = &Simulation{}
		p.startBatchWorkers(ctx, batch)
		return nil
	case sim != nil && sim.Worker != nil:
		p.sim = sim
		return p.startTaskWorkers(ctx)
	default:
		return errors.New("its brief was turned into neither tasks nor a batch of simulations")
	}
}
