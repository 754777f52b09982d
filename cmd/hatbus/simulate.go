package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// longRun is the size of scenario past which the bus takes some seconds.
const longRun = 20_000

// simulation holds the flags that run and compare share.
type simulation struct {
	scenario scenarioFlags
	bus      busFlags
	format   *choice
	failOn   failOn
	report   output
}

func (s *simulation) register(cmd *cobra.Command) {
	s.format = newChoice("table", "json", "csv")
	cmd.Flags().SortFlags = false
	s.scenario.register(cmd)
	cmd.Flags().StringVar(&s.scenario.options.Explain, "explain", "", "tell the story of this `PERIOD`")
	cmd.Flags().Var(s.format, "format", "how to print the result")
	s.report.registerReport(cmd)
	s.failOn.register(cmd)
	s.bus.register(cmd)
	complete(cmd, "scenario", completeScenarios)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		return errors.Join(noEmptyFlags(cmd), s.failOn.check(), s.bus.check(cmd))
	}
}

// run plays each scenario once, shows the results and applies --fail-on.
func (s *simulation) run(cmd *cobra.Command, all []*scenarios.Scenario, show func([]*scenarios.Result) error) error {
	if err := s.prepare(cmd, all); err != nil {
		return err
	}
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
			s.markHindsight(cmd, result)
			s.failOn.note(result.Scenario, &result.Counts)
		}
		if err := s.report.write(cmd, func(to io.Writer) error { return html.Results(to, results) }); err != nil {
			return err
		}
		return s.failOn.verdict()
	})
}

// prepare says how the input was understood, and refuses what would only fail after the work.
func (s *simulation) prepare(cmd *cobra.Command, all []*scenarios.Scenario) error {
	sayUnderstood(cmd, all...)
	var inputs []string
	for _, scenario := range all {
		inputs = append(inputs, scenario.Inputs()...)
	}
	return s.report.check(inputs)
}

// markHindsight speaks for CSV. The other formats have a place for this mark.
func (s *simulation) markHindsight(cmd *cobra.Command, result *scenarios.Result) {
	if result.Hindsight && s.format.value == "csv" {
		say(cmd, "warning: %s is hindsight: it was told which chunk is the last, which no real trigger could know", result.Scenario)
	}
}

// noEmptyFlags catches a shell variable that was not set. Without it, --arrivals "" would
// quietly simulate the built-in data, and --fail-on "" would never fail.
func noEmptyFlags(cmd *cobra.Command, except ...string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(except, flag.Name) {
			return
		}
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
