package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/scenarios"
)

// compareCommand holds the flags of hatbus compare.
type compareCommand struct {
	simulationFlags
	names     []string
	seedCount int
}

func newCompare() *cobra.Command {
	c := &compareCommand{}
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Simulate several scenarios on the same arrivals",
		Long: `Simulate several scenarios on the same arrivals, and show them side by side.
The arrivals are drawn under one seed, or replayed from --arrivals.

By default it compares four built-in scenarios, one for each common trigger:
zaman (a schedule), zaman_pencere (a schedule with a look-back), olay (a run for
each arrival) and hazirlik (a run once all data is there).

With --seeds it also says whether each scenario is really better or worse than
the first, or differs from it only by luck.`,
		Example: `  hatbus compare
  hatbus compare --seeds 1000 --report triggers.html
  hatbus compare --scenario old.yaml,new.yaml --seeds 200
  hatbus compare --scenario tam,artimli,degisiklik
  hatbus compare --arrivals arrivals.csv --timezone Europe/Istanbul --due "+1d 06:00"
  hatbus compare --arrivals arrivals.csv --trigger '{kind: sweep, every: 6h}'
  aws s3 ls --recursive s3://lake/orders/ | hatbus compare --arrivals -`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}

	cmd.Flags().StringSliceVar(&c.names, "scenario", []string{"zaman", "zaman_pencere", "olay", "hazirlik"},
		"the `NAMES` of built-in scenarios or the paths of scenario files, with commas\nbetween them")
	cmd.Flags().StringArrayVar(&c.scenario.options.Triggers, "trigger", nil,
		"add a row for the first scenario under the trigger in this `YAML`, such as\n"+
			"'{kind: sweep, every: 6h}'; may be repeated")
	cmd.Flags().IntVar(&c.seedCount, "seeds", 0,
		"repeat under this `COUNT` of seeds, from --seed on, and show how the results vary")
	c.register(cmd)
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command) error {
	loaded, err := scenarios.LoadAll(c.names, c.scenario.resolve(cmd))
	if err != nil {
		return err
	}

	all := nameApart(loaded, c.names)
	if cmd.Flags().Changed("seeds") {
		return c.runSeeds(cmd, all)
	}
	return c.simulate(cmd, all, c.print)
}

func (c *compareCommand) print(out io.Writer, results []*scenarios.Result) error {
	switch c.format.value {
	case "json":
		return data.CompareJSON(out, results)
	case "csv":
		return data.CSV(out, results)
	default:
		return terminal.Compare(out, results)
	}
}
