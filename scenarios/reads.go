package scenarios

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// resolveReads says which task reads which source.
func (d *draft) resolveReads() error {
	p := &d.result.plan
	if !slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return len(t.Reads) > 0 }) {
		d.assumeReads()
	}

	isRead := map[string]bool{}
	for i := range p.Tasks {
		task := &p.Tasks[i]
		sources, err := d.findSources(at("tasks", i, "reads"), task.Reads)
		if err != nil {
			return err
		}

		task.Sources = sources
		for _, name := range task.Reads {
			isRead[name] = true
		}
	}

	for _, source := range p.Sources {
		if !isRead[source.Name] && !source.IsAwaited {
			d.warn("no task reads the source %q, so all that it brings counts as missing", source.Name)
		}
	}
	return nil
}

// assumeReads is for a graph in which no task says what it reads. A source that a sensor waits for is read by the
// tasks right after that sensor. Any other is read by the first tasks that are no sensors.
// A sensor that nothing comes after counts as such a task itself.
func (d *draft) assumeReads() {
	p := &d.result.plan
	var unawaited []string
	for _, source := range p.Sources {
		if !source.IsAwaited {
			unawaited = append(unawaited, source.Name)
		}
	}

	g := newSensorGraph(p.Tasks)
	for i := range p.Tasks {
		if g.isGate[i] {
			continue
		}

		awaited, isFirst := g.behindGates(i)
		task := &p.Tasks[i]
		if isFirst {
			task.Reads = slices.Clone(unawaited)
		}
		for _, source := range awaited {
			task.Reads = append(task.Reads, p.Sources[source].Name)
		}
	}
}

// sensorGraph finds the sensors that stand right before a task.
type sensorGraph struct {
	tasks []plan.Task
	// isGate says, by task, whether it is a sensor that another task comes after.
	isGate []bool
}

func newSensorGraph(tasks []plan.Task) *sensorGraph {
	g := &sensorGraph{tasks: tasks, isGate: make([]bool, len(tasks))}
	for _, task := range tasks {
		for _, need := range task.Needs {
			if need.InRun() && tasks[need.Task].WaitsFor != nil {
				g.isGate[need.Task] = true
			}
		}
	}
	return g
}

// behindGates walks back from a task through sensors alone. It returns the sources that those wait for, in order, and
// whether it met no other task.
func (g *sensorGraph) behindGates(task int) (sources []int, isFirst bool) {
	isFirst = true
	visited := map[int]bool{}

	toVisit := []int{task}
	for len(toVisit) > 0 {
		current := &g.tasks[toVisit[0]]
		toVisit = toVisit[1:]
		if current.WaitsFor != nil {
			sources = append(sources, current.WaitsFor.Index)
		}

		for _, need := range current.Needs {
			switch {
			case !need.InRun() || visited[need.Task]:
			case g.isGate[need.Task]:
				visited[need.Task] = true
				toVisit = append(toVisit, need.Task)
			default:
				isFirst = false
			}
		}
	}

	slices.Sort(sources)
	return slices.Compact(sources), isFirst
}
