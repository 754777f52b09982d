package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

// maxWorkers is far more than a machine has cores. A larger count is cut to it.
const maxWorkers = 1024

// client is one connection to a server: that of a Bus, of a Queue or of a worker's process.
type client struct {
	options Options
	log     *zap.Logger
	conn    *nats.Conn
	js      jetstream.JetStream
	// extra holds further options of the connection.
	extra []nats.Option

	// address is the server's address as it may be shown, without any password or token.
	address string
	// apiPrefix is set if a context of the nats CLI names a JetStream domain or an API prefix.
	apiPrefix atomic.Pointer[string]

	// failed ends when the connection has met an error that no retry can mend. Any goroutine may report one to fail.
	failed context.Context
	fail   context.CancelCauseFunc
}

func newClient(options Options) *client {
	options.Workers = min(options.Workers, maxWorkers)

	c := &client{options: options, log: cmp.Or(options.Log, zap.NewNop())}
	c.failed, c.fail = context.WithCancelCause(context.Background())
	return c
}

func (c *client) disconnect() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.fail(nats.ErrConnectionClosed)
}

// notify tells the user a sentence.
func (c *client) notify(format string, args ...any) {
	if c.options.Notify != nil {
		c.options.Notify(fmt.Sprintf(format, args...))
	}
}

// untilFailure returns a context that also ends when the client fails. The caller defers finish on its own error,
// and finish replaces that error, which would only say "canceled", with the cause of the failure.
func (c *client) untilFailure(ctx context.Context) (_ context.Context, finish func(*error)) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.failed, cancel)

	return ctx, func(err *error) {
		stop()
		cancel()
		if *err != nil && c.failed.Err() != nil {
			*err = context.Cause(c.failed)
		}
	}
}

// errorHandlers returns the options by which the client hears of errors that no call returns.
func (c *client) errorHandlers() []nats.Option {
	return []nats.Option{
		nats.ErrorHandler(c.onError),
		nats.ClosedHandler(c.onClosed),
		nats.NoCallbacksAfterClientClose(),
	}
}

func (c *client) onClosed(conn *nats.Conn) {
	cause := cmp.Or(conn.LastError(), nats.ErrConnectionClosed)
	c.fail(c.connectionError(cause))
}

func (c *client) onError(conn *nats.Conn, _ *nats.Subscription, err error) {
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		inbox := cmp.Or(conn.Opts.InboxPrefix, "_INBOX")
		c.fail(fmt.Errorf("the server denies a subject (%w): let this user publish to hatbus.>, _HATBUS.>, %s, "+
			"$JS.ACK.>, $JS.FC.> and $O.>, and subscribe to _HATBUS.> and %s.>", err, c.apiSubjects(), inbox))
	case errors.Is(err, nats.ErrMaxSubscriptionsExceeded):
		c.fail(fmt.Errorf("the account is at a limit (%w): "+
			"a run needs about ten subscriptions, and two for each task", err))
	default:
		c.log.Warn("NATS reports an error", zap.Error(err))
	}
}

// apiSubjects lists the subjects to which the client sends its requests to JetStream.
func (c *client) apiSubjects() string {
	prefix := c.apiPrefix.Load()
	if prefix == nil {
		return "$JS.API.>"
	}
	return "$JS.API.>, " + *prefix + ".>"
}
