package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/scenarios"
)

// runCommand holds the flags of hatbus run.
type runCommand struct {
	simulationFlags
	name string
}

func newRun() *cobra.Command {
	c := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Simulate one scenario",
		Long: `Simulate one scenario in virtual time. The result shows what each run of the
pipeline saw, and what the target holds in the end. No real data is touched.

A scenario says when data arrives, what triggers a run, and which tasks a run
has. "hatbus scenarios" lists the built-in ones. The default is olay (Turkish for
event), which starts a run whenever a chunk of data arrives.`,
		Example: `  hatbus run --scenario olay
  hatbus run --scenario olay --hold
  hatbus run --scenario olay --set write=append
  hatbus run --scenario pipeline.yaml --fail-on missing,stale
  hatbus run --scenario pipeline.yaml --fail-on 'late>1%' --report night.html
  hatbus run --arrivals arrivals.csv --trigger '{kind: event, quiet: 15m}' --explain 2026-03-04`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}

	cmd.Flags().StringVar(&c.name, "scenario", "olay",
		"the `NAME` of a built-in scenario, or the path of a scenario file")
	cmd.Flags().StringArrayVar(&c.scenario.options.Triggers, "trigger", nil,
		"replace the scenario's triggers with this `YAML`, such as '{kind: sweep, every: 6h}';\nmay be repeated")
	c.register(cmd)
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command) error {
	scenario, err := scenarios.Load(c.name, c.scenario.resolve(cmd))
	if err != nil {
		return err
	}
	return c.simulate(cmd, []namedScenario{{Scenario: scenario, name: scenario.Name()}}, c.print)
}

func (c *runCommand) print(out io.Writer, results []*scenarios.Result) error {
	switch c.format.value {
	case "json":
		return data.RunJSON(out, results[0])
	case "csv":
		return data.CSV(out, results)
	default:
		return terminal.Run(out, results[0])
	}
}
