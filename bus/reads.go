package bus

// A worker reads its sources and the outputs of other tasks by request and reply.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	fastjson "github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/hatbus/hatbus/bus/event"
)

// The producer and the sink answer queries on these private subjects.
const (
	readSource = "read.source"
	readSink   = "read.sink"
)

// readTimeout is how long a worker waits for a reply, or for its next part.
// After that it leaves the task to be delivered again.
const readTimeout = 3 * time.Second

// errNoReply means that the bus failed a read. It is no failure of the task.
var errNoReply = errors.New("a read got no reply")

// readRequest is a worker's query.
type readRequest struct {
	// Number counts the worker's queries. The reply repeats it.
	Number uint64      `json:"number"`
	Query  event.Query `json:"query"`
}

// readReply is the answer to a readRequest, or the text of an error.
type readReply struct {
	Number uint64       `json:"number"`
	Answer event.Answer `json:"answer"`
	Error  string       `json:"error,omitempty"`
}

// serveReads answers the workers' queries on one private subject.
func (p *participant) serveReads(name string, read event.Reader) error {
	return p.subscribe(name, func(msg *nats.Msg) {
		err := p.sendJSON(msg.Reply, "", answerRead(read, msg.Data))
		if isFatalToPublish(err) {
			p.fail(fmt.Errorf("a worker's read cannot be answered: %w", err))
		} else if err != nil {
			p.log.Info("a read was not answered, and will be asked again", zap.Error(err))
		}
	})
}

func answerRead(read event.Reader, data []byte) *readReply {
	var request readRequest
	if err := fastjson.Unmarshal(data, &request); err != nil {
		return &readReply{Number: request.Number, Error: err.Error()}
	}

	found, err := read(request.Query)
	if err != nil {
		return &readReply{Number: request.Number, Error: err.Error()}
	}
	return &readReply{Number: request.Number, Answer: found}
}

// busReader sends the queries of one worker, one at a time.
type busReader struct {
	*participant
	replies *nats.Subscription
	parts   joiner
	// asked is the number of the latest query.
	asked uint64
}

// newReader returns the Reader of one worker. Its reads fail once ctx has ended.
func (p *participant) newReader(ctx context.Context) (event.Reader, error) {
	replies, err := p.conn.SubscribeSync(p.privateSubject("reply." + rand.Text()))
	if err != nil {
		return nil, fmt.Errorf("subscribe: %w", err)
	}
	p.subscriptions = append(p.subscriptions, replies)

	r := &busReader{participant: p, replies: replies, parts: joiner{}}
	return func(q event.Query) (event.Answer, error) { return r.read(ctx, q) }, nil
}

func (r *busReader) read(ctx context.Context, q event.Query) (event.Answer, error) {
	to := readSource
	if q.ToSink() {
		to = readSink
	}

	r.asked++
	err := r.sendJSON(r.privateSubject(to), r.replies.Subject, &readRequest{Number: r.asked, Query: q})
	if isFatalToPublish(err) {
		return event.Answer{}, err
	}
	if err != nil {
		return event.Answer{}, fmt.Errorf("%w: %w", errNoReply, err)
	}

	reply, err := r.awaitReply(ctx)
	if err != nil {
		return event.Answer{}, err
	}
	if reply.Error != "" {
		return event.Answer{}, errors.New(reply.Error)
	}
	return reply.Answer, nil
}

// awaitReply returns the reply to the latest query. It skips late replies to queries that timed out.
func (r *busReader) awaitReply(ctx context.Context) (*readReply, error) {
	for {
		waitCtx, cancel := context.WithTimeout(ctx, readTimeout)
		msg, err := r.replies.NextMsgWithContext(waitCtx)
		cancel()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errNoReply, err)
		}

		data, isWhole := r.parts.join(msg.Header, msg.Data)
		if !isWhole {
			continue
		}

		var reply readReply
		if err := fastjson.Unmarshal(data, &reply); err != nil {
			return nil, fmt.Errorf("read a reply: %w", err)
		}
		if reply.Number == r.asked {
			return &reply, nil
		}
	}
}
