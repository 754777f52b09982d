package bus

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	fastjson "github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// participant is one process's part in one run: that of the clock's process, or that of a remote worker.
type participant struct {
	*client
	sim *Simulation
	// remote is set in a worker's process, and not in the clock's.
	remote bool

	// runName is the run's name in the stream's subjects. It is for people, and another server may use it again.
	runName string
	// runID is the run's name in all other subjects, and in message IDs. No other run has it.
	runID  string
	stream string
	// startSequence is where the stream stood before the run. The messages up to it belong to earlier runs.
	startSequence uint64
	// tasksShareConsumer is set if all tasks have one consumer, and not one each.
	tasksShareConsumer bool

	// lease is set in the clock's process, on a shared server.
	lease *lease
	// consumers are those that this process has created.
	consumers []jetstream.ConsumerConfig
	// results is set if the tasks are a Go program's own code.
	results *resultCache
	// answered counts the answers that the workers of this process have sent.
	answered atomic.Int64

	// goroutines and subscriptions are what leave ends.
	goroutines    sync.WaitGroup
	subscriptions []*nats.Subscription
}

// leave ends this process's part in the run. cancel must end the context under which its goroutines were started.
func (p *participant) leave(cancel context.CancelFunc) {
	cancel()
	p.goroutines.Wait()

	for _, subscription := range p.subscriptions {
		_ = subscription.Unsubscribe() // it fails only on a closed connection, which has no subscriptions
	}
}

// privateSubject returns a subject of this run that no stream takes. A stream would store a request, and reply to it.
func (p *participant) privateSubject(name string) string {
	return "_HATBUS." + p.runID + "." + name
}

// subscribe hands the messages on a private subject to a handler, until the process leaves the run.
func (p *participant) subscribe(name string, handle nats.MsgHandler) error {
	subscription, err := p.conn.Subscribe(p.privateSubject(name), handle)
	if err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}

	p.subscriptions = append(p.subscriptions, subscription)
	return nil
}

// send publishes a message outside the stream, in parts if it is too large for the server.
func (p *participant) send(msg *nats.Msg) error {
	parts := []*nats.Msg{msg}
	if !fits(msg, p.conn.MaxPayload()) {
		parts = split(msg, p.conn.MaxPayload(), rand.Text())
	}

	for _, part := range parts {
		if err := p.conn.PublishMsg(part); err != nil {
			return fmt.Errorf("publish to %s: %w", msg.Subject, err)
		}
	}
	return nil
}

func (p *participant) sendJSON(subject, replyTo string, value any) error {
	data, err := fastjson.Marshal(value, classicForm)
	if err != nil {
		return err
	}
	return p.send(&nats.Msg{Subject: subject, Reply: replyTo, Data: data})
}
