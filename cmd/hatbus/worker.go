package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/serve/worker"
	"github.com/hatbus/hatbus/scenarios"
)

func newWorker() *cobra.Command {
	var flags serverFlags
	var files []string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run simulations, or the commands of a serve, for others on a shared NATS",
		Long: `Take work from every run, compare and tune that uses the same NATS server, until
Ctrl-C. A worker needs no files, since each run sends it the scenario. It may join
or leave at any time, and the results stay the same.

With --scenario it instead runs the commands of those pipelines for "hatbus serve".
It takes each from its own copy of the file, and refuses a task whose command is
not serve's. The first Ctrl-C waits for what runs, and the second kills that.`,
		Example: `  hatbus worker --server nats://nats.internal:4222
  hatbus worker --context staging --workers 4
  hatbus worker --server nats://nats.internal:4222 --scenario orders.yaml refunds.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && len(files) == 0 {
				return fmt.Errorf("worker takes no argument, and got %d: name the server with --server", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, more []string) error { return runWorker(cmd, &flags, append(files, more...)) },
	}

	cmd.Flags().SortFlags = false
	cmd.Flags().StringArrayVar(&files, "scenario", nil,
		"run the commands of this scenario `FILE` for a serve; more files may follow it")
	flags.register(cmd)
	cmd.Flag("workers").Usage = "the `COUNT` of workers in this process\n" + defaultWorkersUsage +
		";\nwith --scenario, the most commands at once (default no limit)"
	return cmd
}

func runWorker(cmd *cobra.Command, flags *serverFlags, files []string) (err error) {
	if err := errors.Join(noEmptyFlags(cmd), flags.resolve(cmd)); err != nil {
		return err
	}
	if !flags.shared() {
		return errors.New("a worker needs a server to take work from: give --server URL or --context NAME")
	}
	if flags.options.Workers < 0 {
		return errors.New("a worker with --workers 0 would do nothing: give 1 or more")
	}

	if len(files) > 0 {
		return runCommands(cmd, flags, files)
	}

	ctx, stop := interruptible(cmd)
	defer stop(&err)
	return scenarios.Work(ctx, flags.options)
}

func runCommands(cmd *cobra.Command, flags *serverFlags, files []string) error {
	ctx, drain, stop := inTwoSteps(cmd)
	defer stop()

	return worker.Work(ctx, drain, &worker.Options{
		Files:  files,
		Bus:    flags.options,
		AtOnce: flags.options.Workers,
		Say:    func(format string, args ...any) { flags.options.Notify(fmt.Sprintf(format, args...)) },
	})
}
