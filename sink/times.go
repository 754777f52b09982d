package sink

import "github.com/hatbus/hatbus/bus/event"

// TaskTimes is how one task fared, over the periods with data in which it had a job. Of a period's jobs, the one counts
// that first finished on the whole load, or else the last.
type TaskTimes struct {
	Name string `json:"name"`
	// Periods counts those periods, and Finished those of them in which the job did not fail.
	Periods  int `json:"periods"`
	Finished int `json:"finished"`
	// Wait is from being ready until it had its slots. Duration is from then to its end, with all retries and, for a
	// sensor, its waiting. Finish is from the period's due time to that end, and leaves out the jobs that failed.
	Wait     Percentiles `json:"wait_seconds"`
	Duration Percentiles `json:"duration_seconds"`
	Finish   Percentiles `json:"finish_seconds"`
	// CriticalShare is the share of the periods with data in which it lay on the critical path, from 0 to 1.
	CriticalShare float64 `json:"critical_share"`
}

// Percentiles describes some lengths of time, in seconds. Each is one of them, by the nearest rank.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	Max float64 `json:"max"`
}

// Deadline is how often one task's deadline was met, and why.
type Deadline struct {
	Task     string `json:"task"`
	Deadline string `json:"deadline"`
	// Periods counts those with data. MetShare is Met over Periods, or 1 if there are none.
	Periods  int     `json:"periods"`
	Met      int     `json:"met"`
	Late     int     `json:"late"`
	MetShare float64 `json:"met_share"`
	// NeverFinished counts the late periods in which the task never finished on the whole load.
	NeverFinished int   `json:"never_finished"`
	Slack         Slack `json:"slack_seconds"`
	// DecidedBy groups the periods by their cause. The cause of most late periods comes first.
	DecidedBy []Cause `json:"decided_by"`
}

// Slack is the time from a task's finish to its deadline, in seconds. It is negative if the task was late.
// Half of the periods have at least P50, and 95% at least P95. Each is nil if such a period never finished.
type Slack struct {
	P50 *float64 `json:"p50"`
	P95 *float64 `json:"p95"`
}

// Cause is what decided a deadline in some periods.
type Cause struct {
	Kind CauseKind `json:"cause"`
	// Source is given for a late source, and Task for a failure.
	Source string `json:"source,omitempty"`
	Task   string `json:"task,omitempty"`
	// TimedOut is set if that task is a sensor that waited in vain.
	TimedOut bool `json:"timed_out,omitempty"`
	Periods  int  `json:"periods"`
	Late     int  `json:"late"`
	// Chain is the most frequent critical path among the late periods, or among all if none is late.
	// It ends with the deadline's task, and is empty if that never finished.
	Chain []string `json:"chain"`
}

// CauseKind is one part of the time from a period's due time until a task has finished.
type CauseKind string

// The values of CauseKind.
const (
	// BySource is the time until the last chunk landed.
	BySource CauseKind = "source"
	// ByStart is the time from then until the first task of the chain was ready. It is spent waiting for a trigger,
	// for max_runs, or for a downtime to end.
	ByStart CauseKind = "start"
	// ByEarlierPeriod is the same time, if that task waited for one of an earlier period.
	ByEarlierPeriod CauseKind = "earlier_period"
	// ByTasks is the time of the chain's tasks, with their retries and their waits for a slot.
	ByTasks CauseKind = "tasks"
	// ByFailure means that the task never finished on the whole load, because it or one before it failed.
	ByFailure CauseKind = "failure"
	// ByNoFinish means that it never did for another reason, such as a tick that was skipped.
	ByNoFinish CauseKind = "unfinished"
)

// Gantt is the jobs of one period.
type Gantt struct {
	Period string
	DueAt  event.Time
	// LandedAt is when the last chunk first arrived.
	LandedAt event.Time
	// Bars has one for each task that had a job or has a deadline. Each comes after those that it needs.
	Bars []Bar
}

// Bar is one task's job, as TaskTimes picks it.
type Bar struct {
	Task string
	// All these times are later than every instant if there is none.
	ReadyAt    event.Time
	StartedAt  event.Time
	FinishedAt event.Time
	DeadlineAt event.Time
	// Critical is set if it lies on the period's critical path, and Late if it missed its deadline.
	Critical bool
	Late     bool
	Failed   bool
	IsSensor bool
	// OnWholeLoad is set if the job finished on all of the period's load that reaches its task.
	OnWholeLoad bool
}
