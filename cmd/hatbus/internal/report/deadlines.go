package report

// This file says how often each deadline is met, and what decides that.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// SlackNote says how to read DeadlineTable.
const SlackNote = "Slack is the time to spare: half of the periods have at least the median, and 95% at least the p95."

// NoDeadlineCell stands for the late periods of a scenario that can have none.
var NoDeadlineCell = Faint.Cell("–")

// HasDeadline reports whether a task of a result has one.
func HasDeadline(r *scenarios.Result) bool {
	return len(r.Deadlines) > 0
}

// TightestDeadlines returns a result's deadlines, with those first that are missed most often or have least slack.
func TightestDeadlines(r *scenarios.Result) []sink.Deadline {
	slackOf := func(d *sink.Deadline) float64 {
		if d.Slack.P95 == nil {
			return math.Inf(-1)
		}
		return *d.Slack.P95
	}

	deadlines := slices.Clone(r.Deadlines)
	slices.SortStableFunc(deadlines, func(a, b sink.Deadline) int {
		return cmp.Or(b.Late-a.Late, cmp.Compare(slackOf(&a), slackOf(&b)))
	})
	return deadlines
}

// TightestNote says that only some deadlines are shown. It is empty if all are.
func TightestNote(r *scenarios.Result, shown int) string {
	if shown >= len(r.Deadlines) {
		return ""
	}
	return fmt.Sprintf("These are the %d tightest of the %s in %s; --format json has them all.",
		shown, words.Count(len(r.Deadlines), "deadline"), r.Scenario)
}

// DeadlineTable has a row for each deadline.
func DeadlineTable(deadlines []sink.Deadline) Table {
	table := NewTable(
		TextColumn("task"),
		TextColumn("deadline"),
		FigureColumn("met"),
		FigureColumn("late"),
		FigureColumn("median slack"),
		FigureColumn("p95 slack"),
	)
	for i := range deadlines {
		d := &deadlines[i]
		met := ShareCell(d.MetShare)
		if d.Periods == 0 {
			met = Faint.Cell("–")
		}

		table.AddRow(
			Strong.Cell(d.Task),
			Plain.Cell(d.Deadline),
			met,
			CountCell("late", int64(d.Late)),
			slackCell(d, d.Slack.P50),
			slackCell(d, d.Slack.P95),
		)
	}
	return table
}

func slackCell(d *sink.Deadline, seconds *float64) Cell {
	switch {
	case d.Periods == 0:
		return Faint.Cell("–")
	case seconds == nil:
		return Bad.Cell("never done")
	case *seconds < 0:
		return Bad.Cell(SecondsText(*seconds))
	}
	return Plain.Cell(SecondsText(*seconds))
}

// ExplainedDeadlines returns how many of the tightest to explain at first sight: all of a few, or one of many,
// which tend to share their causes.
func ExplainedDeadlines(r *scenarios.Result) int {
	const few = 3
	if len(r.Deadlines) > few {
		return 1
	}
	return few
}

// Explanation says what decides a deadline: a sentence, and then one for each of the main causes.
type Explanation struct {
	Opening string
	Causes  []string
}

// ExplainDeadline tells of the periods that were late or, if none was, of all.
func ExplainDeadline(r *scenarios.Result, d *sink.Deadline) Explanation {
	const maxCauses = 4

	if d.Periods == 0 {
		return Explanation{Opening: "The deadline of " + d.Task + " never applied, since no period had data."}
	}

	e := Explanation{Opening: deadlineOpening(d)}
	countOf := func(cause sink.Cause) int {
		if d.Late > 0 {
			return cause.Late
		}
		return cause.Periods
	}
	causes := Filter(d.DecidedBy, func(cause sink.Cause) bool { return countOf(cause) > 0 })

	// A chain is told once, however many causes have it.
	var told []string
	others := 0
	for i, cause := range causes {
		if i >= maxCauses {
			others += countOf(cause)
			continue
		}

		text := fmt.Sprintf("In %s, %s.", words.Count(countOf(cause), "period"), causeText(r, &cause, d.Late > 0))
		if len(cause.Chain) > 1 && !slices.Equal(cause.Chain, told) {
			text += " The critical path was most often " + chainText(r, cause.Chain) + "."
			told = cause.Chain
		}
		if cause.Kind == sink.ByTasks {
			text += slowestText(r, cause.Chain)
		}
		e.Causes = append(e.Causes, text)
	}

	if others > 0 {
		e.Causes = append(e.Causes, fmt.Sprintf("In %s, it was something else.", words.Count(others, "period")))
	}
	return e
}

func deadlineOpening(d *sink.Deadline) string {
	if d.Late == 0 {
		return d.Task + " always met its deadline. This is what took most of the time:"
	}

	text := fmt.Sprintf(
		"%s was late in %s of %s with data",
		d.Task,
		words.Number(d.Late),
		words.Count(d.Periods, "period"),
	)
	if d.NeverFinished > 0 {
		some := words.Number(d.NeverFinished) + " of those"
		if d.NeverFinished == d.Late {
			some = words.Pick(d.Late, "that one", "those")
		}
		text += ", and in " + some + " it never finished on the whole load"
	}
	return text + ":"
}

// causeText is a clause if the periods were late, and else names what took the time.
func causeText(r *scenarios.Result, cause *sink.Cause, wasLate bool) string {
	switch cause.Kind {
	case sink.BySource:
		if wasLate {
			return "the source " + cause.Source + " landed late"
		}
		return "the wait for the source " + cause.Source
	case sink.ByStart:
		if wasLate {
			return "the data was there, but the run waited for " + startObstacles(r)
		}
		return "the wait for " + startObstacles(r)
	case sink.ByEarlierPeriod:
		if wasLate {
			return "a task of an earlier period held it up"
		}
		return "the wait for a task of an earlier period"
	case sink.ByTasks:
		if wasLate {
			return "the tasks took too long"
		}
		return "the tasks themselves"
	case sink.ByFailure:
		if cause.TimedOut {
			return "the sensor " + cause.Task + " gave up waiting"
		}
		return "the task " + cause.Task + " failed"
	}
	return "no run took the whole load as far as this task"
}

// startObstacles names all that can keep one of a result's runs from starting.
func startObstacles(r *scenarios.Result) string {
	obstacles := []string{"its trigger"}
	if r.Setup.Scheduler.MaxRuns > 0 {
		obstacles = append(obstacles, "its turn under max_runs")
	}
	if len(r.Setup.Scheduler.Downtime) > 0 {
		obstacles = append(obstacles, "the end of a downtime")
	}
	return words.List(obstacles, "or")
}

// chainText names the tasks of a short chain. Of a long one it names the ends and the slowest, and counts the others.
func chainText(r *scenarios.Result, chain []string) string {
	const (
		maxWhole     = 7
		slowestNamed = 2
	)

	if len(chain) <= maxWhole {
		return strings.Join(chain, " → ")
	}

	isNamed := map[string]bool{chain[0]: true, chain[len(chain)-1]: true}
	for _, task := range First(slowestFirst(r, chain), slowestNamed) {
		isNamed[task.Name] = true
	}

	var parts []string
	unnamed := 0
	for _, name := range chain {
		if !isNamed[name] {
			unnamed++
			continue
		}

		if unnamed > 0 {
			parts = append(parts, "("+words.Count(unnamed, "task")+")")
		}
		parts = append(parts, name)
		unnamed = 0
	}
	return strings.Join(parts, " → ")
}

// slowestText is a sentence about the task of a chain that takes longest, or is empty if none takes any time.
func slowestText(r *scenarios.Result, chain []string) string {
	tasks := slowestFirst(r, chain)
	if len(tasks) == 0 || longTime(&tasks[0]) == 0 {
		return ""
	}

	slowest := &tasks[0]
	text := fmt.Sprintf(
		" The slowest task is %s, which at p95 takes %s",
		slowest.Name,
		SecondsText(slowest.Duration.P95),
	)
	if slowest.Wait.P95 > 0 {
		text += fmt.Sprintf(" and waits %s for a slot", SecondsText(slowest.Wait.P95))
	}
	return text + "."
}

func slowestFirst(r *scenarios.Result, names []string) []sink.TaskTimes {
	isWanted := map[string]bool{}
	for _, name := range names {
		isWanted[name] = true
	}

	tasks := Filter(r.Tasks, func(t sink.TaskTimes) bool { return isWanted[t.Name] })
	slices.SortStableFunc(tasks, func(a, b sink.TaskTimes) int { return cmp.Compare(longTime(&b), longTime(&a)) })
	return tasks
}
