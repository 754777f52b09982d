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

const (
	// batchConsumer is the consumer from which all workers take the jobs of a batch. No task's can have this name.
	batchConsumer = "sweep%"
	// jobsAheadPerWorker is how far jobs in memory may run ahead of the oldest, so that a slow one idles no worker.
	jobsAheadPerWorker = 16
)

// Sweep is a batch of simulations, such as one scenario under many seeds. It has nothing to do with the trigger of
// that name. The batch is cut into jobs, and a worker plays the simulations of a job in memory.
// Programs make one through the method Sweep of scenarios.Scenario.
type Sweep struct {
	// Name is the run's name in its subjects.
	Name string
	// Count is the number of simulations, and Batch how many of them one job holds.
	Count, Batch int
	// Workers is how many jobs run at once. With 0, one runs on each core.
	Workers int

	// Simulate plays count simulations, from the number first on, and returns their results.
	// Several goroutines call it, and it may be called twice for one job.
	Simulate func(ctx context.Context, first, count int) ([]byte, error)
	// Collect gets the results of each job once, in order.
	Collect func(first int, results []byte) error
	// Brief, if set, describes the batch so that a worker in another process can take part.
	Brief func() ([]byte, error)
}

func (s *Sweep) check() error {
	if s == nil || s.Simulate == nil || s.Collect == nil {
		return errors.New("a Sweep needs Simulate and Collect")
	}
	if s.Count < 0 || s.Batch < 1 || s.Workers < 0 {
		return fmt.Errorf("a Sweep has Count %d, Batch %d and Workers %d: "+
			"none can be negative, and Batch must be 1 or more", s.Count, s.Batch, s.Workers)
	}
	return nil
}

// workerCount returns how many jobs run at once.
func (s *Sweep) workerCount() int {
	return min(cmp.Or(s.Workers, runtime.GOMAXPROCS(0)), maxWorkers)
}

// jobSize returns how many simulations the job that starts at first has. Only the last job can be short.
func (s *Sweep) jobSize(first int) int { return min(s.Batch, s.Count-first) }

// Sweep runs a batch of simulations. The workers take its jobs from one durable consumer.
func (b *Bus) Sweep(ctx context.Context, s *Sweep) error {
	if err := s.check(); err != nil {
		return err
	}

	start := func(ctx context.Context, p *publisher) error {
		err := p.createConsumer(ctx, jetstream.ConsumerConfig{
			Durable:       batchConsumer,
			Description:   "Runs batches of simulations",
			FilterSubject: subject("*", event.Batch, ""),
		})
		if err != nil {
			return err
		}

		p.startBatchWorkers(ctx, s)
		return nil
	}
	play := func(ctx context.Context, p *publisher) error { return p.publishJobs(ctx, s) }
	return b.host(ctx, &Simulation{Name: s.Name, Brief: s.Brief}, start, play)
}

// publishJobs delivers all jobs of a batch as one round, and collects their results.
func (p *publisher) publishJobs(ctx context.Context, s *Sweep) error {
	var jobs []event.Event
	for first := 0; first < s.Count; first += s.Batch {
		jobs = append(jobs, event.Event{
			ID:     uint64(len(jobs) + 1),
			Kind:   event.Batch,
			Period: -1,
			Body:   &event.Share{First: first, Count: s.jobSize(first)},
		})
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	collect := func(answers []event.Event) {
		for _, e := range answers {
			if ctx.Err() != nil {
				return
			}

			share := e.Body.(*event.Share)
			if err := s.Collect(share.First, share.Results); err != nil {
				cancel(err)
			}
		}
	}

	err := p.deliver(ctx, jobs, collect)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// startBatchWorkers starts the workers of this process. Each answers a job with the same event, plus its results.
func (p *participant) startBatchWorkers(ctx context.Context, s *Sweep) {
	step := func(e *event.Event, out []event.Event) ([]event.Event, error) {
		share := e.Body.(*event.Share)
		results, err := s.Simulate(ctx, share.First, share.Count)
		if err != nil {
			return nil, err
		}

		share.Results = results
		return append(out, *e), nil
	}

	for range cmp.Or(p.options.Workers, s.workerCount()) {
		p.consume(ctx, batchConsumer, 1, p.workerHandler(ctx, step))
	}
}

// memoryJob is one job of SweepInMemory. Its results and err can be read once done is closed.
type memoryJob struct {
	first   int
	results []byte
	err     error
	done    chan struct{}
}

// SweepInMemory runs a batch of simulations on goroutines, with no broker.
func SweepInMemory(ctx context.Context, s *Sweep) error {
	if err := s.check(); err != nil {
		return err
	}

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Each job goes to both channels: to the first for a worker, and to the second to be collected in order.
	toRun := make(chan *memoryJob)
	toCollect := make(chan *memoryJob, jobsAheadPerWorker*s.workerCount())
	running.Go(func() { s.queueJobs(ctx, toRun, toCollect) })

	for range s.workerCount() {
		running.Go(func() {
			for job := range toRun {
				job.results, job.err = s.Simulate(ctx, job.first, s.jobSize(job.first))
				close(job.done)
			}
		})
	}

	for job := range toCollect {
		<-job.done
		if job.err != nil {
			return job.err
		}
		if err := s.Collect(job.first, job.results); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// queueJobs sends each job to both channels until ctx ends, and then closes them.
func (s *Sweep) queueJobs(ctx context.Context, toRun, toCollect chan<- *memoryJob) {
	defer close(toRun)
	defer close(toCollect)

	for first := 0; first < s.Count && ctx.Err() == nil; first += s.Batch {
		job := &memoryJob{first: first, done: make(chan struct{})}
		select {
		case toCollect <- job:
			toRun <- job
		case <-ctx.Done():
		}
	}
}
