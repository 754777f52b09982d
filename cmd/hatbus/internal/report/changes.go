package report

// This file says whether each scenario is really better or worse than the first, over many seeds.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/text/words"
)

// ChangeNote says how to read the table of a Change.
const ChangeNote = "Before and after are means over the same seeds. " +
	"Where a count does not really differ, luck still makes it look better or worse about one time in twenty."

// Change is how one scenario differs from the first of its kind.
type Change struct {
	Baseline *seeds.Summary
	Scenario *seeds.Summary
	// Differences has each count that differed under some seed.
	Differences []seeds.Difference
}

// Changes has one for each scenario after the first that covers the same periods.
// Migrations are compared with the first migration.
func Changes(summaries []*seeds.Summary) []Change {
	pipelines, migrations := SplitSummaries(summaries)

	var changes []Change
	for _, kind := range [][]*seeds.Summary{pipelines, migrations} {
		for i, s := range kind {
			first := kind[0]
			if i == 0 || CalendarText(s.Worst) != CalendarText(first.Worst) {
				continue
			}
			changes = append(changes, Change{Baseline: first, Scenario: s, Differences: seeds.Differences(first, s)})
		}
	}
	return changes
}

// countsInWords has the counts whose JSON names are no words.
var countsInWords = map[string]string{
	"delay_seconds":          "delay per period",
	"finish_delay_seconds":   "finish per period",
	"skipped_ticks":          "skipped ticks",
	"peak_runs":              "peak runs",
	seeds.FailedRequirements: "failed requirements",
	seeds.MissedOld:          "missed mornings, old",
	seeds.MissedNew:          "missed mornings, new",
}

// countsInSentences has the counts that a sentence tells of. A table has the others too.
var countsInSentences = map[string]string{
	"missing":                "missing periods",
	"unfinished":             "unfinished periods",
	"late":                   "late periods",
	"stale":                  "stale periods",
	"outdated":               "outdated periods",
	"skipped_ticks":          "skipped ticks",
	"failed":                 "failed tasks",
	"delay_seconds":          "delay",
	"finish_delay_seconds":   "the time to finish",
	"runs":                   "runs",
	"empty":                  "empty runs",
	"partial":                "partial runs",
	seeds.FailedRequirements: "failed requirements",
	seeds.MissedOld:          "missed mornings on the old platform",
	seeds.MissedNew:          "missed mornings on the new platform",
}

// minorCounts are told of only where none of countsInSentences has their verdict.
var minorCounts = map[string]string{
	"blocked":   "blocked tasks",
	"duplicate": "periods that run more than once",
	"redundant": "redundant runs",
	"peak_runs": "peak runs",
	"looks":     "looks",
	"absent":    "absent periods",
}

var verdictCells = map[seeds.Verdict]Cell{
	seeds.Better:        Good.Cell("better"),
	seeds.Worse:         Bad.Cell("worse"),
	seeds.NoDifference:  Faint.Cell("may be luck"),
	seeds.NotComparable: Wary.Cell("not comparable"),
}

// shown leaves out the delay in periods, a time to finish that only repeats the delay, and a peak that does not matter.
func (c *Change) shown() []seeds.Difference {
	leftOut := []string{"delay_periods"}
	if !peakMatters(c.Baseline.Worst) && !peakMatters(c.Scenario.Worst) {
		leftOut = append(leftOut, "peak_runs")
	}

	var shown []seeds.Difference
	for _, d := range c.Differences {
		repeatsDelay := IsDelay(d.Name) && slices.ContainsFunc(shown, func(earlier seeds.Difference) bool {
			return IsDelay(earlier.Name) && earlier.Before == d.Before && earlier.After == d.After
		})
		if !slices.Contains(leftOut, d.Name) && !repeatsDelay {
			shown = append(shown, d)
		}
	}
	return shown
}

// counts names those with a verdict: the main ones or, if none of them has it, the others.
func (c *Change) counts(verdict seeds.Verdict) string {
	var main, minor []string
	for _, d := range c.shown() {
		switch {
		case d.Verdict != verdict:
		case countsInSentences[d.Name] != "":
			main = append(main, countsInSentences[d.Name])
		default:
			minor = append(minor, minorCounts[d.Name])
		}
	}

	if len(main) > 0 {
		return words.List(main, "and")
	}
	return words.List(minor, "and")
}

// isMainlyWorse goes by the most important count that is better or worse.
func (c *Change) isMainlyWorse() bool {
	for _, d := range c.Differences {
		if d.Verdict == seeds.Better || d.Verdict == seeds.Worse {
			return d.Verdict == seeds.Worse
		}
	}
	return false
}

// Verdict says in which counts the scenario is better, and in which worse.
func (c *Change) Verdict() (string, Tone) {
	name := Label(c.Scenario.Worst)
	baseline := Label(c.Baseline.Worst)
	better := c.counts(seeds.Better)
	worse := c.counts(seeds.Worse)

	switch {
	case better != "" && worse != "" && c.isMainlyWorse():
		return fmt.Sprintf("%s is worse than %s in %s, but better in %s.", name, baseline, worse, better), Wary
	case better != "" && worse != "":
		return fmt.Sprintf("%s is better than %s in %s, but worse in %s.", name, baseline, better, worse), Wary
	case better != "":
		return fmt.Sprintf("%s is better than %s in %s.", name, baseline, better), Good
	case worse != "":
		return fmt.Sprintf("%s is worse than %s in %s.", name, baseline, worse), Bad
	case len(c.Differences) == 0:
		return fmt.Sprintf("There is no difference between %s and %s, under any seed.", name, baseline), Plain
	}

	const format = "There is no difference between %s and %s that %s can show."
	return fmt.Sprintf(format, name, baseline, words.Count(c.Scenario.Seeds, "seed")), Plain
}

// Cautions has a sentence for each count that could not be compared.
func (c *Change) Cautions() []string {
	var cautions []string
	if c.Baseline.HasDeadline != c.Scenario.HasDeadline {
		cautions = append(cautions, "Late periods are not compared, since only one of the two has a deadline.")
	}
	if c.counts(seeds.NotComparable) != "" {
		cautions = append(cautions,
			"A delay is not comparable where the one with less of it loses more periods, since those add none.")
	}
	return cautions
}

// Table has a row for each count that differs. It is nil if none does.
func (c *Change) Table() Table {
	shown := c.shown()
	if len(shown) == 0 {
		return nil
	}

	table := NewTable(
		TextColumn("count"),
		FigureColumn("before"),
		FigureColumn("after"),
		FigureColumn("difference"),
		FigureColumn("95% interval"),
		TextColumn("verdict"),
	)
	for _, d := range shown {
		if IsDelay(d.Name) {
			d = perPeriod(d, c.Baseline.Worst.Tally.Periods)
		}

		interval := signedAmount(d.Name, d.Low) + " to " + signedAmount(d.Name, d.High)
		switch {
		case math.IsInf(d.High, 1):
			interval = "unknown"
		case d.Low == d.High:
			interval = "exact"
		}

		table.AddRow(
			Strong.Cell(cmp.Or(countsInWords[d.Name], d.Name)),
			Plain.Cell(amount(d.Name, d.Before)),
			Plain.Cell(amount(d.Name, d.After)),
			Plain.Cell(signedAmount(d.Name, d.Mean)),
			Plain.Cell(interval),
			verdictCells[d.Verdict],
		)
	}
	return table
}

func perPeriod(d seeds.Difference, periods int64) seeds.Difference {
	d.Before /= float64(periods)
	d.After /= float64(periods)
	d.Mean /= float64(periods)
	d.Low /= float64(periods)
	d.High /= float64(periods)
	return d
}

// amount writes a mean of a count with two decimals or, if it is small, with two digits, so that it is never zero.
func amount(name string, value float64) string {
	const negligible = 1e-12

	switch {
	case math.Abs(value) < negligible:
		return "0"
	case IsDelay(name) && math.Abs(value) >= 1:
		return SecondsText(math.Round(value))
	}

	decimals := max(2, 1-int(math.Floor(math.Log10(math.Abs(value)))))
	scale := math.Pow10(decimals)
	text := strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
	if IsDelay(name) {
		text += "s"
	}
	return text
}

func signedAmount(name string, value float64) string {
	if value > 0 {
		return "+" + amount(name, value)
	}
	return amount(name, value)
}
