package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/text/words"
)

// usualNATSAddress is where the nats CLI looks for a server by default.
const usualNATSAddress = "127.0.0.1:4222"

// busFlags say what carries the events: an embedded server, a shared one, or none.
type busFlags struct {
	serverFlags
	inMemory bool
}

func (f *busFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.inMemory, "in-memory", false,
		"run without a NATS server, which is faster and gives the same result")
	flags.BoolVar(&f.options.Hold, "hold", false,
		"after the run, keep its events available to the nats CLI until Ctrl-C")
	flags.DurationVar(&f.options.Pace, "pace", 0,
		"slow the run down to watch it: the `TIME` to spend on each instant, such as 500ms")
	flags.StringVar(&f.options.Listen, "listen", "",
		"let the nats CLI and workers connect at this `ADDRESS`; beyond loopback it needs\n"+
			"a token (default "+usualNATSAddress+" with --hold or --pace, else no port)")
	flags.StringVar(&f.options.Store, "store", "",
		"keep the events on disk in this `DIR`, with those of earlier runs")
	f.serverFlags.register(cmd)
}

// check refuses flags that contradict one another, and completes the options.
func (f *busFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"hold", "pace", "listen", "store", "server", "context"} {
		if f.inMemory && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs the server that --in-memory leaves out: drop one of the two", name)
		}
	}
	if err := f.resolve(cmd); err != nil {
		return err
	}

	if f.options.Pace < 0 {
		return errors.New("--pace cannot be negative: write a time such as 500ms")
	}
	isReachable := f.shared() || f.options.Listen != "" || f.isWatched()
	if f.options.Workers < 0 && !isReachable {
		return errors.New("with --workers 0 only other processes work, and none could connect: " +
			"give --server, --context or --listen")
	}
	return nil
}

// isWatched reports whether the user means to look at the run with the nats CLI.
func (f *busFlags) isWatched() bool { return f.options.Hold || f.options.Pace > 0 }

// with opens the bus, calls work and then, if that succeeds, show. With --in-memory, work gets a nil bus.
// Ctrl-C stops the work. With --hold it is also the normal way to end, once the result is shown.
func (f *busFlags) with(cmd *cobra.Command, work func(context.Context, *bus.Bus) error, show func() error) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop(&err)

	if f.inMemory {
		if f.options.Workers > 0 {
			runtime.GOMAXPROCS(f.options.Workers) // a batch of simulations starts one worker for each
		}
		if err := work(ctx, nil); err != nil {
			return err
		}
		return show()
	}

	on, err := f.open(ctx, cmd)
	if err != nil {
		return err
	}
	if err := work(ctx, on); err != nil {
		return errors.Join(err, on.Close())
	}

	if !f.options.Hold {
		// The bus closes first, so that its server does not wait for a slow reader of the result.
		if err := on.Close(); err != nil {
			return err
		}
		return show()
	}

	err = show()
	if !isClosedPipe(err) {
		f.sayHowToInspect(cmd, on)
		<-ctx.Done()
	}
	return errors.Join(err, on.Close())
}

// open opens the bus, and tells the user how to reach it.
func (f *busFlags) open(ctx context.Context, cmd *cobra.Command) (*bus.Bus, error) {
	options := f.options
	if options.Listen == "" && !f.shared() && f.isWatched() {
		options.Listen = defaultListenAddress()
	}

	on, err := bus.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	connect := f.connectFlags(cmd, on.URL())

	switch {
	case options.Pace > 0 && f.shared():
		say(cmd, "Watch the run with:")
		say(cmd, "  nats %s sub 'hatbus.>'", connect)
	case options.Pace > 0:
		say(cmd, "The run begins when you subscribe, or in 5 seconds:")
		say(cmd, "  nats %s sub 'hatbus.>'", connect)
	case options.Listen != "" && !options.Hold:
		say(cmd, "Listening on %s until the run ends; --hold keeps the server up.", on.URL())
	}
	if options.Token != "" && options.Listen != "" {
		say(cmd, "Clients need the token. They can take it from the variable NATS_TOKEN.")
	}
	if options.Workers < 0 {
		say(cmd, "Waiting for workers, since this process runs none. Start one with:")
		say(cmd, "  hatbus worker %s", connect)
	}
	return on, nil
}

// sayHowToInspect suggests commands of the nats CLI for a bus that is held.
func (f *busFlags) sayHowToInspect(cmd *cobra.Command, on *bus.Bus) {
	streams := on.Streams()
	stream := streams[len(streams)-1]

	replay := "sub 'hatbus.>' --all"
	if f.shared() {
		replay = "sub --stream " + stream + " --all"
		say(cmd, "Holding %s at %s until Ctrl-C. Try:", words.List(streams, "and"), on.URL())
	} else {
		say(cmd, "Holding the server at %s until Ctrl-C. Try:", on.URL())
	}

	connect := f.connectFlags(cmd, on.URL())
	for _, command := range []string{"stream subjects " + stream, "consumer report " + stream, replay} {
		say(cmd, "  nats %s %s", connect, command)
	}
}

// defaultListenAddress returns the usual address or, if another server has that, one for any free port.
func defaultListenAddress() string {
	const anyPort = "127.0.0.1:0"

	listener, err := net.Listen("tcp", usualNATSAddress)
	if err != nil {
		return anyPort
	}
	if err := listener.Close(); err != nil {
		return anyPort
	}
	return usualNATSAddress
}
