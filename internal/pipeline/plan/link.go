package plan

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
)

// Link works out all that follows from the tasks' own settings and their Needs, which must form no cycle.
// poolSizes must have each pool that a task names.
func (p *Plan) Link(poolSizes map[string]int) {
	for task := range p.Tasks {
		p.Tasks[task].Dependents = nil
	}
	for task := range p.Tasks {
		for _, need := range p.Tasks[task].Needs {
			needed := &p.Tasks[need.Task]
			needed.Dependents = append(needed.Dependents, Edge{Task: task, Lag: need.Lag, ByClock: need.ByClock})
		}
	}

	p.orderTasks()
	p.fillPools(poolSizes)
	p.rankTasks()
}

// orderTasks keeps to the order of the scenario, as far as the edges allow.
func (p *Plan) orderTasks() {
	p.Order = make([]int, 0, len(p.Tasks))
	visited := make([]bool, len(p.Tasks))

	var visit func(task int)
	visit = func(task int) {
		if visited[task] {
			return
		}
		visited[task] = true

		for _, need := range p.Tasks[task].Needs {
			if need.Lag == 0 {
				visit(need.Task)
			}
		}
		p.Tasks[task].Place = len(p.Order)
		p.Order = append(p.Order, task)
	}

	for task := range p.Tasks {
		visit(task)
	}
}

func (p *Plan) fillPools(sizes map[string]int) {
	p.Pools = []Pool{{}}
	index := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		index[name] = len(p.Pools)
		p.Pools = append(p.Pools, Pool{Name: name, Slots: sizes[name]})
	}

	ofSensors := len(p.Pools)
	for i := range p.Tasks {
		task := &p.Tasks[i]
		task.PoolIndex = index[task.Pool]
		task.Demand.Slots = cmp.Or(task.PoolSlots, 1)

		if task.WaitsFor != nil && task.Pool == "" {
			task.PoolIndex = ofSensors
			p.Pools = append(p.Pools[:ofSensors], Pool{OfSensors: true})
		}
	}
}

func (p *Plan) rankTasks() {
	hasPriorities := p.Like == Airflow
	for i := range p.Tasks {
		task := &p.Tasks[i]
		task.Demand.Priority = p.ownPriority(task)
		hasPriorities = hasPriorities || task.Priority != nil
	}

	isLimited := p.Slots > 0 || slices.ContainsFunc(p.Pools, func(pool Pool) bool { return pool.Slots > 0 })
	p.Ranked = isLimited && hasPriorities
	if p.Ranked && p.Like == Airflow {
		p.addDownstreamPriorities()
	}
}

func (p *Plan) ownPriority(task *Task) int {
	switch {
	case task.Priority != nil:
		return *task.Priority
	case p.Like == Airflow:
		return 1
	}
	return 0
}

// addDownstreamPriorities follows Airflow's default weight rule. Each task that comes after another counts once for
// it, however many ways lead there. That takes a bit for each pair of tasks.
func (p *Plan) addDownstreamPriorities() {
	const wordSize = 64
	words := (len(p.Tasks) + wordSize - 1) / wordSize
	all := make([]uint64, words*len(p.Tasks))
	downstreamOf := func(task int) []uint64 { return all[task*words : (task+1)*words] }

	// Most tasks weigh 1, and need only be counted.
	unusual := make([]uint64, words)
	for task := range p.Tasks {
		if p.ownPriority(&p.Tasks[task]) != 1 {
			unusual[task/wordSize] |= 1 << (task % wordSize)
		}
	}

	for _, task := range slices.Backward(p.Order) {
		own := downstreamOf(task)
		for _, next := range p.Tasks[task].Dependents {
			if next.Lag > 0 {
				continue
			}
			own[next.Task/wordSize] |= 1 << (next.Task % wordSize)
			for i, word := range downstreamOf(next.Task) {
				own[i] |= word
			}
		}

		priority := &p.Tasks[task].Demand.Priority
		for i, word := range own {
			*priority += bits.OnesCount64(word &^ unusual[i])
			for rest := word & unusual[i]; rest != 0; rest &= rest - 1 {
				*priority += p.ownPriority(&p.Tasks[i*wordSize+bits.TrailingZeros64(rest)])
			}
		}
	}
}
