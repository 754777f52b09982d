package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// stallCheckInterval is how often the clock checks whether answers have stopped coming.
	stallCheckInterval = time.Second
	// checksBeforeNotice is after how many checks without an answer the user is told that no worker is there.
	checksBeforeNotice = 10
)

// onStallCheck starts a repair on a shared server, if nothing has come for a whole interval.
func (p *publisher) onStallCheck(ctx context.Context) error {
	p.quietChecks++
	if p.quietChecks == checksBeforeNotice && p.options.Workers < 0 {
		p.notify("No worker has answered for %v. Still waiting for one.", checksBeforeNotice*stallCheckInterval)
	}

	// The first check may come just after an answer.
	isStalled := p.quietChecks > 1 && len(p.answers) == 0 && len(p.receipts) == 0
	if !isStalled || p.lease == nil {
		return nil
	}
	return p.repair(ctx)
}

// repair brings back what a shared server has lost: the stream, its consumers and the events in flight.
// An event that the stream still has is left alone, since its consumers deliver it again by themselves.
func (p *publisher) repair(ctx context.Context) error {
	var state jetstream.StreamState
	err := p.retry(ctx, func(ctx context.Context) error {
		info, err := p.lease.restoreStream(ctx)
		if err != nil {
			return err
		}

		state = info.State
		if state.Consumers == len(p.consumers) {
			return nil
		}
		return p.restoreConsumers(ctx)
	})
	if err != nil {
		return err
	}

	// A server that has restarted may have given a lost message's sequence number to another message.
	reconnects := p.conn.Stats().Reconnects
	mayHaveRestarted := reconnects != p.reconnects
	p.reconnects = reconnects

	for i := range p.window {
		f := &p.window[i]
		isStored := !mayHaveRestarted && f.missingReceipts <= 0 &&
			f.sequence >= state.FirstSeq && f.sequence <= state.LastSeq
		if isStored || f.isDone() {
			continue
		}

		if err := p.transmit(f); err != nil {
			return err
		}
	}
	return nil
}

// restoreConsumers creates again those consumers of the run that the server lacks.
func (p *publisher) restoreConsumers(ctx context.Context) error {
	for _, config := range p.consumers {
		_, err := p.js.Consumer(ctx, p.stream, config.Durable)
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			_, err = p.js.CreateConsumer(ctx, p.stream, config)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
