package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// minPayload leaves room for the server's own answers, and for an offer.
	minPayload = 32 << 10
	// A request to JetStream is tried for requestTimeout at a time. A run waits for a server that is away for patience.
	requestTimeout = 3 * time.Second
	patience       = time.Minute
	retryPause     = 200 * time.Millisecond
	// maxWorkers is far more than a machine has cores. A larger count is taken as this one.
	maxWorkers = 1024
)

// client is a connection, of a bus or of a worker.
type client struct {
	options Options
	log     *zap.Logger
	conn    *nats.Conn
	js      jetstream.JetStream
	// address is that of the server, as it may be shown.
	address string
	// apiPrefix is set if a context names a JetStream domain or a prefix of its own.
	apiPrefix atomic.Pointer[string]
	// failed ends, with its cause, when the server has refused something for good.
	failed context.Context
	fail   context.CancelCauseFunc
}

func newClient(options Options) *client {
	options.Workers = min(options.Workers, maxWorkers)
	c := &client{options: options, log: cmp.Or(options.Log, zap.NewNop())}
	c.failed, c.fail = context.WithCancelCause(context.Background())
	return c
}

func (c *client) notify(format string, args ...any) {
	if c.options.Notify != nil {
		c.options.Notify(fmt.Sprintf(format, args...))
	}
}

// watch returns a context that also ends with a refusal. Its end, which is to be deferred, puts that in the place of the error that came of it.
func (c *client) watch(ctx context.Context) (context.Context, func(*error)) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.failed, cancel)
	return ctx, func(err *error) {
		stop()
		if cancel(); *err != nil && c.failed.Err() != nil {
			*err = context.Cause(c.failed)
		}
	}
}

func (c *client) connectInside(server *embedded) (err error) {
	c.address = "the embedded server"
	c.conn, err = nats.Connect("", append(c.handlers(), nats.InProcessServer(server), nats.Name("hatbus"), nats.Token(c.options.Token))...)
	if err == nil {
		c.js, err = jetstream.New(c.conn)
	}
	if err != nil {
		return fmt.Errorf("connect to the embedded server: %w", err)
	}
	return nil
}

// handlers see that no error of the connection goes unheard.
func (c *client) handlers() []nats.Option {
	return []nats.Option{
		nats.ErrorHandler(c.onError),
		nats.ClosedHandler(func(conn *nats.Conn) { c.fail(c.explain(cmp.Or(conn.LastError(), nats.ErrConnectionClosed))) }),
		nats.NoCallbacksAfterClientClose(),
	}
}

func (c *client) onError(conn *nats.Conn, _ *nats.Subscription, err error) {
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		inbox := cmp.Or(conn.Opts.InboxPrefix, "_INBOX")
		c.fail(fmt.Errorf("the server denies a subject (%w): let this user publish to hatbus.>, _HATBUS.>, %s, "+
			"$JS.ACK.>, $JS.FC.> and $O.>, and subscribe to _HATBUS.> and %s.>", err, c.apiSubjects(), inbox))
	case errors.Is(err, nats.ErrMaxSubscriptionsExceeded):
		c.fail(fmt.Errorf("the account is at a limit (%w): a run needs about ten subscriptions, and two for each task", err))
	default:
		c.log.Warn("NATS reports an error", zap.Error(err))
	}
}

// apiSubjects names the subjects under which JetStream is asked.
func (c *client) apiSubjects() string {
	if prefix := c.apiPrefix.Load(); prefix != nil {
		return "$JS.API.>, " + *prefix + ".>"
	}
	return "$JS.API.>"
}

// pause reports whether the time has passed with ctx still alive.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.fail(nats.ErrConnectionClosed)
}
