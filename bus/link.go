package bus

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Link is a connection to the server that a real pipeline runs on. Unlike a Bus, it makes no stream.
type Link struct {
	*client
	// server is nil on a shared server.
	server *embeddedServer
}

// LinkOptions are those of a Bus. With no shared server they need a Store, which the caller must have to itself.
// The embedded server then syncs each write to the disk before it acknowledges that.
type LinkOptions struct {
	Options
	// NotifyToken lets a client of the embedded server publish only to hatbus.NAME.notify.SOURCE.
	NotifyToken string
	// TLS, if set, is required of the embedded server's clients.
	TLS *tls.Config
}

// Dial starts a server in this process, or connects to a shared one.
func Dial(ctx context.Context, options LinkOptions) (*Link, error) {
	l := &Link{client: newClient(options.Options)}

	// Whoever may only notify can still read _INBOX.>, for their own replies.
	if options.Context == "" {
		l.extra = append(l.extra, nats.CustomInboxPrefix("_HATBUS.inbox"))
	}

	var err error
	if options.shared() {
		err = l.dialShared(ctx)
	} else {
		err = l.dialEmbedded(&options)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Link) dialShared(ctx context.Context) error {
	if err := l.connectShared("hatbus"); err != nil {
		return err
	}
	return l.checkJetStream(ctx)
}

func (l *Link) dialEmbedded(options *LinkOptions) error {
	if options.Store == "" {
		return errors.New("a link to an embedded server needs a Store")
	}
	config, err := serverConfig(options.Options)
	if err != nil {
		return err
	}

	config.StoreDir = options.Store
	config.SyncAlways = true
	config.TLSConfig = options.TLS
	// By default the store may take only a share of the room that is free at the start.
	config.JetStreamMaxStore = math.MaxInt64 / 2
	if options.Token != "" {
		config.Authorization = ""
		config.CustomClientAuthentication = &tokenCheck{full: options.Token, notify: options.NotifyToken}
	}

	watched := zap.WrapCore(func(core zapcore.Core) zapcore.Core { return storeLog{Core: core, fail: l.fail} })
	l.server, err = runServer(config, func() error { return nil }, l.log.WithOptions(watched))
	if err != nil {
		return err
	}
	return l.connectEmbedded(l.server)
}

// storeLog fails a link when its embedded server cannot write. The server says so only in its log: it answers no
// publish, and takes no more until it is started again.
type storeLog struct {
	zapcore.Core
	fail func(error)
}

func (s storeLog) Enabled(level zapcore.Level) bool {
	return level >= zapcore.WarnLevel || s.Core.Enabled(level)
}

func (s storeLog) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	text := strings.ToLower(entry.Message)

	switch {
	case entry.Level < zapcore.WarnLevel:
	case strings.Contains(text, "critical write error") || strings.Contains(text, "no space left"):
		cause := text[strings.LastIndex(text, ": ")+1:]
		s.fail(fmt.Errorf("the embedded server cannot write to its disk:%s", cause))
		entry.Level = zapcore.DebugLevel
	case strings.Contains(text, "stream state"):
		// That is an index, which the server rebuilds after any kill.
		entry.Level = zapcore.DebugLevel
	}
	return s.Core.Check(entry, checked)
}

// tokenCheck admits the clients of an embedded server that has two tokens.
type tokenCheck struct{ full, notify string }

func (t *tokenCheck) Check(client server.ClientAuthentication) bool {
	is := func(token string) bool {
		return token != "" && subtle.ConstantTimeCompare([]byte(client.GetOpts().Token), []byte(token)) == 1
	}

	if is(t.notify) {
		client.RegisterUser(&server.User{Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: []string{"hatbus.*.notify.*"}},
			Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>"}},
		}})
		return true
	}
	return is(t.full)
}

// JetStream returns the server's API, whose Conn is the connection.
func (l *Link) JetStream() jetstream.JetStream { return l.js }

// Retry repeats a request while a shared server is away, for up to a minute.
func (l *Link) Retry(ctx context.Context, request func(context.Context) error) (err error) {
	// To find one pipeline's next message, a server may pass over gigabytes of others', and holds up all requests
	// meanwhile. An embedded one is asked only once, so the client's own five seconds would not do.
	ctx, cancel := context.WithTimeout(ctx, 2*maxOutage)
	defer cancel()

	ctx, finish := l.untilFailure(ctx)
	defer finish(&err)
	return l.retry(ctx, request)
}

// Failed ends, with its cause, when the connection has met an error that no retry can mend.
func (l *Link) Failed() context.Context { return l.failed }

// Announce publishes an event as a run would, for whoever watches. Of sim it needs only the names.
func (l *Link) Announce(sim *Simulation, e *event.Event) error {
	data, err := encode(e, sim)
	if err != nil {
		return err
	}

	task := ""
	if e.Kind.Traits().OfTask {
		task = words.Token(sim.Tasks[e.Of])
	}
	return l.conn.Publish(subject(words.Token(sim.Name), e.Kind, task), data)
}

// URL is as that of a Bus.
func (l *Link) URL() string { return l.url(l.server) }

// Close stops an embedded server.
func (l *Link) Close() error {
	l.disconnect()
	if l.server == nil {
		return nil
	}
	return l.server.stop()
}
