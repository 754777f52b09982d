package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/scenarios"
)

// longRun is the size of scenario past which the bus takes some seconds.
const longRun = 20_000

// scenarioFlags change a scenario as it is loaded.
type scenarioFlags struct {
	options          scenarios.Options
	seed             int64
	every, dateOrder *choice
}

func (f *scenarioFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	f.every, f.dateOrder = newChoice("", "hour", "day", "week", "month"), newChoice("", "dmy", "mdy")
	flags.Int64Var(&f.seed, "seed", 0, "the seed, in place of the scenario's")
	flags.StringArrayVar(&o.Set, "set", nil, "change a setting, as `KEY=VALUE`; may be repeated")
	flags.StringVar(&o.Arrivals, "arrivals", "", "replay the history or listing in this `FILE`; - is standard input")
	flags.StringVar(&o.Timezone, "timezone", "", "the `ZONE` in which days start and --due is read (default UTC)")
	flags.StringVar(&o.Due, "due", "", "when data is promised: a `TIME` such as \"18:00\" or \"+1d 06:00\" (default the period's end)")
	flags.StringVar(&o.From, "from", "", "the `DATE` of the first period")
	flags.StringVar(&o.To, "to", "", "the `DATE` of the last period")
	flags.Var(f.every, "every", "the length of a period (default what the labels show)")
	flags.StringVar(&o.ListingTimezone, "listing-timezone", "", "the `ZONE` of times that have no offset (default --timezone)")
	flags.Var(f.dateOrder, "date-order", "how to read a date such as 03/04/2026")
}

func (f *scenarioFlags) resolve(cmd *cobra.Command) scenarios.Options {
	o := f.options
	o.Stdin, o.Every, o.DateOrder = cmd.InOrStdin(), f.every.value, f.dateOrder.value
	if cmd.Flags().Changed("seed") {
		o.Seed = &f.seed
	}
	return o
}

// sayUnderstood prints each note and warning of the scenarios once.
func sayUnderstood(cmd *cobra.Command, all ...*scenarios.Scenario) {
	var said []string
	for _, s := range all {
		lines := slices.Clone(s.Notes())
		for _, warning := range s.Warnings() {
			lines = append(lines, "warning: "+warning)
		}
		for _, line := range lines {
			if !slices.Contains(said, line) {
				say(cmd, "%s", line)
				said = append(said, line)
			}
		}
	}
}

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
	ctx, stop := signal.NotifyContext(cmd.Context(), endingSignals()...)
	defer stop()
	defer func() {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted before the end, so there is no result")
		}
	}()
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

// endingSignals are Ctrl-C, kill and, except under nohup, the closing of the terminal.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// defaultAddress is the one that the nats CLI assumes or, if another server has it, any free port.
func defaultAddress() string {
	const usual = "127.0.0.1:4222"
	if listener, err := net.Listen("tcp", usual); err == nil && listener.Close() == nil {
		return usual
	}
	return "127.0.0.1:0"
}

// simulation holds the flags that run and compare share.
type simulation struct {
	scenario scenarioFlags
	bus      busFlags
	format   *choice
	failOn   failOn
}

func (s *simulation) register(cmd *cobra.Command) {
	s.format = newChoice("table", "json", "csv")
	cmd.Flags().SortFlags = false
	s.scenario.register(cmd)
	cmd.Flags().StringVar(&s.scenario.options.Explain, "explain", "", "tell the story of this `PERIOD`")
	cmd.Flags().Var(s.format, "format", "how to print the result")
	s.failOn.register(cmd)
	s.bus.register(cmd)
	complete(cmd, "scenario", completeScenarios)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		return errors.Join(noEmptyFlags(cmd), s.failOn.check(), s.bus.check(cmd))
	}
}

// run plays each scenario once, shows the results and applies --fail-on.
func (s *simulation) run(cmd *cobra.Command, all []*scenarios.Scenario, show func([]*scenarios.Result) error) error {
	sayUnderstood(cmd, all...)
	size := 0
	for _, scenario := range all {
		size += scenario.Size()
	}
	if size > longRun && !s.bus.inMemory {
		say(cmd, "This will take a while over the bus (about %s steps); --in-memory gives the same result sooner.", words.Number(size))
	}
	results := make([]*scenarios.Result, len(all))
	return s.bus.with(cmd, func(ctx context.Context, on *bus.Bus) (err error) {
		for i, scenario := range all {
			if results[i], err = scenario.Run(ctx, on); err != nil {
				return fmt.Errorf("%s: %w", scenario.Name(), err)
			}
		}
		return nil
	}, func() error {
		if err := show(results); err != nil {
			return err
		}
		for _, result := range results {
			// The other formats have a place for this mark.
			if result.Hindsight && s.format.value == "csv" {
				say(cmd, "warning: %s is hindsight: it was told which chunk is the last, which no real trigger could know", result.Scenario)
			}
		}
		return s.failOn.judge(results)
	})
}

// noEmptyFlags catches a shell variable that was not set. Without it, --arrivals "" would
// quietly simulate the built-in data, and --fail-on "" would never fail.
func noEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); flag.Value.String() == "" || ok && len(list.GetSlice()) == 0 {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// noArguments catches a scenario or a history that was given without its flag.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes no argument: did you mean --scenario %[2]s or --arrivals %[2]s?", cmd.Name(), args[0])
}
