package journal

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	headerVersion = "Hatbus-Version"
	// headerWrite has the writer's name and the sequence that it expected.
	headerWrite = "Hatbus-Write"
	// headerBase is the position before the latest whole snapshot. A journal that has none yet lacks it.
	headerBase = "Hatbus-Base"
	// headerPart is as in "2/3". A message that lacks it is an epoch, and no part of a record.
	headerPart     = "Hatbus-Part"
	headerEncoding = "Content-Encoding"

	// A record is compressed if it is longer than compressFrom, and then cut into parts.
	compressFrom = 16 << 10
	partSize     = LeastPayload - 4<<10
)

// Journal is one pipeline's. Only Records may be called at the same time as its other methods.
type Journal struct {
	// ctx ends with the link's use.
	ctx     context.Context
	store   *Store
	subject string

	position uint64
	// foundAt is the position at which it was found, before any claim.
	foundAt uint64
	// base is as headerBase is written.
	base string

	// Epoch is the position at which it was claimed. AliveAt is when its last writer was last known to be alive.
	Epoch   uint64
	AliveAt calendar.Time
}

// Find returns a pipeline's journal as it is now, to be read. It is empty if the pipeline has never been served.
func (s *Store) Find(ctx context.Context, name string) (j *Journal, owner string, err error) {
	j = &Journal{ctx: ctx, store: s, subject: recordPrefix + words.Token(name)}
	last, err := s.last(ctx, j.subject)
	if err != nil {
		return nil, "", err
	}
	if last == nil {
		err = j.checkMark(name)
		return j, "", err
	}

	if version, _ := strconv.Atoi(last.Header.Get(headerVersion)); version != live.Version {
		return nil, "", fmt.Errorf("the journal of %s has version %d, and this hatbus reads version %d: upgrade hatbus",
			name, version, live.Version)
	}
	j.position = last.Sequence
	j.foundAt = last.Sequence
	j.base = last.Header.Get(headerBase)
	owner, _, _ = strings.Cut(last.Header.Get(headerWrite), " ")
	err = j.checkMark(name)
	return j, owner, err
}

// Claim makes this process the writer of a pipeline's journal. It waits for as long as another serve is, and tells
// onWait that one's name.
func (s *Store) Claim(ctx context.Context, name string, onWait func(owner string)) (*Journal, error) {
	for {
		j, owner, err := s.Find(ctx, name)
		if err != nil {
			return nil, err
		}

		if owner != "" && owner != s.options.Owner {
			j.AliveAt, err = s.outlive(ctx, owner, func() { onWait(owner) })
		}
		if err == nil {
			err = j.write(nats.NewMsg(j.subject))
		}
		if !errors.Is(err, ErrReplaced) {
			j.Epoch = j.position
			return j, err
		}
	}
}

// Position returns the sequence of the last message.
func (j *Journal) Position() uint64 { return j.position }

// Append implements live.Journal.
func (j *Journal) Append(record []byte, isSnapshot bool) error {
	before := j.position
	isCompressed := len(record) > compressFrom
	if isCompressed {
		record = compress(record)
	}

	parts := (len(record) + partSize - 1) / partSize
	for part := 1; part <= parts; part++ {
		msg := nats.NewMsg(j.subject)
		msg.Data = record[(part-1)*partSize : min(part*partSize, len(record))]
		msg.Header.Set(headerPart, fmt.Sprintf("%d/%d", part, parts))
		if isCompressed {
			msg.Header.Set(headerEncoding, "gzip")
		}

		if isSnapshot && part == parts {
			j.base = strconv.FormatUint(before, 10)
		}
		if err := j.write(msg); err != nil {
			return err
		}
	}
	return nil
}

func compress(data []byte) []byte {
	var compressed bytes.Buffer

	// Neither a valid level nor a buffer can fail.
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return compressed.Bytes()
}

func (j *Journal) write(msg *nats.Msg) error {
	msg.Header.Set(headerVersion, strconv.Itoa(live.Version))
	if j.base != "" {
		msg.Header.Set(headerBase, j.base)
	}

	sequence, err := j.store.append(j.ctx, msg, j.position)
	if errors.Is(err, errOvertaken) {
		return ErrReplaced
	}
	if err != nil {
		return fmt.Errorf("write to the journal: %w", err)
	}
	j.position = sequence
	j.writeMark()
	return nil
}

// Trim implements live.Journal. What it fails to drop goes with the next.
func (j *Journal) Trim(upTo uint64) {
	_ = j.store.records.Purge(j.ctx, jetstream.WithPurgeSubject(j.subject), jetstream.WithPurgeSequence(upTo+1))
}

// Recover returns the pipeline as the journal had it when it was found, or nil if it has never been served.
func (j *Journal) Recover() (*live.Pipeline, error) {
	if j.base == "" {
		return nil, nil
	}

	after, err := strconv.ParseUint(j.base, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("the journal is damaged: %w", err)
	}
	p, err := live.Recover(j.Records(j.ctx, after, j.foundAt))
	if p == nil && err == nil {
		err = errors.New("the journal is damaged: its last snapshot is gone")
	}
	return p, err
}

// Records yields the records that lie between two positions. It leaves out one whose writer died half way, and fails
// if a message is missing.
func (j *Journal) Records(ctx context.Context, after, upTo uint64) live.Records {
	return func(yield func([]byte, error) bool) {
		var record []byte

		for after < upTo {
			msg, err := next(ctx, j.store.link, j.store.records, j.subject, after)
			if err == nil && (msg == nil || !strings.HasSuffix(msg.Header.Get(headerWrite), fmt.Sprint(" ", after))) {
				err = fmt.Errorf("the journal is damaged: the message after %d is gone", after)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			after = msg.Sequence

			part, parts, isPart := strings.Cut(msg.Header.Get(headerPart), "/")
			if part == "1" {
				record = nil
			}
			record = append(record, msg.Data...)
			if isPart && part == parts && !yield(unpack(record, msg.Header)) {
				return
			}
		}
	}
}

func unpack(record []byte, header nats.Header) ([]byte, error) {
	if header.Get(headerEncoding) == "" {
		return record, nil
	}

	reader, err := gzip.NewReader(bytes.NewReader(record))
	if err != nil {
		return nil, fmt.Errorf("the journal is damaged: %w", err)
	}
	return io.ReadAll(reader)
}
