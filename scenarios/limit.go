package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// limiter stands around the orchestrator, and stops a simulation that passes plan.MaxRuns.
//
// Getting that far takes much memory, and hours over a bus. So there are three shortcuts, none of which refuses a
// simulation that would stay within the limit: refuseCertainExcess when the scenario is loaded, failingSweep as the
// data lands, and dryRun.
type limiter struct {
	plan         *plan.Plan
	orchestrator event.Step

	fires, runs, retries, repeats int
	// firesOf is by trigger. A trigger of the program's own comes last.
	firesOf []int
	sweep   *failingSweep

	// confirm, if it is set, is called once, when a count has passed usual.
	confirm func() error
	usual   int
}

// usualWork is how many runs, retries or repeats cost too little to be worth a dry run, even in the smallest scenario.
const usualWork = 100_000

// limit puts a limiter around the orchestrator of a simulation.
func (s *Scenario) limit(p *plan.Plan, sim *bus.Simulation) *limiter {
	l := &limiter{
		plan:         p,
		orchestrator: sim.Orchestrator,
		firesOf:      make([]int, len(p.Triggers)+1),
		sweep:        s.findFailingSweep(p),
		usual:        plan.MaxRuns,
	}
	sim.Orchestrator = l.step
	return l
}

// limitInMemory is limit for a simulation with no bus. That pauses for a dry run only once it has grown unusually long.
func (s *Scenario) limitInMemory(ctx context.Context, p *plan.Plan, sim *bus.Simulation) {
	l := s.limit(p, sim)
	if s.canDryRun() {
		l.usual = min(usualWork+2*s.Size()/len(p.Tasks), plan.MaxRuns)
		l.confirm = func() error { return s.dryRun(ctx, *p) }
	}
}

// canDryRun is false where a simulation calls the program's own code, which must not be called twice for one thing,
// and for a migration, whose model is the larger part of its cost.
func (s *Scenario) canDryRun() bool {
	return s.newTrigger == nil && len(s.tasks) == 0 && !s.IsMigration()
}

// dryRun simulates p only to see whether it stays within the limit. It keeps no list of runs, digest or story.
func (s *Scenario) dryRun(ctx context.Context, p plan.Plan) error {
	p.Brief = true
	p.Explain = -1

	sim, _, err := s.wire(p)
	if err != nil {
		return err
	}
	s.limit(&p, sim)
	return bus.InMemory(ctx, sim)
}

func (l *limiter) step(cause *event.Event, out []event.Event) ([]event.Event, error) {
	if l.sweep != nil {
		if err := l.sweep.check(cause); err != nil {
			return out, err
		}
	}

	earlier := len(out)
	out, err := l.orchestrator(cause, out)
	if err != nil {
		return out, err
	}

	for i := earlier; i < len(out); i++ {
		if l.count(&out[i]) <= l.usual {
			continue
		}
		if err := l.check(&out[i]); err != nil {
			return out, err
		}
	}
	return out, nil
}

// count takes in what the orchestrator has decided, and returns the count that it added to, or 0.
func (l *limiter) count(e *event.Event) int {
	switch e.Kind {
	case event.Fired:
		if trigger := e.Body.(*event.Decision).Trigger; trigger != decision.ByHand {
			l.firesOf[trigger]++
		}
		l.fires++
		return l.fires - l.runs
	case event.RunStarted:
		l.runs++
		return l.runs
	case event.Retry:
		l.retries++
		return l.retries
	case event.Task:
		job := e.Body.(*event.Job)
		if job.Run == 0 && job.Try == 1 && l.plan.Tasks[e.Of].StartAt == nil {
			l.repeats++
			return l.repeats
		}
	}
	return 0
}

// check is called for an event that took a count past usual.
func (l *limiter) check(e *event.Event) error {
	if l.usual < plan.MaxRuns {
		l.usual = plan.MaxRuns
		return l.confirm()
	}

	switch e.Kind {
	case event.Retry:
		return tooManyRetries(&l.plan.Tasks[e.Of])
	case event.Task:
		return errors.New("the simulation needs more than the limit of 10 million repeats of tasks whose inputs " +
			"changed: a task that comes after its own earlier period is repeated for every later period. " +
			"Remove that @-1, let the periods run in order, or narrow from and to")
	}

	busiest := slices.Index(l.firesOf, slices.Max(l.firesOf))
	if busiest == len(l.plan.Triggers) {
		return errors.New(tooManyRunsText + ": the program's own trigger must fire less often, " +
			"and stop once Control.Over")
	}
	return tooManyRuns(&l.plan.Triggers[busiest])
}

func tooManyRetries(t *plan.Task) error {
	return fmt.Errorf("the simulation needs more than the limit of 10 million retries: "+
		"lower retries or fail of the task %.60q, fire less often, or narrow from and to", t.Name)
}

const tooManyRunsText = "the triggers ask for more than the limit of 10 million runs in one simulation"

// tooManyRuns names the trigger that fires the most, and what would make it fire less.
func tooManyRuns(t *plan.Trigger) error {
	var remedy string
	switch t.Kind {
	case plan.Sweep:
		remedy = "A sweep fires a period at every look until its data has been read, so a task that keeps failing " +
			"keeps it firing. Lower the task's fail, or give the sweep a longer every or a window such as 3d"
	case plan.Schedule:
		remedy = "Give it fewer ticks or a shorter lookback"
	case plan.Event:
		remedy = "Give it a quiet period, such as quiet: 15m"
	case plan.Updates:
		remedy = "Set max_runs, so that news gathers"
	case plan.Readiness:
		remedy = "Leave out refire"
	}
	return fmt.Errorf("%s, most of them from %s. %s, or narrow from and to", tooManyRunsText, t, remedy)
}
