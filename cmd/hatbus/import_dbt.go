package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/importer/dbt"
)

// importDbtCommand holds the flags of "hatbus import dbt".
type importDbtCommand struct {
	importFlags
	options dbt.Options
}

func newImportDbt() *cobra.Command {
	c := &importDbtCommand{}
	cmd := &cobra.Command{
		Use:   "dbt TARGET_DIR [MORE_RESULTS...]",
		Short: "Write a scenario file from a dbt project's manifest and run results",
		Long: `Write a scenario file from dbt's target folder: the graph with the edges that tests add,
the threads, the sources' freshness, and a microbatch model's batch_size and lookback.

Durations and failures come from the folder's run_results.json, and from MORE_RESULTS:
the run_results.json and sources.json of other invocations, or folders of them.`,
		Example: `  hatbus import dbt target --out shop.yaml
  hatbus import dbt target archive/ --model clicks --arrivals clicks.csv --out shop.yaml`,
		RunE: c.run,
	}

	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.options.Model, "model", "",
		"the microbatch model to rehearse, by `NAME` (default the one with the shortest look-back)")
	flags.StringVar(&c.options.Arrivals, "arrivals", "", "a history of when the data arrived: a `FILE` or a folder")
	c.register(cmd)
	return cmd
}

func (c *importDbtCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New(`import dbt needs dbt's target folder, as in "hatbus import dbt target"`)
	}
	if c.options.Arrivals == "-" {
		return errors.New("a scenario file cannot name standard input: save the history, and give --arrivals its path")
	}

	artifacts, err := dbt.Find(args[0], args[1:])
	if err != nil {
		return err
	}
	inputs := append(artifacts.Paths(), c.options.Arrivals)
	if err := c.check(cmd, inputs); err != nil {
		return err
	}

	result, err := dbt.Import(cmd.Context(), artifacts, c.options)
	if err != nil {
		return err
	}
	return c.finish(cmd, result, inputs)
}
