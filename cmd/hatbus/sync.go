package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/registry"
	"github.com/hatbus/hatbus/internal/tables/replicate"
)

type syncCommand struct {
	// settings apply to each of the tables.
	settings engine.Settings
	tables   []string
	method   *choice
	write    *choice
	overlap  string

	verify   bool
	follow   bool
	interval time.Duration
	detach   bool
	format   *choice
}

func newSync() *cobra.Command {
	s := &syncCommand{
		method: newChoice("", "full", "watermark", "log"),
		write:  newChoice("merge", "delete-insert"),
		format: newChoice("table", "json"),
	}
	cmd := &cobra.Command{
		Use:   "sync SOURCE TARGET",
		Short: "Move what has changed from real tables to their copies",
		Long: `Move what has changed from a source's tables to a target, through staging and a merge.
Each is ` + registry.Usage[engine.TargetOpener]() + `.
Rows and position commit together, so a run that fails leaves the target as it was.`,
		Example: `  hatbus sync sqlite:shop.db sqlite:copy.db --table orders --method full
  hatbus sync postgres://etl@db/shop sqlite:copy.db --table orders --method watermark --cursor updated_at --deletes
  hatbus sync postgres://etl@db/shop postgres://etl@dwh/raw --table customers --table orders --method log --follow
  hatbus sync postgres://etl@db/shop postgres://etl@dwh/raw --table customers --table orders --detach`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("sync takes two databases, SOURCE and TARGET, and got %d; "+
					"give each table its own --table", len(args))
			}
			return nil
		},
		RunE: s.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&s.tables, "table", nil, "a `TABLE` of the source; may be repeated, or be a list with commas")
	flags.Var(s.method, "method", "what to take: every row, those at or past a cursor, or the database's change log")
	flags.StringVar(&s.settings.TargetTable, "target-table", "", "the target's `TABLE`, if it has another name")
	flags.StringVar(&s.settings.TargetSchema, "target-schema", "", "the target's `SCHEMA` (default the source's)")
	flags.StringSliceVar(&s.settings.Key, "key", nil, "the `COLUMNS` that identify a row (default the primary key)")
	flags.StringSliceVar(&s.settings.Cursor, "cursor", nil,
		"the `COLUMNS` that a watermark follows, such as created_at,updated_at")
	flags.StringVar(&s.overlap, "cursor-overlap", "",
		"read again this `MUCH` before the saved position: a duration, or a count for a sequence")
	flags.Var(s.write, "write", "how rows land; merge keeps the target's own columns")
	flags.BoolVar(&s.settings.Deletes, "deletes", false,
		"under watermark, also compare the keys, and delete those that the source lacks")
	flags.BoolVar(&s.follow, "follow", false, "go on until Ctrl-C, also across a restart of either database")
	flags.DurationVar(&s.interval, "interval", time.Second, "the `PAUSE` between two rounds of --follow")
	flags.BoolVar(&s.verify, "verify", false, "reconcile the target with the snapshot that it was loaded from")
	flags.BoolVar(&s.settings.Adopt, "adopt", false,
		"take over a target that has rows but no state, and make it equal to the source")
	flags.BoolVar(&s.settings.Resync, "resync", false, "start again from a full load")
	flags.BoolVar(&s.detach, "detach", false, "remove the slot and the publication from the source, and load nothing")
	flags.Var(s.format, "format", "how to print the result")
	takeOneTable(cmd, "target-table")
	return cmd
}

// spellFlag writes a setting as its flag.
func spellFlag(setting, value string) string { return strings.TrimSpace("--" + setting + " " + value) }

// tableSettings returns the settings of each table that the flags name.
func (s *syncCommand) tableSettings(cmd *cobra.Command) ([]engine.Settings, error) {
	var names []string
	for _, list := range s.tables {
		// A name in quotes may have commas of its own.
		if strings.Contains(list, `"`) {
			names = append(names, list)
		} else {
			names = append(names, strings.Split(list, ",")...)
		}
	}

	settings := s.settings
	settings.Method = engine.Method(s.method.value)
	settings.DeleteInsert = s.write.value != "merge"
	settings.Spell = spellFlag
	if err := s.checkFlags(cmd, names, settings.Method); err != nil {
		return nil, err
	}
	var err error
	settings.Overlap, err = parseOverlap(s.overlap)
	if err != nil {
		return nil, err
	}

	tables := make([]engine.Settings, len(names))
	for i, name := range names {
		tables[i] = settings
		tables[i].Table = name
	}
	return tables, nil
}

func (s *syncCommand) checkFlags(cmd *cobra.Command, tables []string, method engine.Method) error {
	switch {
	case tables == nil || slices.Contains(tables, ""):
		return errors.New("say which tables to sync, as with --table orders")
	case len(tables) > replicate.MaxTables:
		return fmt.Errorf("one command takes at most %d tables: sync them in several", replicate.MaxTables)
	case s.settings.TargetTable != "" && len(tables) > 1:
		return errors.New("--target-table names one table: sync each apart, or use --target-schema")
	case s.detach && (s.follow || s.verify || s.settings.Resync):
		return errors.New("--detach loads nothing, so it does not go with --follow, --verify or --resync")
	case s.detach:
		return nil
	case method == "":
		return errors.New("say what to take: --method full, --method watermark or --method log")
	case method == engine.Watermark && s.settings.Cursor == nil:
		return errors.New("--method watermark needs the column that grows with each change, as in --cursor updated_at")
	case method != engine.Watermark && (s.settings.Cursor != nil || s.overlap != ""):
		return fmt.Errorf("--cursor and --cursor-overlap belong to --method watermark, "+
			"and --method %s has no use for them", method)
	case s.interval <= 0 || cmd.Flags().Changed("interval") && !s.follow:
		return errors.New("--interval is the pause of --follow, such as --follow --interval 30s")
	}
	return nil
}

func parseOverlap(text string) (engine.Overlap, error) {
	if text == "" {
		return engine.Overlap{}, nil
	}
	if count, err := strconv.ParseUint(text, 10, 62); err == nil {
		return engine.Overlap{Count: new(int64(count))}, nil
	}
	span, err := calendar.ParseSpan(text)
	if err != nil || span < 0 {
		return engine.Overlap{},
			fmt.Errorf("--cursor-overlap %.40q: write a duration such as 10m, or a count such as 1000", text)
	}
	return engine.Overlap{Microseconds: new(int64(span/calendar.Millisecond) * 1000)}, nil
}

func (s *syncCommand) run(cmd *cobra.Command, args []string) (err error) {
	if err := noEmptyFlags(cmd); err != nil {
		return err
	}
	if err := registry.CheckPair(args[0], args[1]); err != nil {
		return err
	}
	tables, err := s.tableSettings(cmd)
	if err != nil {
		return err
	}

	ctx, stop := interruptible(cmd)
	defer stop(&err)
	queue, err := bus.OpenQueue(newLogger(cmd))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, queue.Close()) }()

	sync := &replicate.Sync{
		Source:  args[0],
		Target:  args[1],
		Tables:  tables,
		Verify:  s.verify,
		Carrier: queue,
		Notify:  func(sentence string) { say(cmd, "%s", sentence) },
	}
	defer sync.Close()

	show := terminal.NewSynced(cmd.OutOrStdout(), s.format.value == "json", s.follow)
	if !s.detach {
		return s.load(ctx, cmd, sync, show)
	}
	result, err := sync.Detach(ctx)
	if err != nil {
		return err
	}
	return show.Detached(result)
}

// load runs one round, or follows.
func (s *syncCommand) load(ctx context.Context, cmd *cobra.Command, sync *replicate.Sync, show *terminal.Synced) error {
	progress := terminal.NewProgress(cmd.ErrOrStderr(), "row")
	defer func() { progress.Close() }()
	sync.Progress = func(rows int) { progress.Show(rows, 0) }

	endRound := func(result *replicate.Result) error {
		progress.Close()
		progress = terminal.NewProgress(cmd.ErrOrStderr(), "row")
		if result == nil {
			return nil
		}
		if err := show.Round(result); err != nil {
			return err
		}
		differs := func(t replicate.Table) bool { return t.Verified != nil && !t.Verified.Equal }
		if slices.ContainsFunc(result.Tables, differs) {
			return answerIsNo{errors.New("the target differs from the source")}
		}
		return nil
	}
	if s.follow {
		return sync.Follow(ctx, s.interval, endRound)
	}

	result, err := sync.Round(ctx)
	if err != nil {
		// The drivers have many words for a connection that an interruption closed.
		return cmp.Or(ctx.Err(), err)
	}
	return endRound(result)
}
