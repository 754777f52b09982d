package scenarios

import (
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/suggest"
)

const (
	maxPools = 1000
	// maxWeighedTasks bounds the graphs for which Airflow's priorities are worked out.
	maxWeighedTasks = 20_000
)

// resolvePools checks the pools and the tasks' use of them, and completes the graph.
func (d *draft) resolvePools() error {
	p := &d.result.plan
	if len(d.Pools) > maxPools {
		return d.Errorf("pools", "there are %d pools, and the limit is %d", len(d.Pools), maxPools)
	}
	if p.Like == plan.Airflow && len(p.Tasks) > maxWeighedTasks {
		return d.Errorf("tasks", "there are %d tasks, and the limit under like: airflow is 20,000", len(p.Tasks))
	}

	names := slices.Sorted(maps.Keys(d.Pools))
	sizes := map[string]int{}
	for _, name := range names {
		sizes[name] = *d.Pools[name]
		if name == "" || sizes[name] < 1 || sizes[name] > plan.MaxNodes {
			return d.Errorf(at("pools", name), "the pool %.60q needs a name and 1 to 10 million slots", name)
		}
	}

	isUsed := map[string]bool{}
	for i := range p.Tasks {
		if err := d.checkPoolOf(at("tasks", i), &p.Tasks[i], names); err != nil {
			return err
		}
		isUsed[p.Tasks[i].Pool] = true
	}
	for _, name := range names {
		if !isUsed[name] {
			d.warnAt(at("pools", name), "no task has pool: %.60s, so that pool limits nothing", name)
		}
	}

	p.Link(sizes)
	return nil
}

func (d *draft) checkPoolOf(path string, task *plan.Task, names []string) error {
	size, exists := d.Pools[task.Pool]

	switch {
	case task.Pool == "" && task.PoolSlots > 0:
		return d.Errorf(path+".pool_slots", "pool_slots needs a pool: name one, and give its size under pools")
	case task.Pool == "":
		return nil
	case len(names) == 0:
		return d.Errorf(path+".pool", "there is no pool %.60q: give its slots, as in pools: {%.60s: 4}",
			task.Pool, task.Pool)
	case !exists:
		return d.Errorf(path+".pool", "there is no pool %.60q: %s", task.Pool, suggest.Hint(task.Pool, names))
	case task.PoolSlots > *size:
		return d.Errorf(
			path+".pool_slots",
			"the task takes %d slots, and the pool %.60q has %d, so it could never start",
			task.PoolSlots,
			task.Pool,
			*size,
		)
	}
	return nil
}
