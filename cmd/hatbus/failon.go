package main

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// failOn is the flag --fail-on, which names counts that must be zero, or must stay within a bound.
type failOn struct {
	typed  []string
	bounds []bound

	// records has one for each scenario, in the order in which they ran.
	records []*scenarioRecord
	// sawRows and sawMigration say whether any result had such counts at all.
	sawRows      bool
	sawMigration bool
}

// scenarioRecord is what one scenario had of the named counts, over all its seeds.
type scenarioRecord struct {
	scenario string
	seeds    int
	// counts has one for each bound.
	counts []countRecord
}

// countRecord is one count over the seeds. A number is held against highest, and a percentage against the sums.
type countRecord struct {
	highest     int64
	highestSeed int64
	sum         int64
	wholeSum    int64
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
	cmd.Flags().StringSliceVar(&f.typed, "fail-on", nil,
		"exit with status 1 if one of these `COUNTS` is above zero, such as missing,partial,\n"+
			"or above its bound, such as 'late>1%,runs>400'")
	complete(cmd, "fail-on", cobra.FixedCompletions(countNames(), cobra.ShellCompDirectiveNoFileComp))
}

// check reads the bounds. It puts them in the order of the counts, and drops those that are given twice.
func (f *failOn) check() error {
	for _, typed := range f.typed {
		b, err := parseBound(typed)
		if err != nil {
			return fmt.Errorf("--fail-on: %w", err)
		}

		isSame := func(other bound) bool {
			return other.name == b.name && other.text == b.text && other.orEqual == b.orEqual
		}
		if !slices.ContainsFunc(f.bounds, isSame) {
			f.bounds = append(f.bounds, b)
		}
	}

	order := countNames()
	slices.SortStableFunc(f.bounds, func(a, b bound) int {
		return slices.Index(order, a.name) - slices.Index(order, b.name)
	})
	return nil
}

func (f *failOn) names(count string) bool {
	return slices.ContainsFunc(f.bounds, func(b bound) bool { return b.name == count })
}

// needsRows reports whether one of the named counts comes of comparing rows.
func (f *failOn) needsRows() bool {
	return slices.ContainsFunc(f.bounds, func(b bound) bool {
		return b.name == "checks" || strings.HasPrefix(b.name, "rows.")
	})
}

// checkAudit refuses the counts that only a rehearsal has.
func (f *failOn) checkAudit() error {
	for _, count := range []string{"late", "outdated", "skipped_ticks", "looks", "blocked"} {
		if f.names(count) {
			return fmt.Errorf("--fail-on names %s, which an audit cannot know, so it could never fail: "+
				"name missing, stale, partial or failed", count)
		}
	}
	return nil
}

const noDeadline = "--fail-on names late, but no task has a deadline, so it could never fail: " +
	`give a task one, such as deadline: "+1d 07:00"`

// checkDeadlines refuses late if no scenario has a deadline, and warns of each that has none if others do.
func (f *failOn) checkDeadlines(cmd *cobra.Command, all []namedScenario) error {
	if !f.names("late") {
		return nil
	}

	var without []string
	for _, scenario := range all {
		if !scenario.HasDeadline() {
			without = append(without, scenario.name)
		}
	}

	switch len(without) {
	case 0:
	case len(all):
		return errors.New(noDeadline)
	default:
		say(
			cmd,
			"warning: --fail-on cannot find %s late, since no task there has a deadline",
			words.List(without, "or"),
		)
	}
	return nil
}

// note takes in the counts of one simulation. Those of one scenario must come one after another.
func (f *failOn) note(scenario string, seed int64, counts *sink.Counts) {
	if len(f.bounds) == 0 {
		return
	}
	if counts.Rows != nil {
		f.sawRows = true
	}
	if counts.Migration != nil {
		f.sawMigration = true
	}

	record := f.recordOf(scenario)
	record.seeds++

	all := countsOf(counts)
	for i, b := range f.bounds {
		value := all[slices.IndexFunc(all, func(c sink.Count) bool { return c.Name == b.name })].Value

		seen := &record.counts[i]
		seen.sum += value
		if value > seen.highest {
			seen.highest = value
			seen.highestSeed = seed
		}
		if b.whole != nil {
			seen.wholeSum += b.whole.of(counts)
		}
	}
}

func (f *failOn) recordOf(scenario string) *scenarioRecord {
	if len(f.records) == 0 || f.records[len(f.records)-1].scenario != scenario {
		f.records = append(f.records, &scenarioRecord{scenario: scenario, counts: make([]countRecord, len(f.bounds))})
	}
	return f.records[len(f.records)-1]
}

// verdict returns answerIsNo if a named count passed its bound.
// It also fails if a named count could never have, since the check would then pass without checking anything.
func (f *failOn) verdict() error {
	var found []string
	for _, record := range f.records {
		for i := range f.bounds {
			if excess := record.counts[i].excess(&f.bounds[i], record.seeds); excess != "" {
				found = append(found, fmt.Sprintf("%s has %s %s", record.scenario, f.bounds[i].name, excess))
			}
		}
	}
	if len(found) > 0 {
		return answerIsNo{error: fmt.Errorf("--fail-on: %s", strings.Join(found, "; "))}
	}

	if f.names("requirements") && !f.sawMigration {
		return errors.New("--fail-on requirements is for a migration, such as goc, and here it could never fail")
	}
	if f.needsRows() && !f.sawRows {
		return errors.New("--fail-on names a count of rows, but only volumes passed through these tasks, " +
			"so it could never fail: name missing or stale")
	}
	return nil
}

// excess gives the figure with the bound that it has passed, or returns "" if it has not.
func (c *countRecord) excess(b *bound, seeds int) string {
	if b.whole != nil {
		return c.excessShare(b, seeds)
	}

	switch {
	case !b.isPassedBy(big.NewRat(c.highest, 1)):
		return ""
	case b.text == "":
		return fmt.Sprint(c.highest)
	case seeds > 1:
		return fmt.Sprintf("%d under seed %d, %s", c.highest, c.highestSeed, b.inWords())
	}
	return fmt.Sprintf("%d, %s", c.highest, b.inWords())
}

func (c *countRecord) excessShare(b *bound, seeds int) string {
	percent := big.NewRat(100*c.sum, max(c.wholeSum, 1))
	if !b.isPassedBy(percent) {
		return ""
	}

	counted := words.Number(c.sum) + " of " + words.Number(c.wholeSum) + " " +
		words.Pick(c.wholeSum, b.whole.one, b.whole.many)
	if seeds > 1 {
		counted += " over " + words.Count(seeds, "seed")
	}
	return fmt.Sprintf("%s%% (%s), %s", roundedPast(percent, b), counted, b.inWords())
}

// roundedPast writes a percentage with one decimal, or with as many more as show that it has passed a bound.
func roundedPast(percent *big.Rat, b *bound) string {
	const maxDecimals = 12

	var text string
	for decimals := 1; decimals <= maxDecimals; decimals++ {
		text = percent.FloatString(decimals)
		rounded, _ := new(big.Rat).SetString(text)
		if b.isPassedBy(rounded) {
			break
		}
	}
	return strings.TrimSuffix(text, ".0")
}
