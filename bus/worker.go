package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
)

// silence is how long a worker stays with a run that it no longer hears of.
const silence = 10 * time.Second

// Prepare turns a run's brief into its work: a simulation's tasks, or else a sweep's jobs.
type Prepare func(brief []byte) (*Simulation, *Sweep, error)

// Work takes the tasks and jobs of every run on a shared server, until ctx ends. Programs call it through scenarios.Work.
func Work(ctx context.Context, options Options, prepare Prepare) (err error) {
	if !options.shared() || options.Workers < 0 {
		return errors.New("a worker needs a server to take work from, and at least one worker of its own")
	}
	if prepare == nil {
		return errors.New("a worker needs a Prepare, which turns a brief into work")
	}

	c := newClient(options)
	if err := c.dial("hatbus worker"); err != nil {
		c.close()
		return err
	}
	var serving sync.WaitGroup
	defer func() {
		// Runs hand back their messages as they end, which takes a server that answers.
		defer time.AfterFunc(requestTimeout, c.close).Stop()
		serving.Wait()
		c.close()
	}()
	ctx, end := c.watch(ctx)
	defer end(&err)
	offers, err := c.conn.SubscribeSync(offerSubject)
	if err == nil {
		err = c.checkJetStream(ctx)
	}
	if err != nil {
		return err
	}
	c.notify("Waiting for work from %s.", c.address)

	// Each run has a timer that ends it, and that each of its offers sets back.
	var runs sync.Map
	for {
		msg, err := offers.NextMsgWithContext(ctx)
		if ctx.Err() != nil {
			return context.Cause(c.failed)
		}
		var o offer
		// Another protocol may have given the other fields another form.
		if err != nil || json.Unmarshal(msg.Data, &o) != nil && o.Protocol == protocol || o.ID == "" {
			continue
		}
		if timer, known := runs.Load(o.ID); known && o.Ended {
			timer.(*time.Timer).Reset(0)
		} else if known {
			timer.(*time.Timer).Reset(silence)
		} else if !o.Ended {
			ctx, cancel := context.WithCancel(ctx)
			runs.Store(o.ID, time.AfterFunc(silence, cancel))
			serving.Go(func() {
				defer runs.Delete(o.ID)
				l := &participant{client: c, id: o.ID, run: o.Run, stream: o.Stream, earlier: o.Earlier, sharing: o.Sharing, outside: true}
				defer l.close(cancel)
				l.serveRun(ctx, &o, prepare)
			})
		}
	}
}

// serveRun works for one run, or says why it will not, and returns when that has ended.
func (l *participant) serveRun(ctx context.Context, o *offer, prepare Prepare) {
	var refused error
	if o.Protocol != protocol {
		refused = fmt.Errorf("the run speaks version %d of the protocol and the worker version %d: use one release of hatbus for both", o.Protocol, protocol)
	} else if err := l.fetchBrief(ctx, o); err != nil {
		refused = fmt.Errorf("its scenario cannot be fetched: %w", err)
	} else {
		refused = l.takeUp(ctx, o.Brief, prepare)
	}
	if refused != nil && ctx.Err() != nil {
		return // the run has ended meanwhile
	}
	if refused != nil {
		l.notify("Refused the run %s: %v.", o.ID, refused)
		_ = l.conn.Publish(l.private("refusal"), []byte(refused.Error())) // the worker has said it too
		<-ctx.Done()
		return
	}
	l.notify("Joined the run %s.", o.Run)
	<-ctx.Done()
	l.notify("Left the run %s, after %d of its jobs.", o.Run, l.answered.Load())
}

func (l *participant) fetchBrief(ctx context.Context, o *offer) error {
	if o.Bucket == "" {
		return nil
	}

	return l.persist(ctx, func(try context.Context) error {
		bucket, err := l.js.ObjectStore(try, o.Bucket)
		if err != nil {
			return err
		}

		// A large scenario takes longer than one request may.
		fetching, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		o.Brief, err = bucket.GetBytes(fetching, o.ID)
		return err
	})
}

func (l *participant) takeUp(ctx context.Context, brief []byte, prepare Prepare) error {
	sim, sweep, err := prepare(brief)
	switch {
	case err != nil:
		return err
	case sweep != nil && sweep.Simulate != nil:
		l.sim = &Simulation{}
		return l.startJobs(ctx, sweep)
	case sim != nil && sim.Worker != nil:
		l.sim = sim
		return l.startTasks(ctx)
	}
	return errors.New("its brief was turned into neither tasks nor a sweep")
}
