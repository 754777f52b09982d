package main

import (
	"errors"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve"
	"github.com/hatbus/hatbus/internal/live/folder"
)

func newNotify() *cobra.Command {
	var remote remoteFlags
	var notification serve.Notification

	cmd := &cobra.Command{
		Use:   "notify NAME SOURCE",
		Short: "Tell serve that something has arrived",
		Long: `Tell a running serve that a chunk has arrived at a source with push: true. The
command returns once that is in the journal. Another notification of the same
object is a new version of it, and one of _SUCCESS is the period's marker.

For a folder or a bucket, a notification is only a hint to list it now.`,
		Example: `  hatbus notify orders refunds --period 2026-03-04
  hatbus notify orders refunds --period 2026-03-04 --object part-0.csv --rows 1200`,
		Args: asItsUseSays,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !utf8.ValidString(notification.Object + notification.ID) {
				return errors.New("--object and --id must be UTF-8")
			}
			if !cmd.Flags().Changed("period") && !cmd.Flags().Changed("object") {
				return errors.New("notify needs a period: give --period, such as --period 2026-03-04")
			}

			var receipt serve.Receipt
			route := folder.Route(args[0], "sources", args[1], "notify")
			if err := remote.call(cmd, route, notification, &receipt); err != nil {
				return err
			}
			return confirmReceipt(cmd, args[0], args[1], &receipt)
		},
	}

	flags := cmd.Flags()
	flags.StringVar(&notification.Period, "period", "",
		"the `PERIOD` that it is for, such as 2026-03-04 (default the date in --object)")
	flags.StringVar(&notification.Object, "object", "", "its `NAME`; without one, it is a chunk of its own")
	flags.Int64Var(&notification.Rows, "rows", 0, "the `COUNT` of its rows")
	flags.Int64Var(&notification.Bytes, "bytes", 0, "the `COUNT` of its bytes")
	flags.Int32Var(&notification.Chunks, "chunks", 0, "the `COUNT` of chunks that the period has in all")
	flags.StringVar(&notification.ID, "id", "", "any `TEXT` that names this version, so that a repeat counts once")
	remote.register(cmd)
	return cmd
}

func confirmReceipt(cmd *cobra.Command, name, source string, receipt *serve.Receipt) error {
	switch {
	case receipt.IsHint:
		return confirm(cmd, "%s: %s is watched, so it is listed now, and what is there counts.", name, source)
	case len(receipt.Strays) > 0:
		say(cmd, "warning: its period is not kept: %s", receipt.Strays[0])
		return confirm(cmd, "%s: it is recorded and has raised an alert, but it will not be read.", name)
	case receipt.Repeated > 0:
		return confirm(cmd, "%s: that version from %s was known.", name, source)
	}
	return confirm(cmd, "%s: counted the arrival from %s.", name, source)
}
