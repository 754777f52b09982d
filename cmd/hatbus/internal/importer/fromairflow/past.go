package fromairflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

const (
	// maxEvents bounds the asset events of a back-test, each of which takes a period.
	maxEvents = 20_000
	// standstill is how long a run that is due must wait with nothing running, for the scheduler to count as down.
	standstill = calendar.Minute
)

// cause is what starts a pass.
type cause int

const (
	byTick cause = iota
	byEvents
	// byHand is an input: a manual run, a backfill, a clear, or a tick of a timetable that has no trigger.
	byHand
)

// pass is one time that a run was active. A run that was cleared has two: its first, and that after its last clear.
type pass struct {
	run   int
	cause cause
	// beforeClear marks the first pass of a run that has two.
	beforeClear bool
	// due is when its tick or its last event came, and created is when the scheduler acted on that.
	due, created, start, end calendar.Time

	// The rest is what the simulation makes of it. outcomes has the last attempt of each task.
	period     int
	outcomes   []outcome
	finishedAt calendar.Time
}

// past is the part of the record that is replayed.
type past struct {
	// byRun has the passes of each run, and passes has them all in the order of their starts.
	byRun  [][]*pass
	passes []*pass
	// offSchedule lists the runs whose ticks the triggers do not have.
	offSchedule []int
	events      []pastEvent
}

// pastEvent is an asset event as the simulation is given it. Events that are given as one share a number.
type pastEvent struct {
	id, asset, number int
	at                calendar.Time
}

func hasEnded(run *airflow.Run) bool {
	return run.State == airflow.Success || run.State == airflow.Failed
}

// recentPast returns as much of the end of the record as a back-test can replay in a moment.
func (t *translation) recentPast() *past {
	var horizon calendar.Time
	var all [][]*pass
	for run := t.firstRecent; run < len(t.runs); run++ {
		passes := t.passesOf(run)
		for _, p := range passes {
			horizon = max(horizon, p.end)
		}
		if len(passes) > 0 {
			all = append(all, passes)
		}
	}

	p := &past{}
	since := t.earliestReplayed(all)
	for _, passes := range all {
		first := passes[0]
		switch {
		case first.due < since:
			continue
		case first.cause == byTick && !t.clock.ticksAt(first.due, t.tickBefore(first.run)):
			p.offSchedule = append(p.offSchedule, first.run)
			continue
		case t.runs[first.run].State == "running":
			passes[len(passes)-1].end = horizon
		}
		p.byRun = append(p.byRun, passes)
		p.passes = append(p.passes, passes...)
	}

	slices.SortStableFunc(p.passes, func(a, b *pass) int { return cmp.Compare(a.start, b.start) })
	p.events = t.eventsOf(p.of(byEvents))
	return p
}

// of returns the passes that have one cause.
func (p *past) of(wanted cause) []*pass {
	return slices.DeleteFunc(slices.Clone(p.passes), func(other *pass) bool { return other.cause != wanted })
}

// passesOf returns none for a run that has never started.
func (t *translation) passesOf(index int) []*pass {
	run := &t.runs[index]
	first := &pass{run: index, cause: byHand, start: calendar.Never}
	for task := range t.dag.Tasks {
		for _, attempt := range t.triesOf(index, task, true) {
			first.start = min(first.start, attempt.start)
			first.end = max(first.end, attempt.end)
		}
	}
	first.beforeClear = first.start != calendar.Never || run.Clears > 0

	var passes []*pass
	if first.beforeClear {
		// Old versions of Airflow keep nothing of a first pass that succeeded.
		first.start = min(first.start, max(calendar.TimeOf(run.RunAfter), first.end))
		first.end = max(first.start, first.end)
		first.created = first.start
		passes = append(passes, first)
	}
	// A run that was marked as ended while it was queued has no start.
	if start := run.Start; !start.IsZero() || hasEnded(run) {
		last := &pass{run: index, cause: byHand, start: calendar.TimeOf(cmp.Or(start, run.End, run.RunAfter))}
		last.end = max(last.start, calendar.TimeOf(run.End))
		last.created = min(calendar.TimeOf(cmp.Or(run.Queued, last.start.Time())), last.start)
		passes = append(passes, last)
	}
	for _, p := range passes {
		p.due = p.start
	}

	switch {
	case len(passes) == 0 || t.startsAsRecorded(run):
	case run.Type == airflow.Scheduled:
		passes[0].cause = byTick
		passes[0].due = calendar.TimeOf(run.RunAfter)
	case run.Type == airflow.AssetTriggered && len(run.Events) > 0:
		passes[0].cause = byEvents
		passes[0].due = dueOf(run)
	case run.Type == airflow.AssetTriggered:
		passes[0].cause = byEvents
	}
	return passes
}

// triesOf returns the tries of a task in one pass of a run. A first pass ends with the task's success or last retry.
func (t *translation) triesOf(run, task int, beforeClear bool) []try {
	all := t.instance(run, task).tries
	cleared := 0
	for cleared < len(all) && all[cleared].beforeClear {
		cleared++
	}
	if !beforeClear {
		return all[cleared:]
	}

	count := min(cleared, t.allowedTries(task))
	if success := slices.IndexFunc(all[:count], func(t try) bool { return t.state != airflow.Failed }); success >= 0 {
		count = success + 1
	}
	return all[:count]
}

// allowedTries is 1 for a sensor, whose time-out is not retried.
func (t *translation) allowedTries(task int) int {
	if waitsForData(t.dag.Tasks[task]) {
		return 1
	}
	return 1 + max(min(t.dag.Tasks[task].Retries, maxRetries), 0)
}

func (t *translation) tickBefore(run int) calendar.Time {
	for before := run - 1; before >= 0; before-- {
		if t.runs[before].Type == airflow.Scheduled {
			return calendar.TimeOf(t.runs[before].RunAfter)
		}
	}
	return calendar.TimeOf(t.runs[run].RunAfter.Add(-time.Second))
}

// earliestReplayed bounds the periods of a back-test, which grow with the time between ticks and with the events.
func (t *translation) earliestReplayed(runs [][]*pass) calendar.Time {
	mostPeriods := max(maxJobs/4/len(t.dag.Tasks), 4*backtestRuns)
	since := -calendar.Never
	events := 0
	for _, passes := range slices.Backward(runs) {
		first := passes[0]
		if first.cause == byTick && len(t.clock.crons) > 0 {
			since = max(since, first.due.Add(-calendar.Span(mostPeriods)*t.clock.every.Usual()))
		}
		// The events of the first run are given as one.
		events += len(t.runs[first.run].Events)
		if events > min(mostPeriods, maxEvents) {
			return max(since, first.due)
		}
	}
	return since
}

// eventsOf returns the events from the first of some passes to the last. What led up to the first is not replayed, so
// its events all come at once.
func (t *translation) eventsOf(passes []*pass) []pastEvent {
	if len(passes) == 0 {
		return nil
	}
	first := slices.MinFunc(passes, func(a, b *pass) int { return cmp.Compare(a.due, b.due) })
	last := slices.MaxFunc(passes, func(a, b *pass) int { return cmp.Compare(a.created, b.created) })
	ofFirst := map[int]bool{}
	for _, event := range t.runs[first.run].Events {
		ofFirst[event.ID] = true
	}

	var events []pastEvent
	for asset := range t.assets {
		for _, event := range t.assets[asset].events {
			at := calendar.TimeOf(event.At)
			if ofFirst[event.ID] {
				events = append(events, pastEvent{id: event.ID, asset: asset, at: first.due})
			} else if at >= first.due && at <= max(last.created, last.due) {
				events = append(events, pastEvent{id: event.ID, asset: asset, at: max(at, first.due+1)})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b pastEvent) int { return cmp.Or(cmp.Compare(a.at, b.at), a.id-b.id) })

	for i := 1; i < len(events); i++ {
		events[i].number = events[i-1].number
		if !ofFirst[events[i].id] && events[i].id != events[i-1].id {
			events[i].number++
		}
	}
	return events
}

// downtime is a time in which the scheduler started nothing, though it could have.
type downtime struct{ from, to calendar.Time }

// standstills returns the times in which nothing ran though a run was due, as before a catch-up.
func (t *translation) standstills(p *past) []downtime {
	// waiting has, from each pass on, the two earliest times at which one was due.
	waiting := make([][2]calendar.Time, len(p.passes)+1)
	waiting[len(p.passes)] = [2]calendar.Time{calendar.Never, calendar.Never}
	for i, next := range slices.Backward(p.passes) {
		later := waiting[i+1]
		waiting[i] = later
		if next.cause != byHand {
			waiting[i] = [2]calendar.Time{min(later[0], next.due), min(later[1], max(later[0], next.due))}
		}
	}

	var found []downtime
	idleSince := -calendar.Never
	for i, next := range p.passes {
		from := max(idleSince, waiting[i][0])
		// Without catchup, a downtime would skip a tick that the scheduler did run.
		skipsTick := !t.catchesUp() && len(t.clock.crons) > 0 && waiting[i][1] < next.start
		if from < next.start.Add(-standstill) && !skipsTick {
			if next.cause == byTick && !t.catchesUp() && i > 0 {
				// The same pause explains the ticks before this one that have no run.
				from = min(from, t.clock.after(idleSince))
			}
			found = append(found, downtime{from: from, to: next.start})
		}
		idleSince = max(idleSince, next.end)
	}
	return found
}

// reactions returns the moments that the scheduler took to make a run for asset events. They decide which of several
// events that come close together the run takes.
func (p *past) reactions() []downtime {
	var ends []calendar.Time
	for _, other := range p.passes {
		ends = append(ends, other.end)
	}
	slices.Sort(ends)

	var found []downtime
	before := -calendar.Never
	for _, next := range p.of(byEvents) {
		from := max(before+1, next.created.Add(-standstill))
		if ended, _ := slices.BinarySearch(ends, next.created); ended > 0 {
			from = max(from, ends[ended-1])
		}
		before = next.created

		// Only an event in that time makes it matter.
		byTime := func(event pastEvent, at calendar.Time) int { return cmp.Compare(event.at, at) }
		first, _ := slices.BinarySearchFunc(p.events, from, byTime)
		if first == len(p.events) || p.events[first].at >= next.created {
			continue
		}
		if next.due >= from {
			from = p.events[first].at
		}
		found = append(found, downtime{from: from, to: next.created})
	}
	return found
}
