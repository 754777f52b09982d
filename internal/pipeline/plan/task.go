package plan

import (
	"cmp"
	"math"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Task is one task of the graph, which is repeated for each period.
type Task struct {
	Name  string   `yaml:"name" required:"true" form:"name" doc:"Its name, which is also its consumer's."`
	Reads []string `yaml:"reads,omitempty,flow" doc:"The sources that it reads. If no task says, the first tasks read them all."`
	After []string `yaml:"after,omitempty,flow" doc:"The tasks that it waits for; clean@-1 is clean of the period before."`
	When  When     `yaml:"when,omitempty" default:"all_success" doc:"How the tasks that it comes after must have ended."`

	Command Command `yaml:"command,omitempty,flow" form:"command" doc:"What serve runs: a line for the shell, or a list of arguments. A rehearsal runs nothing."`

	WaitsFor *Sensor `yaml:"waits_for,omitempty,flow" doc:"Makes it a sensor, which waits until a source is ready."`
	Does     Does    `yaml:"does,omitempty" doc:"The stage that it computes from the water meters' rows."`

	Pool      string `yaml:"pool,omitempty" doc:"The pool in which it needs a slot."`
	PoolSlots int    `yaml:"pool_slots,omitempty" range:"0..1e7" doc:"How many slots of that pool it takes; by default 1."`
	Priority  *int   `yaml:"priority,omitempty" range:"-1e9..1e9" doc:"Of the tasks that wait for a slot, the highest goes first."`

	Duration Spread        `yaml:"duration,omitempty" doc:"How long an attempt takes."`
	Timeout  calendar.Span `yaml:"timeout,omitempty" doc:"An attempt that takes longer than this fails."`
	Fail     float64       `yaml:"fail,omitempty" range:"0..1" doc:"The chance that an attempt fails."`
	Crash    float64       `yaml:"crash,omitempty" range:"0..1" doc:"The chance that a job's first attempt dies half way through its write. It is retried for free."`

	Retries    int           `yaml:"retries,omitempty" range:"0..1000" doc:"How many more attempts a job gets."`
	RetryDelay calendar.Span `yaml:"retry_delay,omitempty" doc:"The wait before each retry."`
	Backoff    *Backoff      `yaml:"backoff,omitempty,flow" doc:"Makes each wait longer than the one before."`
	Repair     calendar.Span `yaml:"repair,omitempty" doc:"How long until someone mends and clears a job that has used up its retries."`

	Deadline string `yaml:"deadline,omitempty" form:"due" doc:"By when it must have finished on the whole load, written as calendar.due is."`

	// Sources is Reads resolved, and Needs is After resolved. Dependents lists the tasks that need this one.
	Sources    []int  `yaml:"-"`
	Needs      []Edge `yaml:"-"`
	Dependents []Edge `yaml:"-"`
	// Place is its place in Plan.Order, and PoolIndex that of its pool in Plan.Pools.
	Place     int `yaml:"-"`
	PoolIndex int `yaml:"-"`
	// Demand is PoolSlots and Priority, as the scenario's scheduler counts them.
	Demand Demand `yaml:"-"`
	// FinishBy is Deadline resolved.
	FinishBy calendar.Due `yaml:"-"`
	// StartAt is set for a task that belongs to no run, and starts by the clock once in each period.
	// Only a data set makes one.
	StartAt *calendar.Due `yaml:"-"`
	// IsGoal makes a period's critical path end with it, where no task has a deadline. Only a data set sets it.
	IsGoal bool `yaml:"-"`
	// Recorded says how the attempts went that were really made. Those are not drawn.
	Recorded map[AttemptKey]Outcome `yaml:"-"`
}

// IsRandom reports whether the task's attempts depend on the seed.
func (t *Task) IsRandom() bool { return !t.Duration.Fixed() || t.Fail > 0 || t.Crash > 0 }

// IsBareSensor reports whether the task only waits for a source, and so has no output that another could build on.
func (t *Task) IsBareSensor() bool {
	return t.WaitsFor != nil && len(t.Sources) == 0 && len(t.Needs) == 0
}

// Edge leads to another task, Lag periods away.
type Edge struct {
	Task, Lag int
	// ByClock is set if the task that is needed starts by the clock.
	ByClock bool
}

// InRun reports whether both of its tasks belong to one run. Otherwise the wait is for the needed task's first output.
func (e Edge) InRun() bool { return e.Lag == 0 && !e.ByClock }

// When says how the tasks that one comes after, in its run, must have ended.
type When string

// The values of When.
const (
	AllSuccess When = "all_success"
	AllDone    When = "all_done"
	OneSuccess When = "one_success"
	NoneFailed When = "none_failed"
)

// NeedsAllInputs reports whether a task under this rule runs only on the outputs of all that it comes after.
func (w When) NeedsAllInputs() bool { return w == "" || w == AllSuccess }

// Demand is what a job asks of its pool.
type Demand struct {
	Slots    int
	Priority int
	// Extra is how many slots beyond its size the pool may have in use, with this job in it.
	Extra int
}

// Pool limits the tasks that name it.
type Pool struct {
	Name string
	// Slots is 0 for no limit.
	Slots int
	// OfSensors marks the pool of the sensors that name none. They take no slot of Plan.Slots either.
	OfSensors bool
}

// Backoff makes the waits between a job's attempts grow.
type Backoff struct {
	Factor float64       `yaml:"factor,omitempty" range:"0..1000" doc:"What each wait is multiplied by; by default 2."`
	Max    calendar.Span `yaml:"max,omitempty" doc:"The longest wait."`
}

// DelayAfter returns the wait before the next attempt of a job whose attempts have failed so often, the last included.
func (t *Task) DelayAfter(failures int) calendar.Span {
	if t.Backoff == nil || failures == 0 {
		return t.RetryDelay
	}

	growth := math.Pow(cmp.Or(t.Backoff.Factor, 2), float64(failures-1))
	longest := cmp.Or(t.Backoff.Max, calendar.MaxSpan)
	return calendar.Span(min(float64(t.RetryDelay)*growth, float64(longest)))
}

// Sensor is what a task waits for.
type Sensor struct {
	Source    string          `yaml:"source,omitempty" doc:"The source to wait for. It may be left out if there is only one."`
	Until     Until           `yaml:"until,omitempty" default:"manifest" doc:"What makes a period ready. All counts that are given must be reached."`
	Poll      calendar.Span   `yaml:"poll,omitempty" doc:"Looks this often from its start on. By default it notices at once."`
	Timeout   *calendar.Span  `yaml:"timeout,omitempty" doc:"Gives up this long after its start."`
	OnTimeout OnSensorTimeout `yaml:"on_timeout,omitempty" default:"fail" doc:"What giving up means."`

	// Index is Source resolved.
	Index int `yaml:"-"`
}

// OnSensorTimeout says how a sensor ends when it has waited too long.
type OnSensorTimeout string

// The values of OnSensorTimeout.
const (
	FailSensor OnSensorTimeout = "fail"
	SkipSensor OnSensorTimeout = "skip"
)
