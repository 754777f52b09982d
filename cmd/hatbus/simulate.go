package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// slowOverBus is the Size of scenarios above which the bus takes some seconds.
const slowOverBus = 20_000

// simulationFlags are the flags that run and compare share.
type simulationFlags struct {
	scenario scenarioFlags
	bus      busFlags
	format   *choice
	failOn   failOn
	report   output
}

// resultPrinter prints results in the format that the user chose.
type resultPrinter func(io.Writer, []*scenarios.Result) error

func (f *simulationFlags) register(cmd *cobra.Command) {
	f.format = newChoice("table", "json", "csv")

	flags := cmd.Flags()
	flags.SortFlags = false
	f.scenario.register(cmd)
	flags.StringVar(&f.scenario.options.Explain, "explain", "",
		"list all that happened to this `PERIOD` and why, such as 2026-03-04")
	flags.Var(f.format, "format", "how to print the result")
	f.report.registerReport(cmd)
	f.failOn.register(cmd)
	f.bus.register(cmd)
	complete(cmd, "scenario", completeScenarios)

	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		return errors.Join(noEmptyFlags(cmd), f.failOn.check(), f.bus.check(cmd))
	}
}

// simulate plays each scenario once, and shows the results.
func (f *simulationFlags) simulate(cmd *cobra.Command, all []namedScenario, printResults resultPrinter) error {
	if err := f.prepare(cmd, all); err != nil {
		return err
	}
	f.warnIfSlow(cmd, all)

	var results []*scenarios.Result
	work := func(ctx context.Context, on *bus.Bus) error {
		for _, scenario := range all {
			result, err := scenario.Run(ctx, on)
			if err != nil {
				return fmt.Errorf("%s: %w", scenario.name, err)
			}
			result.Scenario = scenario.name
			results = append(results, result)
		}
		return nil
	}

	show := func() error {
		if err := printResults(cmd.OutOrStdout(), results); err != nil {
			return err
		}
		for _, result := range results {
			f.warnOfHindsight(cmd, result)
			f.failOn.note(result.Scenario, result.Seed, &result.Counts)
		}

		page := func(to io.Writer) error { return html.Results(to, results) }
		if err := f.report.write(cmd, page); err != nil {
			return err
		}
		return f.failOn.verdict()
	}

	return f.bus.with(cmd, work, show)
}

// prepare says how the input was understood, and refuses the flags that would only fail after the work.
func (f *simulationFlags) prepare(cmd *cobra.Command, all []namedScenario) error {
	var loaded []*scenarios.Scenario
	var inputs []string
	for _, scenario := range all {
		loaded = append(loaded, scenario.Scenario)
		inputs = append(inputs, scenario.Inputs()...)
	}
	sayUnderstood(cmd, loaded...)

	if err := f.failOn.checkDeadlines(cmd, all); err != nil {
		return err
	}
	return f.report.check(inputs)
}

func (f *simulationFlags) warnIfSlow(cmd *cobra.Command, all []namedScenario) {
	size := 0
	for _, scenario := range all {
		size += scenario.Size()
	}

	if size > slowOverBus && !f.bus.inMemory {
		say(cmd, "This will take a while over the bus (about %s steps); --in-memory gives the same result sooner.",
			words.Number(size))
	}
}

// warnOfHindsight marks a result of hindsight in CSV. The other formats have a place for that mark.
func (f *simulationFlags) warnOfHindsight(cmd *cobra.Command, result *scenarios.Result) {
	if result.Hindsight && f.format.value == "csv" {
		say(cmd, "warning: %s is hindsight: it was told which chunk is the last, which no real trigger could know",
			result.Scenario)
	}
}
