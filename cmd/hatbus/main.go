// Command hatbus rehearses a data pipeline before you trust it.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/internal/text/suggest"
)

func main() {
	// A long history is nearly all live, and by default the heap would grow to twice
	// its size. The ballast is never touched, so it takes no memory; it keeps the
	// collector from running all the time while the heap is small.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
	ballast := make([]byte, 64<<20)
	status := execute()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// answerIsNo is the error of a command that did its work and found what the user feared.
type answerIsNo struct{ error }

// statusClosedPipe is what a shell reports of a program that SIGPIPE has ended.
const statusClosedPipe = 141

// execute returns the exit status: 0 done, 1 the answer is no, 2 it could not be done.
func execute() int {
	surviveClosedPipes()

	line := os.Args[1:]
	if len(line) > 0 && strings.HasPrefix(line[0], cobra.ShellCompRequestCmd) {
		// The library quotes a line that it cannot complete.
		line = hideEach(line)
	}

	root := newRoot()
	root.SetArgs(line)
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error { return checkCommandLine(cmd, line, args) }

	err := root.Execute()
	switch {
	case err == nil:
		return 0
	case isClosedPipe(err):
		return statusClosedPipe
	}

	sayError(root, err)
	if errors.As(err, &answerIsNo{}) {
		return 1
	}
	return 2
}

func hideEach(line []string) []string {
	hidden := make([]string, len(line))
	for i, word := range line {
		hidden[i] = secrets().Hide(word)
	}
	return hidden
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "hatbus",
		Short: "Rehearse a data pipeline before you trust it",
		Long: `hatbus rehearses a data pipeline before you trust it. It replays arrivals
against a trigger over an embedded NATS server, and counts the runs that were
empty, partial or repeated and the periods that never became whole.`,
		Example: `  hatbus run --scenario olay
  hatbus compare
  hatbus compare --arrivals arrivals.csv --timezone Europe/Istanbul --due "+1d 06:00"`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(os.Stdout)
	root.SetFlagErrorFunc(explainFlagError)
	root.PersistentFlags().Var(newChoice("warn", "debug", "info", "error"), "log-level", "what to log on standard error")
	root.AddCommand(newRun(), newCompare(), newTune(), newWorker(), newReconcile(), newSync(), newWaves(), newCutover(), newScenarios(), newSchema())
	completeChoices(root)
	refuseUnknownShells(root)
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownShells keeps "hatbus completion bsh > file" from saving the help as a script.
func refuseUnknownShells(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() != "completion" {
			continue
		}
		cmd.Args = cobra.ArbitraryArgs
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var shells []string
			for _, shell := range cmd.Commands() {
				shells = append(shells, shell.Name())
			}
			return fmt.Errorf("there is no completion for %.60q: %s", args[0], suggest.Hint(args[0], shells))
		}
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
