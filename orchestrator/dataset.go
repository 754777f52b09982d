package orchestrator

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// jobSource is the orchestrator's part of a data set whose tasks differ from period to period.
type jobSource interface {
	// Demand replaces a task's own. It gives the same answer each time.
	Demand(task, period int) plan.Demand
	// Prepare is called once for each job, as it gets ready. If the task has nothing to do, it is skipped.
	Prepare(task, period, run int) (hasWork bool)
	// Orders returns what the worker needs to know.
	Orders(task, period, run int) event.Rows
}

// jobSourceOf returns nil if the plan's tasks are the same in every period.
func jobSourceOf(p *plan.Plan) jobSource {
	if p.DataSet.Jobs == nil {
		return nil
	}
	return p.DataSet.Jobs.(jobSource)
}

func (s *state) demand(task, period int) plan.Demand {
	if s.jobs != nil {
		return s.jobs.Demand(task, period)
	}
	return s.plan.Tasks[task].Demand
}
