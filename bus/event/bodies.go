package event

import (
	"encoding/json"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// Chunk is a version of a chunk, a placeholder or a marker.
type Chunk struct {
	Object string `json:"object,omitempty"`
	// Modified is the object's own stamp, or 0 if that is when it landed.
	Modified Time `json:"modified_at,omitzero"`
	// Number counts a period's chunks from 1, in the order in which they first
	// land. It is 0 for a placeholder and a marker.
	Number int32 `json:"chunk,omitempty"`
	// Declared is how many chunks the source says that the period has, or 0.
	Declared int32 `json:"of,omitempty"`
	Version  int32 `json:"version,omitempty"`
	Marker   bool  `json:"marker,omitempty"`
	// Echo is set on a notification of what the producer has already reported: a late one, or a repeat.
	Echo  bool  `json:"echo,omitempty"`
	Rows  int64 `json:"rows,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Prior is set if it was there when the scheduler took over. It counts as loaded, and no trigger hears of it.
	Prior bool `json:"prior,omitempty"`
}

// Beat is how far a change feed has come. Other sources' heartbeats have none.
type Beat struct {
	Watermark Time `json:"watermark"`
	// Probe is set on a report before the due time. It says nothing of the event's period.
	Probe bool `json:"probe,omitempty"`
}

// Change is one transaction of a source's change feed.
type Change struct {
	// Position counts commits from 1.
	Position int64 `json:"position"`
	Changes  Rows  `json:"changes"`
}

// Decision is a trigger's timer, or its wish for a run.
type Decision struct {
	// Trigger is the trigger's place in the scenario, from 0. It is -1 if an operator wants the run.
	Trigger int    `json:"trigger"`
	Reason  string `json:"reason,omitempty"`
	// Check is set on the timer of a Watcher's check, and not on one that was set with Wake.
	Check bool `json:"check,omitempty"`
	// Earlier lists the periods that the run is to cover before the event's own.
	Earlier *List `json:"earlier,omitempty"`
}

// Order is what an operator wants done about the event's period.
type Order struct {
	Verb plan.OrderVerb `json:"verb"`
	// Task is -1, unless only one is to run again.
	Task int `json:"task"`
}

// List holds the numbers of periods or tasks, in order. A body points to it, so that bodies can be compared with ==.
type List []int

// ListOf returns nil for no numbers.
func ListOf(numbers []int) *List {
	if len(numbers) == 0 {
		return nil
	}
	return new(List(numbers))
}

// Items returns the numbers. A nil list has none.
func (l *List) Items() []int {
	if l == nil {
		return nil
	}
	return *l
}

// Run is one start of the graph, for the event's period and maybe some earlier ones.
type Run struct {
	// Number counts runs from 1.
	Number int  `json:"run"`
	Failed bool `json:"failed,omitempty"`
	// Earlier is given when it starts, and Skipped, which lists tasks, when it ends.
	Earlier *List `json:"earlier,omitempty"`
	Skipped *List `json:"skipped,omitempty"`
}

// Attempt is one try at a task for a period.
type Attempt struct {
	// Run is 0 when the task is repeated because an input changed, or starts by the clock.
	Run int `json:"run,omitempty"`
	// Job counts the jobs of this task and period from 1, and Try the attempts at the job.
	Job int32 `json:"job"`
	Try int32 `json:"try"`
	// Failures counts the earlier attempts that used up a retry.
	Failures int32 `json:"failures,omitempty"`
	// Repaired is set once someone has cleared the job, after it had used up its retries.
	Repaired bool `json:"repaired,omitempty"`
}

// Output names what a task left for a period. Version 0 is nothing yet.
type Output struct {
	Task    int32 `json:"task"`
	Period  int32 `json:"period"`
	Version int32 `json:"version"`
}

// Job tells a worker all that an attempt depends on, so that a repeat of the
// message computes the same. It reads its sources as of the event's instant.
type Job struct {
	Attempt
	Inputs []Output `json:"inputs,omitempty"`
	// Position is what the task's last write saved, or nil before the first.
	Position *int64 `json:"position,omitempty"`
	// Positions is given for an incremental load of several sources. It holds the position of each, in the order
	// in which the task reads them, and Position is then the highest of them.
	Positions []int64 `json:"positions,omitempty"`
	// Orders is what a data set's task is to do.
	Orders Rows `json:"orders,omitzero"`
	// Earlier has the inputs for each earlier period that the job's run covers.
	Earlier []JobPart `json:"earlier,omitempty"`
	// TimedOut is set if the task is a sensor that has waited in vain, so that the attempt fails at once.
	TimedOut bool `json:"timed_out,omitempty"`
	// Clocked is the job's time until the event's instant.
	Clocked
}

// JobPart is the share of one earlier period in a job.
type JobPart struct {
	Period int      `json:"period"`
	Inputs []Output `json:"inputs,omitempty"`
}

// Clocked is how long a job has taken so far, in milliseconds.
type Clocked struct {
	// Waited is from when it was ready until it first started, and Spent is from then on.
	Waited int64 `json:"waited_ms,omitempty"`
	Spent  int64 `json:"spent_ms,omitempty"`
}

// Seen says what a read covered of one source's period: the versions of its
// chunks, counted in the order of landing, after From and up to To.
type Seen struct {
	Source int32 `json:"source"`
	Period int32 `json:"period"`
	From   int32 `json:"from,omitempty"`
	To     int32 `json:"to"`
}

// Write is how an attempt ended, with what it has to store.
type Write struct {
	Attempt
	// Began is the ID of the event that started the attempt.
	Began uint64 `json:"began"`
	// Crashed is set on a failure that struck half way through the write.
	Crashed  bool   `json:"crashed,omitempty"`
	Saw      []Seen `json:"saw,omitempty"`
	Position *int64 `json:"position,omitempty"`
	// Positions is as a job's.
	Positions []int64 `json:"positions,omitempty"`
	// Mark stands for the output of a task that moves no rows: it changes when an input does.
	Mark uint64 `json:"mark,omitempty"`
	Rows Rows   `json:"rows,omitzero"`
	// Earlier has the output for each earlier period that the job's run covers.
	Earlier []WritePart `json:"earlier,omitempty"`
	// TimedOut is set on a failure that was a time-out.
	TimedOut bool `json:"timed_out,omitempty"`
	// Final is set on a failure that no retry may follow.
	Final plan.Final `json:"final,omitempty"`
	// Clocked is the job's time until the attempt's end.
	Clocked
}

// End completes the write of an attempt that the event start began, and returns the event of its end.
func (w *Write) End(start *Event, outcome plan.Outcome) Event {
	end := Event{Kind: Done, At: start.At.Add(outcome.Duration), Period: start.Period, Of: start.Of, Body: w}
	w.Spent += int64(outcome.Duration)
	w.Final = outcome.Final

	switch {
	case outcome.Crashes:
		end.Kind = Failed
		w.Crashed = true
	case outcome.Fails:
		end.Kind = Failed
		w.TimedOut = outcome.TimesOut
		w.Rows = Rows{}
		w.Earlier = nil
	}
	return end
}

// WritePart is the share of one earlier period in a write. The rows of a reading task are all in the write itself.
type WritePart struct {
	Period int    `json:"period"`
	Mark   uint64 `json:"mark,omitempty"`
	Rows   Rows   `json:"rows,omitzero"`
}

// Commit is the sink's answer to a write.
type Commit struct {
	Attempt
	Began    uint64 `json:"began"`
	Failed   bool   `json:"failed,omitempty"`
	Crashed  bool   `json:"crashed,omitempty"`
	Saw      []Seen `json:"saw,omitempty"`
	Position *int64 `json:"position,omitempty"`
	// Positions is as a job's.
	Positions []int64 `json:"positions,omitempty"`
	// Outputs lists what the write touched. A version is new only where the content is.
	Outputs []Output `json:"outputs,omitempty"`
	// Rows is what a migration's orchestrator needs of the write.
	Rows Rows `json:"rows,omitzero"`
	// TimedOut, Final and Clocked are the write's, and are given only if it failed.
	TimedOut bool       `json:"timed_out,omitempty"`
	Final    plan.Final `json:"final,omitempty"`
	Clocked
}

// Wait says what a period is still waiting for when the simulation ends.
type Wait struct {
	For string `json:"for"`
}

// Summary holds the counts that only the orchestrator knows.
type Summary struct {
	Failed       int   `json:"failed"`
	Blocked      int   `json:"blocked"`
	Unfinished   int   `json:"unfinished"`
	Looks        int64 `json:"looks"`
	Outdated     int   `json:"outdated,omitempty"`
	SkippedTicks int   `json:"skipped_ticks,omitempty"`
	// These lists are given only for a result that lists its periods. They have those that are outdated, those whose
	// tick was skipped, and those that wait for their turn under max_runs.
	OutdatedPeriods []int `json:"outdated_periods,omitempty"`
	SkippedPeriods  []int `json:"skipped_periods,omitempty"`
	QueuedPeriods   []int `json:"queued_periods,omitempty"`
	// Story is the orchestrator's side of the period that is being explained.
	Story []Line `json:"story,omitempty"`
}

// Share is some of the trials of a Scenario.Sweep, by their numbers. A worker's answer adds their results.
type Share struct {
	First   int    `json:"first"`
	Count   int    `json:"count"`
	Results []byte `json:"results,omitempty"`
}

// Snapshot is the state of one role.
type Snapshot struct {
	// State is JSON that only the same role, of the same scenario, can read.
	State json.RawMessage `json:"state"`
	// Journal may be given when the orchestrator is restored. It holds the events that the orchestrator was handed
	// after State was saved, each followed by the Decided events of its answer.
	// They are applied, and nothing is decided again.
	Journal []Event `json:"-"`
	// Edit is given if State was saved under another plan. It goes with no Journal.
	Edit *plan.Edit `json:"-"`
}

// Outlook is how one period stands. Each role gives its own part.
type Outlook struct {
	// WaitsFor is what the orchestrator knows to hold it up. IsBusy is set if it has a job that waits for no source,
	// or a run in line. IsPlanned is set if a trigger is to check it, or a sensor to find it ready.
	WaitsFor  string `json:"waits_for,omitempty"`
	IsBusy    bool   `json:"busy,omitempty"`
	IsPlanned bool   `json:"planned,omitempty"`
	// IsQueued and InSweep say which of those it is.
	IsQueued bool `json:"queued,omitempty"`
	InSweep  bool `json:"in_sweep,omitempty"`
	// State is the sink's. Behind lists the tasks whose deadline applies, and that have not finished on the whole load.
	State  string `json:"state,omitempty"`
	Behind []int  `json:"behind,omitempty"`
	// Tasks is given if that is asked for, and the role knows of the period.
	Tasks []TaskOutlook `json:"tasks,omitempty"`
}

// ByTask may be the body of Asked, which then asks for each task's outlook too.
type ByTask struct{}

// TaskOutlook is how one task of a period stands.
type TaskOutlook struct {
	// HasJob is set if it has one, or if a run waits to make one. IsOutdated is set if an input has changed since it
	// was read. Both are the orchestrator's.
	HasJob     bool
	IsOutdated bool

	// The rest is the sink's. HasData is set if anything has arrived that reaches the task.
	HasData   bool
	HasOutput bool
	// IsWhole is set if it has finished on all chunks, and IsStale if it has read an old version of one.
	IsWhole   bool
	IsStale   bool
	IsLate    bool
	IsSkipped bool
	IsPrior   bool
}

// Line is one line of a period's story.
type Line struct {
	// Cause is the ID of the event that the line tells of.
	Cause uint64 `json:"event"`
	At    Time   `json:"at"`
	Text  string `json:"text"`
}
