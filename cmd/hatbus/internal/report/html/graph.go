package html

import (
	"fmt"
	"slices"
	"strings"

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
	nodes := taskNodes(report.First(tasks, web.MaxNodes), r.Setup.Every)
	alt := "A graph of " + words.Count(len(tasks), "task") + ". The table that follows says what each waits for."

	isCut := len(nodes) > web.MaxNodes || len(tasks) > web.MaxNodes
	cutNote := fmt.Sprintf("Only the first %d boxes are drawn. The table has every task.", web.MaxNodes)

	return web.Stack(
		web.Grid(web.Graph(alt, nodes), longTable("The tasks", web.MaxNodes, taskTable(r))),
		when(isCut, web.Text(web.Faint, cutNote)),
	)
}

func taskTable(r *scenarios.Result) report.Table {
	table := report.NewTable(report.TextColumn("task"), report.TextColumn("reads"), report.TextColumn("waits for"))
	for _, task := range r.Setup.Tasks {
		needs := make([]string, len(task.After))
		for i, need := range task.After {
			needs[i] = need.Task
			if need.Lag != 0 {
				needs[i] += " of " + lagText(need, r.Setup.Every)
			}
		}

		table.AddRow(
			report.Strong.Cell(partName(r, task.Name)),
			report.Plain.Cell(strings.Join(task.Reads, ", ")),
			report.Plain.Cell(strings.Join(needs, ", ")),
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
