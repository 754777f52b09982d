package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/scenarios"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a scenario file, for editors",
		Long: `Print the JSON Schema of a scenario file. With it, an editor completes the keys
of a scenario and marks mistakes as you type.`,
		Example: `  hatbus schema > hatbus.schema.json
  # then start a scenario file with this line:
  # yaml-language-server: $schema=hatbus.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), scenarios.Schema())
			return err
		},
	}
}
