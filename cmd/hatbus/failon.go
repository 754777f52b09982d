package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/internal/suggest"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// failOn names the counts that must be zero.
type failOn []string

// countsOf lists what --fail-on can name. A result without rows has zero for those of rows.
func countsOf(c *sink.Counts) []sink.Count {
	var (
		rows   sink.Rows
		checks int64
	)
	if c.Rows != nil {
		rows = *c.Rows
	}
	for _, check := range c.Checks {
		if !check.Passed {
			checks++
		}
	}
	return append(c.Tally.List(),
		sink.Count{Name: "rows.missing", Value: int64(rows.Missing)}, sink.Count{Name: "rows.wrong", Value: int64(rows.Wrong)},
		sink.Count{Name: "rows.extra", Value: int64(rows.Extra)}, sink.Count{Name: "checks", Value: checks})
}

func countNames() (names []string) {
	for _, count := range countsOf(&sink.Counts{}) {
		names = append(names, count.Name)
	}
	return names
}

func (f *failOn) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar((*[]string)(f), "fail-on", nil, "exit with status 1 if one of these `COUNTS` is above zero, such as missing,partial")
	complete(cmd, "fail-on", cobra.FixedCompletions(countNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (f failOn) check() error {
	for i, name := range f {
		if f[i] = strings.ToLower(strings.TrimSpace(name)); f[i] == "wrong" || f[i] == "extra" {
			f[i] = "rows." + f[i]
		}
		if !slices.Contains(countNames(), f[i]) {
			return fmt.Errorf("--fail-on: there is no count %.60q: %s", name, suggest.Hint(name, countNames()))
		}
	}
	return nil
}

func (f failOn) judge(results []*scenarios.Result) error {
	var found []string
	for _, result := range results {
		for _, count := range countsOf(&result.Counts) {
			if count.Value > 0 && slices.Contains(f, count.Name) {
				found = append(found, fmt.Sprintf("%s has %s %d", result.Scenario, count.Name, count.Value))
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return answerIsNo{fmt.Errorf("--fail-on: %s", strings.Join(found, "; "))}
}
