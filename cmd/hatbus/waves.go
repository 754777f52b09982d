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

type planning struct {
	options waves.Options
	format  *choice
	report  output
}

func newWaves() *cobra.Command {
	p := &planning{format: newChoice("table", "json")}
	cmd := &cobra.Command{
		Use:   "waves DIR",
		Short: "Plan a migration's waves from SSIS packages",
		Long: `Read the .dtsx packages below a folder or in an .ispac file, say which are empty, duplicate,
unreached or unread, and order the rest into waves, so that nothing moves before what it reads.

A package is unread only if all that the others read is known. --source names the tables that
are loaded elsewhere, and --lineage says what views and procedures read, in a file such as:

  object,reads,writes
  stg.vSales,stg.Sales,
  dw.MergeCustomer,stg.Customer,dw.DimCustomer`,
		Example: `  hatbus waves packages/
  hatbus waves packages/ --entry Master.dtsx --consumers reports.txt --report waves.html
  hatbus waves Dwh.ispac --consumers reports.txt --source 'Erp.*.*' --lineage views.csv
  hatbus waves packages/ --ignore-table etl.LoadLog`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("waves takes one folder of packages or one .ispac file, and got %d arguments", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&p.options.Entries, "entry", nil,
		"a `PACKAGE` that a schedule starts, relative to DIR; may be repeated")
	flags.StringVar(&p.options.Consumers, "consumers", "",
		"a `FILE` of the tables that reports and systems read, one a line")
	flags.StringArrayVar(&p.options.Sources, "source", nil,
		"a `TABLE` that no package loads, with * for any text; may be repeated")
	flags.StringVar(&p.options.Lineage, "lineage", "",
		"a CSV `FILE` of what views, procedures and scripts read and write")
	flags.StringArrayVar(&p.options.IgnoredTables, "ignore-table", nil,
		"a `TABLE` that orders nothing, such as a shared log; may be repeated")
	flags.StringArrayVar(&p.options.ServerAliases, "server-alias", nil,
		"two names of one server, as `ALIAS=SERVER`; may be repeated")
	flags.Var(p.format, "format", "how to print the result")
	p.report.registerReport(cmd)
	return cmd
}

func (p *planning) run(cmd *cobra.Command, folder string) (err error) {
	inputs := []string{folder, p.options.Consumers, p.options.Lineage}
	if err := errors.Join(noEmptyFlags(cmd), p.report.check(inputs)); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop(&err)

	progress := terminal.NewProgress(cmd.ErrOrStderr(), "package")
	p.options.Progress = progress.Show
	result, err := waves.Survey(ctx, folder, p.options)
	progress.Close()
	if err != nil {
		return err
	}
	if err := p.report.check(result.Inputs); err != nil {
		return err
	}

	for _, warning := range result.Warnings {
		say(cmd, "warning: %s", warning)
	}
	if p.format.value == "json" {
		err = data.JSON(cmd.OutOrStdout(), result)
	} else {
		err = terminal.Waves(cmd.OutOrStdout(), result)
	}
	if err != nil {
		return err
	}
	return p.report.write(cmd, func(to io.Writer) error { return html.Waves(to, folder, result) })
}
