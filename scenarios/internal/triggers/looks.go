package triggers

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// lookCounter is the simulated side of polls and sweeps. Their last look is the first one past the horizon.
// Stepping through each look would cost periods × looks, so it counts them by arithmetic when the rehearsal ends.
type lookCounter struct {
	plan         *plan.Plan
	orchestrator event.Step
	horizon      plan.Horizon
	// firedAt holds, for each trigger that polls, when it first fired each period.
	firedAt [][]calendar.Time
	// early counts the looks of sweeps that found data for a period that had not opened.
	early int64
}

// CountLooks wraps the orchestrator of a rehearsal. It ends the sweeps, and adds the looks to the summary.
func CountLooks(p *plan.Plan, orchestrator event.Step) event.Step {
	looks := func(t plan.Trigger) bool { return t.Poll > 0 || t.Kind == plan.Sweep }
	if p.Calendar.Unfolds() || !slices.ContainsFunc(p.Triggers, looks) {
		return orchestrator
	}

	l := &lookCounter{
		plan:         p,
		orchestrator: orchestrator,
		horizon:      p.Horizon(),
		firedAt:      make([][]calendar.Time, len(p.Triggers)),
	}
	for i := range p.Triggers {
		if p.Triggers[i].Poll > 0 {
			l.firedAt[i] = slices.Repeat([]calendar.Time{calendar.Never}, p.Calendar.Len())
		}
	}
	return l.step
}

func (l *lookCounter) step(cause *event.Event, out []event.Event) ([]event.Event, error) {
	l.observe(cause)

	earlier := len(out)
	out, err := l.orchestrator(cause, out)
	if err != nil {
		return out, err
	}

	if cause.Kind == event.End {
		summary := out[len(out)-1].Body.(*event.Summary)
		summary.Looks += l.count()
	}
	if l.horizon.Passed(cause.At) {
		kept := slices.DeleteFunc(out[earlier:], l.isSweepPastTheEnd)
		out = out[:earlier+len(kept)]
	}
	return out, nil
}

func (l *lookCounter) observe(e *event.Event) {
	switch e.Kind {
	case event.Notified, event.Marked, event.Landed:
		if !e.Body.(*event.Chunk).Echo {
			l.horizon.Time = max(l.horizon.Time, e.At)
		}
	case event.Heartbeat:
		if beat, ok := e.Body.(*event.Beat); !ok || !beat.Probe {
			l.horizon.Time = max(l.horizon.Time, e.At)
		}
	case event.Drained:
		l.horizon.OpenSources--
	case event.Fired:
		l.observeFire(e.Body.(*event.Decision).Trigger, e.Period, e.At)
	}
}

func (l *lookCounter) observeFire(trigger, period int, at calendar.Time) {
	switch {
	case trigger == decision.ByHand:
	case trigger >= len(l.plan.Triggers):
		// A trigger of the program's own counts its looks through Control.Look.
	case l.firedAt[trigger] != nil:
		l.firedAt[trigger][period] = min(l.firedAt[trigger][period], at)
	case l.plan.Triggers[trigger].Kind == plan.Sweep && at < l.opens(period):
		l.early++
	}
}

func (l *lookCounter) isSweepPastTheEnd(e event.Event) bool {
	if e.Kind != event.Sweep {
		return false
	}

	trigger := e.Body.(*event.Decision).Trigger
	return trigger < len(l.plan.Triggers) && e.At > l.lastLook(l.sweeps(&l.plan.Triggers[trigger]))
}

func (l *lookCounter) sweeps(settings *plan.Trigger) calendar.Series {
	return calendar.Series{Origin: l.plan.Calendar.Start(0), Every: settings.Every}
}

func (l *lookCounter) lastLook(looks calendar.Series) calendar.Time {
	return l.plan.UpAt(looks.AtOrAfter(l.horizon.Time + 1))
}

// opens returns from when a sweep looks at a period.
func (l *lookCounter) opens(period int) calendar.Time {
	return min(l.plan.Calendar.Start(period), l.plan.Calendar.Due(period))
}

func (l *lookCounter) count() int64 {
	total := l.early
	for i := range l.plan.Triggers {
		settings := &l.plan.Triggers[i]
		switch {
		case settings.Kind == plan.Sweep:
			total += l.countSweep(settings)
		case settings.Poll > 0:
			total += l.countPoll(settings, l.firedAt[i])
		}
	}
	return total
}

// countSweep counts each period's looks, from when it opens until its window closes.
func (l *lookCounter) countSweep(settings *plan.Trigger) (total int64) {
	looks := l.sweeps(settings)
	for period := range l.plan.Calendar.Len() {
		last := l.lastLook(looks)
		if settings.Window > 0 {
			last = min(last, l.plan.Calendar.Due(period).Add(settings.Window))
		}
		total += l.plan.CountLooks(looks, l.opens(period), last)
	}
	return total
}

// countPoll counts each period's looks, from its due time until it fires or times out. With refire they never stop.
func (l *lookCounter) countPoll(settings *plan.Trigger, firedAt []calendar.Time) (total int64) {
	for period := range l.plan.Calendar.Len() {
		due := l.plan.Calendar.Due(period)
		looks := calendar.Series{Origin: due, Every: settings.Poll}

		last := l.lastLook(looks)
		if !settings.Refire {
			last = min(last, firedAt[period])
		}
		if !settings.Refire && settings.Timeout != nil {
			last = min(last, due.Add(l.plan.GiveUpAfter(*settings.Timeout, settings.Poll)))
		}
		total += l.plan.CountLooks(looks, due, last)
	}
	return total
}
