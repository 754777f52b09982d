package main

// This file has the commands by which an operator steers a running serve.

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/live/folder"
	"github.com/hatbus/hatbus/internal/text/words"
)

func newRerun() *cobra.Command {
	var remote remoteFlags
	var request serve.RerunRequest

	cmd := &cobra.Command{
		Use:   "rerun NAME",
		Short: "Run periods again, or backfill them",
		Long: `Ask a running serve for a run of each period from --from to --to, in order. The
runs keep to max_runs and to the pools. With --task only that task runs, and the
tasks after it follow if its output changes, which it does if what it reads has.`,
		Example: `  hatbus rerun orders --from 2026-03-04
  hatbus rerun orders --from 2026-01-01 --to 2026-03-31
  hatbus rerun orders --from 2026-03-04 --task mart`,
		Args: asItsUseSays,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("from") {
				return errors.New("rerun needs a period: give --from, such as --from 2026-03-04")
			}

			var backfill live.Backfill
			if err := remote.call(cmd, folder.Route(args[0], "rerun"), request, &backfill); err != nil {
				return err
			}
			return confirm(cmd, "%s: %s", args[0], describeBackfill(&request, &backfill))
		},
	}

	cmd.Flags().StringVar(&request.From, "from", "", "the first `PERIOD`, such as 2026-03-04")
	cmd.Flags().StringVar(&request.To, "to", "", "the last `PERIOD` (default the first)")
	cmd.Flags().StringVar(&request.Task, "task", "", "run only the task of this `NAME`")
	cmd.Flags().BoolVar(&request.IsPreview, "dry-run", false, "only say what would run")
	remote.register(cmd)
	return cmd
}

func describeBackfill(request *serve.RerunRequest, backfill *live.Backfill) string {
	periods := backfill.Periods
	text := periods[0]
	if len(periods) > 1 {
		text = fmt.Sprintf("%s from %s to %s", words.Count(len(periods), "period"), text, periods[len(periods)-1])
	}
	if request.Task != "" {
		text = request.Task + " of " + text
	}

	if request.IsPreview {
		text += " would run"
	} else {
		text += " will run"
	}

	switch {
	case len(periods) == 1:
	case backfill.AtOnce > 0:
		text += fmt.Sprintf(", %d at a time", backfill.AtOnce)
	default:
		text += ", with no max_runs to hold any back"
	}
	if backfill.IsPaused {
		text += ", once the pipeline is resumed"
	}
	return text + "."
}

func newPause() *cobra.Command {
	return withPausing("paused. What runs goes on, and nothing more starts.", "was paused already.", &cobra.Command{
		Use:   "pause NAME",
		Short: "Let a pipeline start nothing more",
		Long: `Let a pipeline of a running serve start nothing more, until it is resumed. What
runs goes on, and arrivals are still counted. A pause outlasts a restart.`,
		Example: "  hatbus pause orders",
	})
}

func newResume() *cobra.Command {
	return withPausing("resumed.", "was not paused.", &cobra.Command{
		Use:   "resume NAME",
		Short: "End a pipeline's pause",
		Long: `End the pause of a pipeline. What has arrived meanwhile goes to its triggers, and
the ticks that it has missed follow the file's catchup.`,
		Example: "  hatbus resume orders",
	})
}

// withPausing completes pause or resume, which have routes of their own names.
func withPausing(changed, unchanged string, cmd *cobra.Command) *cobra.Command {
	var remote remoteFlags
	remote.register(cmd)

	cmd.Args = asItsUseSays
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var answer serve.PauseAnswer
		if err := remote.call(cmd, folder.Route(args[0], cmd.Name()), struct{}{}, &answer); err != nil {
			return err
		}

		if answer.HasChanged {
			return confirm(cmd, "%s is %s", args[0], changed)
		}
		return confirm(cmd, "%s %s", args[0], unchanged)
	}
	return cmd
}

func newCancel() *cobra.Command {
	var remote remoteFlags
	cmd := &cobra.Command{
		Use:   "cancel NAME PERIOD",
		Short: "End all that a period has under way",
		Long: `End the runs of a period, and drop those that wait. A command gets TERM, and ten
seconds later KILL. Nothing is retried. The period's alerts no longer ask for
attention. What arrives for it later goes to the triggers as usual.`,
		Example: "  hatbus cancel orders 2026-03-04",
		Args:    asItsUseSays,
		RunE: func(cmd *cobra.Command, args []string) error {
			var done live.Cancellation
			request := serve.CancelRequest{Period: args[1]}
			if err := remote.call(cmd, folder.Route(args[0], "cancel"), request, &done); err != nil {
				return err
			}
			return confirm(cmd, "%s: %s", args[0], done.Describe())
		},
	}

	remote.register(cmd)
	return cmd
}
