package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/tables/canon"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/tables/registry"
)

type reconcileCommand struct {
	// options has what the flags give as it is. resolve adds the rest.
	options reconcile.Options

	table          string
	rightTable     string
	maps           []string
	types          []string
	zone           string
	null           string
	maxLate        string
	skipLines      int
	rightSkipLines int
	decimal        *choice
	dateOrder      *choice

	format   *choice
	out      output
	report   output
	evidence evidenceFlags
}

func newReconcile() *cobra.Command {
	r := &reconcileCommand{
		format:    newChoice("table", "json"),
		decimal:   newChoice(".", ","),
		dateOrder: newChoice("", "dmy", "mdy"),
	}
	cmd := &cobra.Command{
		Use:   "reconcile LEFT RIGHT",
		Short: "Prove two tables equal, or say which rows differ and why",
		Long: `Prove two tables equal, or say which rows differ and why. Each side is
` + registry.Usage[engine.Scanner]() + `.
A file is .csv, .tsv or .parquet.
The exit status is 0 if they are equal, 1 if they differ, and 2 if it could not be told.`,
		Example: `  hatbus reconcile old.csv new.csv --key id
  hatbus reconcile postgres://etl@old/shop sqlite:copy.db --table orders --partition created_at:month
  hatbus reconcile postgres://etl@old/shop lake/orders/ --table orders --ignore loaded_at --out differences.csv
  hatbus reconcile old.csv new.parquet --key id --changed-at updated_at --cutoff 2026-07-14T02:00:00Z`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("reconcile takes two tables, LEFT and RIGHT, and got %d; put a glob in quotes",
					len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd, [2]string(args)) },
	}
	r.register(cmd)
	return cmd
}

func (r *reconcileCommand) register(cmd *cobra.Command) {
	o := &r.options
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.table, "table", "", "the `TABLE` in a database, or in both")
	flags.StringVar(&r.rightTable, "right-table", "", "the right side's `TABLE`, if it has another name")
	flags.StringSliceVar(&o.Key, "key", nil,
		"the `COLUMNS` that identify a row (default the primary key, or else none)")
	flags.StringArrayVar(&r.maps, "map", nil, "rename a column, as `OLD=NEW`; may be repeated")
	flags.StringSliceVar(&o.Ignore, "ignore", nil, "`COLUMNS` to leave out")
	flags.StringVar(&o.Partition, "partition", "",
		"give the evidence by this `COLUMN`, or by COLUMN:day or COLUMN:month")
	flags.StringVar(&o.From, "from", "", "the `LABEL` of the first partition to compare")
	flags.StringVar(&o.To, "to", "", "the `LABEL` of the last")
	flags.StringVar(&o.ChangedAt, "changed-at", "", "the `COLUMN` that stamps a row's last change")
	flags.StringVar(&o.Cutoff, "cutoff", "", "leave out the keys that were changed after this `TIME`")
	flags.StringVar(&r.maxLate, "max-late", "1%", "the `SHARE` of the rows that may be left out so")
	flags.StringVar(&r.zone, "timezone", "UTC", "the `ZONE` of times that name none, and in which days are cut")
	flags.StringArrayVar(&r.types, "type", nil, "read a column as a type, as `COLUMN=TYPE`; may be repeated")
	flags.Var(r.decimal, "decimal", "the decimal mark that text files may have")
	flags.Var(r.dateOrder, "date-order", "how to read a date such as 03/04/2026 in text files")
	flags.StringVar(&r.null, "null", "",
		"the `TEXT` that stands for NULL in text files (default: NULL and the empty text are equal)")
	flags.IntVar(&r.skipLines, "skip-lines", 0, "the `COUNT` of lines above the header of text files")
	flags.IntVar(&r.rightSkipLines, "right-skip-lines", 0, "the right side's `COUNT` of such lines, if it has another")
	flags.BoolVar(&o.IgnoreLineEnds, "ignore-line-ends", false, "take CRLF, CR and LF inside a cell for the same")
	flags.StringVar(&o.TempDir, "temp-dir", "", "the `DIR` for temporary files, which may be as large as both tables")
	flags.Var(r.format, "format", "how to print the result")
	flags.StringVar(&r.out.path, "out", "", "list every difference in this CSV `FILE`")
	r.report.registerReport(cmd)
	r.evidence.register(cmd)
	takeOneTable(cmd, "table", "right-table", "as")
}

// resolve turns the flags' text into options.
func (r *reconcileCommand) resolve(cmd *cobra.Command) error {
	if err := errors.Join(noEmptyFlags(cmd, "null"), apart(r.out, r.report)); err != nil {
		return err
	}

	options := &r.options
	options.Comma = r.decimal.value == ","
	options.DateOrder = r.dateOrder.value
	if cmd.Flags().Changed("null") {
		options.Null = &r.null
	}
	for _, by := range []string{"day", "month"} {
		if column, ok := strings.CutSuffix(options.Partition, ":"+by); ok {
			options.Partition = column
			options.By = by
		}
	}

	var err error
	options.Zone, err = calendar.Zone(r.zone)
	if err != nil {
		return fmt.Errorf("--timezone: %w", err)
	}
	options.Map, err = parseColumnMaps(r.maps)
	if err != nil {
		return err
	}
	options.Types, err = parseColumnTypes(r.types)
	if err != nil {
		return err
	}
	options.MaxLate, err = parseMaxLate(r.maxLate)
	if err != nil {
		return err
	}
	return r.resolveSkipLines(cmd)
}

func parseColumnMaps(texts []string) ([][2]string, error) {
	var pairs [][2]string
	for _, text := range texts {
		oldName, newName, _ := strings.Cut(text, "=")
		if oldName == "" || newName == "" {
			return nil, fmt.Errorf("--map %.80q: write OLD=NEW, such as cust_no=customer_id", text)
		}
		pairs = append(pairs, [2]string{oldName, newName})
	}
	return pairs, nil
}

func parseColumnTypes(texts []string) ([]reconcile.Typing, error) {
	var typings []reconcile.Typing
	for _, text := range texts {
		// A column's name may have an = of its own.
		equals := strings.LastIndexByte(text, '=')
		if equals < 1 {
			return nil, fmt.Errorf("--type %.80q: write COLUMN=TYPE, such as version=text", text)
		}
		typ, err := canon.ParseType(text[equals+1:])
		if err != nil {
			return nil, fmt.Errorf("--type: %w", err)
		}
		typings = append(typings, reconcile.Typing{Column: text[:equals], Type: typ})
	}
	return typings, nil
}

// parseMaxLate reads a percentage or a fraction. It refuses a bare 1, which could be either.
func parseMaxLate(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if isPercent {
		share /= 100
	}

	inRange := share >= 0 && (share < 1 || share == 1 && isPercent)
	if err != nil || !inRange {
		return 0, fmt.Errorf("--max-late %.40q: write a share from 0%% to 100%%, such as 1%%", text)
	}
	return share, nil
}

// resolveSkipLines sets a count that was not given to -1, which has the header looked for.
func (r *reconcileCommand) resolveSkipLines(cmd *cobra.Command) error {
	if r.skipLines < 0 {
		return errors.New("--skip-lines cannot be negative")
	}
	if r.rightSkipLines < 0 {
		return errors.New("--right-skip-lines cannot be negative")
	}

	if !cmd.Flags().Changed("skip-lines") {
		r.skipLines = -1
	}
	if !cmd.Flags().Changed("right-skip-lines") {
		r.rightSkipLines = r.skipLines
	}
	return nil
}

func (r *reconcileCommand) run(cmd *cobra.Command, where [2]string) (err error) {
	if err := r.resolve(cmd); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop(&err)

	var tables [2]engine.Table
	for side, table := range [...]string{r.table, cmp.Or(r.rightTable, r.table)} {
		reading := engine.ScanOptions{
			Table:     table,
			SkipLines: [...]int{r.skipLines, r.rightSkipLines}[side],
			Header:    r.options.Key,
			Null:      r.options.Null,
			TempDir:   r.options.TempDir,
		}
		tables[side], err = registry.OpenTable(ctx, where[side], reading)
		if err != nil {
			return err
		}
		defer tables[side].Close()
	}

	inputs := slices.Concat(tables[0].Schema().Paths, tables[1].Schema().Paths, []string{r.evidence.path})
	if err := cmp.Or(r.out.check(inputs), r.report.check(inputs), r.evidence.check(ctx, where, tables)); err != nil {
		return err
	}

	var result *reconcile.Result
	if r.out.path == "" {
		result, err = r.compare(ctx, cmd, tables)
	} else {
		err = r.out.write(cmd, func(to io.Writer) (err error) {
			list := data.NewDifferences(to)
			r.options.Begin = list.Begin
			r.options.Each = list.Add
			result, err = r.compare(ctx, cmd, tables)
			if err != nil {
				return err
			}
			return list.End(result)
		})
	}
	if err == nil {
		err = r.evidence.store(ctx, cmd, result, &r.options)
	}
	if err != nil {
		return err
	}
	return r.show(cmd, result)
}

func (r *reconcileCommand) compare(
	ctx context.Context, cmd *cobra.Command, tables [2]engine.Table,
) (*reconcile.Result, error) {
	progress := terminal.NewProgress(cmd.ErrOrStderr(), "row")
	defer progress.Close()
	r.options.Progress = func(rows int) { progress.Show(rows, 0) }
	return reconcile.Compare(ctx, tables, r.options)
}

func (r *reconcileCommand) show(cmd *cobra.Command, result *reconcile.Result) error {
	show := terminal.Reconciled
	if r.format.value == "json" {
		show = data.ReconciledJSON
	}
	if err := show(cmd.OutOrStdout(), result); err != nil {
		return err
	}
	writePage := func(to io.Writer) error { return html.Reconciled(to, result) }
	if err := r.report.write(cmd, writePage); err != nil {
		return err
	}

	if result.Equal {
		return nil
	}
	return answerIsNo{errors.New("the tables differ")}
}
