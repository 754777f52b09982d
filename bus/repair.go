package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stallCheck is how long a run on a shared server goes without an answer before it looks for what was lost.
const stallCheck = time.Second

// longQuiet is after how many of those the user is told.
const longQuiet = 10

// hearReceipts passes on what the stream says of each publish: where it put the event, or why it never will.
func (p *publisher) hearReceipts(ctx context.Context) error {
	prefix := p.private("receipt.")
	// refusedSince is when the stream began to refuse events, or is zero if it took the last.
	var refusedSince time.Time
	_, err := p.keep(p.conn.Subscribe(prefix+"*", func(msg *nats.Msg) {
		var receipt struct {
			Error *jetstream.APIError `json:"error"`
			Seq   uint64              `json:"seq"`
		}
		if json.Unmarshal(msg.Data, &receipt) != nil {
			return // no stream has answered
		}
		a := answer{stored: receipt.Seq}
		a.event, _ = strconv.ParseUint(strings.TrimPrefix(msg.Subject, prefix), 10, 64) // the clock waits on no event 0
		if receipt.Error != nil {
			if refusedSince.IsZero() {
				refusedSince = time.Now()
			}
			// On a shared server, repair publishes the event again for as long as there is hope.
			if p.lease == nil || time.Since(refusedSince) >= patienceWith(receipt.Error) {
				p.fail(fmt.Errorf("the stream refused an event: %w", advise(receipt.Error)))
			}
			return
		}

		refusedSince = time.Time{}
		select {
		case p.answers <- a:
		case <-ctx.Done():
		}
	}))
	return err
}

// repair brings back what a shared server has lost. The window is the truth, and the stream only carries it.
// What the stream still has is left to its consumers, which deliver it again by themselves.
func (p *publisher) repair(ctx context.Context) error {
	var info *jetstream.StreamInfo
	if err := p.persist(ctx, func(ctx context.Context) (err error) {
		if info, err = p.lease.restore(ctx); err != nil || info.State.Consumers == len(p.consumers) {
			return err
		}
		for _, config := range p.consumers {
			if _, err = p.js.Consumer(ctx, p.stream, config.Durable); errors.Is(err, jetstream.ErrConsumerNotFound) {
				_, err = p.js.CreateConsumer(ctx, p.stream, config)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	// A server that has restarted may have given a lost message's place to another.
	reconnects := p.conn.Stats().Reconnects
	restarted := reconnects != p.reconnects
	p.reconnects = reconnects
	for i := range p.window {
		f := &p.window[i]
		if f.awaited != 0 && (restarted || f.receipts > 0 || f.stored < info.State.FirstSeq || f.stored > info.State.LastSeq) {
			if err := p.transmit(f); err != nil {
				return err
			}
		}
	}
	return nil
}
