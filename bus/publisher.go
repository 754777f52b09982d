package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/hatbus/hatbus/bus/event"
)

// The window bounds what is published from the oldest unanswered event on. A
// full stream drops its oldest messages, and one dropped before it is answered
// would stop the clock for ever.
const (
	windowEvents = 512
	windowBytes  = streamBound / 8
	maxEventSize = streamBound / 2
)

// publisher is the clock's side of the bus. Nothing else writes to the stream.
type publisher struct {
	*participant
	answers chan answer
	tasks   []string
	turns   [roleCount]uint64
	paced   event.Time

	// window holds the events in flight, oldest first, and bytes is their size.
	window []flight
	bytes  int
	// owed holds the acknowledgements that are still to be sent. They follow the
	// next round's events, so that they share a write and delay nothing.
	owed []string

	// On a shared server, and with no worker of its own, stalls ticks. quiet counts the ticks since the last answer.
	stalls     <-chan time.Time
	quiet      int
	reconnects uint64
}

type flight struct {
	id  uint64
	msg *nats.Msg
	// stored is its place in the stream, and receipts counts its parts that the stream has yet to confirm.
	stored   uint64
	receipts int
	// awaited has a bit for each slot that is still to be answered. The three roles have a slot each; a worker has the first.
	// An event that no one consumes awaits the stream's receipt.
	awaited uint8
	answers [roleCount][]event.Event
}

const awaitReceipt = 1 << roleCount

func slot(consumer int) int {
	if consumer >= roleCount {
		return 0
	}
	return consumer
}

func newPublisher(l *participant) *publisher {
	p := &publisher{participant: l, answers: make(chan answer, windowEvents), paced: l.sim.Begin}
	if l.sim.Brief == nil {
		l.results = &results{}
	}
	for _, task := range l.sim.Tasks {
		p.tasks = append(p.tasks, escape(task))
	}
	if l.lease != nil || l.options.Workers < 0 {
		p.stalls = time.Tick(stallCheck)
	}
	return p
}

func (p *publisher) round(ctx context.Context) deliverFunc {
	return func(events []event.Event, schedule func([]event.Event)) error {
		if err := p.pace(ctx, events[0].At); err != nil {
			return err
		}
		for len(events) > 0 || len(p.window) > 0 {
			var err error
			switch {
			case len(p.window) > 0 && p.window[0].awaited == 0:
				for _, answered := range p.window[0].answers {
					schedule(answered)
				}
				p.bytes, p.window = p.bytes-len(p.window[0].msg.Data), p.window[1:]
			case len(events) > 0 && len(p.window) < windowEvents && p.bytes < windowBytes:
				err, events = p.publish(&events[0]), events[1:]
			default:
				err = p.await(ctx)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *publisher) pace(ctx context.Context, now event.Time) error {
	if p.options.Pace == 0 || now == p.paced {
		return nil
	}
	p.paced = now
	err := p.acknowledge()
	pause(ctx, p.options.Pace)
	return err
}

func (p *publisher) acknowledge() error {
	for _, subject := range p.owed {
		if err := p.conn.Publish(subject, nil); lasting(err) {
			return fmt.Errorf("acknowledge an event: %w", err)
		}
	}
	p.owed = p.owed[:0]
	return nil
}

func (p *publisher) publish(e *event.Event) error {
	data, err := encode(e, p.sim)
	if err != nil {
		return err
	}
	if len(data) > maxEventSize {
		return fmt.Errorf("one %s event has %d MiB, and the bus takes %d: run with --in-memory", e.Kind.Traits().Subject, len(data)>>20, maxEventSize>>20)
	}
	sent := flight{id: e.ID}
	var turns [roleCount]uint64
	for consumer := range consumersOf(e) {
		if sent.awaited |= 1 << slot(consumer); consumer < roleCount {
			p.turns[consumer]++
			turns[consumer] = p.turns[consumer]
		}
	}
	if sent.awaited == 0 {
		sent.awaited = awaitReceipt
	}

	id, task := strconv.FormatUint(e.ID, 10), ""
	if e.Kind.Traits().OfTask {
		task = p.tasks[e.Of]
	}
	msg := &nats.Msg{Subject: subject(p.run, e.Kind, task), Data: data, Header: nats.Header{
		nats.MsgIdHdr: {p.id + "." + id},
		headerEvent:   {id},
	}}
	if turns != [roleCount]uint64{} {
		msg.Header.Set(headerTurn, fmt.Sprintf("%d,%d,%d", turns[0], turns[1], turns[2]))
	}
	if entry := p.log.Check(zap.DebugLevel, "event"); entry != nil {
		entry.Write(zap.Uint64("id", e.ID), zap.Stringer("at", e.At), zap.String("subject", msg.Subject))
	}
	// The stream's receipt only matters where it may refuse or lose an event, which it does not in memory, and where no consumer answers.
	if p.lease != nil || p.options.Store != "" || sent.awaited == awaitReceipt {
		msg.Reply = p.private("receipt." + id)
	}
	if e.Kind.Traits().To == event.Worker && !fits(msg, p.conn.MaxPayload()) {
		// Its parts would go to different workers.
		return fmt.Errorf("one %s event is larger than the server's max_payload: raise that, or run with --in-memory", e.Kind.Traits().Subject)
	}
	sent.msg = msg
	p.window, p.bytes = append(p.window, sent), p.bytes+len(data)
	return p.transmit(&p.window[len(p.window)-1])
}

func (p *publisher) transmit(f *flight) error {
	parts := split(f.msg, p.conn.MaxPayload(), func() string { return f.msg.Header.Get(headerEvent) })
	f.stored, f.receipts = 0, len(parts)
	for _, part := range parts {
		if err := p.conn.PublishMsg(part); lasting(err) {
			return fmt.Errorf("publish to %s: %w", part.Subject, err)
		}
	}
	return nil
}

// lasting reports whether a publish has failed for a reason other than a server that is away for now.
func lasting(err error) bool {
	_, broken := errors.AsType[*net.OpError](err)
	return err != nil && !broken && !errors.Is(err, nats.ErrReconnectBufExceeded)
}

// await takes in one answer. It has no time-out: a paused consumer holds the run until it is resumed.
func (p *publisher) await(ctx context.Context) error {
	if err := p.acknowledge(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("stopped at event %d: %w", p.window[0].id, ctx.Err())
	case <-p.stalls:
		if p.quiet++; p.quiet == longQuiet && p.options.Workers < 0 {
			p.notify("No worker has answered for %v. Still waiting for one.", longQuiet*stallCheck)
		}
		if p.quiet == 1 || len(p.answers) > 0 || p.lease == nil {
			return nil
		}
		return p.repair(ctx)
	case a := <-p.answers:
		if p.quiet = 0; a.ack != "" {
			p.owed = append(p.owed, a.ack)
		}
		place, slot := a.event-p.window[0].id, slot(a.consumer)
		if place >= uint64(len(p.window)) {
			return nil // it is about a repeat
		}
		switch f := &p.window[place]; {
		case a.stored > 0:
			if f.stored, f.receipts = cmp.Or(f.stored, a.stored), f.receipts-1; f.receipts == 0 {
				f.awaited &^= awaitReceipt
			}
		case f.awaited&(1<<slot) != 0:
			f.answers[slot], f.awaited = a.events, f.awaited&^(1<<slot)
			return a.err
		}
		return nil
	}
}
