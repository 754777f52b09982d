package bus

// An error of NATS is transient, permanent or unknown. This file tells which, and retry.go acts on that.

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// transientErrors are the client's errors that come of a server that is away or busy.
var transientErrors = []error{
	context.DeadlineExceeded,
	context.Canceled,
	nats.ErrTimeout,
	nats.ErrNoResponders,
	nats.ErrReconnectBufExceeded,
	nats.ErrDisconnected,
	nats.ErrConnectionReconnecting,
	nats.ErrConnectionClosed,
	jetstream.ErrNoHeartbeat,
	jetstream.ErrConsumerLeadershipChanged,
	jetstream.ErrServerShutdown,
	jetstream.ErrConnectionClosed,
	jetstream.ErrNoStreamResponse,

	// A server that has restarted with an empty disk lacks these until the run has made them again.
	jetstream.ErrBucketNotFound,
	jetstream.ErrObjectNotFound,
}

// transientCodes are the server's errors of that kind. The file errors.json of nats-server lists all its codes.
var transientCodes = []jetstream.ErrorCode{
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

// invalidStreamCode means that the server will never take a stream's configuration, although its status is 500.
const invalidStreamCode jetstream.ErrorCode = 10052

// isTransient reports whether an error is known to go away by itself, as when a cluster elects a leader.
func isTransient(err error) bool {
	if apiErr, ok := errors.AsType[*jetstream.APIError](err); ok {
		// A stream that is changing its leader answers a publish with a status and no code.
		isChangingLeader := apiErr.Code == http.StatusServiceUnavailable && apiErr.ErrorCode == 0
		return isChangingLeader || slices.Contains(transientCodes, apiErr.ErrorCode)
	}

	// A consumer has room for only so many waiting requests. The workers that made those do the work meanwhile.
	if mentions(err, "Exceeded MaxWaiting", "Requests Pending", "Interest Expired") {
		return true
	}
	for _, transient := range transientErrors {
		if errors.Is(err, transient) {
			return true
		}
	}
	return isNetworkError(err)
}

// isPermanent reports whether an error is known to come again, however often the request is repeated.
func isPermanent(err error) bool {
	apiErr, ok := errors.AsType[*jetstream.APIError](err)
	switch {
	case !ok:
		return errors.Is(err, jetstream.ErrConsumerMultipleFilterSubjectsNotSupported) ||
			errors.Is(err, nats.ErrMaxPayload)
	case isOutOfRoom(err):
		return true
	case isTransient(err):
		return false
	}

	isBadRequest := apiErr.Code >= http.StatusBadRequest && apiErr.Code < http.StatusInternalServerError
	return isBadRequest || apiErr.ErrorCode == invalidStreamCode
}

// isFatalToPublish reports whether a publish has failed for another reason than a server that is away.
// A message that is lost for that reason is sent again, by the clock or after a redelivery.
func isFatalToPublish(err error) bool {
	return err != nil && !isNetworkError(err) && !errors.Is(err, nats.ErrReconnectBufExceeded)
}

// isGone reports whether an error says that a consumer or its stream does not exist.
func isGone(err error) bool {
	return errors.Is(err, jetstream.ErrConsumerNotFound) ||
		errors.Is(err, jetstream.ErrConsumerDeleted) ||
		errors.Is(err, jetstream.ErrStreamNotFound)
}

func isAPIError(err error) bool {
	_, ok := errors.AsType[*jetstream.APIError](err)
	return ok
}

func isNetworkError(err error) bool {
	_, ok := errors.AsType[*net.OpError](err)
	return ok
}

func isOutOfRoom(err error) bool {
	return mentions(err, "insufficient", "resource limits", "maximum", "no space")
}

// mentions reports whether an error's text has one of the phrases. The server gives many causes no code of their own.
func mentions(err error, phrases ...string) bool {
	if err == nil {
		return false
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// withAdvice adds the next step to an error that ends the run.
func withAdvice(err error) error {
	const streamMiB = maxStreamBytes >> 20

	switch {
	case errors.Is(err, jetstream.ErrConsumerMultipleFilterSubjectsNotSupported):
		return fmt.Errorf("the server that runs JetStream is too old (%w): upgrade it to NATS 2.10 or later", err)
	case mentions(err, "maximum consumers", "number of streams"):
		return fmt.Errorf("the account is at a limit (%w): "+
			"a run needs up to two streams, and at least four consumers", err)
	case mentions(err, "maximum allowed", "max bytes"):
		return fmt.Errorf("the account is at a limit (%w): "+
			"a run needs a stream of %d MiB, and messages up to max_payload", err, streamMiB)
	case isOutOfRoom(err):
		return fmt.Errorf("the server is out of storage, or the account at a limit (%w): "+
			"a run needs a stream of %d MiB on disk", err, streamMiB)
	case mentions(err, "overlap"):
		return fmt.Errorf("another stream on the server takes the subjects under hatbus (%w): "+
			"use another server or account", err)
	}
	return fmt.Errorf("%w; check the server's log and its limits", err)
}
