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
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/syncing"
	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/location"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/transfer"
)

const (
	// Between two rounds that lie further apart than restAfter, the source is left alone.
	restAfter = 5 * time.Second
	// A follower that has lost a database tries again after a time that doubles between these.
	firstRetry, lastRetry = 250 * time.Millisecond, 4 * time.Second
)

type syncCommand struct {
	syncing.Sync
	method, write, format *choice
	overlap               string
	follow, detach        bool
	interval              time.Duration
}

func newSync() *cobra.Command {
	s := &syncCommand{method: newChoice("", "full", "watermark", "log"), write: newChoice("merge", "delete-insert"), format: newChoice("table", "json")}
	cmd := &cobra.Command{
		Use:   "sync SOURCE TARGET",
		Short: "Move what has changed from real tables to their copies",
		Long: `Move what has changed from a source's tables to a target, through staging and a merge.
Each is sqlite:PATH or a postgres:// URL. Rows and position commit together, so a run
that fails leaves the target as it was.`,
		Example: `  hatbus sync sqlite:shop.db sqlite:copy.db --table orders --method full
  hatbus sync postgres://etl@db/shop sqlite:copy.db --table orders --method watermark --cursor updated_at --deletes
  hatbus sync postgres://etl@db/shop postgres://etl@dwh/raw --table customers --table orders --method log --follow
  hatbus sync postgres://etl@db/shop postgres://etl@dwh/raw --table customers --table orders --detach`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("sync takes two databases, SOURCE and TARGET, and got %d; give each table its own --table", len(args))
			}
			return nil
		},
		RunE: s.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&s.Tables, "table", nil, "a `TABLE` of the source; may be repeated, or be a list with commas")
	flags.Var(s.method, "method", "what to take: every row, those at or past a cursor, or PostgreSQL's change log")
	flags.StringVar(&s.TargetTable, "target-table", "", "the target's `TABLE`, if it has another name")
	flags.StringVar(&s.TargetSchema, "target-schema", "", "the target's `SCHEMA` (default the source's)")
	flags.StringSliceVar(&s.Key, "key", nil, "the `COLUMNS` that identify a row (default the primary key)")
	flags.StringSliceVar(&s.Cursor, "cursor", nil, "the `COLUMNS` that a watermark follows, such as created_at,updated_at")
	flags.StringVar(&s.overlap, "cursor-overlap", "", "read again this `MUCH` before the saved position: a duration, or a count for a sequence")
	flags.Var(s.write, "write", "how rows land; merge keeps the target's own columns")
	flags.BoolVar(&s.Deletes, "deletes", false, "under watermark, also compare the keys, and delete those that the source lacks")
	flags.BoolVar(&s.follow, "follow", false, "go on until Ctrl-C, also across a restart of either database")
	flags.DurationVar(&s.interval, "interval", time.Second, "the `PAUSE` between two rounds of --follow")
	flags.BoolVar(&s.Verify, "verify", false, "reconcile the target with the snapshot that it was loaded from")
	flags.BoolVar(&s.Adopt, "adopt", false, "take over a target that has rows but no state, and make it equal to the source")
	flags.BoolVar(&s.Resync, "resync", false, "start again from a full load")
	flags.BoolVar(&s.detach, "detach", false, "remove the slot and the publication from the source, and load nothing")
	flags.Var(s.format, "format", "how to print the result")
	return cmd
}

// resolve turns the flags' text into options.
func (s *syncCommand) resolve(cmd *cobra.Command, args []string) error {
	if err := noEmptyFlags(cmd); err != nil {
		return err
	}
	for _, where := range args {
		if !location.IsPostgres(where) && !strings.HasPrefix(where, "sqlite:") {
			return fmt.Errorf("%s is no database: write sqlite:PATH or postgres://USER@HOST/DATABASE", location.Redact(where))
		}
	}
	s.Source, s.Target, s.Method, s.DeleteInsert = args[0], args[1], plan.Method(s.method.value), s.write.value != "merge"
	var tables []string
	for _, list := range s.Tables {
		// A name in quotes may have commas of its own.
		if strings.Contains(list, `"`) {
			tables = append(tables, list)
		} else {
			tables = append(tables, strings.Split(list, ",")...)
		}
	}
	switch s.Tables = tables; {
	case tables == nil || slices.Contains(tables, ""):
		return errors.New("say which tables to sync, as with --table orders")
	case s.TargetTable != "" && len(tables) > 1:
		return errors.New("--target-table names one table: sync each apart, or use --target-schema")
	case s.detach && (s.follow || s.Verify || s.Resync):
		return errors.New("--detach loads nothing, so it does not go with --follow, --verify or --resync")
	case s.detach:
	case s.Method == "":
		return errors.New("say what to take: --method full, --method watermark or --method log")
	case s.Method == plan.ByWatermark && s.Cursor == nil:
		return errors.New("--method watermark needs the column that grows with each change, as in --cursor updated_at")
	case s.Method != plan.ByWatermark && (s.Cursor != nil || s.overlap != ""):
		return fmt.Errorf("--cursor and --cursor-overlap belong to --method watermark, and --method %s has no use for them", s.Method)
	case s.interval <= 0 || cmd.Flags().Changed("interval") && !s.follow:
		return errors.New("--interval is the pause of --follow, such as --follow --interval 30s")
	}
	if count, err := strconv.ParseUint(s.overlap, 10, 62); err == nil {
		s.Overlap.Count = new(int64(count))
	} else if s.overlap != "" {
		span, err := calendar.ParseSpan(s.overlap)
		if err != nil || span < 0 {
			return fmt.Errorf("--cursor-overlap %.40q: write a duration such as 10m, or a count such as 1000", s.overlap)
		}
		s.Overlap.Microseconds = new(int64(span/calendar.Millisecond) * 1000)
	}
	return nil
}

func (s *syncCommand) run(cmd *cobra.Command, args []string) (err error) {
	if err := s.resolve(cmd, args); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop(&err)
	if s.Queue, err = bus.OpenQueue(newLogger(cmd)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Queue.Close()) }()
	defer s.Close()
	s.Notify = func(text string) { say(cmd, "%s", text) }

	show := report.NewSynced(cmd.OutOrStdout(), s.format.value == "json", s.follow)
	if s.detach {
		result, err := s.Detach(ctx)
		if err != nil {
			return err
		}
		return show.Detached(result)
	}
	if err := s.round(ctx, cmd, show); err != nil || !s.follow {
		return err
	}
	say(cmd, "Following until Ctrl-C.")
	return s.keepFollowing(ctx, cmd, show)
}

func (s *syncCommand) round(ctx context.Context, cmd *cobra.Command, show *report.Synced) error {
	progress := report.NewProgress(cmd.ErrOrStderr(), "row")
	s.Progress = func(rows int) { progress.Show(rows, 0) }
	result, err := s.Round(ctx)
	if progress.Close(); err != nil {
		// The drivers have many words for a connection that an interruption closed.
		return cmp.Or(ctx.Err(), err)
	}
	if err := show.Round(result); err != nil {
		return err
	}
	if slices.ContainsFunc(result.Tables, func(t syncing.Table) bool { return t.Verified != nil && !t.Verified.Equal }) {
		return answerIsNo{errors.New("the target differs from the source")}
	}
	return nil
}

func (s *syncCommand) keepFollowing(ctx context.Context, cmd *cobra.Command, show *report.Synced) error {
	for retry := time.Duration(0); ; {
		if s.interval > restAfter {
			s.Rest()
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(cmp.Or(retry, s.interval)):
		}
		switch err := s.round(ctx, cmd, show); {
		case errors.Is(err, context.Canceled):
			return nil
		case err == nil && retry > 0:
			say(cmd, "Following again.")
			retry = 0
		case err == nil:
		case !transfer.Passing(err):
			return err
		case retry == 0:
			say(cmd, "Trying again until this passes: %v", err)
			fallthrough
		default:
			retry = min(max(2*retry, firstRetry), lastRetry)
		}
	}
}
