package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/survey"
)

type planning struct {
	options   survey.Options
	consumers string
	format    *choice
	report    output
}

func newWaves() *cobra.Command {
	p := &planning{format: newChoice("table", "json")}
	cmd := &cobra.Command{
		Use:   "waves DIR",
		Short: "Plan a migration's waves from SSIS packages",
		Long: `Read the .dtsx packages below a folder, say which are empty, duplicate, unreached or unread,
and order the rest into waves, so that nothing moves before what it reads.`,
		Example: `  hatbus waves packages/
  hatbus waves packages/ --entry Master.dtsx --consumers reports.txt --report waves.html`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("waves takes one folder of packages, and got %d arguments", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&p.options.Entries, "entry", nil, "a `PACKAGE` that a schedule starts, relative to DIR; may be repeated")
	flags.StringVar(&p.consumers, "consumers", "", "a `FILE` of the tables that reports and systems read, one a line")
	flags.Var(p.format, "format", "how to print the result")
	p.report.registerReport(cmd)
	return cmd
}

func (p *planning) run(cmd *cobra.Command, folder string) (err error) {
	if err = errors.Join(noEmptyFlags(cmd), p.report.check([]string{p.consumers})); err == nil && p.consumers != "" {
		p.options.Consumers, err = survey.ReadConsumers(p.consumers)
	}
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop(&err)
	progress := report.NewProgress(cmd.ErrOrStderr(), "package")
	p.options.Progress = progress.Show
	result, err := survey.Folder(ctx, folder, p.options)
	if progress.Close(); err != nil {
		return err
	}
	var inputs []string
	for _, read := range result.Packages {
		inputs = append(inputs, filepath.Join(folder, read.Path))
	}
	if err := p.report.check(inputs); err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		say(cmd, "warning: %s", warning)
	}
	if p.format.value == "json" {
		err = report.JSON(cmd.OutOrStdout(), result)
	} else {
		err = report.Waves(cmd.OutOrStdout(), result)
	}
	if err != nil {
		return err
	}
	return p.report.write(cmd, func(to io.Writer) error { return report.WavesHTML(to, folder, result) })
}
