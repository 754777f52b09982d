// Package decision is the record of what the orchestrator decides, and why.
//
// The orchestrator's state changes in only two ways: it learns a fact, or it applies a decision. So the facts and the
// decisions of a run are enough to rebuild that state, and to explain the run to a person.
package decision

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Decision is one thing that the orchestrator has decided. Its verb says which of the other fields are set.
type Decision struct {
	Verb Verb `json:"verb"`
	// At is when it was decided.
	At calendar.Time `json:"at"`
	// Period is -1 for a decision that is about no period.
	Period int `json:"period"`
	// Earlier lists the periods that a fire or a run covers before Period.
	Earlier []int `json:"earlier,omitempty"`
	Trigger int   `json:"trigger,omitempty"`
	Task    int   `json:"task,omitempty"`
	Attempt
	// Until is when a timer is to ring.
	Until calendar.Time `json:"until,omitzero"`
	// Input is what a task waits for, or waited for in vain.
	Input  Node    `json:"input,omitzero"`
	Reason *Reason `json:"reason,omitempty"`
	// Memory is what a trigger's Save returned.
	Memory []byte `json:"memory,omitempty"`
}

// Attempt has the fields of event.Attempt. A decision about a whole run sets only Run.
type Attempt struct {
	Run      int   `json:"run,omitempty"`
	Job      int32 `json:"job,omitempty"`
	Try      int32 `json:"try,omitempty"`
	Failures int32 `json:"failures,omitempty"`
	Repaired bool  `json:"repaired,omitempty"`
}

// Node is one task of one period.
type Node struct {
	Task   int `json:"task"`
	Period int `json:"period"`
}

// Verb says what was decided.
type Verb uint8

// What a trigger decides.
const (
	// Fire asks for a run.
	Fire Verb = iota
	// Hold says why the trigger does not fire yet.
	Hold
	// Skip gives up waiting for a period.
	Skip
	// Look reads the latest listing.
	Look
	// Wake sets a timer.
	Wake
	// Check sets, or moves, the time at which the trigger next checks the period.
	Check
	// Sweep adds the period to those that the trigger's next sweep checks.
	Sweep
	// SkipTick leaves out a tick that a schedule has missed.
	SkipTick
	// AskForRoom asks to be woken once another run may start, and OfferRoom grants that.
	AskForRoom
	OfferRoom
	// Remember saves the trigger's own fields.
	Remember
)

// What becomes of a fire, by the scenario's overlap and max_runs, and of its run.
const (
	// StartRun starts a run at once, and StartQueuedRun the first of those that wait for room.
	StartRun Verb = iota + Remember + 1
	StartQueuedRun
	// Drop ignores the fire.
	Drop
	// Queue adds a run to those that wait for the period's run before.
	Queue
	// Merge leaves exactly one run waiting.
	Merge
	// Join leaves the fire to a run that has not read yet.
	Join
	// AwaitRoom adds a run to those that wait for room. Release moves one there from its period's queue.
	AwaitRoom
	Release
	// EndRun closes a run that has no task left.
	EndRun
)

// What happens to a task.
const (
	// Wait makes a run's task wait for the first output of an earlier period.
	Wait Verb = iota + EndRun + 1
	// Ready makes a job, which needs only a slot. With run 0, it repeats a task whose input has changed.
	Ready
	// Dispatch asks for the ready jobs to be started once all writes of this instant are in.
	Dispatch
	// StartJob hands an attempt to a worker.
	StartJob
	// Sense starts the wait of a sensor, Poke sets the time of its next look, and EndSense hands it to a worker.
	Sense
	Poke
	EndSense
	// Retry sets the time of a job's next attempt.
	Retry
	// GiveUp fails a job that has no retry left.
	GiveUp
	// Repair fails such a job for now, and sets the time at which someone clears it.
	Repair
	// CallOff takes a task out of its run, because its input has failed.
	CallOff
	// SkipTask ends a task with no output and no failure. With a job, it is a sensor that has waited in vain.
	SkipTask
	// Expire forgets the periods before Period.
	Expire
)

// What follows from an operator's order.
const (
	// QueueTask puts one task of a period in line with the runs that wait for room. AdmitTask gives it its turn.
	QueueTask Verb = iota + Expire + 1
	AdmitTask
	// Cancel fails the period's runs, and forgets those that wait.
	Cancel
	// Abandon ends a job of a cancelled period, unless a worker has it.
	Abandon
)

// ByHand stands for a trigger where an operator has asked for a run.
const ByHand = -1

var verbNames = []string{
	Fire:           "fire",
	Hold:           "hold",
	Skip:           "skip",
	Look:           "look",
	Wake:           "wake",
	Check:          "check",
	Sweep:          "sweep",
	Remember:       "remember",
	StartRun:       "start_run",
	StartQueuedRun: "start_queued_run",
	Drop:           "drop",
	Queue:          "queue",
	Merge:          "merge",
	Join:           "join",
	EndRun:         "end_run",
	Wait:           "wait",
	Ready:          "ready",
	Dispatch:       "dispatch",
	StartJob:       "start_job",
	Retry:          "retry",
	GiveUp:         "give_up",
	CallOff:        "call_off",
	Expire:         "expire",
	SkipTick:       "skip_tick",
	AskForRoom:     "ask_for_room",
	OfferRoom:      "offer_room",
	AwaitRoom:      "await_room",
	Release:        "release",
	Sense:          "sense",
	Poke:           "poke",
	EndSense:       "end_sense",
	Repair:         "repair",
	SkipTask:       "skip_task",
	QueueTask:      "queue_task",
	AdmitTask:      "admit_task",
	Cancel:         "cancel",
	Abandon:        "abandon",
}

// IsOfTrigger reports whether a decision with this verb names a trigger.
func (v Verb) IsOfTrigger() bool { return v < Release }

// IsOfTask reports whether it names a task.
func (v Verb) IsOfTask() bool { return v >= Wait && v != Dispatch && v != Expire && v != Cancel }

// String returns the verb's name.
func (v Verb) String() string { return verbNames[v] }

// MarshalText writes the verb's name, so that a record does not depend on the order of the constants.
func (v Verb) MarshalText() ([]byte, error) {
	return []byte(verbNames[v]), nil
}

// UnmarshalText reads what MarshalText wrote.
func (v *Verb) UnmarshalText(text []byte) error {
	index := slices.Index(verbNames, string(text))
	if index < 0 {
		return fmt.Errorf("%.40q is no kind of decision", text)
	}

	*v = Verb(index)
	return nil
}
