package bus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

const (
	// maxOwnConsumers is up to how many tasks each has a consumer of its own.
	// With the roles' they are the 1,000 that a server allows a stream by default.
	maxOwnConsumers = 1000 - roleCount
	// sharedConsumer takes all tasks of a run that has more. No escaped name ends in %.
	sharedConsumer = "tasks%"
	// maxConsumerName is well within the 255 bytes that a server allows.
	maxConsumerName = 192
	// taskBatch is how many messages a worker takes at a time. They are few, since they wait for it if it stalls.
	taskBatch = 16
)

// startTasks starts the workers of the tasks. They share nothing with the clock but the bus.
func (l *participant) startTasks(ctx context.Context) error {
	if !l.outside {
		if err := l.declareTasks(ctx); err != nil {
			return err
		}
	}
	if l.sharing {
		return l.startSharedWorkers(ctx)
	}

	for task, name := range l.sim.Tasks {
		for range cmp.Or(l.options.Workers, 1) {
			read, err := l.reader(ctx)
			if err != nil {
				return err
			}
			l.consume(ctx, consumerName(name), taskBatch, l.work(ctx, l.sim.Worker(task, read)))
		}
	}
	return nil
}

// declareTasks gives each task a consumer or, if they are too many for that, one to all of them.
func (l *participant) declareTasks(ctx context.Context) error {
	if len(l.sim.Tasks) <= maxOwnConsumers {
		err := l.declareEachTask(ctx)
		if !errors.Is(err, jetstream.ErrMaximumConsumersLimit) {
			return err
		}
		if err := l.withdraw(ctx, roleCount); err != nil {
			return err
		}
	}

	l.sharing = true
	return l.createConsumer(ctx, jetstream.ConsumerConfig{
		Durable:       sharedConsumer,
		Description:   "Runs every task",
		FilterSubject: subject("*", event.Task, "*"),
	})
}

func (l *participant) declareEachTask(ctx context.Context) error {
	for _, name := range l.sim.Tasks {
		err := l.createConsumer(ctx, jetstream.ConsumerConfig{
			Durable:       consumerName(name),
			Description:   fmt.Sprintf("Runs the task %.200q", name),
			FilterSubject: subject("*", event.Task, escape(name)),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// startSharedWorkers starts workers that each take any task.
func (l *participant) startSharedWorkers(ctx context.Context) error {
	// A simulation need not make its steps from several goroutines at once.
	var making sync.Mutex
	for range cmp.Or(l.options.Workers, runtime.GOMAXPROCS(0)) {
		read, err := l.reader(ctx)
		if err != nil {
			return err
		}

		steps := map[int32]event.Step{}
		anyTask := func(e *event.Event, out []event.Event) ([]event.Event, error) {
			if e.Of < 0 || int(e.Of) >= len(l.sim.Tasks) {
				return nil, fmt.Errorf("the run has no task number %d", e.Of)
			}
			if steps[e.Of] == nil {
				making.Lock()
				steps[e.Of] = l.sim.Worker(int(e.Of), read)
				making.Unlock()
			}
			return steps[e.Of](e, out)
		}
		l.consume(ctx, sharedConsumer, taskBatch, l.work(ctx, anyTask))
	}
	return nil
}

// consumerName returns the name of a task's own consumer: the task's, escaped. No escaped name ends in %,
// so that mark keeps a task that is called like a role off that role's consumer, and a shortened name off any task's.
func consumerName(task string) string {
	for _, role := range roles {
		if strings.EqualFold(role.name, task) {
			return task + "%"
		}
	}

	name := escape(task)
	if len(name) > maxConsumerName {
		return fmt.Sprintf("%.128s-%.12x%%", name, sha256.Sum256([]byte(task)))
	}
	return name
}
