package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/internal/text/fold"
	"github.com/hatbus/hatbus/internal/text/suggest"
	"github.com/hatbus/hatbus/sink"
)

// failOn names the counts that must be zero, and keeps the highest that each scenario had of them.
type failOn struct {
	names                 []string
	found                 []finding
	sawRows, sawMigration bool
}

type finding struct {
	scenario string
	sink.Count
}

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
		sink.Count{Name: "rows.extra", Value: int64(rows.Extra)}, sink.Count{Name: "checks", Value: checks},
		sink.Count{Name: "requirements", Value: int64(len(c.Migration.Failed()))})
}

func countNames() (names []string) {
	for _, count := range countsOf(&sink.Counts{}) {
		names = append(names, count.Name)
	}
	return names
}

func (f *failOn) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.names, "fail-on", nil, "exit with status 1 if one of these `COUNTS` is above zero, such as missing,partial")
	complete(cmd, "fail-on", cobra.FixedCompletions(countNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (f *failOn) check() error {
	for i, typed := range f.names {
		name := fold.Case(typed)
		if name == "wrong" || name == "extra" {
			name = "rows." + name
		}
		if f.names[i] = name; !slices.Contains(countNames(), name) {
			return fmt.Errorf("--fail-on: there is no count %.60q: %s", typed, suggest.Hint(typed, countNames()))
		}
	}
	return nil
}

// needsRows reports whether a named count comes of comparing rows.
func (f *failOn) needsRows() bool {
	return slices.ContainsFunc(f.names, func(name string) bool { return name == "checks" || strings.HasPrefix(name, "rows.") })
}

func (f *failOn) note(scenario string, counts *sink.Counts) {
	if f.sawRows, f.sawMigration = f.sawRows || counts.Rows != nil, f.sawMigration || counts.Migration != nil; len(f.names) == 0 {
		return
	}
	for _, count := range countsOf(counts) {
		if count.Value == 0 || !slices.Contains(f.names, count.Name) {
			continue
		}
		if i := slices.IndexFunc(f.found, func(known finding) bool { return known.scenario == scenario && known.Name == count.Name }); i < 0 {
			f.found = append(f.found, finding{scenario, count})
		} else {
			f.found[i].Value = max(f.found[i].Value, count.Value)
		}
	}
}

func (f *failOn) verdict() error {
	var found []string
	for _, known := range f.found {
		found = append(found, fmt.Sprintf("%s has %s %d", known.scenario, known.Name, known.Value))
	}
	switch {
	case found != nil:
		return answerIsNo{fmt.Errorf("--fail-on: %s", strings.Join(found, "; "))}
	case slices.Contains(f.names, "requirements") && !f.sawMigration:
		return errors.New("--fail-on requirements is for a migration, such as goc, and here it could never fail")
	case f.needsRows() && !f.sawRows:
		return errors.New("--fail-on names a count of rows, but only volumes passed through these tasks, so it could never fail: name missing or stale")
	}
	return nil
}
