package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// protocol goes up whenever a worker of an earlier release could misread a brief or an event, or answer otherwise.
	// An offer's protocol and id, and a refusal, never change their form, so that any worker can refuse any run.
	protocol = 3

	offerSubject  = "_HATBUS.offer"
	offerInterval = 500 * time.Millisecond
	// refusalSubject is the private subject on which a worker says why it will not take part.
	refusalSubject = "refusal"

	// maxInlineBrief is the size of the largest brief that travels in an offer. A larger one is in an object store.
	maxInlineBrief = minPayload / 2
	// briefMaxAge is when a brief in an object store expires. A live run stores it again before that.
	briefMaxAge = 5 * maxAge
	// maxBriefChunk is the size of the messages in which an object store keeps a brief, if the server allows it.
	maxBriefChunk = 128 << 10
)

// offer tells workers of a run. It is repeated while the run lasts, so that a worker can join at any time.
type offer struct {
	Protocol int    `json:"protocol"`
	RunID    string `json:"id"`
	RunName  string `json:"run"`
	Stream   string `json:"stream"`

	// Brief is the run's brief, unless Bucket names the object store that has it.
	Brief  []byte `json:"brief,omitempty"`
	Bucket string `json:"bucket,omitempty"`

	// Ended is set on the last offer of a run.
	Ended bool `json:"ended,omitempty"`

	// StartSequence and TasksShareConsumer are the participant's fields of those names.
	StartSequence      uint64 `json:"earlier,omitempty"`
	TasksShareConsumer bool   `json:"sharing,omitempty"`
}

// startOffers offers the run to remote workers until ctx ends.
func (p *participant) startOffers(ctx context.Context) error {
	brief, err := p.sim.Brief()
	if err != nil {
		return fmt.Errorf("describe the run for its workers: %w", err)
	}

	o := &offer{
		Protocol:           protocol,
		RunID:              p.runID,
		RunName:            p.runName,
		Stream:             p.stream,
		StartSequence:      p.startSequence,
		TasksShareConsumer: p.tasksShareConsumer,
	}
	if len(brief) <= maxInlineBrief {
		o.Brief = brief
	} else {
		o.Bucket = p.stream
		if err := p.keepBriefStored(ctx, brief); err != nil {
			return fmt.Errorf("cannot put the scenario in the object store: %w", err)
		}
	}

	onRefusal := func(msg *nats.Msg) { p.notify("A worker refuses the run: %.300s", msg.Data) }
	if err := p.subscribe(refusalSubject, onRefusal); err != nil {
		return err
	}

	p.goroutines.Go(func() {
		p.sendOffer(o)
		repeat(ctx, offerInterval, func() { p.sendOffer(o) })

		o.Ended = true
		p.sendOffer(o)
	})
	return nil
}

// sendOffer may lose an offer: another one follows, and a worker leaves a run that it no longer hears of.
func (p *participant) sendOffer(o *offer) {
	if err := p.sendJSON(offerSubject, "", o); isFatalToPublish(err) {
		p.fail(fmt.Errorf("the run cannot be offered to workers: %w", err))
	}
}

// keepBriefStored puts a brief in a bucket that has the stream's name, and sees that it stays there until ctx ends.
func (p *participant) keepBriefStored(ctx context.Context, brief []byte) error {
	if err := p.storeBrief(ctx, brief); err != nil {
		return err
	}

	p.goroutines.Go(func() {
		repeat(ctx, ackWait, func() {
			err := p.storeBrief(ctx, brief)
			if err != nil && ctx.Err() == nil {
				p.log.Warn("workers that join now may not find the scenario", zap.Error(err))
			}
		})

		// On a shared server, the end of the lease removes the bucket.
		if p.lease == nil {
			_ = p.js.DeleteObjectStore(context.WithoutCancel(ctx), p.stream) // it ends with the server anyway
		}
	})
	return nil
}

// storeBrief puts a brief in its bucket, unless it is there and far from expiring.
func (p *participant) storeBrief(ctx context.Context, brief []byte) error {
	// The object has the run's ID for its name, or a worker that is late would take the brief of the next run.
	chunkSize := min(maxBriefChunk, p.conn.MaxPayload()-headerRoom)
	object := jetstream.ObjectMeta{Name: p.runID, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunkSize)}}

	return p.retry(ctx, func(tryCtx context.Context) error {
		bucket, err := p.js.ObjectStore(tryCtx, p.stream)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			bucket, err = p.js.CreateObjectStore(tryCtx, p.bucketConfig(len(brief)))
		}
		if err != nil {
			return err
		}

		stored, err := bucket.GetInfo(tryCtx, object.Name)
		if err == nil && time.Since(stored.ModTime) < briefMaxAge/2 {
			return nil
		}

		// A large brief takes longer than one request may.
		putCtx, cancel := context.WithTimeout(ctx, maxOutage)
		defer cancel()
		_, err = bucket.Put(putCtx, object, bytes.NewReader(brief))
		return err
	})
}

func (p *participant) bucketConfig(briefSize int) jetstream.ObjectStoreConfig {
	config := jetstream.ObjectStoreConfig{
		Bucket:      p.stream,
		Description: "The scenario of a hatbus run, for its workers",
		TTL:         briefMaxAge,
		Storage:     jetstream.MemoryStorage,
	}
	if p.lease != nil {
		config.Storage = jetstream.FileStorage
		config.Replicas = p.lease.config.Replicas
		// An account may demand a size. While the brief is stored again, the bucket holds it twice.
		config.MaxBytes = int64(3*briefSize + minPayload)
	}
	return config
}

// fetchBrief returns the brief of an offer, from the offer itself or from its bucket.
func (c *client) fetchBrief(ctx context.Context, o *offer) ([]byte, error) {
	if o.Bucket == "" {
		return o.Brief, nil
	}

	var brief []byte
	err := c.retry(ctx, func(tryCtx context.Context) error {
		bucket, err := c.js.ObjectStore(tryCtx, o.Bucket)
		if err != nil {
			return err
		}

		// A large brief takes longer than one request may.
		getCtx, cancel := context.WithTimeout(ctx, maxOutage)
		defer cancel()
		brief, err = bucket.GetBytes(getCtx, o.RunID)
		return err
	})
	return brief, err
}
