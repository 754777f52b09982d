package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/internal/migration/waves"
)

type wavesFlags struct {
	options waves.Options
	format  *choice
	report  output
}

func newWaves() *cobra.Command {
	f := &wavesFlags{format: newChoice("table", "json")}
	cmd := &cobra.Command{
		Use:   "waves DIR",
		Short: "Plan a migration's waves from SSIS packages",
		Long: `Read the .dtsx packages below a folder or in an .ispac file, and order them into waves, so that
nothing moves before what it reads. These packages need not move, and get no wave:

  empty      it has no enabled task
  duplicate  it is a copy of another package
  unreached  no package of --entry leads to it
  unread     nothing that it writes leads to a table of --consumers

A package counts as unread only if all that the others read is known. --source names the tables
that are loaded elsewhere, and --lineage says what views and procedures read, in a file such as:

  object,reads,writes
  stg.vSales,stg.Sales,
  dw.MergeCustomer,stg.Customer,dw.DimCustomer`,
		Example: `  hatbus waves packages/
  hatbus waves packages/ --entry Master.dtsx --consumers reports.txt --report waves.html
  hatbus waves Dwh.ispac --consumers reports.txt --source 'Erp.*.*' --lineage views.csv
  hatbus waves packages/ --ignore-table etl.LoadLog`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("waves takes one folder of packages or one .ispac file, and got %d arguments",
					len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}

	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.options.Entries, "entry", nil,
		"a `PACKAGE` that a schedule starts, relative to DIR; may be repeated")
	flags.StringVar(&f.options.Consumers, "consumers", "",
		"a `FILE` of the tables that reports and systems read, one a line")
	flags.StringArrayVar(&f.options.Sources, "source", nil,
		"a `TABLE` that no package loads, with * for any text; may be repeated")
	flags.StringVar(&f.options.Lineage, "lineage", "",
		"a CSV `FILE` of what views, procedures and scripts read and write")
	flags.StringArrayVar(&f.options.IgnoredTables, "ignore-table", nil,
		"a `TABLE` that orders nothing, such as a shared log; may be repeated")
	flags.StringArrayVar(&f.options.ServerAliases, "server-alias", nil,
		"two names of one server, as `ALIAS=SERVER`; may be repeated")
	flags.Var(f.format, "format", "how to print the result")
	f.report.registerReport(cmd)
	return cmd
}

func (f *wavesFlags) run(cmd *cobra.Command, folder string) (err error) {
	inputs := []string{folder, f.options.Consumers, f.options.Lineage}
	if err := errors.Join(noEmptyFlags(cmd), f.report.check(inputs)); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop(&err)

	progress := terminal.NewProgress(cmd.ErrOrStderr(), "package")
	f.options.Progress = progress.Show
	result, err := waves.Survey(ctx, folder, f.options)
	progress.Close()
	if err != nil {
		return err
	}
	if err := f.report.check(result.Inputs); err != nil {
		return err
	}

	for _, warning := range result.Warnings {
		say(cmd, "warning: %s", warning)
	}
	if f.format.value == "json" {
		err = data.JSON(cmd.OutOrStdout(), result)
	} else {
		err = terminal.Waves(cmd.OutOrStdout(), result)
	}
	if err != nil {
		return err
	}
	return f.report.write(cmd, func(to io.Writer) error { return html.Waves(to, folder, result) })
}
