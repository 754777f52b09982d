package bus

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/natscontext"
)

// login matches a user with its password, or a token, in a list of URLs.
var login = regexp.MustCompile(`(?s)(^[a-z]+://|^).*@`)

// notAddress matches from where a URL stops being a host and a port:
// at its parameters, at a setting, or at a password that lacks its @host.
var notAddress = regexp.MustCompile(`(?s)[?#;=\s].*|:\d*[^\d/,:\]][^\]]*$`)

// shownAddress returns a list of URLs without any password or token.
func shownAddress(urls string) string {
	urls = login.ReplaceAllString(strings.ReplaceAll(strings.TrimSpace(urls), ", ", ","), "$1")
	return notAddress.ReplaceAllString(urls, "…")
}

// isWellFormed reports whether each URL of a list is one. In any other, a part of
// a password might be taken for a host, which would send it out and show it in errors.
func isWellFormed(urls string) bool {
	list := strings.Split(urls, ",")
	for _, text := range list {
		text = strings.TrimSpace(text)
		if !strings.Contains(text, "://") {
			if strings.Contains(text, "@") && !strings.Contains(list[0], "@") {
				return false // the comma is a password's
			}
			text = "nats://" + text
		}

		parsed, err := url.Parse(text)
		if err != nil || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") || strings.Contains(parsed.Host, "=") {
			return false
		}
	}
	return true
}

// dial connects to a shared server, and keeps connecting whenever that is lost.
func (c *client) dial(name string) error {
	o := &c.options
	c.address = cmp.Or(shownAddress(o.Server), fmt.Sprintf("the server of the context %q", o.Context))
	if !isWellFormed(o.Server) {
		return c.malformed()
	}

	var (
		settings natscontext.Settings
		err      error
	)
	if o.Context != "" {
		c.conn, settings, err = natscontext.Connect(o.Context, c.dialOptions(name)...)
	} else {
		c.conn, err = nats.Connect(o.Server, c.dialOptions(name)...)
	}
	if err != nil {
		return c.explain(err)
	}
	c.address = shownAddress(c.conn.ConnectedUrl())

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

func (c *client) dialOptions(name string) []nats.Option {
	options := append(c.handlers(),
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

	// Each of these takes the place of what a context says.
	o := &c.options
	if o.Server != "" {
		options = append(options, func(to *nats.Options) error {
			to.Url = ""
			to.Servers = strings.Split(strings.ReplaceAll(o.Server, " ", ""), ",")
			return nil
		})
	}
	if o.Token != "" {
		options = append(options, nats.Token(o.Token))
	}
	if o.Creds != "" {
		options = append(options, nats.UserCredentials(o.Creds))
	}
	if o.TLSCA != "" {
		options = append(options, nats.RootCAs(o.TLSCA))
	}
	if o.TLSCert != "" {
		options = append(options, nats.ClientCert(o.TLSCert, o.TLSKey))
	}
	return options
}

// malformed leaves out the parser's own words, which would quote the URL with its password.
func (c *client) malformed() error {
	return fmt.Errorf("%s is not a valid URL: write nats://USER:PASSWORD@HOST:PORT, "+
		"with / # %% , ? and spaces in a password as %%2F %%23 %%25 %%2C %%3F and %%20", c.address)
}

// explain adds the next step to a failure to connect, or to stay connected.
func (c *client) explain(err error) error {
	advice := "check the address, and that the server runs"
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	text := strings.ToLower(err.Error())
	switch {
	case strings.HasPrefix(text, "parse "):
		return c.malformed()
	case strings.Contains(text, "authoriz") || strings.Contains(text, "authenticat"):
		advice = "check the token, --creds or the context"
	case strings.Contains(text, "control line"):
		advice = "raise the server's max_control_line to its default of 4096, or shorten the names of the tasks"
	case strings.Contains(text, "maximum"):
		advice = "raise that limit of the server or the account"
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

// checkJetStream refuses a server that cannot carry a run. It takes one that does not answer for one that is choosing a leader.
func (c *client) checkJetStream(ctx context.Context) (err error) {
	// A domain may be served by another server than this one, and that one's refusal then tells.
	prefix := c.apiPrefix.Load()
	if version := c.conn.ConnectedServerVersion(); isTooOld(version) && prefix == nil {
		return fmt.Errorf("%s runs NATS %s, and hatbus needs 2.10 or later: upgrade the server, "+
			"or leave out --server and --context to use the embedded one", c.address, version)
	}

	ctx, end := c.watch(ctx)
	defer end(&err)
	return c.persist(ctx, func(ctx context.Context) error {
		_, err := c.js.AccountInfo(ctx)
		absent := errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
		// Only after a first answer is the account's own limit known.
		size := c.conn.MaxPayload()
		switch {
		case absent && prefix != nil:
			c.fail(fmt.Errorf("%s has no JetStream under %s for this account: check the context's domain or API prefix", c.address, *prefix))
		case absent:
			c.fail(fmt.Errorf("%s has no JetStream for this account: start the server with --jetstream, or enable it for the account", c.address))
		case size < minPayload:
			c.fail(fmt.Errorf("%s has a max_payload of %d bytes, and hatbus needs %d: raise it in the server's configuration", c.address, size, minPayload))
		}
		return cmp.Or(c.failed.Err(), err)
	})
}

// isTooOld reports whether a server lacks consumers with several filters and the metadata of streams, which came in 2.10.
func isTooOld(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor < 10)
}
