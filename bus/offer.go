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
	// protocol changes whenever a worker of an earlier release could misread a brief or an event, or answer otherwise.
	// An offer's protocol and id, and a refusal, never change their form.
	protocol = 2

	offerSubject = "_HATBUS.offer"
	offerEvery   = 500 * time.Millisecond
	// A brief larger than maxInline goes to the object store, where it expires after briefLifetime and is put again.
	maxInline     = minPayload / 2
	briefLifetime = 5 * lifetime
)

// offer tells workers of a run, for as long as it lasts. They take its jobs from its consumers, so no one keeps a list of them.
type offer struct {
	Protocol int    `json:"protocol"`
	ID       string `json:"id"`
	Run      string `json:"run"`
	Stream   string `json:"stream"`
	// Brief is empty if it is in the bucket.
	Brief  []byte `json:"brief,omitempty"`
	Bucket string `json:"bucket,omitempty"`
	Ended  bool   `json:"ended,omitempty"`
	// Earlier and Sharing are as in link.
	Earlier uint64 `json:"earlier,omitempty"`
	Sharing bool   `json:"sharing,omitempty"`
}

func (l *participant) offer(ctx context.Context) error {
	brief, err := l.sim.Brief()
	if err != nil {
		return fmt.Errorf("describe the run for its workers: %w", err)
	}
	o := offer{Protocol: protocol, ID: l.id, Run: l.run, Stream: l.stream, Brief: brief, Earlier: l.earlier, Sharing: l.sharing}
	if len(brief) > maxInline {
		o.Brief, o.Bucket = nil, l.stream
		if err := l.keepBrief(ctx, brief); err != nil {
			return fmt.Errorf("cannot put the scenario in the object store: %w", err)
		}
	}
	if _, err := l.keep(l.conn.Subscribe(l.private("refusal"), func(msg *nats.Msg) { l.notify("A worker refuses the run: %.300s", msg.Data) })); err != nil {
		return err
	}
	l.busy.Go(func() {
		for alive := true; !o.Ended; alive = pause(ctx, offerEvery) {
			o.Ended = !alive
			// After any other failure another offer follows, and a worker gives up a run that it no longer hears of.
			if err := l.sendJSON(offerSubject, "", o); lasting(err) {
				l.fail(fmt.Errorf("the run cannot be offered to workers: %w", err))
			}
		}
	})
	return nil
}

// keepBrief stores a brief in a bucket that is named as the stream is, and sees that it stays there.
func (l *participant) keepBrief(ctx context.Context, brief []byte) error {
	config := jetstream.ObjectStoreConfig{Bucket: l.stream, Description: "The scenario of a hatbus run, for its workers", TTL: briefLifetime, Storage: jetstream.MemoryStorage}
	if l.lease != nil {
		config.Storage, config.Replicas, config.MaxBytes = jetstream.FileStorage, l.lease.config.Replicas, int64(3*len(brief)+minPayload)
	}
	// The name is the run's own, or a worker that is late would take the next run's.
	meta := jetstream.ObjectMeta{Name: l.id, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(128<<10, l.conn.MaxPayload()-headerRoom))}}
	put := func(try context.Context) error {
		bucket, err := l.js.ObjectStore(try, config.Bucket)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			bucket, err = l.js.CreateObjectStore(try, config)
		}
		if err != nil {
			return err
		}
		if info, err := bucket.GetInfo(try, meta.Name); err == nil && time.Since(info.ModTime) < briefLifetime/2 {
			return nil
		}
		sending, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, err = bucket.Put(sending, meta, bytes.NewReader(brief))
		return err
	}
	if err := l.persist(ctx, put); err != nil {
		return err
	}
	l.busy.Go(func() {
		for pause(ctx, ackWait) {
			if err := l.persist(ctx, put); err != nil && ctx.Err() == nil {
				l.log.Warn("workers that join now may not find the scenario", zap.Error(err))
			}
		}
		if l.lease == nil {
			_ = l.js.DeleteObjectStore(context.WithoutCancel(ctx), config.Bucket) // it ends with the server anyway
		}
	})
	return nil
}
