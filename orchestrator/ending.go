package orchestrator

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
)

func (g *graph) summary() *event.Summary {
	summary := &event.Summary{Failed: g.failed}
	for index := range g.periods {
		if !g.periods[index].ran {
			continue
		}
		finished := true
		for task := range g.tasks {
			n := g.node(task, index)
			if finished = finished && n.done; n.jobs == 0 && !n.done {
				summary.Blocked++
			}
		}
		if !finished {
			summary.Unfinished++
		}
	}
	return summary
}

// waitsFor names a task that a live period never ran, and the task that stood in its way.
func (g *graph) waitsFor(period int) string {
	what := ""
	for task := range g.tasks {
		if n := g.node(task, period); n.jobs > 0 || n.done {
			continue
		}
		for _, need := range g.tasks[task].Needs {
			earlier := period - need.Lag
			if earlier < 0 || g.node(need.Task, earlier).done {
				continue
			}
			if g.node(need.Task, earlier).jobs > 0 {
				return fmt.Sprintf("%s needs %s, which failed", g.tasks[task].Name, g.name(need.Task, earlier))
			}
			if what == "" || need.Lag > 0 {
				what = fmt.Sprintf("%s needs %s, which never ran", g.tasks[task].Name, g.name(need.Task, earlier))
			}
		}
	}
	return what
}
