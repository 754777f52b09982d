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

// failOn is the flag --fail-on, which names counts that must be zero.
type failOn struct {
	names []string

	// excesses holds each named count that was above zero, with the highest value that a scenario had of it.
	excesses []countExcess
	// sawRows and sawMigration say whether any result had such counts at all.
	sawRows      bool
	sawMigration bool
}

// countExcess is a count of one scenario that should have been zero.
type countExcess struct {
	scenario string
	count    sink.Count
}

// countsOf lists the counts that --fail-on can name. In a result without rows, those of rows are zero.
func countsOf(counts *sink.Counts) []sink.Count {
	var rows sink.Rows
	if counts.Rows != nil {
		rows = *counts.Rows
	}

	var failedChecks int64
	for _, check := range counts.Checks {
		if !check.Passed {
			failedChecks++
		}
	}

	return append(counts.Tally.List(),
		sink.Count{Name: "rows.missing", Value: int64(rows.Missing)},
		sink.Count{Name: "rows.wrong", Value: int64(rows.Wrong)},
		sink.Count{Name: "rows.extra", Value: int64(rows.Extra)},
		sink.Count{Name: "checks", Value: failedChecks},
		sink.Count{Name: "requirements", Value: int64(len(counts.Migration.Failed()))},
	)
}

func countNames() []string {
	var names []string
	for _, count := range countsOf(&sink.Counts{}) {
		names = append(names, count.Name)
	}
	return names
}

func (f *failOn) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.names, "fail-on", nil,
		"exit with status 1 if one of these `COUNTS` is above zero, such as missing,partial")
	complete(cmd, "fail-on", cobra.FixedCompletions(countNames(), cobra.ShellCompDirectiveNoFileComp))
}

// check refuses a name that is no count, and replaces each of the others with the count's exact name.
func (f *failOn) check() error {
	known := countNames()
	for i, typed := range f.names {
		name := fold.Case(typed)
		if name == "wrong" || name == "extra" {
			name = "rows." + name
		}

		if !slices.Contains(known, name) {
			return fmt.Errorf("--fail-on: there is no count %.60q: %s", typed, suggest.Hint(typed, known))
		}
		f.names[i] = name
	}
	return nil
}

// needsRows reports whether one of the named counts comes of comparing rows.
func (f *failOn) needsRows() bool {
	return slices.ContainsFunc(f.names, func(name string) bool {
		return name == "checks" || strings.HasPrefix(name, "rows.")
	})
}

// note takes in the counts of one simulation.
func (f *failOn) note(scenario string, counts *sink.Counts) {
	if len(f.names) == 0 {
		return
	}
	if counts.Rows != nil {
		f.sawRows = true
	}
	if counts.Migration != nil {
		f.sawMigration = true
	}

	for _, count := range countsOf(counts) {
		if count.Value != 0 && slices.Contains(f.names, count.Name) {
			f.noteExcess(scenario, count)
		}
	}
}

func (f *failOn) noteExcess(scenario string, count sink.Count) {
	for i := range f.excesses {
		known := &f.excesses[i]
		if known.scenario == scenario && known.count.Name == count.Name {
			known.count.Value = max(known.count.Value, count.Value)
			return
		}
	}
	f.excesses = append(f.excesses, countExcess{scenario: scenario, count: count})
}

// verdict returns answerIsNo if a named count was above zero.
// It also fails if a named count could never have been, since the check would then pass without checking anything.
func (f *failOn) verdict() error {
	if len(f.excesses) > 0 {
		var found []string
		for _, excess := range f.excesses {
			found = append(found, fmt.Sprintf("%s has %s %d", excess.scenario, excess.count.Name, excess.count.Value))
		}
		return answerIsNo{error: fmt.Errorf("--fail-on: %s", strings.Join(found, "; "))}
	}

	if slices.Contains(f.names, "requirements") && !f.sawMigration {
		return errors.New("--fail-on requirements is for a migration, such as goc, and here it could never fail")
	}
	if f.needsRows() && !f.sawRows {
		return errors.New("--fail-on names a count of rows, but only volumes passed through these tasks, " +
			"so it could never fail: name missing or stale")
	}
	return nil
}
