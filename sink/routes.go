package sink

import (
	"sort"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// route is one source as one task reads it. Each route has its own copy of the source's data in the target.
type route struct {
	// number is its place in routes.all.
	number int
	source int
	task   int
}

// noTask is the task of the route of a source that nothing reads. Nothing writes it, so its load counts as missing.
const noTask = -1

// routes says which task reads which source. It follows from the plan, and never changes.
type routes struct {
	// all is in the order of the tasks. Those of a task start at firstOfTask[task].
	all         []route
	firstOfTask []int
	bySource    [][]route
	// upstream holds, for each task, the sources that reach it within its period.
	upstream [][]int
	// readers counts the tasks that read a source.
	readers int
}

func newRoutes(p *plan.Plan) routes {
	r := routes{
		firstOfTask: make([]int, len(p.Tasks)+1),
		bySource:    make([][]route, len(p.Sources)),
		upstream:    make([][]int, len(p.Tasks)),
	}

	for task := range p.Tasks {
		for _, source := range p.Tasks[task].Sources {
			r.add(source, task)
		}
		r.firstOfTask[task+1] = len(r.all)

		if len(p.Tasks[task].Sources) > 0 {
			r.readers++
		}
	}

	for source, fromSource := range r.bySource {
		for _, route := range fromSource {
			r.spread(p, source, route.task)
		}
		if len(fromSource) == 0 && !p.Sources[source].IsAwaited {
			r.add(source, noTask)
		}
	}
	return r
}

func (r *routes) add(source, task int) {
	added := route{number: len(r.all), source: source, task: task}
	r.all = append(r.all, added)
	r.bySource[source] = append(r.bySource[source], added)
}

// spread notes that a source reaches a task and all that come after it. Sources must be spread in order.
func (r *routes) spread(p *plan.Plan, source, task int) {
	known := r.upstream[task]
	if len(known) > 0 && known[len(known)-1] == source {
		return
	}

	r.upstream[task] = append(known, source)
	for _, next := range p.Tasks[task].Dependents {
		if next.Lag == 0 {
			r.spread(p, source, next.Task)
		}
	}
}

// isSignal reports whether only sensors look at a source. What it brings is then no part of any load.
func (r *routes) isSignal(source int) bool { return len(r.bySource[source]) == 0 }

func (r *routes) ofTask(task int) []route {
	return r.all[r.firstOfTask[task]:r.firstOfTask[task+1]]
}

// find returns the number of the route by which a task reads one of its sources.
func (r *routes) find(source int32, task int) int {
	fromSource := r.bySource[source]
	if len(fromSource) == 1 {
		return fromSource[0].number
	}

	place := sort.Search(len(fromSource), func(i int) bool { return fromSource[i].task >= task })
	return fromSource[place].number
}
