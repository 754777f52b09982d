package bus

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"
)

// subscriberWait is how long a paced run waits for a user to subscribe.
const subscriberWait = 5 * time.Second

// embedded is nats-server in this process.
type embedded struct {
	*server.Server
	// release gives up the folder that the server wrote to.
	release func() error
}

func startServer(options Options, log *zap.Logger) (*embedded, error) {
	config := &server.Options{ServerName: "hatbus", JetStream: true, NoSigs: true, DontListen: options.Listen == "", Authorization: options.Token}
	// The runs on one server share its consumers, and each may add some for its own tasks.
	config.JetStreamLimits.DefaultMaxConsumers = -1
	if options.Listen != "" {
		address, err := checkAddress(options.Listen, options.Token != "")
		if err != nil {
			return nil, err
		}
		if config.Host, config.Port = address.IP.String(), address.Port; address.Port == 0 {
			config.Port = server.RANDOM_PORT
		}
	}
	e := &embedded{}
	var err error
	if config.StoreDir = options.Store; options.Store != "" {
		e.release, err = lockStore(options.Store)
	} else {
		// JetStream wants a folder even for streams in memory.
		config.StoreDir, err = os.MkdirTemp("", "hatbus-")
		e.release = func() error { return os.RemoveAll(config.StoreDir) }
	}
	if err != nil {
		return nil, err
	}
	if e.Server, err = server.NewServer(config); err != nil {
		return nil, errors.Join(fmt.Errorf("configure the embedded server: %w", err), e.release())
	}
	logger := &serverLog{SugaredLogger: log.Named("nats").Sugar()}
	e.SetLogger(logger, false, false)
	e.Start()
	if logger.fatal.Load() != nil || !e.ReadyForConnections(10*time.Second) {
		return nil, errors.Join(fmt.Errorf("the embedded server did not start: %v", logger.fatal.Load()), e.stop())
	}
	if options.Store == "" {
		// Nothing is written there, and a folder that is gone already cannot outlive a process that is killed.
		// Where the system refuses, stop tries again.
		_ = e.release()
	}
	return e, nil
}

// checkAddress tries the address itself, since the server would only log why it could not listen.
func checkAddress(listen string, guarded bool) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w; write a host and a port, such as 127.0.0.1:4222", listen, err)
	}
	if !address.IP.IsLoopback() && !guarded {
		return nil, fmt.Errorf("%q is not a loopback address, and anyone who reached it could read and change the run: put a token in --token-file or HATBUS_TOKEN, or use 127.0.0.1:%d", listen, address.Port)
	}
	if address.IP == nil {
		address.IP = net.IPv4zero
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot open the port: %w; stop what uses it, or choose another with --listen (127.0.0.1:0 is any free one)", err)
	}
	return address, listener.Close()
}

func (e *embedded) stop() error {
	e.Shutdown()
	e.WaitForShutdown()
	return e.release()
}

// awaitSubscriber returns once someone listens to the events, or has had long
// enough to. The server tells no one of a new subscription, so it is asked.
func (e *embedded) awaitSubscriber(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, subscriberWait)
	defer cancel()
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	watches := func(subject string) bool {
		return strings.HasPrefix(subject, "hatbus.") || strings.HasPrefix(subject, "*.") || subject == ">"
	}
	for {
		clients, err := e.Connz(&server.ConnzOptions{Subscriptions: true})
		if err != nil || slices.ContainsFunc(clients.Conns, func(c *server.ConnInfo) bool { return slices.ContainsFunc(c.Subs, watches) }) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// serverLog sends the server's log to zap. Its notices are only of use in debugging.
type serverLog struct {
	*zap.SugaredLogger
	fatal atomic.Value
}

func (l *serverLog) Noticef(format string, args ...any) { l.Debugf(format, args...) }

func (l *serverLog) Tracef(format string, args ...any) { l.Debugf(format, args...) }

// Fatalf keeps the message for startServer, where zap's would end the process.
func (l *serverLog) Fatalf(format string, args ...any) { l.fatal.Store(fmt.Sprintf(format, args...)) }
