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
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/hatbus/hatbus/internal/suggest"
	"github.com/hatbus/hatbus/internal/words"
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

// execute returns the exit status: 0 done, 1 the answer is no, 2 it could not be done.
func execute() int {
	root := newRoot()
	err := root.Execute()
	if err == nil {
		return 0
	}
	lines := strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		lines[i] = words.Safe(strings.TrimLeft(line, "\t"))
	}
	root.PrintErrln("hatbus: " + strings.Join(lines, "\n  "))
	if errors.As(err, &answerIsNo{}) {
		return 1
	}
	return 2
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

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%w (see \"%s --help\")", err, cmd.CommandPath())
	}
	if unknown.GetSpecifiedName() == "seeds" && cmd.Name() == "run" {
		return fmt.Errorf("%w: run takes one --seed, and compare takes --seeds", err)
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	return fmt.Errorf("%w: %s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), known))
}

func newLogger(cmd *cobra.Command) *zap.Logger {
	// The flag takes only names that zap knows.
	level, _ := zapcore.ParseLevel(cmd.Flag("log-level").Value.String())
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(cmd.ErrOrStderr())), level))
}

// say tells the user something beside the result, on standard error.
func say(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(words.Safe(fmt.Sprintf(format, args...)))
}
