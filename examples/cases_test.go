package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hatbus/hatbus/scenarios"
)

func casePath(name string) string {
	return filepath.Join("cases", name+".yaml")
}

func run(t *testing.T, name string, options scenarios.Options) *scenarios.Result {
	t.Helper()
	scenario, err := scenarios.Load(casePath(name), options)
	if err != nil {
		t.Fatal(err)
	}

	result, err := scenario.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var remedyLine = regexp.MustCompile(`(?m)^# Remedy: --(trigger|set) '?([^'\n]+)'?$`)

// remedies returns the flags that a case's own comments offer, as options.
func remedies(t *testing.T, name string) []scenarios.Options {
	t.Helper()
	text, err := os.ReadFile(casePath(name))
	if err != nil {
		t.Fatal(err)
	}

	var all []scenarios.Options
	for _, match := range remedyLine.FindAllStringSubmatch(string(text), -1) {
		flag := match[1]
		value := match[2]
		if flag == "set" {
			all = append(all, scenarios.Options{Set: []string{value}})
		} else {
			all = append(all, scenarios.Options{Triggers: []string{value}})
		}
	}

	if len(all) == 0 {
		t.Fatal("the case offers no remedy")
	}
	return all
}

func missingPeriods(result *scenarios.Result) int64 { return result.Tally.Missing }
func partialRuns(result *scenarios.Result) int64    { return result.Tally.Partial }
func emptyRuns(result *scenarios.Result) int64      { return result.Tally.Empty }
func extraRows(result *scenarios.Result) int64      { return int64(result.Rows.Extra) }

func latePeriods(result *scenarios.Result) int64       { return result.Tally.Late }
func outdatedPeriods(result *scenarios.Result) int64   { return result.Tally.Outdated }
func unfinishedPeriods(result *scenarios.Result) int64 { return result.Tally.Unfinished }
func skippedTicks(result *scenarios.Result) int64      { return result.Tally.SkippedTicks }

func TestDamageAndRemedy(t *testing.T) {
	cases := []struct {
		name   string
		damage func(*scenarios.Result) int64
		// least and most bound the damage. They differ where the arrivals are drawn.
		least, most int64
		// remedyRuns is how many runs the first remedy takes.
		remedyRuns int64
	}{
		{name: "late-export", damage: missingPeriods, least: 1, most: 1, remedyRuns: 4},
		{name: "slow-supplier", damage: missingPeriods, least: 12, most: 25, remedyRuns: 30},
		{name: "noon-run", damage: missingPeriods, least: 30, most: 30, remedyRuns: 60},
		{name: "beyond-lookback", damage: missingPeriods, least: 1, most: 1, remedyRuns: 4},
		{name: "early-marker", damage: missingPeriods, least: 1, most: 1, remedyRuns: 2},
		{name: "trickle", damage: partialRuns, least: 4 * 30, most: 11 * 30, remedyRuns: 30},
		{name: "placeholder", damage: emptyRuns, least: 2, most: 2, remedyRuns: 2},
		{name: "repeated-notification", damage: extraRows, least: 400, most: 400, remedyRuns: 30},
		{name: "lost-notification", damage: missingPeriods, least: 1, most: 8, remedyRuns: 30},
		{name: "events-during-a-run", damage: missingPeriods, least: 30, most: 30, remedyRuns: 60},
		{name: "row-threshold", damage: missingPeriods, least: 2, most: 12, remedyRuns: 30},
		{name: "quiet-source", damage: missingPeriods, least: 1, most: 1, remedyRuns: 10},
		{name: "short-day", damage: missingPeriods, least: 1, most: 1, remedyRuns: 2},

		{name: "tick-before-data", damage: missingPeriods, least: 7, most: 7, remedyRuns: 7},
		{name: "weekday-schedule", damage: missingPeriods, least: 4, most: 4, remedyRuns: 10},
		{name: "events-left-behind", damage: missingPeriods, least: 2, most: 2, remedyRuns: 4},
		{name: "assets-out-of-step", damage: missingPeriods, least: 1, most: 1, remedyRuns: 6},
		{name: "sensor-blocks-runs", damage: latePeriods, least: 4, most: 4, remedyRuns: 6},
		{name: "sensor-in-front", damage: latePeriods, least: 4, most: 16, remedyRuns: 30},
		{name: "timeout-not-retried", damage: missingPeriods, least: 1, most: 1, remedyRuns: 3},
		{name: "past-on-assets", damage: outdatedPeriods, least: 2, most: 2, remedyRuns: 4},
		{name: "past-after-skip", damage: missingPeriods, least: 1, most: 1, remedyRuns: 4},
		{name: "corrected-day", damage: outdatedPeriods, least: 2, most: 2, remedyRuns: 5},
		{name: "failure-blocks-the-future", damage: unfinishedPeriods, least: 17, most: 17, remedyRuns: 365},
		{name: "pool-order", damage: latePeriods, least: 7, most: 7, remedyRuns: 7},
		{name: "daily-in-spring", damage: latePeriods, least: 1, most: 1, remedyRuns: 6},
		{name: "hourly-in-spring", damage: emptyRuns, least: 1, most: 1, remedyRuns: 5},
		{name: "hourly-in-autumn", damage: missingPeriods, least: 1, most: 1, remedyRuns: 7},
		{name: "key-cursor", damage: missingPeriods, least: 1, most: 1, remedyRuns: 4},
		{name: "time-cursor", damage: missingPeriods, least: 1, most: 1, remedyRuns: 4},
		{name: "downtime", damage: skippedTicks, least: 2, most: 2, remedyRuns: 10},
		{name: "ticks-pile-up", damage: latePeriods, least: 87, most: 87, remedyRuns: 96},
	}

	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			damage := c.damage(run(t, c.name, scenarios.Options{}))
			if damage < c.least || damage > c.most {
				t.Errorf("the damage is %d, want %d to %d", damage, c.least, c.most)
			}

			for i, remedy := range remedies(t, c.name) {
				result := run(t, c.name, remedy)
				tally := result.Tally
				if c.damage(result) != 0 || tally.Missing+tally.Stale+tally.Late+tally.Outdated != 0 {
					t.Errorf("remedy %d leaves a damage of %d, and %+v", i+1, c.damage(result), tally)
				}
				if i == 0 && tally.Runs != c.remedyRuns {
					t.Errorf("the first remedy takes %d runs, want %d", tally.Runs, c.remedyRuns)
				}
			}
		})
	}
}

func TestContentAfterAPlaceholderIsNotRedundant(t *testing.T) {
	tally := run(t, "placeholder", scenarios.Options{}).Tally
	if tally.Runs != 4 || tally.Missing != 0 || tally.Redundant != 0 {
		t.Errorf("got %+v, want a second run that reads the content", tally)
	}
}

func TestRepeatedNotificationsAreRedundant(t *testing.T) {
	tally := run(t, "repeated-notification", scenarios.Options{Set: []string{"write=merge"}}).Tally
	if tally.Redundant != 20 {
		t.Errorf("got %+v, want two redundant runs a day", tally)
	}
}
