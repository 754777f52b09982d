package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

const (
	// maxName keeps a task's subject, with every byte escaped, within the 4,096 bytes of a line of NATS.
	maxName    = 1024
	maxRetries = 1000
)

// resolveGraph turns the tasks' names into edges.
func (d *draft) resolveGraph() error {
	tasks, index, names := slices.Clone(d.Tasks), map[string]int{}, make([]string, len(d.Tasks))
	d.result.plan.Tasks = tasks
	for i, t := range tasks {
		path := at("tasks", i)
		if _, twice := index[t.Name]; twice {
			return d.Errorf(path+".name", "two tasks are called %q: give each a name of its own", t.Name)
		}
		if t.Name == "" || len(t.Name) > maxName {
			return d.Errorf(path+".name", "a task needs a name of 1 to %d bytes", maxName)
		}
		index[t.Name], names[i] = i, t.Name
		if err := cmp.Or(
			d.spread(path+".duration", t.Duration), d.chance(path+".fail", t.Fail), d.chance(path+".crash", t.Crash),
			between(d, path+".retries", t.Retries, 0, maxRetries),
		); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.with.Tasks)) {
		if _, ok := index[name]; !ok {
			return fmt.Errorf("Options.Tasks: the scenario has no task %q: %s", name, suggest.Hint(name, names))
		}
	}
	for i := range tasks {
		for j, text := range tasks[i].After {
			edge, err := parseEdge(text, index, names)
			if err != nil {
				return d.Errorf(at("tasks", i, "after", j), "%w", err)
			}
			if !slices.Contains(tasks[i].Needs, edge) {
				tasks[i].Needs = append(tasks[i].Needs, edge)
				tasks[edge.Task].Feeds = append(tasks[edge.Task].Feeds, plan.Edge{Task: i, Lag: edge.Lag})
			}
		}
	}
	return cmp.Or(d.refuseCycles(), d.resolveReads())
}

// parseEdge reads "clean", or "clean@-1" for the period before.
func parseEdge(text string, index map[string]int, names []string) (plan.Edge, error) {
	name, lag := text, 0
	if _, whole := index[text]; !whole && strings.Contains(text, "@") {
		cut := strings.LastIndexByte(text, '@')
		offset, err := strconv.Atoi(text[cut+1:])
		if name, lag = text[:cut], -offset; err != nil || lag < 0 || lag > plan.MaxNodes {
			return plan.Edge{}, fmt.Errorf("%.80q does not name an earlier period: write %.64s@-1 for the one before", text, name)
		}
	}
	task, ok := index[name]
	if !ok {
		return plan.Edge{}, fmt.Errorf("there is no task %.80q: %s", name, suggest.Hint(name, names))
	}
	return plan.Edge{Task: task, Lag: lag}, nil
}

// refuseCycles looks within a period only: an edge to an earlier one can close no cycle.
func (d *draft) refuseCycles() error {
	const onPath, cleared = 1, 2
	tasks := d.result.plan.Tasks
	state := make([]int, len(tasks))
	var path []string
	var visit func(task int) error
	visit = func(task int) error {
		state[task], path = onPath, append(path, tasks[task].Name)
		for _, need := range tasks[task].Needs {
			name := tasks[need.Task].Name
			switch {
			case need.Lag > 0 || state[need.Task] == cleared:
			case state[need.Task] == onPath:
				cycle := strings.Join(path[slices.Index(path, name):], " after ")
				return d.Errorf(at("tasks", task, "after", slices.Index(tasks[task].After, name)),
					"the tasks form a cycle: %.400s after %s; remove one of these, or write %s@-1 for the period before", cycle, name, name)
			default:
				if err := visit(need.Task); err != nil {
					return err
				}
			}
		}
		state[task], path = cleared, path[:len(path)-1]
		return nil
	}
	for task := range tasks {
		if state[task] != cleared {
			if err := visit(task); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *draft) sourceNames() []string {
	names := make([]string, len(d.result.plan.Sources))
	for i := range names {
		names[i] = d.result.plan.Sources[i].Name
	}
	return names
}

// findSources resolves the list of source names at path.
func (d *draft) findSources(path string, wanted []string) ([]int, error) {
	if d.sourceIndex == nil {
		d.sourceIndex = map[string]int{}
		for source, name := range d.sourceNames() {
			d.sourceIndex[name] = source
		}
	}

	var found []int
	listed := map[int]bool{}
	for i, name := range wanted {
		source, ok := d.sourceIndex[name]
		if !ok {
			return nil, d.Errorf(at(path, i), "there is no source %.80q: %s", name, suggest.Hint(name, d.sourceNames()))
		}
		if !listed[source] {
			listed[source] = true
			found = append(found, source)
		}
	}
	return found, nil
}

// resolveReads says which task reads which source. If none says, those that start a run read them all.
func (d *draft) resolveReads() error {
	tasks := d.result.plan.Tasks
	silent := !slices.ContainsFunc(tasks, func(t plan.Task) bool { return len(t.Reads) > 0 })
	read := map[string]bool{}
	for i := range tasks {
		t := &tasks[i]
		if silent && !slices.ContainsFunc(t.Needs, func(e plan.Edge) bool { return e.Lag == 0 }) {
			t.Reads = d.sourceNames()
		}
		var err error
		if t.Sources, err = d.findSources(at("tasks", i, "reads"), t.Reads); err != nil {
			return err
		}
		for _, name := range t.Reads {
			read[name] = true
		}
	}
	for _, name := range d.sourceNames() {
		if !read[name] {
			d.warn("no task reads the source %q, so all that it brings counts as missing", name)
		}
	}
	return nil
}

// resolveStages checks that the water-meter rows have one way through the
// graph, and puts each stage's inputs first among what it waits for.
func (d *draft) resolveStages() error {
	tasks := d.result.plan.Tasks
	stages := map[plan.Does]int{}
	for i := range tasks {
		t, path := &tasks[i], at("tasks", i, "does")
		switch {
		case t.Does != "" && !d.result.plan.HasRows():
			return d.Errorf(path, "does needs rows, and only the water-meter source has any: remove it")
		case t.Does != "" && len(t.Sources) > 0:
			return d.Errorf(path, "a task that reads the source cannot also compute a stage: remove does")
		case t.Does != "":
			if err := oneOf(d, path, &t.Does, plan.Clean, plan.Consumption, plan.Summary); err != nil {
				return err
			}
		case len(t.Sources) == 0 || !d.result.plan.HasRows():
			continue
		}
		if other, twice := stages[t.Does]; twice {
			return d.Errorf(path, "%q does the same with the water-meter rows as %q: keep one of them", t.Name, tasks[other].Name)
		}
		stages[t.Does] = i
	}
	if !d.result.plan.HasRows() {
		return nil
	}
	before := stages[""]
	for _, does := range []plan.Does{plan.Clean, plan.Consumption, plan.Summary} {
		task, ok := stages[does]
		if !ok {
			return d.Errorf("tasks", "the water meters need a task with \"does: %s\"; \"hatbus scenarios olay\" shows the graph", does)
		}
		inputs, written := []plan.Edge{{Task: before}}, tasks[before].Name
		if does == plan.Consumption {
			inputs, written = append(inputs, plan.Edge{Task: before, Lag: 1}), written+", "+written+"@-1"
		}
		t := &tasks[task]
		others := slices.DeleteFunc(slices.Clone(t.Needs), func(e plan.Edge) bool { return slices.Contains(inputs, e) })
		if len(others)+len(inputs) != len(t.Needs) {
			return d.Errorf(at("tasks", task, "after"), "%q does %s, so it must come after [%s]", t.Name, does, written)
		}
		t.Needs, before = slices.Concat(inputs, others), task
	}
	return nil
}
