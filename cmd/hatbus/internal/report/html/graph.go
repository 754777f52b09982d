package html

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

var (
	taskBox    = web.Style{Shape: web.Stroke, Tone: web.Faint}
	sourceBox  = web.Style{Shape: web.Stroke, Tone: web.Accent}
	earlierBox = web.Style{Shape: web.Dashed, Tone: web.Faint}
)

func graphSection(results []*scenarios.Result) web.Block {
	graphKey := func(r *scenarios.Result) string { return fmt.Sprint(r.Setup.Every, r.Setup.Tasks) }
	draw := func(group []*scenarios.Result) web.Block { return taskGraph(group[0]) }
	graphs := oncePerGroup(report.GroupBy(results, graphKey), draw)
	return web.Section("The task graph", "What one run does, from the top down.", graphs...)
}

func taskGraph(r *scenarios.Result) web.Block {
	tasks := r.Setup.Tasks
	if isTooLarge(tasks) {
		return keyTaskGraph(r)
	}

	nodes := taskNodes(report.First(tasks, web.MaxNodes), report.PeriodNoun(r))
	alt := "A graph of " + words.Count(len(tasks), "task") + ". The table that follows says what each waits for."

	isCut := len(nodes) > web.MaxNodes || len(tasks) > web.MaxNodes
	cutNote := fmt.Sprintf("Only the first %d boxes are drawn. The table has every task.", web.MaxNodes)

	return web.Stack(
		web.Grid(web.Graph(alt, nodes), longTable("The tasks", web.MaxNodes, taskTable(r, tasks, maxNamesInGraph))),
		when(isCut, web.Text(web.Faint, cutNote)),
	)
}

// maxNamesInGraph is how many names the table of a whole graph may have: those of its tasks, and of what they need.
const maxNamesInGraph = 2000

func isTooLarge(tasks []scenarios.Task) bool {
	names := 0
	for _, task := range tasks {
		names += 1 + len(task.After) + len(task.Reads)
	}
	return names > maxNamesInGraph
}

// keyTaskGraph shows only the tasks that matter most.
func keyTaskGraph(r *scenarios.Result) web.Block {
	const (
		maxDrawn = 12
		maxNeeds = 3
	)

	drawn := keyTasks(r, maxDrawn)
	isDrawn := func(need scenarios.Need) bool {
		return slices.ContainsFunc(drawn, func(task scenarios.Task) bool { return task.Name == need.Task })
	}
	for i := range drawn {
		drawn[i].After = report.Filter(drawn[i].After, isDrawn)
		drawn[i].Reads = report.First(drawn[i].Reads, 1)
	}

	listed := keyTasks(r, maxTaskRows)
	note := fmt.Sprintf("Of %s, the %d that weigh most on the critical path are drawn, with the edges that join them "+
		"directly. The table has %d, and --format json has the whole graph.",
		words.Count(len(r.Setup.Tasks), "task"), len(drawn), len(listed))

	return web.Stack(
		web.Text(web.Faint, note),
		web.Graph(note, taskNodes(drawn, report.PeriodNoun(r))),
		longTable("The tasks", 0, taskTable(r, listed, maxNeeds)),
	)
}

// keyTasks returns those that report.KeyTasks chooses, in the scenario's order.
func keyTasks(r *scenarios.Result, count int) []scenarios.Task {
	isKey := map[string]bool{}
	for _, task := range report.KeyTasks(r, count) {
		isKey[task.Name] = true
	}
	return report.Filter(r.Setup.Tasks, func(task scenarios.Task) bool { return isKey[task.Name] })
}

// taskTable has at most maxNames in a cell, and counts the others.
func taskTable(r *scenarios.Result, tasks []scenarios.Task, maxNames int) report.Table {
	table := report.NewTable(report.TextColumn("task"), report.TextColumn("reads"), report.TextColumn("waits for"))
	for _, task := range tasks {
		needs := make([]string, len(task.After))
		for i, need := range task.After {
			needs[i] = need.Task
			if need.Lag != 0 {
				needs[i] += " of " + lagText(need, report.PeriodNoun(r))
			}
		}

		table.AddRow(
			report.Strong.Cell(partName(r, task.Name)),
			report.Plain.Cell(report.FirstNames(task.Reads, maxNames)),
			report.Plain.Cell(report.FirstNames(needs, maxNames)),
		)
	}
	return table
}

// taskNodes gives a task of an earlier period a node of its own, so that no edge points back.
func taskNodes(tasks []scenarios.Task, every string) []web.Node {
	type identity struct{ name, note string }

	var nodes []web.Node
	indexes := map[identity]int{}
	indexOf := func(name, note string, style web.Style) int {
		key := identity{name: name, note: note}
		if _, exists := indexes[key]; !exists {
			indexes[key] = len(nodes)
			nodes = append(nodes, web.Node{Name: name, Note: note, Style: style})
		}
		return indexes[key]
	}

	for _, task := range tasks {
		own := indexOf(task.Name, "", taskBox)

		var from []int
		for _, source := range task.Reads {
			from = append(from, indexOf(source, "source", sourceBox))
		}
		for _, need := range task.After {
			if need.Lag == 0 {
				from = append(from, indexOf(need.Task, "", taskBox))
			} else {
				from = append(from, indexOf(need.Task, lagText(need, every), earlierBox))
			}
		}

		slices.Sort(from)
		nodes[own].From = slices.Compact(from)
	}
	return nodes
}

// lagText says which period a task waits for, as in "2 days before".
func lagText(need scenarios.Need, every string) string {
	return words.Count(need.Lag, every) + " before"
}
