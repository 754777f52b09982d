package main

import (
	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/scenarios"
)

func newRun() *cobra.Command {
	var (
		flags simulation
		name  string
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Simulate one scenario",
		Long:  "Simulate one scenario, and show what its runs saw and what the sink holds in the end.",
		Example: `  hatbus run --scenario olay
  hatbus run --scenario olay --hold
  hatbus run --scenario olay --set write=append
  hatbus run --scenario pipeline.yaml --fail-on missing,stale
  hatbus run --arrivals arrivals.csv --trigger '{kind: event, quiet: 15m}' --explain 2026-03-04`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scenario, err := scenarios.Load(name, flags.scenario.resolve(cmd))
			if err != nil {
				return err
			}
			return flags.run(cmd, []*scenarios.Scenario{scenario}, func(results []*scenarios.Result) error {
				switch flags.format.value {
				case "json":
					return data.RunJSON(cmd.OutOrStdout(), results[0])
				case "csv":
					return data.CSV(cmd.OutOrStdout(), results)
				}
				return terminal.Run(cmd.OutOrStdout(), results[0])
			})
		},
	}
	cmd.Flags().StringVar(&name, "scenario", "olay", "a built-in scenario or a scenario file, by `NAME`")
	cmd.Flags().StringArrayVar(&flags.scenario.options.Triggers, "trigger", nil, "a trigger as `YAML`, in place of the scenario's; may be repeated")
	flags.register(cmd)
	return cmd
}
