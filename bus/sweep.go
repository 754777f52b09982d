package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

// Sweep is many simulations, which workers take in batches and step in memory.
type Sweep struct {
	Name string
	// Count is the number of simulations, Batch how many a job holds, and Workers how many jobs run at once.
	// With Workers 0, one runs on each core.
	Count, Batch, Workers int
	// Simulate returns the results of a job. It is called from several goroutines, and may be called twice for one job.
	Simulate func(ctx context.Context, first, count int) ([]byte, error)
	// Collect gets the results of each job once, in order.
	Collect func(first int, results []byte) error
	// Brief is as a simulation's.
	Brief func() ([]byte, error)
}

// check refuses a sweep that could not be run.
func (s *Sweep) check() error {
	switch {
	case s == nil || s.Simulate == nil || s.Collect == nil:
		return errors.New("a sweep needs Simulate and Collect")
	case s.Count < 0 || s.Batch < 1 || s.Workers < 0:
		return fmt.Errorf("a sweep has Count %d, Batch %d and Workers %d: none can be negative, and Batch must be 1 or more",
			s.Count, s.Batch, s.Workers)
	}
	return nil
}

// workers returns how many jobs run at once.
func (s *Sweep) workers() int { return min(cmp.Or(s.Workers, runtime.GOMAXPROCS(0)), maxWorkers) }

// Sweep hands the jobs to the workers through a durable consumer that they share.
func (b *Bus) Sweep(ctx context.Context, s *Sweep) error {
	if err := s.check(); err != nil {
		return err
	}

	return b.host(ctx, &Simulation{Name: s.Name, Brief: s.Brief}, func(ctx context.Context, p *publisher) error {
		return p.startJobs(ctx, s)
	}, func(ctx context.Context, p *publisher) error {
		var jobs []event.Event
		for first := 0; first < s.Count; first += s.Batch {
			share := &event.Share{First: first, Count: min(s.Batch, s.Count-first)}
			jobs = append(jobs, event.Event{ID: uint64(len(jobs) + 1), Kind: event.Batch, Period: -1, Body: share})
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		err := p.round(ctx)(jobs, func(answered []event.Event) {
			for i := 0; i < len(answered) && ctx.Err() == nil; i++ {
				share := answered[i].Body.(*event.Share)
				if err := s.Collect(share.First, share.Results); err != nil {
					cancel(err)
				}
			}
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	})
}

func (l *participant) startJobs(ctx context.Context, s *Sweep) error {
	config := jetstream.ConsumerConfig{Durable: "sweep%", Description: "Runs batches of simulations", FilterSubject: subject("*", event.Batch, "")}
	if err := l.createConsumer(ctx, config); err != nil {
		return err
	}
	work := l.work(ctx, func(e *event.Event, out []event.Event) (_ []event.Event, err error) {
		share := e.Body.(*event.Share)
		share.Results, err = s.Simulate(ctx, share.First, share.Count)
		return append(out, *e), err
	})
	for range cmp.Or(l.options.Workers, s.workers()) {
		l.consume(ctx, config.Durable, 1, work)
	}
	return nil
}

// SweepInMemory runs the jobs with no broker.
func SweepInMemory(ctx context.Context, s *Sweep) error {
	if err := s.check(); err != nil {
		return err
	}

	type outcome struct {
		results []byte
		err     error
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Jobs may run a little ahead of the oldest, so that a slow one leaves no worker idle.
	pending := make(chan chan outcome, 16*s.workers())
	slots := make(chan struct{}, s.workers())
	running.Go(func() {
		defer close(pending)
		for first := 0; first < s.Count; first += s.Batch {
			done := make(chan outcome, 1)
			select {
			case pending <- done:
			case <-ctx.Done():
				return
			}
			slots <- struct{}{}
			running.Go(func() {
				results, err := s.Simulate(ctx, first, min(s.Batch, s.Count-first))
				done <- outcome{results, err}
				<-slots
			})
		}
	})
	first := 0
	for done := range pending {
		o := <-done
		if o.err == nil {
			o.err = s.Collect(first, o.results)
		}
		if first += s.Batch; o.err != nil {
			return o.err
		}
	}
	return ctx.Err()
}
