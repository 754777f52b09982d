package sink

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Result is what the sink makes of a simulation.
type Result struct {
	Counts
	Runs    []Run    `json:"runs"`
	Periods []Period `json:"periods"`
	// Tasks says how long each took. Deadlines has an entry for each task that has one.
	Tasks     []TaskTimes `json:"tasks"`
	Deadlines []Deadline  `json:"deadlines,omitempty"`
	// Typical and Worst are two periods, job by job. They are for reports, and nil if no period with data had a job.
	Typical *Gantt `json:"-"`
	Worst   *Gantt `json:"-"`
	// Explained is the period to explain, if there is one, and Story what befell it.
	Explained string       `json:"explained,omitempty"`
	Story     []event.Line `json:"story,omitempty"`
	// Course is how a migration went, night by night.
	Course *Course `json:"course,omitempty"`
}

// Counts is the part of a result whose size does not depend on the history. It is the body of sink.tally.
type Counts struct {
	Tally Tally `json:"tally"`
	// Sources is given when there are several.
	Sources []SourceTally `json:"sources,omitempty"`
	// Migration is given when the scenario rehearses one.
	Migration *Migration `json:"migration,omitempty"`
	// The rest is given when rows, and not only volumes, pass through the tasks.
	Rows         *Rows              `json:"rows,omitempty"`
	Presentation map[string]float64 `json:"presentation,omitzero"`
	Deviation    map[string]float64 `json:"deviation,omitzero"`
	Checks       []Check            `json:"checks,omitempty"`
}

// Tally counts what the runs saw and what the sink holds at the end. A period's
// load is all the chunks that ever arrive for it.
type Tally struct {
	Periods int64 `json:"periods"`
	Runs    int64 `json:"runs"`
	// Empty runs read their period and saw nothing, and Partial runs saw some of the load but not all.
	// A run that was blocked before it read is not empty.
	Empty   int64 `json:"empty"`
	Partial int64 `json:"partial"`
	// Duplicate counts the periods that ran more than once.
	Duplicate int64 `json:"duplicate"`
	// Redundant runs saw something, but nothing that the period's run before had not seen.
	Redundant int64 `json:"redundant"`
	Completeness
	// FinishDelaySeconds goes on until the period's last task first finished on the whole load.
	FinishDelaySeconds int64 `json:"finish_delay_seconds"`
	// Failed tasks used up their retries. Blocked tasks never ran, because what they wait for never finished.
	Failed  int64 `json:"failed"`
	Blocked int64 `json:"blocked"`
	// Unfinished periods ran, but some task of theirs never finished.
	Unfinished int64 `json:"unfinished"`
	// Looks counts the times that a poll, a sweep or a sensor looked at a period.
	Looks int64 `json:"looks"`
	// Late periods have data, and a task that had not finished on their whole load by its deadline.
	Late int64 `json:"late"`
	// Outdated periods were left with a task that is built on an old input.
	Outdated int64 `json:"outdated"`
	// SkippedTicks were missed by a schedule, and not caught up on.
	SkippedTicks int64 `json:"skipped_ticks"`
	// PeakRuns is the most runs that were active at once.
	PeakRuns int64 `json:"peak_runs"`
}

// Count is one figure of a tally, under its JSON name.
type Count struct {
	Name  string
	Value int64
}

var countNames = [...]string{
	"periods", "runs", "empty", "partial", "duplicate", "redundant", "missing", "stale", "absent",
	"delay_periods", "delay_seconds", "finish_delay_seconds", "failed", "blocked", "unfinished", "looks",
	"late", "outdated", "skipped_ticks", "peak_runs",
}

func (t *Tally) figures() [len(countNames)]*int64 {
	return [...]*int64{
		&t.Periods, &t.Runs, &t.Empty, &t.Partial, &t.Duplicate, &t.Redundant, &t.Missing, &t.Stale, &t.Absent,
		&t.DelayPeriods, &t.DelaySeconds, &t.FinishDelaySeconds, &t.Failed, &t.Blocked, &t.Unfinished, &t.Looks,
		&t.Late, &t.Outdated, &t.SkippedTicks, &t.PeakRuns,
	}
}

// List returns the figures in the order of the JSON.
func (t *Tally) List() []Count {
	list := make([]Count, len(countNames))
	for i, figure := range t.figures() {
		list[i] = Count{Name: countNames[i], Value: *figure}
	}
	return list
}

// Whole counts the periods that the delays are summed over.
func (t *Tally) Whole() int64 { return t.Periods - t.Missing - t.Absent }

// Add adds each figure of other to t's.
func (t *Tally) Add(other *Tally) {
	theirs := other.figures()
	for i, figure := range t.figures() {
		*figure += *theirs[i]
	}
}

// Completeness says how much of the load reached the sink, and how late.
type Completeness struct {
	// Missing periods are not wholly in the sink at the end. They add no delay.
	Missing int64 `json:"missing"`
	// Stale periods are whole, but hold a chunk that was rewritten afterwards.
	Stale int64 `json:"stale"`
	// Absent periods never had anything arrive. They are not missing.
	Absent int64 `json:"absent"`
	// DelaySeconds sums, over the whole periods, the time from being due until
	// the whole load was committed. DelayPeriods counts the later due times reached by then.
	DelayPeriods int64 `json:"delay_periods"`
	DelaySeconds int64 `json:"delay_seconds"`
}

// SourceTally is the completeness of one source.
type SourceTally struct {
	Name string `json:"name"`
	Completeness
}

// Rows counts rows against the source's final ones.
type Rows struct {
	// Moved is all that the reading task brought, and Target what the target holds.
	Moved  int `json:"moved"`
	Target int `json:"target"`
	// Missing keys are not in the target, Wrong keys have other values there,
	// and Extra rows are those beyond one for each true key.
	Missing     int `json:"missing"`
	Wrong       int `json:"wrong"`
	Extra       int `json:"extra"`
	Consumption int `json:"consumption"`
	// Rekeyed counts the keys whose surrogate key changed at least once.
	Rekeyed int     `json:"rekeyed"`
	Dropped Dropped `json:"dropped"`
}

// Dropped counts the rows that the stages left out.
type Dropped struct {
	// Incomplete rows lack a field.
	Incomplete int `json:"incomplete"`
	// Repeated rows are not the first of their key.
	Repeated int `json:"repeated"`
	// Unmatched rows have no earlier reading, or an index that is no number.
	Unmatched int `json:"unmatched"`
}

// Check is one measure of the target against the source's final rows.
type Check struct {
	Name   string  `json:"name"`
	Stage  int     `json:"stage"`
	Value  float64 `json:"value"`
	Limit  float64 `json:"limit"`
	Passed bool    `json:"passed"`
	// Written is how many consumption rows exist by the time the check can run.
	Written int `json:"written"`
}

// Migration is the verdict on one, with the fields of its JSON.
type Migration = rehearsal.Verdict

// Course has a migration's Nights, Months, Waves and Domains.
type Course = rehearsal.Course

// Run is one start of the graph.
type Run struct {
	// Period is the last of those that it covers. Periods lists them all, and is nil if there is only one.
	// It is a pointer so that runs can be compared with ==.
	Period    string     `json:"period"`
	Periods   *[]string  `json:"periods,omitempty"`
	StartedAt event.Time `json:"started_at"`
	// FinishedAt is null in JSON, and later than every instant in Go, if the run waits for ever.
	FinishedAt event.Time `json:"finished_at"`
	Outcome    Outcome    `json:"outcome"`
	// Failed is set if one of its tasks used up its retries.
	Failed bool `json:"failed,omitempty"`
	// Blocked is set if one of its reading tasks never started, because what that waits for failed or never finished.
	Blocked bool `json:"blocked,omitempty"`
	// SensorTimedOut is set if one of its sensors waited in vain.
	SensorTimedOut bool `json:"sensor_timed_out,omitempty"`
}

// Covers returns the labels of all the run's periods, in order.
func (r *Run) Covers() []string {
	if r.Periods == nil {
		return []string{r.Period}
	}
	return *r.Periods
}

// Outcome says how much of its period's load a run saw.
type Outcome string

// The values of Outcome.
const (
	Empty   Outcome = "empty"
	Partial Outcome = "partial"
	Whole   Outcome = "whole"
	// Blocked is a run that saw nothing, and of which a reading task never started. The data may well have been there.
	Blocked Outcome = "blocked"
)

// Period is how one period ended.
type Period struct {
	Label string     `json:"period"`
	DueAt event.Time `json:"due_at"`
	State State      `json:"state"`
	// Chunks is the size of its load, and LandedAt when the last of them first arrived, or null.
	Chunks   int        `json:"chunks"`
	LandedAt event.Time `json:"landed_at"`
	// WholeAt is when its whole load was committed, or null.
	WholeAt event.Time `json:"whole_at"`
	// WaitsFor is set if the period waits for ever.
	WaitsFor string `json:"waits_for,omitempty"`
	// Late is set if it missed a deadline. Overrun is then by how much it missed the worst,
	// or 0 if that task never finished on the whole load.
	Late    bool          `json:"late,omitempty"`
	Overrun calendar.Span `json:"-"`
	// Outdated is set if it was left with a task that is built on an old input.
	Outdated bool `json:"outdated,omitempty"`
	// TickSkipped is set if a schedule left out a tick that would have run it.
	TickSkipped bool `json:"tick_skipped,omitempty"`
	// Queued is set if it still waits for its turn under max_runs.
	Queued bool `json:"-"`
	// Unfinished is set if it ran, but some task of it never finished.
	Unfinished bool `json:"-"`
	// Arrivals holds when each version of each chunk landed.
	Arrivals []event.Time `json:"-"`
}

// State is what the sink holds of a period at the end.
type State string

// The values of State.
const (
	Complete State = "whole"
	Stale    State = "stale"
	Missing  State = "missing"
	Absent   State = "absent"
)
