package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/scenarios"
)

func newWorker() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take tasks and sweep jobs from a shared NATS",
		Long: `Take the tasks and sweep jobs of every run on a shared NATS, until Ctrl-C. A worker needs no
files, and may join or leave at any time: the result is the same.`,
		Example: `  hatbus worker --server nats://nats.internal:4222
  hatbus worker --context staging --workers 4`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("worker takes no argument, and got %d: name the server with --server", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := errors.Join(noEmptyFlags(cmd), flags.resolve(cmd)); err != nil {
				return err
			}
			switch {
			case !flags.shared():
				return errors.New("a worker needs a server to take work from: give --server URL or --context NAME")
			case flags.options.Workers < 0:
				return errors.New("a worker with --workers 0 would do nothing: give 1 or more")
			}
			ctx, stop := interruptible(cmd)
			defer stop(&err)
			return scenarios.Work(ctx, flags.options)
		},
	}
	cmd.Flags().SortFlags = false
	flags.register(cmd)
	return cmd
}
