package bus

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/natscontext"
	"go.uber.org/zap"
)

const (
	// minPayload leaves room for the server's own answers, and for an offer.
	minPayload = 32 << 10
	// A request to JetStream is tried for requestTimeout at a time. A run waits for a server that is away for patience.
	requestTimeout = 3 * time.Second
	patience       = time.Minute
	retryPause     = 200 * time.Millisecond
)

// client is a connection, of a bus or of a worker.
type client struct {
	options Options
	log     *zap.Logger
	conn    *nats.Conn
	js      jetstream.JetStream
	// address is that of a shared server, as it may be shown.
	address string
	// failed ends, with its cause, when the server has refused something for good.
	failed context.Context
	fail   context.CancelCauseFunc
}

func newClient(options Options) *client {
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

func (c *client) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		c.fail(fmt.Errorf("the server denies a subject (%w): let this user publish to hatbus.>, _HATBUS.>, $JS.API.>, $JS.ACK.>, $JS.FC.> and $O.>, and subscribe to _HATBUS.> and _INBOX.>", err))
	case errors.Is(err, nats.ErrMaxSubscriptionsExceeded):
		c.fail(fmt.Errorf("the account is at a limit (%w): a run needs about ten subscriptions, and two for each task", err))
	default:
		c.log.Warn("NATS reports an error", zap.Error(err))
	}
}

func (c *client) connectInside(server *embedded) (err error) {
	if c.conn, err = nats.Connect("", nats.InProcessServer(server), nats.Name("hatbus"), nats.Token(c.options.Token), nats.ErrorHandler(c.onError)); err == nil {
		c.js, err = jetstream.New(c.conn)
	}
	if err != nil {
		return fmt.Errorf("connect to the embedded server: %w", err)
	}
	return nil
}

// login matches a user with its password, or a token, in a list of URLs.
var login = regexp.MustCompile(`(?s)(^[a-z]+://|^).*@`)

// dial connects to a shared server, and keeps connecting whenever that is lost.
func (c *client) dial(name string) (err error) {
	o := &c.options
	c.address = cmp.Or(login.ReplaceAllString(o.Server, "$1"), fmt.Sprintf("the server of the context %q", o.Context))
	options := []nats.Option{
		nats.Name(name), nats.ErrorHandler(c.onError), nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.ReconnectJitter(retryPause, retryPause),
		nats.PingInterval(5 * time.Second), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.notify("The connection to the server is lost. Trying again.") }),
		nats.ReconnectHandler(func(*nats.Conn) { c.notify("Connected again.") }),
		nats.ClosedHandler(func(conn *nats.Conn) { c.fail(c.explain(conn.LastError())) }),
	}
	for _, given := range []struct {
		value  string
		option nats.Option
	}{
		{o.Server, func(to *nats.Options) error { to.Url, to.Servers = "", strings.Split(o.Server, ","); return nil }},
		{o.Token, nats.Token(o.Token)}, {o.Creds, nats.UserCredentials(o.Creds)}, {o.TLSCA, nats.RootCAs(o.TLSCA)}, {o.TLSCert, nats.ClientCert(o.TLSCert, o.TLSKey)},
	} {
		if given.value != "" {
			options = append(options, given.option)
		}
	}
	var settings natscontext.Settings
	if o.Context != "" {
		c.conn, settings, err = natscontext.Connect(o.Context, options...)
	} else {
		c.conn, err = nats.Connect(o.Server, options...)
	}
	switch {
	case err != nil:
		return c.explain(err)
	case settings.JSDomain != "":
		c.js, err = jetstream.NewWithDomain(c.conn, settings.JSDomain)
	case settings.JSAPIPrefix != "":
		c.js, err = jetstream.NewWithAPIPrefix(c.conn, settings.JSAPIPrefix)
	default:
		c.js, err = jetstream.New(c.conn)
	}
	c.address = login.ReplaceAllString(c.conn.ConnectedUrl(), "$1")
	return err
}

// explain adds the next step to a failure to connect.
func (c *client) explain(err error) error {
	advice := "check the address, and that the server runs"
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := strings.ToLower(fmt.Sprint(err)); {
	case strings.HasPrefix(text, "parse "):
		// These words would quote the URL with its password.
		return fmt.Errorf("%s is not a valid URL: write nats://USER:PASSWORD@HOST:PORT, with / # %% and spaces in a password as %%2F %%23 %%25 and %%20", c.address)
	case strings.Contains(text, "authoriz") || strings.Contains(text, "authenticat"):
		advice = "check the token, --creds or the context"
	case errors.Is(err, nats.ErrSecureConnWanted):
		advice = "the server has no TLS: write nats:// and leave out the --tls flags"
	case unverified || strings.Contains(text, "tls"):
		advice = "name the authority of the server's certificate with --tlsca, and your own with --tlscert and --tlskey"
	case strings.Contains(text, "context") && c.options.Context != "":
		advice = `"nats context ls" lists the contexts`
	case strings.Contains(text, "no such file") || strings.Contains(text, "nkey"):
		advice = "check the file"
	}
	return fmt.Errorf("cannot connect to %s: %w; %s", c.address, err, advice)
}

// checkJetStream takes a server that does not answer for one that is choosing a leader.
func (c *client) checkJetStream(ctx context.Context) (err error) {
	ctx, end := c.watch(ctx)
	defer end(&err)
	return c.persist(ctx, func(ctx context.Context) error {
		_, err := c.js.AccountInfo(ctx)
		if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
			c.fail(fmt.Errorf("%s has no JetStream for this account: start the server with --jetstream, or enable it for the account", c.address))
		} else if size := c.conn.MaxPayload(); size < minPayload {
			// Only after a first answer is the account's own limit known.
			c.fail(fmt.Errorf("%s has a max_payload of %d bytes, and hatbus needs %d: raise it in the server's configuration", c.address, size, minPayload))
		}
		return cmp.Or(c.failed.Err(), err)
	})
}

// refusal returns nil for an error that may pass, as when a cluster chooses a leader, and else the error with its next step.
func refusal(err error) error {
	cause, told := errors.AsType[*jetstream.APIError](err)
	if !told {
		return nil
	}
	switch text := cause.Description; {
	case strings.Contains(text, "maximum consumers") || strings.Contains(text, "number of streams"):
		return fmt.Errorf("the account is at a limit (%s): a run needs up to two streams, with three consumers and one for each task", text)
	case strings.Contains(text, "insufficient") || strings.Contains(text, "resource limits") || strings.Contains(text, "maximum") || strings.Contains(text, "no space"):
		return fmt.Errorf("the server is out of storage, or the account at a limit (%s): a run needs a stream of %d MiB on disk", text, streamBound>>20)
	case strings.Contains(text, "overlap"):
		return fmt.Errorf("another stream on the server takes the subjects under hatbus (%s): use another server or account", text)
	case cause.Code == 400 && !strings.Contains(text, "no suitable peers"):
		return err
	}
	return nil
}

// persist tries a request to JetStream until it works, is refused, or has failed for too long.
func (c *client) persist(ctx context.Context, request func(context.Context) error) error {
	if !c.options.shared() {
		return request(ctx)
	}
	defer time.AfterFunc(2*requestTimeout, func() { c.notify("Waiting for JetStream at %s, which does not answer.", c.address) }).Stop()
	for deadline := time.Now().Add(patience); ; {
		try, cancel := context.WithTimeout(ctx, requestTimeout)
		err := request(try)
		if cancel(); err == nil || refusal(err) != nil {
			return refusal(err)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("JetStream at %s has not worked for %v (%w): check the server, and that most of its cluster is up", c.address, patience, err)
		}
		if !pause(ctx, retryPause) {
			return ctx.Err()
		}
	}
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
