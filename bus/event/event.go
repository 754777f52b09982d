// Package event is the vocabulary of a simulation: what the roles say to one
// another. It knows nothing of NATS, and nothing of what rows hold.
package event

import (
	"encoding/json"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Time is a virtual instant, in milliseconds since the Unix epoch. Its method
// Time returns it as a time.Time.
type Time = calendar.Time

// Event is one thing that happens. Neither it nor its body changes once a role has returned it.
type Event struct {
	// ID is given by the clock, and grows in the order in which events happen.
	ID uint64
	At Time
	// Period is the period that the event is about, or -1.
	Period int
	// Of is the source or the task that the event is about, as its kind says.
	Of   int32
	Kind Kind
	// Body points to the type that the kind names, or is nil.
	Body any
}

// Step is a role: it appends to out what follows from e. An event that it
// dates in the past happens now.
type Step func(e *Event, out []Event) ([]Event, error)

// Kind says what happened, and decides an event's subject, phase and consumers.
type Kind uint8

// The kinds of event. The table below gives each its subject and its body.
const (
	Start       Kind = iota // the simulation begins
	More                    // a source is asked for its next arrivals
	Notified                // the news of a chunk
	Marked                  // the news of a marker
	Landed                  // a chunk or marker is there, but its news is late or lost
	Heartbeat               // a source has reached a period
	Changed                 // a source has committed a transaction
	Drained                 // nothing more will land at a source
	Done                    // an attempt has finished, and brings its write
	Failed                  // an attempt has failed or crashed
	Committed               // the sink has applied either
	RunFinished             // a run has no task left
	Timer                   // a trigger asked to be woken
	Fired                   // a trigger wants a run
	Retry                   // a failed job has waited long enough
	Dispatch                // jobs are ready, and all writes of this instant are in
	Sweep                   // a sweep looks, after the other triggers have had their turn
	RunStarted              // a run begins
	Task                    // a worker is to make an attempt
	End                     // nothing more can change
	Waiting                 // a period waits for ever
	Closed                  // the orchestrator's counts
	Tallied                 // the sink's counts; the last event
	Batch                   // a worker is to run some simulations of a sweep; this one is part of none
	Planned                 // a migration's own timer rings
	Alarm                   // a change feed is too far behind
	Cutover                 // the state of the cutover has changed
	Published               // the owner's result of a night is out
	MonthClosed             // and that of a month
	Inventory               // the sink lists what a migration's small domain holds
	// Kinds is the number of kinds.
	Kinds
)

// Role is a set of the roles that consume an event.
type Role uint8

// The roles. Worker stands for the consumer of the event's task.
const (
	Producer Role = 1 << iota
	Orchestrator
	Sink
	Worker
)

// The phases order the events of one instant.
const (
	arrivals = iota
	finishes
	decisions
	sweeps
	starts
	// Phases is the number of phases.
	Phases
)

// Traits is what all events of a kind have in common.
type Traits struct {
	// Subject follows "hatbus.<run>.". The task's name is added if OfTask is set.
	Subject          string
	Phase            int
	To               Role
	OfSource, OfTask bool
	// NewBody returns a body to decode into. It is nil for a kind that has none.
	NewBody func() any
}

func body[T any]() any { return new(T) }

var traits = [Kinds]Traits{
	Start:       {"clock.start", arrivals, Producer | Orchestrator, false, false, nil},
	More:        {"source.more", arrivals, Producer, true, false, nil},
	Notified:    {"source.chunk", arrivals, Orchestrator | Sink, true, false, body[Chunk]},
	Marked:      {"source.marker", arrivals, Orchestrator, true, false, body[Chunk]},
	Landed:      {"source.landed", arrivals, Orchestrator | Sink, true, false, body[Chunk]},
	Heartbeat:   {"source.heartbeat", arrivals, Orchestrator, true, false, body[Beat]},
	Changed:     {"source.change", arrivals, Sink, true, false, body[Change]},
	Drained:     {"source.end", arrivals, Orchestrator, true, false, nil},
	Done:        {"worker.done", finishes, Sink, false, true, body[Write]},
	Failed:      {"worker.failed", finishes, Sink, false, true, body[Write]},
	Committed:   {"sink.commit", finishes, Orchestrator, false, true, body[Commit]},
	RunFinished: {"run.finished", finishes, Sink, false, false, body[Run]},
	Timer:       {"trigger.timer", decisions, Orchestrator, false, false, body[Decision]},
	Fired:       {"trigger.fired", decisions, Orchestrator, false, false, body[Decision]},
	Retry:       {"run.retry", decisions, Orchestrator, false, true, body[Attempt]},
	Dispatch:    {"run.dispatch", decisions, Orchestrator, false, false, nil},
	Sweep:       {"trigger.sweep", sweeps, Orchestrator, false, false, body[Decision]},
	RunStarted:  {"run.started", starts, Sink, false, false, body[Run]},
	Task:        {"task", starts, Worker, false, true, body[Job]},
	End:         {"clock.end", arrivals, Orchestrator, false, false, nil},
	Waiting:     {"trigger.waiting", decisions, Sink, false, false, body[Wait]},
	Closed:      {"run.summary", decisions, Sink, false, false, body[Summary]},
	Tallied:     {"sink.tally", starts, 0, false, false, body[json.RawMessage]},
	Batch:       {"sweep.job", starts, Worker, false, false, body[Share]},
	Planned:     {"run.planned", decisions, Orchestrator, false, false, body[Decision]},
	Alarm:       {"trigger.alarm", decisions, Sink, true, false, body[Decision]},
	Cutover:     {"cutover.step", decisions, Sink, false, false, body[Rows]},
	Published:   {"sink.published", finishes, Sink, false, false, body[Rows]},
	MonthClosed: {"sink.close", finishes, Sink, false, false, body[Rows]},
	Inventory:   {"sink.inventory", finishes, Sink, false, false, body[Rows]},
}

// Traits describes k. The result must not be changed.
func (k Kind) Traits() *Traits { return &traits[k] }
