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
			out := cmd.OutOrStdout()
			if len(args) == 1 {
				builtin, err := scenarios.FindBuiltin(args[0])
				if err != nil {
					return err
				}
				if format.value == "json" {
					return data.JSON(out, builtin)
				}
				_, err = io.WriteString(out, builtin.Text)
				return err
			}
			all, err := scenarios.Builtins()
			if err != nil {
				return err
			}
			if format.value == "table" {
				return terminal.Builtins(out, all)
			}
			for i := range all {
				all[i].Text = ""
			}
			return data.JSON(out, map[string]any{"scenarios": all})
		},
	}
	cmd.Flags().Var(format, "format", "how to print the list")
	return cmd
}

// completeScenarios offers the built-in names, also after a comma. If none fits, the shell offers files.
func completeScenarios(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	all, err := scenarios.Builtins()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, builtin := range all {
		if name := typed[:strings.LastIndexByte(typed, ',')+1] + builtin.Name; strings.HasPrefix(name, typed) {
			names = append(names, cobra.CompletionWithDesc(name, builtin.Description))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
