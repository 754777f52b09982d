package terminal

// This file shows the deadlines, and the times of the tasks.

import (
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/fit"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// deadlines shows those of one result, if it has any.
func (p *printer) deadlines(r *scenarios.Result) {
	const maxListed = 10

	deadlines := report.First(report.TightestDeadlines(r), maxListed)
	if len(deadlines) == 0 {
		return
	}

	p.blank()
	p.table(withShortNames(report.DeadlineTable(deadlines)))
	p.line(report.Faint, report.SlackNote)
	p.note(report.TightestNote(r, len(deadlines)))

	for _, deadline := range report.First(deadlines, report.ExplainedDeadlines(r)) {
		p.blank()
		p.explanation("", report.ExplainDeadline(r, &deadline))
	}
}

func (p *printer) explanation(indent string, e report.Explanation) {
	p.line(report.Plain, indent+e.Opening)
	for _, cause := range e.Causes {
		p.line(report.Plain, indent+"  "+cause)
	}
}

// comparedDeadlines has the tightest deadlines of all the results in one table, if there are any.
func (p *printer) comparedDeadlines(results []*scenarios.Result) {
	const maxEach = 3

	names := report.TextColumn("scenario")
	var deadlines []sink.Deadline
	for _, r := range results {
		for _, deadline := range report.First(report.TightestDeadlines(r), maxEach) {
			names.Add(report.Strong.Cell(report.Label(r)))
			deadlines = append(deadlines, deadline)
		}
	}
	if len(deadlines) == 0 {
		return
	}

	p.table(append(report.NewTable(names), withShortNames(report.DeadlineTable(deadlines))...))
	p.line(report.Faint, report.SlackNote)
	for _, r := range results {
		p.note(report.TightestNote(r, maxEach))
	}
	p.blank()
}

// tasks shows the times of the tasks that matter most, if the scenario is about deadlines or a scheduler's limits.
func (p *printer) tasks(r *scenarios.Result) {
	const maxListed = 12

	if !report.IsAboutTimes(r) || !report.TasksTakeTime(r) {
		return
	}

	tasks := report.InOrderOfFinish(report.KeyTasks(r, maxListed))
	p.blank()
	p.table(withShortNames(report.TaskTable(tasks)))
	p.line(report.Faint, report.TaskTableNote)
	p.note(report.KeyTasksNote(r, len(tasks)))
}

// withShortNames cuts the names in a table's first column, so that its figures stay within a terminal's width.
func withShortNames(table report.Table) report.Table {
	const maxWidth = 44

	for i, cell := range table[0].Cells {
		table[0].Cells[i].Text = fit.Name(words.Safe(cell.Text), maxWidth)
	}
	return table
}
