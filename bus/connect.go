package bus

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/natscontext"
)

// minPayload is the lowest max_payload that a server may have. It has room for the server's own replies, and an offer.
const minPayload = 32 << 10

// connectEmbedded connects to a server in this process, through a pipe in memory.
func (c *client) connectEmbedded(server *embeddedServer) error {
	c.address = "the embedded server"
	options := append(c.errorHandlers(),
		nats.InProcessServer(server),
		nats.Name("hatbus"),
		nats.Token(c.options.Token),
	)
	options = append(options, c.extra...)

	conn, err := nats.Connect("", options...)
	if err != nil {
		return fmt.Errorf("connect to the embedded server: %w", err)
	}
	c.conn = conn

	c.js, err = jetstream.New(conn)
	return err
}

// connectShared connects to a shared server under a name, and connects again whenever the connection is lost.
func (c *client) connectShared(name string) error {
	c.address = redactURLs(c.options.Server)
	if c.address == "" {
		c.address = fmt.Sprintf("the server of the context %q", c.options.Context)
	}
	if !areValidURLs(c.options.Server) {
		return c.invalidURLError()
	}

	var (
		settings natscontext.Settings
		err      error
	)
	if c.options.Context != "" {
		c.conn, settings, err = natscontext.Connect(c.options.Context, c.sharedOptions(name)...)
	} else {
		c.conn, err = nats.Connect(c.options.Server, c.sharedOptions(name)...)
	}
	if err != nil {
		return c.connectionError(err)
	}
	c.address = redactURLs(c.conn.ConnectedUrl())

	prefix := strings.TrimSuffix(settings.JSAPIPrefix, ".")
	if settings.JSDomain != "" {
		prefix = "$JS." + settings.JSDomain + ".API"
	}
	if prefix == "" {
		c.js, err = jetstream.New(c.conn)
		return err
	}

	c.apiPrefix.Store(&prefix)
	c.js, err = jetstream.NewWithAPIPrefix(c.conn, prefix)
	return err
}

// sharedOptions returns the options of a connection to a shared server. They override those of a context.
func (c *client) sharedOptions(name string) []nats.Option {
	options := append(c.errorHandlers(),
		nats.Name(name),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(retryPause),
		nats.ReconnectJitter(retryPause, retryPause),
		nats.PingInterval(5*time.Second),
		nats.DisconnectErrHandler(func(conn *nats.Conn, _ error) {
			if !conn.IsClosed() {
				c.notify("The connection to the server is lost. Trying again.")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { c.notify("Connected again.") }),
	)

	options = append(options, c.extra...)

	given := &c.options
	if given.Server != "" {
		options = append(options, func(o *nats.Options) error {
			o.Url = ""
			o.Servers = strings.Split(strings.ReplaceAll(given.Server, " ", ""), ",")
			return nil
		})
	}
	if given.Token != "" {
		options = append(options, nats.Token(given.Token))
	}
	if given.Creds != "" {
		options = append(options, nats.UserCredentials(given.Creds))
	}
	if given.TLSCA != "" {
		options = append(options, nats.RootCAs(given.TLSCA))
	}
	if given.TLSCert != "" {
		options = append(options, nats.ClientCert(given.TLSCert, given.TLSKey))
	}
	return options
}

// invalidURLError leaves out the parser's own error, which would quote the URL with its password.
func (c *client) invalidURLError() error {
	return fmt.Errorf("%s is not a valid URL: write nats://USER:PASSWORD@HOST:PORT, "+
		"with / # %% , ? and spaces in a password as %%2F %%23 %%25 %%2C %%3F and %%20", c.address)
}

// connectionError adds the next step to a failure to connect, or to stay connected.
func (c *client) connectionError(err error) error {
	text := strings.ToLower(err.Error())
	if strings.HasPrefix(text, "parse ") {
		return c.invalidURLError()
	}
	_, isUnverified := errors.AsType[*tls.CertificateVerificationError](err)

	var advice string
	switch {
	case strings.Contains(text, "authoriz") || strings.Contains(text, "authenticat"):
		advice = "check the token, --creds or the context"
	case strings.Contains(text, "control line"):
		advice = "raise the server's max_control_line to its default of 4096, or shorten the names of the tasks"
	case strings.Contains(text, "maximum"):
		advice = "raise that limit of the server or the account"
	case errors.Is(err, nats.ErrSecureConnWanted):
		advice = "the server has no TLS: write nats:// and leave out the --tls flags"
	case isUnverified || strings.Contains(text, "tls"):
		advice = "name the authority of the server's certificate with --tlsca, and your own with --tlscert and --tlskey"
	case strings.Contains(text, "context") && c.options.Context != "":
		advice = `"nats context ls" lists the contexts`
	case strings.Contains(text, "no such file") || strings.Contains(text, "nkey"):
		advice = "check the file"
	default:
		advice = "check the address, and that the server runs"
	}
	return fmt.Errorf("cannot connect to %s: %w; %s", c.address, err, advice)
}

// checkJetStream refuses a server that cannot carry a run.
// It waits for one that does not answer, since its cluster may be electing a leader.
func (c *client) checkJetStream(ctx context.Context) (err error) {
	// With a prefix, JetStream may run on another server than this one. If that is too old, it refuses a consumer.
	prefix := c.apiPrefix.Load()
	version := c.conn.ConnectedServerVersion()
	if prefix == nil && isTooOld(version) {
		return fmt.Errorf("%s runs NATS %s, and hatbus needs 2.10 or later: upgrade the server, "+
			"or leave out --server and --context to use the embedded one", c.address, version)
	}

	ctx, finish := c.untilFailure(ctx)
	defer finish(&err)

	return c.retry(ctx, func(ctx context.Context) error {
		_, err := c.js.AccountInfo(ctx)
		isDisabled := errors.Is(err, jetstream.ErrJetStreamNotEnabled) ||
			errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)

		// The account's own max_payload is known only after a first reply.
		maxPayload := c.conn.MaxPayload()

		switch {
		case isDisabled && prefix != nil:
			c.fail(fmt.Errorf("%s has no JetStream under %s for this account: "+
				"check the context's domain or API prefix", c.address, *prefix))
		case isDisabled:
			c.fail(fmt.Errorf("%s has no JetStream for this account: "+
				"start the server with --jetstream, or enable it for the account", c.address))
		case maxPayload < minPayload:
			c.fail(fmt.Errorf("%s has a max_payload of %d bytes, and hatbus needs %d: "+
				"raise it in the server's configuration", c.address, maxPayload, minPayload))
		}
		return cmp.Or(c.failed.Err(), err)
	})
}

// isTooOld reports whether a server is older than 2.10, which brought stream metadata and several filters a consumer.
func isTooOld(version string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return false
	}
	return major < 2 || (major == 2 && minor < 10)
}
