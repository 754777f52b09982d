package bus

import (
	"time"

	"go.uber.org/zap"
)

// Options say which server carries the events.
// The zero value is a server in this process, which opens no port and leaves no file.
type Options struct {
	// Listen is an address at which the nats CLI and workers can connect to the embedded server.
	// Port 0 is any free port. An address other than loopback needs a Token.
	Listen string
	// Store is a folder in which the embedded server keeps its stream. Each run adds to it.
	Store string

	// Server is the URL of a shared server, or several with commas between them. Context is the name of a context of
	// the nats CLI. With either, no server is embedded.
	Server, Context string
	// Creds, TLSCA, TLSCert and TLSKey name files, as the flags of the nats CLI do.
	Creds, TLSCA, TLSCert, TLSKey string
	// Hold keeps each run's stream on a shared server until Close.
	Hold bool

	// Token is what an embedded server asks of its clients, or what a shared server is given.
	Token string
	// Workers is how many workers this process runs for each consumer of tasks. Below 0 it runs none. With 0, a task's
	// own consumer has one worker. A batch of simulations, and tasks that share a consumer, have one for each core.
	Workers int
	// Pace is real time to spend on each virtual instant, so that a person can follow the run.
	// On an embedded server that listens, the first run waits a few seconds for a subscriber.
	Pace time.Duration

	// Log, if set, takes the log of the bus and of an embedded server.
	Log *zap.Logger
	// Notify, if set, takes sentences for the user about workers and connections. Several goroutines call it.
	Notify func(string)
}

// shared reports whether the options name a shared server.
func (o *Options) shared() bool { return o.Server != "" || o.Context != "" }
