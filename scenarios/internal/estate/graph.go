package estate

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// newPlatform is the pool that has the scenario's slots.
const newPlatform = "new_platform"

// task says what one of the plan's tasks is to the estate.
type task struct {
	// kind is one of those in package payload.
	kind int
	// wave is given for a comparison, and model for a model.
	wave, model int
	// isSecondPass is set on the layers' tasks that show whether a second pass changes anything.
	isSecondPass bool
}

// addTasks makes the graph of a night. The tasks eski and gun start by the clock, and a run has all the others:
//
//	oku → the models → yeni → staging → core → mart → the same three again
//	                   yeni and eski → mutabakat, for each wave
func (e *Estate) addTasks() {
	p := e.plan
	read := p.Tasks[0]
	read.Name = payload.Tasks[payload.ReadFeeds]
	p.Tasks = nil

	// Each of these has the number of its kind.
	e.add(task{kind: payload.NewBatch}, plan.Task{When: plan.NoneFailed, IsGoal: true})
	e.add(task{kind: payload.OldBatch}, plan.Task{StartAt: &e.Evening})
	e.addComparison(0)
	e.addLayers(payload.NewBatch, false)
	e.add(task{kind: payload.Business}, plan.Task{StartAt: &e.Morning})

	e.addLayers(payload.Mart, true)
	for wave := 1; wave < len(e.waves); wave++ {
		e.addComparison(wave)
	}
	e.addModels(e.add(task{kind: payload.ReadFeeds}, read))

	p.NoRepeats = true
	p.Link(map[string]int{newPlatform: e.Slots})
	p.Ranked = e.Slots > 0
}

// add returns the number of the new task.
func (e *Estate) add(t task, settings plan.Task) int {
	if settings.Name == "" {
		settings.Name = payload.Tasks[t.kind]
	}

	e.tasks = append(e.tasks, t)
	e.plan.Tasks = append(e.plan.Tasks, settings)
	return len(e.tasks) - 1
}

func (e *Estate) addComparison(wave int) {
	e.add(task{kind: payload.Reconcile, wave: wave}, plan.Task{
		Name:  fmt.Sprintf("%s of wave %d", payload.Tasks[payload.Reconcile], wave+1),
		Needs: []plan.Edge{{Task: payload.NewBatch}, {Task: payload.OldBatch, ByClock: true}},
	})
}

func (e *Estate) addLayers(after int, isSecondPass bool) {
	for _, kind := range []int{payload.Staging, payload.Core, payload.Mart} {
		settings := plan.Task{Needs: []plan.Edge{{Task: after}}}
		if isSecondPass {
			settings.Name = payload.Tasks[kind] + " again"
		}
		after = e.add(task{kind: kind, isSecondPass: isSecondPass}, settings)
	}
}

// addModels lets each model go on past an input whose wave has not started, which is skipped.
func (e *Estate) addModels(read int) {
	first := len(e.tasks)

	for i, m := range e.models {
		settings := plan.Task{Name: m.name, When: plan.NoneFailed, Pool: newPlatform}
		for _, input := range slices.Compact(slices.Sorted(slices.Values(m.inputs))) {
			settings.Needs = append(settings.Needs, plan.Edge{Task: first + input})
		}
		if len(m.inputs) == 0 {
			settings.Needs = []plan.Edge{{Task: read}}
		}

		number := e.add(task{kind: payload.NewModel, model: i}, settings)
		if len(m.outputs) == 0 {
			batch := &e.plan.Tasks[payload.NewBatch]
			batch.Needs = append(batch.Needs, plan.Edge{Task: number})
		}
	}
}

// Subjects returns the name of each task on the bus, where those of one kind share theirs.
// The read and the models come last. They carry no rows, and local counts them.
func (e *Estate) Subjects() (names []string, local int) {
	for _, t := range e.tasks {
		names = append(names, payload.Tasks[t.kind])
	}
	return names, len(e.models) + 1
}

// KindOf returns the kind of a task, as package payload numbers them.
func (e *Estate) KindOf(task int32) int32 { return int32(e.tasks[task].kind) }
