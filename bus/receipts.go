package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// receiptPrefix and an event's ID are the private subject on which the stream replies to that event's publish.
const receiptPrefix = "receipt."

// receipt says that the stream has stored an event, or one part of it, under a sequence number.
type receipt struct {
	event    uint64
	sequence uint64
}

// receiveReceipts passes the stream's receipts on to the clock. It fails the run if the stream keeps refusing events.
func (p *publisher) receiveReceipts(ctx context.Context) error {
	prefix := p.privateSubject(receiptPrefix)
	// refusingSince is when the stream began to refuse events, or zero if it took the last one.
	var refusingSince time.Time

	return p.subscribe(receiptPrefix+"*", func(msg *nats.Msg) {
		var reply struct {
			Error    *jetstream.APIError `json:"error"`
			Sequence uint64              `json:"seq"`
		}
		if err := json.Unmarshal(msg.Data, &reply); err != nil {
			return // no stream took the message, and repair will see to that
		}

		if reply.Error != nil {
			if refusingSince.IsZero() {
				refusingSince = time.Now()
			}
			// On a shared server, repair publishes the event again until the error's retry time is over.
			if p.lease == nil || time.Since(refusingSince) >= retryTime(reply.Error) {
				p.fail(fmt.Errorf("the stream refused an event: %w", withAdvice(reply.Error)))
			}
			return
		}
		refusingSince = time.Time{}

		id := parseNumber(strings.TrimPrefix(msg.Subject, prefix))
		select {
		case p.receipts <- receipt{event: id, sequence: reply.Sequence}:
		case <-ctx.Done():
		}
	})
}

func (p *publisher) onReceipt(r receipt) {
	p.quietChecks = 0

	f := p.flightOf(r.event)
	if f == nil {
		return
	}
	if f.sequence == 0 {
		f.sequence = r.sequence
	}

	f.missingReceipts--
	if f.missingReceipts == 0 {
		f.needsReceipt = false
	}
}
