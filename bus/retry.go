package bus

// No error of the server is dropped. One that is known to pass, as when a cluster chooses a leader, is retried for a
// minute. A refusal ends the run at once. Any other is retried for a few seconds, and then ends the run in its own words.

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// interruptions are the client's errors that come of a server that is away or busy.
var interruptions = []error{
	context.DeadlineExceeded, context.Canceled,
	nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded, nats.ErrDisconnected,
	nats.ErrConnectionReconnecting, nats.ErrConnectionClosed,
	jetstream.ErrNoHeartbeat, jetstream.ErrConsumerLeadershipChanged, jetstream.ErrServerShutdown,
	jetstream.ErrConnectionClosed, jetstream.ErrNoStreamResponse,
	// A server that has restarted with an empty disk lacks these until the run has made them again.
	jetstream.ErrBucketNotFound, jetstream.ErrObjectNotFound,
}

// interruptionCodes are the server's errors of that kind. Its file errors.json lists them all.
var interruptionCodes = []jetstream.ErrorCode{
	10004, // incomplete results
	10005, // no suitable peers for placement
	10007, // the cluster is not assigned to this server
	10008, // the system is temporarily unavailable
	10009, // this server is not the leader
	10014, // consumer not found
	10039, // not enabled for the account, as while a server starts
	10041, // an error of Raft
	10059, // stream not found
	10076, // not enabled, as while a server stops
	10118, // the stream is offline
	10119, // the consumer is offline
	10158, // a message with this ID is in process
	10167, // too many requests
}

// invalidStream is the code of a configuration that the server will not take. Its status is 500 all the same.
const invalidStream jetstream.ErrorCode = 10052

func isAPIError(err error) bool {
	_, ok := errors.AsType[*jetstream.APIError](err)
	return ok
}

// isInterruption reports whether an error is known to pass.
func isInterruption(err error) bool {
	if cause, ok := errors.AsType[*jetstream.APIError](err); ok {
		// A stream that is changing its leader answers a publish with a status alone.
		return slices.Contains(interruptionCodes, cause.ErrorCode) || cause.Code == 503 && cause.ErrorCode == 0
	}

	_, broken := errors.AsType[*net.OpError](err)
	// A consumer has room for only so many waiting requests, and the workers that made those do the work.
	crowded := mentions(err, "Exceeded MaxWaiting", "Requests Pending", "Interest Expired")
	return broken || crowded || slices.ContainsFunc(interruptions, func(known error) bool { return errors.Is(err, known) })
}

// isRefusal reports whether an error is known not to pass.
func isRefusal(err error) bool {
	cause, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return errors.Is(err, jetstream.ErrConsumerMultipleFilterSubjectsNotSupported) || errors.Is(err, nats.ErrMaxPayload)
	}
	return isOutOfRoom(err) || !isInterruption(err) && (cause.Code/100 == 4 || cause.ErrorCode == invalidStream)
}

func isOutOfRoom(err error) bool {
	return mentions(err, "insufficient", "resource limits", "maximum", "no space")
}

// mentions reports whether an error's text has one of some phrases. The server gives many causes no code of their own.
func mentions(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// patienceWith returns for how long a request that fails in this way is worth trying again.
func patienceWith(err error) time.Duration {
	switch {
	case isRefusal(err):
		return 0
	case isInterruption(err):
		return patience
	}
	return requestTimeout
}

// advise adds the next step to an error that ends the run.
func advise(err error) error {
	switch {
	case errors.Is(err, jetstream.ErrConsumerMultipleFilterSubjectsNotSupported):
		return fmt.Errorf("the server that runs JetStream is too old (%w): upgrade it to NATS 2.10 or later", err)
	case mentions(err, "maximum consumers", "number of streams"):
		return fmt.Errorf("the account is at a limit (%w): a run needs up to two streams, and at least four consumers", err)
	case mentions(err, "maximum allowed", "max bytes"):
		return fmt.Errorf("the account is at a limit (%w): a run needs a stream of %d MiB, and messages up to max_payload", err, streamBound>>20)
	case isOutOfRoom(err):
		return fmt.Errorf("the server is out of storage, or the account at a limit (%w): a run needs a stream of %d MiB on disk", err, streamBound>>20)
	case mentions(err, "overlap"):
		return fmt.Errorf("another stream on the server takes the subjects under hatbus (%w): use another server or account", err)
	}
	return fmt.Errorf("%w; check the server's log and its limits", err)
}

// persist tries a request to JetStream until it works, is refused, or has failed for too long.
func (c *client) persist(ctx context.Context, request func(context.Context) error) error {
	if !c.options.shared() {
		return request(ctx)
	}

	started := time.Now()
	// oddSince is when the errors stopped being interruptions.
	oddSince := started
	told := false
	for {
		try, cancel := context.WithTimeout(ctx, requestTimeout)
		err := request(try)
		cancel()

		waited := time.Since(started)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case isInterruption(err) && !isRefusal(err):
			oddSince = time.Now()
		case time.Since(oddSince) >= patienceWith(err):
			return advise(err)
		}

		if waited > patience {
			return fmt.Errorf("JetStream at %s has not worked for %v (%w): check the server, and that most of its cluster is up",
				c.address, patience, err)
		}
		if waited > requestTimeout && !told {
			told = true
			c.notifyOfWait(err)
		}
		if !pause(ctx, retryPause) {
			return ctx.Err()
		}
	}
}

func (c *client) notifyOfWait(err error) {
	if cause, ok := errors.AsType[*jetstream.APIError](err); ok {
		c.notify("Waiting for JetStream at %s, which says: %s.", c.address, cause.Description)
		return
	}
	c.notify("Waiting for JetStream at %s, which does not answer.", c.address)
}
