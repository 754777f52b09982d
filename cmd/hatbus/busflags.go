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

// busFlags say what carries the events.
type busFlags struct {
	serverFlags
	hold, inMemory bool
}

func (f *busFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.inMemory, "in-memory", false, "step the same roles with no broker: the same result, sooner")
	flags.BoolVar(&f.hold, "hold", false, "keep the server up after the run, for the nats CLI, until Ctrl-C")
	flags.DurationVar(&f.options.Pace, "pace", 0, "real time to spend on each virtual instant, such as 500ms")
	flags.StringVar(&f.options.Listen, "listen", "", "open this `ADDRESS`; beyond loopback it needs a token (default 127.0.0.1:4222 with --hold or --pace, else none)")
	flags.StringVar(&f.options.Store, "store", "", "keep the stream in this `DIR`")
	f.serverFlags.register(cmd)
}

func (f *busFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"hold", "pace", "listen", "store", "server", "context"} {
		if f.inMemory && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs the server that --in-memory leaves out: drop one of the two", name)
		}
	}
	switch err := f.resolve(cmd); {
	case err != nil:
		return err
	case f.options.Pace < 0:
		return errors.New("--pace cannot be negative: write a time such as 500ms")
	case f.options.Workers < 0 && !f.shared() && f.options.Listen == "" && !f.hold && f.options.Pace == 0:
		return errors.New("with --workers 0 only other processes work, and none could connect: give --server, --context or --listen")
	}
	return nil
}

// with opens the bus, unless the run is in memory, does the work and shows its
// outcome. Ctrl-C stops the work; on a held bus it is the normal way to end.
func (f *busFlags) with(cmd *cobra.Command, work func(context.Context, *bus.Bus) error, show func() error) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop(&err)
	if f.inMemory {
		runtime.GOMAXPROCS(f.options.Workers) // a sweep has a worker for each, and 0 changes nothing
		if err := work(ctx, nil); err != nil {
			return err
		}
		return show()
	}

	options := f.options
	options.Hold = f.hold
	if options.Listen == "" && !f.shared() && (f.hold || options.Pace > 0) {
		options.Listen = defaultAddress()
	}
	on, err := bus.Open(ctx, options)
	if err != nil {
		return err
	}
	reach := f.again(cmd, on.URL())
	switch {
	case options.Pace > 0 && f.shared():
		say(cmd, "Watch the run with:")
		say(cmd, "  nats %s sub 'hatbus.>'", reach)
	case options.Pace > 0:
		say(cmd, "The run begins when you subscribe, or in 5 seconds:")
		say(cmd, "  nats %s sub 'hatbus.>'", reach)
	case options.Listen != "" && !f.hold:
		say(cmd, "Listening on %s until the run ends; --hold keeps the server up.", on.URL())
	}
	if options.Token != "" && options.Listen != "" {
		say(cmd, "Clients need the token, as in NATS_TOKEN.")
	}
	if options.Workers < 0 {
		say(cmd, "Waiting for workers, since this process runs none. Start one with:")
		say(cmd, "  hatbus worker %s", reach)
	}
	if err := work(ctx, on); err != nil || !f.hold {
		// The server goes first, so that it does not wait for a slow reader of the result.
		if err = errors.Join(err, on.Close()); err != nil {
			return err
		}
		return show()
	}
	err = show()
	if isClosedPipe(err) {
		return errors.Join(err, on.Close())
	}
	streams := on.Streams()
	last, replay := streams[len(streams)-1], "sub 'hatbus.>' --all"
	if f.shared() {
		say(cmd, "Holding %s at %s until Ctrl-C. Try:", words.List(streams, "and"), on.URL())
		replay = "sub --stream " + last + " --all"
	} else {
		say(cmd, "Holding the server at %s until Ctrl-C. Try:", on.URL())
	}
	for _, line := range []string{"stream subjects " + last, "consumer report " + last, replay} {
		say(cmd, "  nats %s %s", reach, line)
	}
	<-ctx.Done()
	return errors.Join(err, on.Close())
}

// defaultAddress is the one that the nats CLI assumes or, if another server has it, any free port.
func defaultAddress() string {
	const usual = "127.0.0.1:4222"
	if listener, err := net.Listen("tcp", usual); err == nil && listener.Close() == nil {
		return usual
	}
	return "127.0.0.1:0"
}
