// Package plan is a scenario as the roles read it: checked, with its names
// resolved and its history placed in the calendar. The yaml tags make the same
// types the parts of a scenario file.
package plan

import (
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// MaxNodes bounds periods × tasks, and the chunks that a source may draw.
const MaxNodes = 10_000_000

// MaxRuns bounds the runs of one simulation. It bounds, each apart, the fires that start no run, the retries and the
// repeats too.
const MaxRuns = 10_000_000

// Plan does not change during a simulation. Copies of it share what it points to.
type Plan struct {
	Seed     int64
	Calendar *calendar.Calendar
	Sources  []Source
	Triggers []Trigger
	Overlap  Overlap
	Tasks    []Task
	// Slots is how many tasks may run at once; 0 is no limit.
	Slots  int
	Ingest Ingest
	Write  keyed.Mode
	// Migration is nil unless the scenario rehearses one.
	Migration *Migration
	// Explain is the period whose story the roles tell, or -1.
	Explain int
	// Brief leaves out all that a sweep does not print.
	Brief bool
	arena *arena.Arena
}

// Arena is where the roles take their memory from. It is nil but in a sweep.
func (p *Plan) Arena() *arena.Arena { return p.arena }

// UseArena sets it. It is no exported field, since those travel to workers.
func (p *Plan) UseArena(a *arena.Arena) { p.arena = a }

// Random returns the generator for one purpose of one source or task.
func (p *Plan) Random(purpose, name string) random.Stream {
	return random.Stream(0).Split(p.Seed).Named(purpose).Named(name)
}

// HasRows reports whether rows pass through the tasks, and not only volumes.
// Then the plan has one source and one reading task.
func (p *Plan) HasRows() bool { return p.Sources[0].Meters != nil }

// Overlap says what happens when a period fires while it is running.
type Overlap string

// The values of Overlap.
const (
	Parallel Overlap = "parallel"
	Queue    Overlap = "queue"
	Merge    Overlap = "merge"
	Drop     Overlap = "drop"
)

// Method says what a reading task takes from its source.
type Method string

// The values of Method.
const (
	ByPeriod    Method = "period"
	Full        Method = "full"
	Incremental Method = "incremental"
	ByWatermark Method = "watermark"
	Log         Method = "log"
)

// Cursor is what a watermark follows.
type Cursor string

// The values of Cursor.
const (
	Timestamp Cursor = "timestamp"
	Sequence  Cursor = "sequence"
)

// Ingest is the method with its options.
type Ingest struct {
	Method  Method `yaml:"method,omitempty"`
	Cursor  Cursor `yaml:"cursor,omitempty"`
	Overlap Margin `yaml:"overlap,omitempty"`
}

// Does names the stages of the water-meter pipeline that a task computes.
type Does string

// The values of Does. A task without one only takes time.
const (
	Clean       Does = "clean"
	Consumption Does = "consumption"
	Summary     Does = "summary"
)

// Task is one task of the graph, which is repeated for each period.
type Task struct {
	Name       string        `yaml:"name"`
	Reads      []string      `yaml:"reads,omitempty,flow"`
	After      []string      `yaml:"after,omitempty,flow"`
	Does       Does          `yaml:"does,omitempty"`
	Duration   Spread        `yaml:"duration,omitempty"`
	Fail       float64       `yaml:"fail,omitempty"`
	Crash      float64       `yaml:"crash,omitempty"`
	Retries    int           `yaml:"retries,omitempty"`
	RetryDelay calendar.Span `yaml:"retry_delay,omitempty"`

	// Sources is Reads resolved. Needs is After resolved, and Feeds its reverse.
	Sources      []int  `yaml:"-"`
	Needs, Feeds []Edge `yaml:"-"`
}

// Chancy reports whether the task's attempts depend on the seed.
func (t *Task) Chancy() bool { return !t.Duration.Fixed() || t.Fail > 0 || t.Crash > 0 }

// Edge leads to another task, Lag periods away.
type Edge struct{ Task, Lag int }
