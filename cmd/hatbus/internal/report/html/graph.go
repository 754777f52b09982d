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
	taskStyle    = web.Style{Shape: web.Stroke, Tone: web.Faint}
	sourceStyle  = web.Style{Shape: web.Stroke, Tone: web.Accent}
	earlierStyle = web.Style{Shape: web.Dashed, Tone: web.Faint}
)

func graphSection(results []report.Result) web.Block {
	graphs := report.GroupsOf(results, func(r report.Result) string { return fmt.Sprint(r.Setup.Every, r.Setup.Tasks) })
	return web.Section("The task graph", "What one run does, from the top down.", oncePerGroup(graphs, taskGraph)...)
}

func taskGraph(r report.Result) web.Block {
	tasks := r.Setup.Tasks
	drawn := tasks[:min(len(tasks), web.MaxNodes)]
	nodes := nodesOf(drawn, r.Setup.Every)
	alt := "A graph of " + words.Count(len(tasks), "task") + ". The table that follows says what each waits for."

	table := web.LongTable("The tasks", web.MaxNodes, webColumns([]report.Column{
		report.ColumnOf("task", false, tasks, func(t scenarios.Task) report.Cell { return report.Cell{Text: partName(r, t.Name), Tone: report.Strong} }),
		report.ColumnOf("reads", false, tasks, func(t scenarios.Task) report.Cell { return report.Cell{Text: strings.Join(t.Reads, ", ")} }),
		report.ColumnOf("waits for", false, tasks, func(t scenarios.Task) report.Cell { return report.Cell{Text: needsOf(t, r.Setup.Every)} }),
	})...)

	cut := len(nodes) > web.MaxNodes || len(drawn) < len(tasks)
	note := fmt.Sprintf("Only the first %d boxes are drawn. The table has every task.", web.MaxNodes)
	return web.Stack(web.Grid(web.Graph(alt, nodes), table), when(cut, web.Text(web.Faint, note)))
}

// nodesOf gives a task of an earlier period a node of its own, so that no edge points back.
func nodesOf(tasks []scenarios.Task, every string) (nodes []web.Node) {
	index := map[[2]string]int{}
	node := func(name, note string, style web.Style) int {
		key := [2]string{name, note}
		if _, made := index[key]; !made {
			index[key], nodes = len(nodes), append(nodes, web.Node{Name: name, Note: note, Style: style})
		}
		return index[key]
	}
	for _, task := range tasks {
		own := node(task.Name, "", taskStyle)
		var from []int
		for _, source := range task.Reads {
			from = append(from, node(source, "source", sourceStyle))
		}
		for _, need := range task.After {
			if need.Lag == 0 {
				from = append(from, node(need.Task, "", taskStyle))
			} else {
				from = append(from, node(need.Task, earlier(need, every), earlierStyle))
			}
		}
		nodes[own].From = slices.Compact(slices.Sorted(slices.Values(from)))
	}
	return nodes
}

func earlier(need scenarios.Need, every string) string {
	return words.Count(need.Lag, every) + " before"
}

func needsOf(task scenarios.Task, every string) string {
	needs := make([]string, len(task.After))
	for i, need := range task.After {
		if needs[i] = need.Task; need.Lag != 0 {
			needs[i] += " of " + earlier(need, every)
		}
	}
	return strings.Join(needs, ", ")
}
