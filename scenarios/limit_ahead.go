package scenarios

import (
	"slices"
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// This file works out how many runs a scenario is certain to ask for, without simulating them.
// Each figure is a lower bound, so that nothing within the limit is refused.

// refuseCertainExcess refuses triggers that fire too often whatever the seed and the tasks do.
func (d *draft) refuseCertainExcess() error {
	p := &d.result.plan
	limit := int64(plan.MaxRuns)
	if p.Overlap != plan.Parallel {
		// As many again may be fires that start no run.
		limit *= 2
	}

	var total, most int64
	busiest := 0
	for i := range p.Triggers {
		fires := certainFires(p, &p.Triggers[i], limit)
		total += fires
		if fires > most {
			most = fires
			busiest = i
		}
	}

	if total > limit {
		return d.Errorf(at("triggers", busiest), "%w", tooManyRuns(&p.Triggers[busiest]))
	}

	// A task of the program's own does not go by its settings.
	ownTasks := len(d.with.Tasks) > 0 || len(d.result.tasks) > 0
	task, retries := certainRetries(p)
	if p.Overlap == plan.Parallel && !ownTasks && total*retries > plan.MaxRuns {
		return d.Errorf(at("tasks", task, "retries"), "%w", tooManyRetries(&p.Tasks[task]))
	}
	return nil
}

// certainRetries returns the task that is certain to be tried again most often in each run, and how often.
func certainRetries(p *plan.Plan) (task int, retries int64) {
	for i := range p.Tasks {
		t := &p.Tasks[i]
		if t.Fail == 1 && len(t.Needs) == 0 && t.WaitsFor == nil && p.RunsAtOnce == 0 && int64(t.Retries) > retries {
			task = i
			retries = int64(t.Retries)
		}
	}
	return task, retries
}

// certainFires may stop counting once it is past enough.
func certainFires(p *plan.Plan, t *plan.Trigger, enough int64) (fires int64) {
	switch {
	case t.Kind == plan.Schedule && (t.Covers == plan.Interval || t.Lag != 0 || p.Catchup != plan.AllTicks):
		// Its ticks need not all fire.
	case t.Kind == plan.Schedule && t.Together:
		// Its look-back makes no fire of its own, so it is counted as a schedule without one.
		alone := *t
		alone.Together = false
		alone.Lookback = 0
		return certainFires(p, &alone, enough)
	case t.Kind == plan.Schedule && t.Ticks != nil:
		return certainTicks(p.Calendar, t, enough)
	case t.Kind == plan.Schedule:
		return int64(p.Calendar.Len()) * int64(t.Lookback+1)
	case t.Kind == plan.Event && t.Quiet == 0:
		for _, source := range t.Watches {
			fires += certainNotifications(&p.Sources[source], p.Calendar.Len())
		}
	}
	return fires
}

// certainTicks counts the fires of a cron schedule day by day. It leaves out the days on which the clocks change.
func certainTicks(in *calendar.Calendar, t *plan.Trigger, enough int64) (fires int64) {
	firesOfATick := func(at calendar.Time) int {
		latest := in.LatestDue(at)
		return max(min(latest, in.Len()-1)-max(latest-t.Lookback, 0)+1, 0)
	}

	end := in.Due(in.Len() + t.Lookback)
	tick := t.Ticks.After(in.Due(0)-1, in.Zone())
	for tick < end && fires <= enough {
		midnight := calendar.Wall(tick.Time(), in.Zone()).Truncate(24 * time.Hour)
		first := calendar.TimeOf(calendar.Place(midnight, in.Zone()))
		next := calendar.TimeOf(calendar.Place(midnight.Add(24*time.Hour), in.Zone()))

		if next.Sub(first) == calendar.Day {
			// The fires of a tick rise, stay and fall, so they are fewest at one end of the day.
			fires += int64(t.Ticks.TicksADay()) * int64(min(firesOfATick(first), firesOfATick(next-1)))
		}
		tick = t.Ticks.After(max(next-1, tick), in.Zone())
	}
	return fires
}

// certainNotifications counts those of a source's chunks.
func certainNotifications(source *plan.Source, periods int) (count int64) {
	switch {
	case source.Notifications.Lost > 0:
		return 0
	case source.Draw != nil && source.Draw.Absent == 0:
		count = int64(periods) * source.Draw.Chunks.Min
	case source.Record != nil:
		for i := range source.Record.Arrivals {
			if !source.Record.Arrivals[i].Marker {
				count++
			}
		}
	}

	if source.Notifications.Duplicate == 1 {
		count *= int64(1 + max(source.Notifications.Copies, 1))
	}
	return count
}

// failingSweep is a sweep over a source that is never read, because a task always fails.
// It fires each period from the first landing until the last due time, or the end of its window.
type failingSweep struct {
	plan    *plan.Plan
	trigger *plan.Trigger
	// cycle is the longest time from the start of one of a period's runs to that of the next.
	cycle calendar.Span
	// neverRead is by source, and counted by period.
	neverRead, counted []bool
	certainRuns        int64
	// Each run tries this task again so often.
	retried int
	retries int64
}

// findFailingSweep returns nil if the plan has none, or if nothing certain can be said of how long its runs take.
func (s *Scenario) findFailingSweep(p *plan.Plan) *failingSweep {
	var sweep *plan.Trigger
	for i := range p.Triggers {
		t := &p.Triggers[i]
		if t.Kind == plan.Sweep && (sweep == nil || t.Every < sweep.Every) {
			sweep = t
		}
	}

	alwaysFails := func(t plan.Task) bool { return t.Fail == 1 }
	if sweep == nil || sweep.Cursor != "" || len(s.tasks) > 0 || !slices.ContainsFunc(p.Tasks, alwaysFails) {
		return nil
	}

	longest, known := longestRun(p)
	if !known {
		return nil
	}

	found := &failingSweep{
		plan:      p,
		trigger:   sweep,
		cycle:     longest + sweep.Every,
		neverRead: neverRead(p),
		counted:   make([]bool, p.Calendar.Len()),
	}
	found.retried, found.retries = certainRetries(p)
	return found
}

// longestRun returns how long a run takes at most. That is unknown if it may wait for other runs, or draws a duration.
func longestRun(p *plan.Plan) (longest calendar.Span, known bool) {
	if p.RunsAtOnce > 0 || len(p.Downtimes) > 0 || len(p.Pools) > 1 {
		return 0, false
	}

	for _, task := range p.Tasks {
		if task.Backoff != nil || task.Repair > 0 || task.Timeout > 0 || !task.When.NeedsAllInputs() {
			return 0, false
		}
		if !task.Duration.Fixed() || slices.ContainsFunc(task.Needs, func(e plan.Edge) bool { return e.Lag > 0 }) {
			return 0, false
		}

		retries := task.Retries
		if task.Crash > 0 {
			retries++
		}
		longest += task.Duration.Median + calendar.Span(retries)*(task.RetryDelay+task.Duration.Median)
	}
	return longest, p.Slots == 0 || longest == 0
}

// neverRead says, by source, whether tasks read it, and each of them always fails or comes after one that does.
func neverRead(p *plan.Plan) []bool {
	doomed := make([]bool, len(p.Tasks))
	var doom func(task int)
	doom = func(task int) {
		if doomed[task] {
			return
		}
		doomed[task] = true
		for _, next := range p.Tasks[task].Dependents {
			doom(next.Task)
		}
	}
	for task := range p.Tasks {
		if p.Tasks[task].Fail == 1 {
			doom(task)
		}
	}

	tried := make([]bool, len(p.Sources))
	read := make([]bool, len(p.Sources))
	for task := range p.Tasks {
		for _, source := range p.Tasks[task].Sources {
			tried[source] = true
			read[source] = read[source] || !doomed[task]
		}
	}

	never := make([]bool, len(p.Sources))
	for source := range never {
		never[source] = tried[source] && !read[source]
	}
	return never
}

// check takes in an event, and fails once the periods that have landed so far are certain to pass the limit.
func (f *failingSweep) check(e *event.Event) error {
	chunk, isChunk := e.Body.(*event.Chunk)
	if !isChunk || chunk.Number == 0 || !f.neverRead[e.Of] || f.counted[e.Period] {
		return nil
	}
	f.counted[e.Period] = true

	in := f.plan.Calendar
	end := in.Due(in.Len() - 1)
	if f.trigger.Window > 0 {
		end = min(end, in.Due(e.Period).Add(f.trigger.Window))
	}
	f.certainRuns += int64(max(end.Sub(e.At), 0) / f.cycle)

	switch {
	case f.certainRuns > plan.MaxRuns:
		return tooManyRuns(f.trigger)
	case f.certainRuns*f.retries > plan.MaxRuns:
		return tooManyRetries(&f.plan.Tasks[f.retried])
	}
	return nil
}
