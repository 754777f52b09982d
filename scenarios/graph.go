package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

// maxName keeps a task's subject, with every byte escaped, within the 4,096 bytes of a line of NATS.
const maxName = 1024

// resolveGraph checks the tasks, and turns the names that they give into indexes.
func (d *draft) resolveGraph() error {
	d.result.plan.Tasks = slices.Clone(d.Tasks)
	index, err := d.checkTasks()
	if err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(d.with.Tasks)) {
		if _, ok := index[name]; !ok {
			return fmt.Errorf("Options.Tasks: the scenario has no task %q: %s", name, suggest.Hint(name, d.taskNames()))
		}
	}

	if err := d.resolveEdges(index); err != nil {
		return err
	}
	if err := d.refuseCycles(); err != nil {
		return err
	}
	return d.resolveReads()
}

// checkTasks returns the index of each task by its name.
func (d *draft) checkTasks() (map[string]int, error) {
	index := map[string]int{}
	for i := range d.Tasks {
		task := &d.result.plan.Tasks[i]
		path := at("tasks", i)
		if _, taken := index[task.Name]; taken {
			return nil, d.Errorf(path+".name", "two tasks are called %q: give each a name of its own", task.Name)
		}
		if task.Name == "" || len(task.Name) > maxName {
			return nil, d.Errorf(path+".name", "a task needs a name of 1 to %d bytes", maxName)
		}
		if err := d.resolveTask(path, task); err != nil {
			return nil, err
		}

		d.warnIfDecomposed(task.Name)
		index[task.Name] = i
	}
	return index, nil
}

func (d *draft) taskNames() []string {
	names := make([]string, len(d.Tasks))
	for i := range names {
		names[i] = d.Tasks[i].Name
	}
	return names
}

// resolveEdges turns each task's After into edges.
func (d *draft) resolveEdges(index map[string]int) error {
	tasks := d.result.plan.Tasks
	for i := range tasks {
		task := &tasks[i]
		isListed := map[plan.Edge]bool{}
		for j, text := range task.After {
			edge, err := d.parseEdge(text, index)
			if err != nil {
				return d.Errorf(at("tasks", i, "after", j), "%w", err)
			}
			if !isListed[edge] {
				isListed[edge] = true
				task.Needs = append(task.Needs, edge)
			}
		}

		if task.When != plan.AllSuccess && !slices.ContainsFunc(task.Needs, plan.Edge.InRun) {
			d.warnAt(at("tasks", i, "when"), "when has no effect: the task comes after no other of its own period")
		}
	}
	return nil
}

// parseEdge reads "clean", or "clean@-1" for the period before. A task's own name may have an @ in it.
func (d *draft) parseEdge(text string, index map[string]int) (plan.Edge, error) {
	if task, ok := index[text]; ok {
		return plan.Edge{Task: task}, nil
	}

	name := text
	lag := 0
	if cut := strings.LastIndexByte(text, '@'); cut >= 0 {
		offset, err := strconv.Atoi(text[cut+1:])
		name = text[:cut]
		lag = -offset
		if err != nil || lag < 0 || lag > plan.MaxNodes {
			return plan.Edge{}, fmt.Errorf("%.80q does not name an earlier period: write %.64s@-1 for the one before",
				text, name)
		}
	}

	task, ok := index[name]
	if !ok {
		return plan.Edge{}, fmt.Errorf("there is no task %.80q: %s", name, suggest.Hint(name, d.taskNames()))
	}
	return plan.Edge{Task: task, Lag: lag}, nil
}

// refuseCycles searches the graph depth first. It follows only the edges within a period, since an edge to an earlier
// period can close no cycle.
func (d *draft) refuseCycles() error {
	tasks := d.result.plan.Tasks
	onPath := make([]bool, len(tasks))
	done := make([]bool, len(tasks))
	var path []string

	var visit func(task int) error
	visit = func(task int) error {
		if done[task] {
			return nil
		}
		onPath[task] = true
		path = append(path, tasks[task].Name)

		for _, need := range tasks[task].Needs {
			if need.Lag > 0 {
				continue
			}
			if onPath[need.Task] {
				return d.cycleError(path, task, tasks[need.Task].Name)
			}
			if err := visit(need.Task); err != nil {
				return err
			}
		}

		path = path[:len(path)-1]
		onPath[task] = false
		done[task] = true
		return nil
	}

	for task := range tasks {
		if err := visit(task); err != nil {
			return err
		}
	}
	return nil
}

// cycleError reports that the last task of a path comes after one that is on the path already.
func (d *draft) cycleError(path []string, last int, name string) error {
	cycle := strings.Join(path[slices.Index(path, name):], " after ")
	item := slices.Index(d.Tasks[last].After, name)
	return d.Errorf(at("tasks", last, "after", item),
		"the tasks form a cycle: %.400s after %s; remove one of these, or write %s@-1 for the period before",
		cycle, name, name)
}
