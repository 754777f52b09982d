package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	queueName    = "HATBUS_SYNC"
	queueSubject = "hatbus.sync.source.batch"
	// headerBatch numbers the batches from 1.
	headerBatch = "Hatbus-Batch"
	maxBatch    = 256 << 10
	// queueWindow is how many batches may be unread. The stream has room for those whose acknowledgements are on their way too.
	queueWindow = 16
	queueBound  = 4 * queueWindow * maxBatch
)

// Queue carries the rows of a sync, over an embedded server that opens no port.
type Queue struct {
	*client
	server *embedded
}

// OpenQueue starts a server in this process.
func OpenQueue(log *zap.Logger) (q *Queue, err error) {
	q = &Queue{client: newClient(Options{Log: log})}
	if q.server, err = startServer(Options{}, q.log); err != nil {
		return nil, err
	}
	if err := q.connectInside(q.server); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

// Close stops the server.
func (q *Queue) Close() error {
	q.close()
	return q.server.stop()
}

// Carry runs a producer and a sink, and gives the sink the producer's bytes once and in order, or else an error.
// They travel in numbered batches through a work queue, which refuses a batch rather than drop one, and which lasts for this call.
func (q *Queue) Carry(ctx context.Context, produce func(context.Context, io.Writer) error, sink func(context.Context, io.Reader) error) error {
	stream, err := q.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: queueName, Description: "The rows of a sync, on their way from its source to its target", Subjects: []string{queueSubject},
		Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage, MaxBytes: queueBound, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return fmt.Errorf("create the stream %s: %w", queueName, err)
	}
	defer func() { _ = q.js.DeleteStream(context.WithoutCancel(ctx), queueName) }() // if it stays, the next call says so
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "sink", Description: "Stages and merges the rows", AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Hour,
	})
	if err != nil {
		return fmt.Errorf("create the sink's consumer: %w", err)
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(4 * queueWindow))
	if err != nil {
		return fmt.Errorf("start the sink's consumer: %w", err)
	}
	defer messages.Stop()

	// The sink's context outlives the producer's failure, so that it can roll back in peace when its input ends.
	flow, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(flow, messages.Stop)()
	window := make(chan struct{}, queueWindow)
	var producing sync.WaitGroup
	producing.Go(func() {
		if err := produce(flow, &batchWriter{ctx: flow, js: q.js, window: window}); err != nil {
			stop(err)
		}
	})
	err = sink(ctx, &batchReader{window: window, next: func() (jetstream.Msg, error) { return messages.Next() }})
	if err != nil {
		stop(err)
		err = context.Cause(flow)
	}
	producing.Wait()
	return err
}

type batchWriter struct {
	ctx    context.Context
	js     jetstream.JetStream
	window chan<- struct{}
	sent   uint64
}

func (w *batchWriter) Write(data []byte) (int, error) {
	for batch := range slices.Chunk(data, maxBatch) {
		select {
		case w.window <- struct{}{}:
		case <-w.ctx.Done():
			return 0, w.ctx.Err()
		}
		w.sent++
		msg := &nats.Msg{Subject: queueSubject, Data: batch, Header: nats.Header{headerBatch: {strconv.FormatUint(w.sent, 10)}}}
		if _, err := w.js.PublishMsg(w.ctx, msg); err != nil {
			return 0, fmt.Errorf("publish batch %d: %w", w.sent, err)
		}
	}
	return len(data), nil
}

// batchReader drops a batch that comes again, and fails on a gap.
type batchReader struct {
	next   func() (jetstream.Msg, error)
	window <-chan struct{}
	taken  uint64
	rest   []byte
}

func (r *batchReader) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		msg, err := r.next()
		if err == nil {
			err = msg.Ack()
		}
		if err != nil {
			return 0, fmt.Errorf("receive batch %d: %w", r.taken+1, err)
		}
		switch number, _ := strconv.ParseUint(msg.Headers().Get(headerBatch), 10, 64); {
		case number > r.taken+1:
			return 0, fmt.Errorf("batch %d came where %d was due, so nothing was written: run again", number, r.taken+1)
		case number == r.taken+1:
			r.taken, r.rest = number, msg.Data()
			<-r.window
		}
	}
	size := copy(into, r.rest)
	r.rest = r.rest[size:]
	return size, nil
}
