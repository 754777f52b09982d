package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takeOneTable makes it an error to give one of these flags two different tables. If the last one won, the command
// would report success for a table that it never looked at.
func takeOneTable(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		flag := cmd.Flags().Lookup(name)
		flag.Value = &oneTable{Value: flag.Value}
	}
}

// oneTable is the value of a flag that names a single table.
type oneTable struct {
	pflag.Value
	given bool
}

func (t *oneTable) Set(name string) error {
	if t.given && name != t.String() {
		return fmt.Errorf("it already names %q, and takes only one table: run the command once for each table",
			t.String())
	}
	t.given = true
	return t.Value.Set(name)
}
