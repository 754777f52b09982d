package bus

import (
	"github.com/hatbus/hatbus/bus/event"
)

// runPrefix returns how the subjects of a run's events start.
func runPrefix(run string) string { return "hatbus." + run + "." }

// subject returns the subject of a kind of event in a run. task counts only for a kind that is about a task.
// Both run and task are escaped names, or "*" in a filter.
func subject(run string, kind event.Kind, task string) string {
	traits := kind.Traits()
	if traits.OfTask {
		return runPrefix(run) + traits.Subject + "." + task
	}
	return runPrefix(run) + traits.Subject
}
