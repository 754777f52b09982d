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
		Short: "Help with the simulations that others run on a shared NATS",
		Long: `Take work from every run, compare and tune that uses the same NATS server, until
Ctrl-C. A worker needs no files, since each run sends it the scenario. It may join
or leave at any time, and the results stay the same.`,
		Example: `  hatbus worker --server nats://nats.internal:4222
  hatbus worker --context staging --workers 4`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("worker takes no argument, and got %d: name the server with --server", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runWorker(cmd, &flags) },
	}

	cmd.Flags().SortFlags = false
	flags.register(cmd)
	cmd.Flag("workers").Usage = "the `COUNT` of workers in this process\n" + defaultWorkersUsage
	return cmd
}

func runWorker(cmd *cobra.Command, flags *serverFlags) (err error) {
	if err := errors.Join(noEmptyFlags(cmd), flags.resolve(cmd)); err != nil {
		return err
	}
	if !flags.shared() {
		return errors.New("a worker needs a server to take work from: give --server URL or --context NAME")
	}
	if flags.options.Workers < 0 {
		return errors.New("a worker with --workers 0 would do nothing: give 1 or more")
	}

	ctx, stop := interruptible(cmd)
	defer stop(&err)
	return scenarios.Work(ctx, flags.options)
}
