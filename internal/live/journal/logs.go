package journal

// This file keeps what commands print. Each attempt has a subject, under those of its pipeline and its last period.

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// logPatience is how long a piece of a log may take to be stored.
	logPatience = 3 * time.Second
	// logPage is about how much one read returns.
	logPage = 256 << 10
)

// Logs are those of one pipeline.
type Logs struct {
	Link     *bus.Link
	Pipeline string
	// Folder is as in Options.
	Folder string
}

func (l Logs) prefixOf(period string) string {
	return logPrefix + words.Token(l.Pipeline) + "." + words.Token(period) + "."
}

// Write adds a piece to an attempt's log.
func (l Logs) Write(period string, attempt uint64, text []byte) error {
	if err := checkRoom(l.Folder, logReserve); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(context.Background(), logPatience)
	defer cancel()
	_, err := l.Link.JetStream().Publish(ctx, fmt.Sprint(l.prefixOf(period), attempt), text)
	return err
}

// Read returns the next part of an attempt's log after a position, and the position after that. The first is 0.
func (l Logs) Read(ctx context.Context, period string, attempt, after uint64) (text []byte, end uint64, err error) {
	stream, err := l.Link.JetStream().Stream(ctx, logStream)
	if err != nil {
		return nil, 0, err
	}

	for len(text) < logPage {
		msg, err := next(ctx, l.Link, stream, fmt.Sprint(l.prefixOf(period), attempt), after)
		if msg == nil {
			return text, after, err
		}
		text = append(text, msg.Data...)
		after = msg.Sequence
	}
	return text, after, nil
}

// Drop removes the logs of a period.
func (l Logs) Drop(ctx context.Context, period string) error {
	stream, err := l.Link.JetStream().Stream(ctx, logStream)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(l.prefixOf(period)+"*"))
}
