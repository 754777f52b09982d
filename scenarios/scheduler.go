package scenarios

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// Scheduler is the rules and limits of a scenario's scheduler. The zero value of each field is hatbus's own default.
type Scheduler struct {
	Like    string `json:"like,omitempty"`
	MaxRuns int    `json:"max_runs,omitempty"`
	// Pools holds the slots of each.
	Pools    map[string]int `json:"pools,omitempty"`
	Downtime []Downtime     `json:"downtime,omitempty"`
	// Catchup is latest or none, or empty if all the ticks that were missed fire.
	Catchup string `json:"catchup,omitempty"`
	// NoRepeats is set if a task is not run again when its input changes.
	NoRepeats bool `json:"no_repeats,omitempty"`
}

// Downtime is a time in which the scheduler starts nothing. To is not part of it.
type Downtime struct {
	From event.Time `json:"from"`
	To   event.Time `json:"to"`
}

func (s *Scenario) scheduler() Scheduler {
	p := &s.plan
	scheduler := Scheduler{MaxRuns: p.RunsAtOnce, NoRepeats: p.NoRepeats}
	if p.Like != plan.Hatbus {
		scheduler.Like = string(p.Like)
	}
	if p.Catchup != plan.AllTicks {
		scheduler.Catchup = string(p.Catchup)
	}

	if len(s.file.Pools) > 0 {
		scheduler.Pools = map[string]int{}
	}
	for name, slots := range s.file.Pools {
		scheduler.Pools[name] = *slots
	}
	for _, down := range p.Downtimes {
		scheduler.Downtime = append(scheduler.Downtime, Downtime{From: down.Start, To: down.End})
	}
	return scheduler
}

// HasDeadline reports whether one of its tasks has a deadline, without which no period can be late.
func (s *Scenario) HasDeadline() bool {
	return slices.ContainsFunc(s.plan.Tasks, func(t plan.Task) bool { return t.Deadline != "" })
}

// RepeatsTasks reports whether a task is run again when its input changes.
func (s *Scenario) RepeatsTasks() bool { return !s.plan.NoRepeats }

// hasCursor reports whether data can stay unread only by sorting before a sweep's cursor.
func (s *Scenario) hasCursor() bool {
	isCursor := func(t plan.Trigger) bool { return t.Cursor != "" && t.Window == 0 }
	return slices.ContainsFunc(s.plan.Triggers, isCursor) && s.plan.Overlap != plan.Drop
}
