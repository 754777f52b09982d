package airflowtest

// This file tells what a simulation did, in Airflow's words.

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios"
)

// start is when the virtual clock starts. The ticks of the nightly DAGs lie before it.
var start = time.Date(2025, time.March, 10, 0, 0, 0, 0, time.UTC)

// arrival is one chunk, for a day of March 2025.
type arrival struct {
	source string
	day    int
	// after counts from start.
	after time.Duration
}

func (a arrival) period() string { return fmt.Sprintf("2025-03-%02d", a.day) }

// saveScenario writes a scenario that is like Airflow, with one source for each that has arrivals.
func saveScenario(t *testing.T, text string, arrivals []arrival) string {
	t.Helper()
	folder := t.TempDir()

	var sources []string
	history := []string{"source,period,object,arrived_at"}
	for _, a := range arrivals {
		at := start.Add(a.after).Format(time.RFC3339)
		history = append(history, strings.Join([]string{a.source, a.period(), a.period() + ".csv", at}, ","))
		sources = append(sources, "{name: "+a.source+", arrivals: arrivals.csv}")
	}
	must(t, os.WriteFile(filepath.Join(folder, "arrivals.csv"), []byte(strings.Join(history, "\n")), 0o600))

	text = "like: airflow\n" + text + "\n"
	if len(sources) > 0 {
		slices.Sort(sources)
		text += "sources: [" + strings.Join(slices.Compact(sources), ", ") + "]\n"
	}
	path := filepath.Join(folder, "scenario.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func simulate(t *testing.T, path string, options scenarios.Options) *scenarios.Result {
	t.Helper()
	scenario, err := scenarios.Load(path, options)
	must(t, err)
	result, err := scenario.Run(t.Context(), nil)
	must(t, err)
	return result
}

// never is the end of a run that waits for ever.
const never = time.Duration(1<<63 - 1)

// account is what one side did. Its times count from start.
type account struct {
	runs    []runSpan
	changes []change
}

type runSpan struct {
	periods  []string
	from, to time.Duration
}

// change is a task that starts an attempt, or that reaches its final state.
type change struct {
	at time.Duration
	// period is the last of its run's.
	period string
	task   string
	state  string
}

// lines lists the runs in the order of their starts, and then the changes by their time.
func (a *account) lines() []string {
	var lines []string
	for _, run := range a.runs {
		end := run.to.String()
		if run.to == never {
			end = "no end"
		}
		lines = append(lines, fmt.Sprintf("run of %s from %s to %s", run.periods, run.from, end))
	}

	var changes []string
	slices.SortFunc(a.changes, func(x, y change) int {
		return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(x.String(), y.String()))
	})
	for _, c := range a.changes {
		changes = append(changes, c.String())
	}
	return append(lines, changes...)
}

func (c change) String() string {
	return fmt.Sprintf("at %s, %s of %s: %s", c.at, c.task, c.period, c.state)
}

// storyStates gives Airflow's state for each line of --explain that tells of one. The group is the task.
var storyStates = map[string]*regexp.Regexp{
	"running":         regexp.MustCompile(`^(\w+) starts \(`),
	"success":         regexp.MustCompile(`^(\w+)(?: \(run \d+\))? finishes`),
	"failed":          regexp.MustCompile(`^(\w+) fails, (?:and has no retry left|since)`),
	"skipped":         regexp.MustCompile(`^(\w+) is skipped`),
	"upstream_failed": regexp.MustCompile(`^(\w+) is called off`),
}

var runInStory = regexp.MustCompile(`\brun (\d+)`)

// accountOfSimulation takes the runs from the result, and the changes from the story of each period.
func accountOfSimulation(t *testing.T, path string) *account {
	t.Helper()
	var told account
	var periods []string

	for _, run := range simulate(t, path, scenarios.Options{}).Runs {
		span := runSpan{periods: run.Covers(), from: run.StartedAt.Time().Sub(start), to: never}
		if run.FinishedAt != calendar.Never {
			span.to = run.FinishedAt.Time().Sub(start)
		}
		told.runs = append(told.runs, span)
		periods = append(periods, run.Period)
	}

	slices.Sort(periods)
	for _, period := range slices.Compact(periods) {
		told.changes = append(told.changes, changesInStory(t, path, period)...)
	}
	return &told
}

// changesInStory returns those of the runs whose last period this is.
func changesInStory(t *testing.T, path, period string) []change {
	t.Helper()
	result := simulate(t, path, scenarios.Options{Explain: period})

	var changes []change
	for _, line := range result.Story {
		if match := runInStory.FindStringSubmatch(line.Text); match != nil {
			number, err := strconv.Atoi(match[1])
			must(t, err)
			if result.Runs[number-1].Period != period {
				continue
			}
		}

		for state, pattern := range storyStates {
			if match := pattern.FindStringSubmatch(line.Text); match != nil {
				at := line.At.Time().Sub(start)
				changes = append(changes, change{at: at, period: period, task: match[1], state: state})
			}
		}
	}
	return changes
}

func expectSame(t *testing.T, inAirflow, simulated []string) {
	t.Helper()
	if len(inAirflow) == 0 {
		t.Fatal("Airflow did nothing")
	}

	t.Logf("Airflow:\n%s", strings.Join(inAirflow, "\n"))
	if diff := gocmp.Diff(inAirflow, simulated); diff != "" {
		t.Errorf("the simulation differs (-Airflow +hatbus):\n%s", diff)
	}
}
