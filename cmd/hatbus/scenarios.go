package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/data"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/terminal"
	"github.com/hatbus/hatbus/scenarios"
)

func newScenarios() *cobra.Command {
	format := newChoice("table", "json")
	cmd := &cobra.Command{
		Use:   "scenarios [NAME]",
		Short: "List the built-in scenarios, or print one as a file to start from",
		Long: `List the built-in scenarios. Given a name, print that scenario as YAML, which you
can save, edit and pass to --scenario.`,
		Example: `  hatbus scenarios
  hatbus scenarios olay > pipeline.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("scenarios prints one file at a time: give one name, or none for the list")
			}
			return nil
		},
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return printBuiltin(cmd.OutOrStdout(), args[0], format.value)
			}
			return listBuiltins(cmd.OutOrStdout(), format.value)
		},
	}

	cmd.Flags().Var(format, "format", "how to print the list or the scenario")
	return cmd
}

func printBuiltin(out io.Writer, name, format string) error {
	builtin, err := scenarios.FindBuiltin(name)
	if err != nil {
		return err
	}
	if format == "json" {
		return data.JSON(out, builtin)
	}

	_, err = io.WriteString(out, builtin.Text)
	return err
}

func listBuiltins(out io.Writer, format string) error {
	all, err := scenarios.Builtins()
	if err != nil {
		return err
	}
	if format == "table" {
		return terminal.Builtins(out, all)
	}

	// The list leaves out the text of the files.
	for i := range all {
		all[i].Text = ""
	}
	return data.JSON(out, map[string]any{"scenarios": all})
}

// completeScenarios offers the built-in names, also after a comma. If none fits, the shell offers files.
func completeScenarios(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	all, err := scenarios.Builtins()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}

	earlierNames := typed[:strings.LastIndexByte(typed, ',')+1]
	var completions []cobra.Completion
	for _, builtin := range all {
		completed := earlierNames + builtin.Name
		if strings.HasPrefix(completed, typed) {
			completions = append(completions, cobra.CompletionWithDesc(completed, builtin.Description))
		}
	}
	return completions, cobra.ShellCompDirectiveDefault
}
