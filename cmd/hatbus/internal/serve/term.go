package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve/worker"
	"github.com/hatbus/hatbus/internal/live/journal"
	"github.com/hatbus/hatbus/internal/text/words"
)

// readyPatience is how long serve waits, before it says that it is ready, for files that are still settling.
const readyPatience = 5 * time.Second

// term is one opening of the journal.
type term struct {
	*server
	link  *bus.Link
	store *journal.Store
	// group ends at the first failure.
	group *errgroup.Group
}

// errDrained ends a term that has nothing left to wait for.
var errDrained = errors.New("drained")

// runTerm returns nil when serve has been told to stop, and has.
func (s *server) runTerm(ctx context.Context) error {
	t := &term{server: s}
	if err := t.open(ctx); err != nil {
		return err
	}
	defer t.link.Close()

	var working context.Context
	t.group, working = errgroup.WithContext(ctx)
	t.group.Go(func() error { return t.store.KeepBeating(working) })
	t.group.Go(func() error { return t.work(working) })

	err := t.group.Wait()
	if !errors.Is(err, errDrained) && ctx.Err() == nil {
		return err
	}

	// A standby need not wait for a serve that says that it has stopped.
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = t.store.Release(brief)
	return nil
}

func (t *term) open(ctx context.Context) (err error) {
	options := bus.LinkOptions{Options: t.Bus}
	if !t.isShared() {
		options.Store = t.folder.Journal()
		options.Token = t.endpoint.Token
		options.NotifyToken = t.endpoint.NotifyToken
		if t.Certificate != nil {
			options.TLS = &tls.Config{Certificates: []tls.Certificate{*t.Certificate}}
		}
		if err := journal.CheckRoom(t.State); err != nil {
			return err
		}
	}

	if t.link, err = bus.Dial(ctx, options); err != nil {
		return err
	}
	// The next term listens on the same port, also if this one was given any.
	if address, err := url.Parse(t.link.URL()); err == nil && t.Bus.Listen != "" {
		t.Bus.Listen = address.Host
	}

	t.store, err = journal.Open(ctx, t.link, journal.Options{Owner: t.name, Lease: t.Lease, Folder: options.Store})
	if err == nil {
		err = t.store.Beat(ctx)
	}
	if err != nil {
		return errors.Join(err, t.link.Close())
	}
	return nil
}

func (t *term) logsOf(p *pipeline) journal.Logs {
	logs := journal.Logs{Link: t.link, Pipeline: p.name}
	if !t.isShared() {
		logs.Folder = t.State
	}
	return logs
}

func (t *term) work(ctx context.Context) error {
	// The journals keep the context in which they were claimed.
	claiming, stopClaiming := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { stopClaiming(nil) })
	journals, err := t.claimAll(claiming, stopClaiming)
	if err != nil {
		return err
	}

	var caughtUp sync.WaitGroup
	var opened []*served
	var names []string
	for _, p := range t.pipelines {
		own, err := t.reopen(ctx, p, journals[p])
		if err != nil {
			return err
		}
		opened = append(opened, own)
		names = append(names, p.name)
	}
	if err := t.folder.NoteServed(names); err != nil {
		return err
	}

	for _, own := range opened {
		caughtUp.Add(1)
		if err := own.start(ctx, caughtUp.Done); err != nil {
			return err
		}
	}

	t.term.Store(t)
	if t.standby.Swap(nil) != nil {
		t.say("Taking over.")
	}
	if t.outage.Swap(nil) != nil {
		t.say("The journal can be written again.")
	}
	t.changes.announce()

	awaitAtMost(ctx, &caughtUp, readyPatience)
	if err := t.becomeReady(t.link.URL()); err != nil {
		return err
	}
	shrinkMemory()

	select {
	case <-ctx.Done():
		return nil
	case <-t.link.Failed().Done():
		return context.Cause(t.link.Failed())
	case <-t.drain:
		return t.finish(ctx, opened)
	}
}

// shrinkMemory is for the end of a recovery, which reads far more than it keeps. From then on nearly all of the heap is
// history that stays, so the collector needs little room to spare.
func shrinkMemory() {
	const sparePercent = 15
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(sparePercent)
	}
	debug.FreeOSMemory()
}

func awaitAtMost(ctx context.Context, group *sync.WaitGroup, patience time.Duration) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()

	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(patience):
	}
}

// claimAll stands by for as long as another serve has any of the pipelines.
func (t *term) claimAll(ctx context.Context, stopWaiting func(cause error)) (map[*pipeline]*journal.Journal, error) {
	journals := map[*pipeline]*journal.Journal{}
	for _, p := range t.byName() {
		j, err := t.store.Claim(ctx, p.name, func(owner string) {
			text := "standing by for " + owner + ", which serves " + p.name
			if t.standby.Swap(&text) == nil {
				t.say("This serve is %s.", text)
			}
			if err := t.becomeReady(""); err != nil {
				stopWaiting(err)
			}
			if t.isDraining() {
				stopWaiting(errDrained)
			}
		})
		if err != nil {
			return nil, errors.Join(context.Cause(ctx), err)
		}
		journals[p] = j
	}
	return journals, nil
}

// finish starts nothing more, and waits for the commands that run and for the alerts that they bring.
func (t *term) finish(ctx context.Context, opened []*served) error {
	running := 0
	for _, own := range opened {
		if err := own.stop(); err != nil {
			return err
		}
		running += own.driver.Running()
	}
	if running > 0 {
		t.say("Starting nothing more, and waiting for %s. Another Ctrl-C kills %s.",
			words.Count(running, "command"), words.Pick(running, "it", "them"))
	}

	isBusy := func(own *served) bool {
		_, hasAlert := own.driver.NextAlert()
		return hasAlert || own.driver.Running() > 0
	}
	for {
		changed := t.changes.await()
		if !slices.ContainsFunc(opened, isBusy) {
			return errDrained
		}

		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
	}
}

// hasListeners reports whether anyone else can be connected to the server.
func (t *term) hasListeners() bool { return t.link.URL() != "" }

func (t *term) signalWorkers(p *pipeline) {
	p.worker.Wake()
	if !t.runsCommands() {
		worker.Signal(t.link, p.name)
	}
}
