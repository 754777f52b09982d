package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/workers"
)

// readingTask is the one task of a scenario that has only a history.
const readingTask = "read"

// replay is the trigger that fires each recorded run at its start, and the task that ends it as it ended.
// Nothing limits the runs, so the task is called in the order of the fires.
type replay struct {
	// runs is in the order of their starts.
	runs []run
	// fired and attempted count the runs that have come so far.
	fired     int
	attempted int
}

func (r *replay) plugInto(with scenarios.Options) scenarios.Options {
	with.NewTrigger = func() orchestrator.Trigger { return r }
	with.Tasks = map[string]workers.Task{readingTask: r.attempt}
	return with
}

// take gives it the runs, once the scenario has a calendar for them. Only those that have read are replayed.
func (r *replay) take(runs []run) {
	r.runs = slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !r.hasRead() })
	slices.SortStableFunc(r.runs, func(a, b run) int {
		return cmp.Or(
			cmp.Compare(a.startedAt, b.startedAt),
			slices.Compare(a.periods, b.periods),
			cmp.Compare(a.finishedAt, b.finishedAt),
			cmp.Compare(a.state, b.state),
		)
	})
}

// Earliest makes the simulation begin no later than the first run.
func (r *replay) Earliest() calendar.Time {
	if len(r.runs) == 0 {
		return calendar.Never
	}
	return r.runs[0].startedAt
}

func (r *replay) Start(c *orchestrator.Control) { r.setTimer(c) }

func (*replay) Notified(*orchestrator.Control, orchestrator.Notice) {}

func (r *replay) Woken(c *orchestrator.Control, _ int) {
	now := calendar.TimeOf(c.Now())
	for r.fired < len(r.runs) && r.runs[r.fired].startedAt <= now {
		next := &r.runs[r.fired]
		c.FireTogether(next.periods, "the record has "+next.name)
		r.fired++
	}
	r.setTimer(c)
}

func (r *replay) setTimer(c *orchestrator.Control) {
	if r.fired < len(r.runs) {
		c.Wake(r.runs[r.fired].startedAt.Time(), -1)
	}
}

func (r *replay) attempt(workers.Attempt) (duration time.Duration, fails bool) {
	next := &r.runs[r.attempted]
	r.attempted++
	return next.finishedAt.Sub(next.startedAt).Duration(), next.state == history.Failed
}
