package scenarios

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// This file finds the deadlines that no period can meet. Each time in it is a lower bound, so that no deadline is
// warned of that could be met.

func (d *draft) warnOfHopelessDeadlines() {
	p := &d.result.plan
	hasDeadline := func(t plan.Task) bool { return t.Deadline != "" }
	hasOwnCode := d.with.NewTrigger != nil || len(d.with.Tasks) > 0 || len(d.result.tasks) > 0
	if hasOwnCode || !slices.ContainsFunc(p.Tasks, hasDeadline) {
		return
	}

	runStarts := earliestRuns(p)
	leads := shortestLeads(p)
	for task := range p.Tasks {
		if hasDeadline(p.Tasks[task]) {
			d.warnIfHopeless(task, runStarts, leads[task])
		}
	}
}

// warnIfHopeless takes the earliest start of each period's runs, and the least time from there to the task's start.
func (d *draft) warnIfHopeless(index int, runStarts []calendar.Time, lead calendar.Span) {
	periods := d.result.plan.Calendar
	task := &d.result.plan.Tasks[index]

	example := -1
	for period, runStart := range runStarts {
		if runStart == calendar.Never {
			continue
		}
		if runStart.Add(lead+task.Duration.Shortest()) <= task.FinishBy.Of(periods, period) {
			return
		}
		if example < 0 {
			example = period
		}
	}
	if example < 0 {
		return
	}

	deadline := task.FinishBy.Of(periods, example)
	verb := "start"
	earliest := runStarts[example].Add(lead)
	if earliest <= deadline {
		verb = "finish"
		earliest = earliest.Add(task.Duration.Shortest())
	}
	d.warnAt(at("tasks", index, "deadline"), "the deadline of %.60q can never be met: for %s it is %s, and the task "+
		`cannot %s before %s. A deadline counts from the day on which its period starts, as in "+1d 07:00"`,
		task.Name, periods.Label(example), periods.Clock(deadline), verb, periods.Clock(earliest))
}

// shortestLeads returns, for each task, the least time from the start of a run until the task is ready.
func shortestLeads(p *plan.Plan) []calendar.Span {
	leads := make([]calendar.Span, len(p.Tasks))
	for _, task := range p.Order {
		for _, need := range p.Tasks[task].Needs {
			if need.Lag == 0 && p.Tasks[task].When.NeedsAllInputs() {
				leads[task] = max(leads[task], leads[need.Task]+p.Tasks[need.Task].Duration.Shortest())
			}
		}
	}
	return leads
}

// earliestRuns returns, for each period, an instant before which no trigger fires for it, or Never if none ever does.
func earliestRuns(p *plan.Plan) []calendar.Time {
	in := p.Calendar
	earliest := slices.Repeat([]calendar.Time{calendar.Never}, in.Len())
	arrivals := earliestArrivals(p)

	for i := range p.Triggers {
		t := &p.Triggers[i]
		ticks := newTickFinder(t, in)

		for period := range earliest {
			fire := arrivals[period]
			switch {
			case t.Kind == plan.Schedule:
				fire = earliestTick(t, ticks, in, period)
			case t.Poll > 0:
				fire = in.Due(period)
			case t.OnTimeout == plan.Run || t.Until.Sign == plan.Watermark:
				fire = min(fire, in.Due(period), in.Start(period))
			}
			earliest[period] = min(earliest[period], fire)
		}
	}
	return earliest
}

func earliestTick(t *plan.Trigger, ticks *tickFinder, in *calendar.Calendar, period int) calendar.Time {
	from := in.Due(period)
	if t.Covers.GoesByEnd() {
		from = in.End(period + min(t.Lag, 0))
	}

	if t.Ticks != nil {
		from = ticks.atOrAfter(from)
	}
	if from == calendar.Never {
		return from
	}
	return from.Add(t.Offset)
}

// earliestArrivals returns, for each period, an instant before which nothing of it arrives.
func earliestArrivals(p *plan.Plan) []calendar.Time {
	in := p.Calendar
	earliest := slices.Repeat([]calendar.Time{calendar.Never}, in.Len())

	for _, source := range p.Sources {
		if source.Record != nil {
			for _, arrival := range source.Record.Arrivals {
				earliest[arrival.Period] = min(earliest[arrival.Period], arrival.At)
			}
			continue
		}

		for period := range earliest {
			from := in.Due(period)
			if source.Draw != nil {
				from = source.Draw.AnchorOf(in, period).Add(source.Draw.Lateness.Shortest())
			}
			earliest[period] = min(earliest[period], from)
		}
	}
	return earliest
}
