package html

import (
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// maxTaskRows is how many tasks or deadlines a table has, with those that are folded.
const maxTaskRows = 100

// timeSections shows the deadlines, the two charts and the tasks' times. Each title starts with the prefix.
func timeSections(prefix string, results []*scenarios.Result) []web.Block {
	return []web.Block{
		deadlinesSection(prefix+"The deadlines", results),
		ganttSection(prefix+"A typical period and the worst", results),
		tasksSection(prefix+"The times of the tasks", results),
	}
}

// sectionOfEach draws some of a page's results, under their names if the page has several. It shows nothing for none.
func sectionOfEach(
	title, lead string, results []*scenarios.Result,
	isDrawn func(*scenarios.Result) bool, draw func(*scenarios.Result) web.Block,
) web.Block {
	if !slices.ContainsFunc(results, isDrawn) {
		return web.Block{}
	}

	var body []web.Block
	for _, r := range report.Filter(results, isDrawn) {
		body = append(body, when(len(results) > 1, web.Heading("In "+report.Label(r))), draw(r))
	}
	return web.Section(title, lead, body...)
}

func deadlinesSection(title string, results []*scenarios.Result) web.Block {
	return sectionOfEach(title, report.SlackNote, results, report.HasDeadline, deadlinesOf)
}

func deadlinesOf(r *scenarios.Result) web.Block {
	const maxExplanations = 20

	deadlines := report.First(report.TightestDeadlines(r), maxTaskRows)

	var explanations []web.Block
	for _, deadline := range report.First(deadlines, maxExplanations) {
		e := report.ExplainDeadline(r, &deadline)
		causes := textList(len(e.Causes), web.Plain, e.Causes)
		explanations = append(explanations, web.Stack(web.Text(web.Strong, e.Opening), causes))
	}

	return web.Stack(
		longTable("The deadlines of "+report.Label(r), shownRows, report.DeadlineTable(deadlines)),
		faintNote(report.TightestNote(r, len(deadlines))),
		web.Several(report.ExplainedDeadlines(r), explanations...),
	)
}

func tasksSection(title string, results []*scenarios.Result) web.Block {
	return sectionOfEach(title, report.TaskTableNote, results, report.TasksTakeTime, tasksOf)
}

// tasksOf opens with the tasks that matter most.
func tasksOf(r *scenarios.Result) web.Block {
	first := report.KeyTasks(r, shownRows)
	rest := slices.DeleteFunc(report.KeyTasks(r, maxTaskRows), func(t sink.TaskTimes) bool {
		return slices.Contains(first, t)
	})
	tasks := slices.Concat(report.InOrderOfFinish(first), report.InOrderOfFinish(rest))

	return web.Stack(
		longTable("The times of the tasks of "+report.Label(r), shownRows, report.TaskTable(tasks)),
		faintNote(report.KeyTasksNote(r, len(tasks))),
	)
}
