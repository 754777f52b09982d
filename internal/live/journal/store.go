package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus"
)

const (
	journalStream = "HATBUS_JOURNAL"
	logStream     = "HATBUS_LOGS"

	recordPrefix = "_HATBUS.journal.of."
	pulsePrefix  = "_HATBUS.journal.pulse."
	logPrefix    = "_HATBUS.log."

	// replicas is how many servers of a cluster hold each stream.
	replicas = 3
	// LeastPayload is the max_payload that a server needs for a real pipeline.
	LeastPayload = 512 << 10
)

// ErrReplaced says that another serve has taken over, so that this one must stop.
var ErrReplaced = errors.New("another serve has taken over, since this one had stalled or lost its server")

// Options say who writes.
type Options struct {
	// Owner names this process, and no other before or after it. It is one token of a subject.
	Owner string
	// Lease is how long its pulse may stand still before another takes over.
	Lease time.Duration
	// Folder is where an embedded server keeps the streams. It is empty for a shared one.
	Folder string
	// Notify takes sentences for the user.
	Notify func(string)
}

// Store is the two streams.
type Store struct {
	options Options
	link    *bus.Link
	records jetstream.Stream

	pulseMutex sync.Mutex
	pulseAt    uint64
	// pulseSentAt is when the last pulse was sent that has been acknowledged.
	pulseSentAt atomic.Pointer[time.Time]
}

// Open makes the streams if they are not there.
func Open(ctx context.Context, link *bus.Link, options Options) (*Store, error) {
	s := &Store{options: options, link: link}
	conn := link.JetStream().Conn()
	if conn.MaxPayload() < LeastPayload {
		return nil, fmt.Errorf("%s has a max_payload of %d bytes, and serve needs %d: raise it in the server's "+
			"configuration", link.URL(), conn.MaxPayload(), LeastPayload)
	}

	records := jetstream.StreamConfig{
		Name:        journalStream,
		Description: "What hatbus serve has learned and decided",
		Subjects:    []string{recordPrefix + "*", pulsePrefix + "*"},
		AllowRollup: true,
		// A journal that dropped its oldest records could not be read.
		Discard: jetstream.DiscardNew,
	}
	logs := jetstream.StreamConfig{
		Name:        logStream,
		Description: "What the commands of hatbus serve have printed",
		Subjects:    []string{logPrefix + ">"},
	}

	if options.Folder != "" {
		logs.PersistMode = jetstream.AsyncPersistMode
	} else if conn.ConnectedClusterName() != "" {
		records.Replicas = replicas
		logs.Replicas = replicas
	}

	var err error
	if s.records, err = s.stream(ctx, &records); err != nil {
		return nil, err
	}
	_, err = s.stream(ctx, &logs)
	return s, err
}

// OpenToRead returns a store that is only read, or nil if there is no journal. The folder is as in Options.
func OpenToRead(ctx context.Context, link *bus.Link, folder string) (*Store, error) {
	s := &Store{link: link, options: Options{Folder: folder}}
	err := link.Retry(ctx, func(ctx context.Context) (err error) {
		s.records, err = link.JetStream().Stream(ctx, journalStream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		return err
	})
	if s.records == nil {
		return nil, err
	}
	return s, err
}

// stream leaves one that is there as it is, since its operator may have placed or limited it.
func (s *Store) stream(ctx context.Context, config *jetstream.StreamConfig) (stream jetstream.Stream, err error) {
	js := s.link.JetStream()
	err = s.link.Retry(ctx, func(ctx context.Context) error {
		stream, err = js.Stream(ctx, config.Name)
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}

		// With a new stream, serve would take all that waits for done.
		if config.Name == journalStream && holdsRecords(s.options.Folder) {
			return fmt.Errorf("the journal in %s is damaged: restore the state folder from a backup, "+
				"or give --state another to start anew", s.options.Folder)
		}
		stream, err = js.CreateStream(ctx, *config)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the stream %s: %w", config.Name, err)
	}
	return stream, nil
}

// holdsRecords reports whether an embedded server's folder has any, whether or not the server could load them.
func holdsRecords(folder string) bool {
	if folder == "" {
		return false
	}

	blocks, _ := os.ReadDir(filepath.Join(folder, "jetstream", "$G", "streams", journalStream, "msgs"))
	return slices.ContainsFunc(blocks, func(block fs.DirEntry) bool {
		info, err := block.Info()
		return err == nil && filepath.Ext(block.Name()) == ".blk" && info.Size() > 0
	})
}

// last returns the last message of a subject, or nil if it has none.
func (s *Store) last(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	return get(ctx, s.link, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.records.GetLastMsgForSubject(ctx, subject)
	})
}

// next returns the first message of a subject after a sequence, or nil if there is none.
func next(
	ctx context.Context, link *bus.Link, stream jetstream.Stream, subject string, after uint64,
) (*jetstream.RawStreamMsg, error) {
	return get(ctx, link, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject))
	})
}

func get(
	ctx context.Context, link *bus.Link, request func(context.Context) (*jetstream.RawStreamMsg, error),
) (msg *jetstream.RawStreamMsg, err error) {
	err = link.Retry(ctx, func(ctx context.Context) error {
		msg, err = request(ctx)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return msg, err
}

// errOvertaken says that a subject has a message that the writer did not expect.
var errOvertaken = errors.New("someone else has written to it")

// append writes a message if its subject ends at the sequence expected, and returns its own.
// It may try more than once, and knows its own message by headerWrite.
func (s *Store) append(ctx context.Context, msg *nats.Msg, expected uint64) (sequence uint64, err error) {
	if err := checkRoom(s.options.Folder, len(msg.Data)+journalReserve); err != nil {
		return 0, err
	}
	write := fmt.Sprint(s.options.Owner, " ", expected)
	msg.Header.Set(headerWrite, write)

	isOvertaken := false
	err = s.link.Retry(ctx, func(ctx context.Context) error {
		ack, err := s.link.JetStream().PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(expected))
		if err == nil {
			sequence = ack.Sequence
		}
		if !isWrongSequence(err) {
			return err
		}

		last, lastErr := s.records.GetLastMsgForSubject(ctx, msg.Subject)
		switch {
		case lastErr != nil:
			return lastErr
		case last.Sequence <= expected:
			// A cluster also refuses while another write to the subject is on its way.
			return context.DeadlineExceeded
		case last.Header.Get(headerWrite) == write:
			sequence = last.Sequence
		default:
			isOvertaken = true
		}
		return nil
	})

	if isOvertaken {
		return 0, errOvertaken
	}
	return sequence, err
}

func isWrongSequence(err error) bool {
	// A cluster may give the second code, which leaves out the sequence.
	const wrongSequenceInCluster = 10164

	apiErr, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (apiErr.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		apiErr.ErrorCode == wrongSequenceInCluster)
}
