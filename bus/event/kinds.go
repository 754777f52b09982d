package event

import (
	"encoding/json"

	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// Kind says what happened, and decides an event's subject, phase and consumers.
type Kind uint8

// The kinds of event. The table below gives each its subject and its body.
const (
	Start       Kind = iota // the simulation begins
	More                    // a source is asked for its next arrivals
	Notified                // the news of a chunk
	Marked                  // the news of a marker
	Landed                  // a listing has found a chunk or a marker whose notification has not come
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
	End                     // nothing more can change, so the orchestrator is asked for its summary
	Waiting                 // a period waits for ever
	Closed                  // the orchestrator's counts
	Tallied                 // the sink's counts; the last event
	Batch                   // a worker is to run some trials; this event is part of no simulation
	Planned                 // a migration's own timer rings
	Alarm                   // a change feed is too far behind
	Cutover                 // the state of the cutover has changed
	Published               // the owner's result of a night is out
	MonthClosed             // and that of a month
	Inventory               // the sink lists what a migration's small domain holds
	Decided                 // the record of a decision, for a period that is explained or for a journal
	Expired                 // the periods before the event's are forgotten
	Save                    // a role is asked for its state
	Saved                   // a role answers with a Snapshot
	Restore                 // a new role is to go on from a Snapshot
	Reset                   // a role is to begin another simulation of its plan, whose seed and data set may be new
	Poke                    // a sensor looks at its source, or has waited too long
	Allot                   // Dispatch by priority, which waits until the triggers have had their turn too
	TaskDue                 // it is time for a task that starts by the clock
	Ordered                 // an operator wants a period run again, or cancelled
	Edited                  // the plan has been edited, and the runs and triggers are to catch up with it
	Asked                   // a role is asked how one period stands
	Answered                // a role answers with an Outlook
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

// followers are the roles that follow what lands.
const followers = Orchestrator | Sink

func body[T any]() any { return new(T) }

var traits = [Kinds]Traits{
	Start:       {Subject: "clock.start", Phase: arrivals, To: Producer | Orchestrator},
	More:        {Subject: "source.more", Phase: arrivals, To: Producer, OfSource: true},
	Notified:    {Subject: "source.chunk", Phase: arrivals, To: followers, OfSource: true, NewBody: body[Chunk]},
	Marked:      {Subject: "source.marker", Phase: arrivals, To: Orchestrator, OfSource: true, NewBody: body[Chunk]},
	Landed:      {Subject: "source.landed", Phase: arrivals, To: followers, OfSource: true, NewBody: body[Chunk]},
	Heartbeat:   {Subject: "source.heartbeat", Phase: arrivals, To: Orchestrator, OfSource: true, NewBody: body[Beat]},
	Changed:     {Subject: "source.change", Phase: arrivals, To: Sink, OfSource: true, NewBody: body[Change]},
	Drained:     {Subject: "source.end", Phase: arrivals, To: Orchestrator, OfSource: true},
	Done:        {Subject: "worker.done", Phase: finishes, To: Sink, OfTask: true, NewBody: body[Write]},
	Failed:      {Subject: "worker.failed", Phase: finishes, To: Sink, OfTask: true, NewBody: body[Write]},
	Committed:   {Subject: "sink.commit", Phase: finishes, To: Orchestrator, OfTask: true, NewBody: body[Commit]},
	RunFinished: {Subject: "run.finished", Phase: finishes, To: Sink, NewBody: body[Run]},
	Timer:       {Subject: "trigger.timer", Phase: decisions, To: Orchestrator, NewBody: body[Decision]},
	Fired:       {Subject: "trigger.fired", Phase: decisions, To: Orchestrator, NewBody: body[Decision]},
	Retry:       {Subject: "run.retry", Phase: decisions, To: Orchestrator, OfTask: true, NewBody: body[Attempt]},
	Dispatch:    {Subject: "run.dispatch", Phase: decisions, To: Orchestrator},
	Sweep:       {Subject: "trigger.sweep", Phase: sweeps, To: Orchestrator, NewBody: body[Decision]},
	RunStarted:  {Subject: "run.started", Phase: starts, To: Sink, NewBody: body[Run]},
	Task:        {Subject: "task", Phase: starts, To: Worker, OfTask: true, NewBody: body[Job]},
	End:         {Subject: "clock.end", Phase: arrivals, To: Orchestrator},
	Waiting:     {Subject: "trigger.waiting", Phase: decisions, To: Sink, NewBody: body[Wait]},
	Closed:      {Subject: "run.summary", Phase: decisions, To: Sink, NewBody: body[Summary]},
	Tallied:     {Subject: "sink.tally", Phase: starts, NewBody: body[json.RawMessage]},
	Batch:       {Subject: "sweep.job", Phase: starts, To: Worker, NewBody: body[Share]},
	Planned:     {Subject: "run.planned", Phase: decisions, To: Orchestrator, NewBody: body[Decision]},
	Alarm:       {Subject: "trigger.alarm", Phase: decisions, To: Sink, OfSource: true, NewBody: body[Decision]},
	Cutover:     {Subject: "cutover.step", Phase: decisions, To: Sink, NewBody: body[Rows]},
	Published:   {Subject: "sink.published", Phase: finishes, To: Sink, NewBody: body[Rows]},
	MonthClosed: {Subject: "sink.close", Phase: finishes, To: Sink, NewBody: body[Rows]},
	Inventory:   {Subject: "sink.inventory", Phase: finishes, To: Sink, NewBody: body[Rows]},
	Expired:     {Subject: "run.expired", Phase: starts, To: Producer | Sink},
	Poke:        {Subject: "sensor.poke", Phase: decisions, To: Orchestrator, OfTask: true, NewBody: body[Attempt]},
	Allot:       {Subject: "run.allot", Phase: sweeps, To: Orchestrator},
	TaskDue:     {Subject: "run.task_due", Phase: decisions, To: Orchestrator, OfTask: true},
	Ordered:     {Subject: "operator.order", Phase: arrivals, To: Orchestrator, NewBody: body[Order]},
	Edited:      {Subject: "operator.edit", Phase: arrivals, To: Orchestrator},

	// These pass between one role and whatever steps it, and have no consumer on the bus.
	Decided:  {Subject: "run.decided", Phase: decisions, NewBody: body[decision.Decision]},
	Save:     {Subject: "role.save", Phase: starts},
	Saved:    {Subject: "role.saved", Phase: starts, NewBody: body[Snapshot]},
	Restore:  {Subject: "role.restore", Phase: arrivals, NewBody: body[Snapshot]},
	Reset:    {Subject: "role.reset", Phase: arrivals},
	Asked:    {Subject: "role.asked", Phase: starts},
	Answered: {Subject: "role.answered", Phase: starts, NewBody: body[Outlook]},
}

// Traits describes k. The result must not be changed.
func (k Kind) Traits() *Traits { return &traits[k] }
