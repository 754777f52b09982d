package main

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
)

// busFlags say what carries the events.
type busFlags struct {
	options        bus.Options
	hold, inMemory bool
}

func (f *busFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.inMemory, "in-memory", false, "step the same roles with no broker: the same result, sooner")
	flags.BoolVar(&f.hold, "hold", false, "keep the server up after the run, for the nats CLI, until Ctrl-C")
	flags.DurationVar(&f.options.Pace, "pace", 0, "real time to spend on each virtual instant, such as 500ms")
	flags.StringVar(&f.options.Listen, "listen", "", "open this loopback `ADDRESS` (default 127.0.0.1:4222 with --hold or --pace, else none)")
	flags.StringVar(&f.options.Store, "store", "", "keep the stream in this `DIR`")
}

func (f *busFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"hold", "pace", "listen", "store"} {
		if f.inMemory && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs the server that --in-memory leaves out: drop one of the two", name)
		}
	}
	if f.options.Pace < 0 {
		return errors.New("--pace cannot be negative: write a time such as 500ms")
	}
	return nil
}

// with opens the bus, unless the run is in memory, does the work and shows its
// outcome. Ctrl-C stops the work; on a held bus it is the normal way to end.
func (f *busFlags) with(cmd *cobra.Command, work func(context.Context, *bus.Bus) error, show func() error) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop(&err)
	if f.inMemory {
		if err := work(ctx, nil); err != nil {
			return err
		}
		return show()
	}

	options := f.options
	if options.Log = newLogger(cmd); options.Listen == "" && (f.hold || options.Pace > 0) {
		options.Listen = defaultAddress()
	}
	on, err := bus.Open(ctx, options)
	if err != nil {
		return err
	}
	if options.Pace > 0 {
		say(cmd, "The run begins when you subscribe, or in 5 seconds:")
		say(cmd, "  nats -s %s sub 'hatbus.>'", on.URL())
	} else if on.URL() != "" && !f.hold {
		say(cmd, "Listening on %s until the run ends; --hold keeps the server up.", on.URL())
	}
	if err := work(ctx, on); err != nil || !f.hold {
		// The server goes first, so that a closed pipe on standard output leaves nothing behind.
		if err = errors.Join(err, on.Close()); err != nil {
			return err
		}
		return show()
	}
	err = show()
	say(cmd, "Holding the server at %s until Ctrl-C. Try:", on.URL())
	for _, line := range []string{"stream subjects HATBUS", "consumer report HATBUS", "sub 'hatbus.>' --all"} {
		say(cmd, "  nats -s %s %s", on.URL(), line)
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
