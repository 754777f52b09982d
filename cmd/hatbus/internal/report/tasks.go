package report

// This file chooses the tasks whose times are worth showing.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// TaskTableNote says how to read TaskTable.
const TaskTableNote = "Each time is a median, followed by its p95. A wait is for a slot, a duration includes " +
	"retries, and a finish counts from the due time. Critical is the share of periods in which the task lay on the " +
	"critical path."

// TasksTakeTime reports whether some task has ever lasted, or waited for a slot.
func TasksTakeTime(r *scenarios.Result) bool {
	return slices.ContainsFunc(r.Tasks, func(t sink.TaskTimes) bool { return t.Duration.Max > 0 || t.Wait.Max > 0 })
}

// IsAboutTimes reports whether a scenario has a deadline, or a scheduler with rules or limits of its own.
func IsAboutTimes(r *scenarios.Result) bool {
	return HasDeadline(r) || len(SchedulerRules(r)) > 0
}

// KeyTasks returns the tasks that matter most, the weightiest first. Those are the ones that add most time to the
// critical path, and then those that take longest. A few places are kept for the tasks with the tightest deadlines.
func KeyTasks(r *scenarios.Result, count int) []sink.TaskTimes {
	isKept := map[string]bool{}
	for _, deadline := range First(TightestDeadlines(r), count/4) {
		isKept[deadline.Task] = true
	}

	weightOf := func(t *sink.TaskTimes) float64 {
		if isKept[t.Name] {
			return math.Inf(1)
		}
		return t.CriticalShare * longTime(t)
	}

	tasks := slices.Clone(r.Tasks)
	slices.SortStableFunc(tasks, func(a, b sink.TaskTimes) int {
		return cmp.Or(cmp.Compare(weightOf(&b), weightOf(&a)), cmp.Compare(longTime(&b), longTime(&a)))
	})
	return First(tasks, count)
}

// longTime is about how long a task takes from being ready, on a bad day.
func longTime(t *sink.TaskTimes) float64 {
	return t.Wait.P95 + t.Duration.P95
}

// InOrderOfFinish returns tasks in the order in which they usually end. Those that never ran come last.
func InOrderOfFinish(tasks []sink.TaskTimes) []sink.TaskTimes {
	finishOf := func(t *sink.TaskTimes) float64 {
		if t.Finished == 0 {
			return math.Inf(1)
		}
		return t.Finish.P50
	}

	tasks = slices.Clone(tasks)
	slices.SortStableFunc(tasks, func(a, b sink.TaskTimes) int { return cmp.Compare(finishOf(&a), finishOf(&b)) })
	return tasks
}

// KeyTasksNote says that only some tasks are shown. It is empty if all are.
func KeyTasksNote(r *scenarios.Result, shown int) string {
	if shown >= len(r.Tasks) {
		return ""
	}
	return fmt.Sprintf("These are the %d of %s that weigh most on the critical path; --format json has them all.",
		shown, words.Count(len(r.Tasks), "task"))
}

// TaskTable has the times of some tasks.
func TaskTable(tasks []sink.TaskTimes) Table {
	table := NewTable(
		TextColumn("task"),
		FigureColumn("wait"), FigureColumn("p95"),
		FigureColumn("duration"), FigureColumn("p95"),
		FigureColumn("finish"), FigureColumn("p95"),
		FigureColumn("critical"),
	)
	for _, task := range tasks {
		table.AddRow(slices.Concat(
			[]Cell{Strong.Cell(task.Name)},
			percentileCells(task.Wait, task.Periods),
			percentileCells(task.Duration, task.Periods),
			percentileCells(task.Finish, task.Finished),
			[]Cell{Plain.Cell(Percent(task.CriticalShare))},
		)...)
	}
	return table
}

// percentileCells takes the number of periods that the times are of.
func percentileCells(times sink.Percentiles, periods int) []Cell {
	if periods == 0 {
		return []Cell{Faint.Cell("–"), Faint.Cell("–")}
	}
	return []Cell{Plain.Cell(SecondsText(times.P50)), Faint.Cell(SecondsText(times.P95))}
}

// SpanText writes the time of a task for a reader: in whole minutes from ten on, and in whole seconds from one on.
func SpanText(span calendar.Span) string {
	switch {
	case span >= 10*calendar.Minute:
		span = (span + calendar.Minute/2) / calendar.Minute * calendar.Minute
	case span >= calendar.Second:
		span = (span + calendar.Second/2) / calendar.Second * calendar.Second
	}
	return span.Rough().String()
}

// SecondsText writes a number of seconds, which may be negative, rounded for a reader.
func SecondsText(seconds float64) string {
	text := SpanText(calendar.Span(math.Round(math.Abs(seconds) * float64(calendar.Second))))
	if seconds < 0 {
		return "-" + text
	}
	return text
}
