package main

import (
	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/scenarios"
)

func newCompare() *cobra.Command {
	var (
		flags simulation
		names []string
		seeds int
	)
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Simulate several scenarios on the same arrivals",
		Long:  "Simulate several scenarios under the same seed, or on the same history, and show them side by side.",
		Example: `  hatbus compare
  hatbus compare --seeds 1000 --report triggers.html
  hatbus compare --scenario tam,artimli,degisiklik
  hatbus compare --arrivals arrivals.csv --timezone Europe/Istanbul --due "+1d 06:00"
  hatbus compare --arrivals arrivals.csv --trigger '{kind: sweep, every: 6h}'
  aws s3 ls --recursive s3://lake/orders/ | hatbus compare --arrivals -`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := scenarios.LoadAll(names, flags.scenario.resolve(cmd))
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("seeds") {
				return flags.sweep(cmd, names, all, seeds)
			}
			return flags.run(cmd, all, func(results []*scenarios.Result) error {
				switch flags.format.value {
				case "json":
					return data.CompareJSON(cmd.OutOrStdout(), results)
				case "csv":
					return data.CSV(cmd.OutOrStdout(), results)
				}
				return terminal.Compare(cmd.OutOrStdout(), results)
			})
		},
	}
	cmd.Flags().StringSliceVar(&names, "scenario", []string{"zaman", "zaman_pencere", "olay", "hazirlik"}, "built-in scenarios or scenario files, by their `NAMES`")
	cmd.Flags().StringArrayVar(&flags.scenario.options.Triggers, "trigger", nil, "one more row: the first scenario under this trigger, as `YAML`; may be repeated")
	cmd.Flags().IntVar(&seeds, "seeds", 0, "run this `COUNT` of seeds, from --seed on, and show the spread")
	flags.register(cmd)
	return cmd
}
