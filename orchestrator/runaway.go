package orchestrator

import (
	"errors"
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// runaway stops a trigger that would keep the simulation from ever ending, or fill the memory before a run starts.
// It decides nothing else, and so is no part of the state.
type runaway struct {
	// err ends the simulation when the step returns.
	err error

	fires int
	// pendingFires counts the fires whose events have not come back yet.
	pendingFires int
	// lateTimers counts the timers that were set after Control.Over.
	lateTimers int
	// idleCalls counts the timers that other timers have set for the same instant, which is idleAt,
	// and the fires since the first of them. No run can start until they stop.
	idleCalls int
	idleAt    event.Time
}

// maxIdleCalls bounds idleCalls, with ten more for each period.
const maxIdleCalls = 100_000

func (r *runaway) allowsFire() bool {
	r.fires++
	r.pendingFires++
	if r.idleCalls > 0 {
		r.idleCalls++
	}

	if r.pendingFires > plan.MaxRuns && r.err == nil {
		r.err = errors.New("a trigger asks for more than the limit of 10 million runs at once: " +
			"fire each period only once")
	}
	return r.err == nil
}

func (r *runaway) allowsTimer(c *Control, at event.Time) bool {
	if r.err != nil {
		return false
	}

	now := c.o.now()
	if now != r.idleAt {
		r.idleAt = now
		r.idleCalls = 0
	}
	if at <= now && c.o.cause.Kind == event.Timer {
		r.idleCalls++
	}
	if c.Over() {
		r.lateTimers++
	}

	kept := c.o.state.Kept
	switch {
	case r.idleCalls > maxIdleCalls+10*(kept.End-kept.First):
		r.err = fmt.Errorf("a trigger wakes itself at %s again and again, so time cannot move on: "+
			"give Control.Wake a time after Control.Now", now)
	case r.lateTimers-r.fires > plan.MaxRuns:
		// One that fires each time that it wakes meets the limit on runs.
		r.err = errors.New("a trigger has woken itself more than the limit of 10 million times since the last " +
			"arrival and the last due time: it must stop once Control.Over")
	}
	return r.err == nil
}
