package bus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// maxTaskConsumers is up to how many tasks each has a consumer of its own.
	// With those of the roles, they are the 1,000 that a server allows a stream by default.
	maxTaskConsumers = 1000 - roleCount
	// allTasksConsumer takes every task of a run that has more. No task's consumer can have this name.
	allTasksConsumer = "tasks%"
	// maxConsumerName is well within the 255 bytes that a server allows.
	maxConsumerName = 192
	// taskPrefetch is how many messages a worker takes at a time. It is low, since they all wait if the worker stalls.
	taskPrefetch = 16
)

// createTaskConsumers gives each task a consumer or, if the server does not allow so many, one to all of them.
func (p *participant) createTaskConsumers(ctx context.Context) error {
	if len(p.sim.busTasks()) <= maxTaskConsumers {
		err := p.createConsumerForEachTask(ctx)
		if !errors.Is(err, jetstream.ErrMaximumConsumersLimit) {
			return err
		}

		// The roles' consumers were created first, and stay.
		for _, config := range p.consumers[roleCount:] {
			if err := p.deleteConsumer(ctx, config.Durable); err != nil {
				return err
			}
		}
		p.consumers = p.consumers[:roleCount]
	}

	p.tasksShareConsumer = true
	return p.createConsumer(ctx, jetstream.ConsumerConfig{
		Durable:       allTasksConsumer,
		Description:   "Runs every task",
		FilterSubject: subject("*", event.Task, "*"),
	})
}

func (p *participant) createConsumerForEachTask(ctx context.Context) error {
	for task, name := range p.sim.busTasks() {
		if slices.Index(p.sim.Tasks, name) < task {
			continue
		}

		err := p.createConsumer(ctx, jetstream.ConsumerConfig{
			Durable:       taskConsumer(name),
			Description:   fmt.Sprintf("Runs the task %.200q", name),
			FilterSubject: subject("*", event.Task, words.Token(name)),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// taskConsumer returns the name of a task's own consumer, which is usually the task's name, escaped.
// A task that has a role's name, or a very long one, gets a name that ends in %, as no escaped name does.
func taskConsumer(task string) string {
	for _, role := range roles {
		if strings.EqualFold(role.name, task) {
			return task + "%"
		}
	}

	name := words.Token(task)
	if len(name) > maxConsumerName {
		return fmt.Sprintf("%.128s-%.12x%%", name, sha256.Sum256([]byte(task)))
	}
	return name
}

// startTaskWorkers starts the workers of this process. They share nothing with the clock but the bus.
func (p *participant) startTaskWorkers(ctx context.Context) error {
	if p.tasksShareConsumer {
		return p.startWorkersOfAnyTask(ctx)
	}

	for task, name := range p.sim.busTasks() {
		for range cmp.Or(p.options.Workers, 1) {
			read, err := p.newReader(ctx)
			if err != nil {
				return err
			}

			step := p.sim.Worker(task, read)
			p.consume(ctx, taskConsumer(name), taskPrefetch, p.workerHandler(ctx, step))
		}
	}
	return nil
}

func (p *participant) startWorkersOfAnyTask(ctx context.Context) error {
	// Simulation.Worker need not be safe to call from several goroutines.
	var lock sync.Mutex
	newStep := func(task int, read event.Reader) event.Step {
		lock.Lock()
		defer lock.Unlock()
		return p.sim.Worker(task, read)
	}

	for range cmp.Or(p.options.Workers, runtime.GOMAXPROCS(0)) {
		read, err := p.newReader(ctx)
		if err != nil {
			return err
		}

		// A worker makes a task's step when it first meets that task.
		steps := map[int]event.Step{}
		stepAnyTask := func(e *event.Event, out []event.Event) ([]event.Event, error) {
			task := int(e.Of)
			if task < 0 || task >= len(p.sim.Tasks) {
				return nil, fmt.Errorf("the run has no task number %d", task)
			}
			if steps[task] == nil {
				steps[task] = newStep(task, read)
			}
			return steps[task](e, out)
		}
		p.consume(ctx, allTasksConsumer, taskPrefetch, p.workerHandler(ctx, stepAnyTask))
	}
	return nil
}
