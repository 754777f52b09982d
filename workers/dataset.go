package workers

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// rowTasks is the workers' part of a data set: the tasks that make rows from the rows of other tasks.
// The workers of different tasks may call it at the same time.
type rowTasks interface {
	// Computes reports whether a task makes rows. Any other only takes time.
	Computes(task int) bool
	// Compute returns a task's output. It reads its inputs through read.
	Compute(task int, inputs []event.Output, read event.Reader) (event.Rows, error)
}

// rowTasksOf returns nil if the plan has only volumes.
func rowTasksOf(p *plan.Plan) rowTasks {
	if p.DataSet.Tasks == nil {
		return nil
	}
	return p.DataSet.Tasks.(rowTasks)
}
