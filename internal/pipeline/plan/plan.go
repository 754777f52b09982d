package plan

import (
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
	// Keep is how long a period is remembered after it has ended and fallen due; 0 is for ever.
	Keep calendar.Span

	// The wiring sets the rest for each simulation.

	// Explain is the period whose story is told, or -1.
	Explain int
	// Journal makes the orchestrator record each of its decisions.
	Journal bool
	// Brief leaves out of the result all but its counts.
	Brief   bool
	Omit    Omit
	DataSet DataSet
}

// Omit names the ways of knowing that no trigger asks about, which the orchestrator need not keep.
type Omit struct {
	Notifications bool
	Listings      bool
}

// DataSet gives a simulation rows. Without one, only volumes pass through the tasks: counts of chunks, rows and bytes.
// Each part implements the interface in the file dataset.go of its role. They cannot be declared here, because they
// speak of events, and this package lies below bus/event.
type DataSet struct {
	// Source is the producer's part, Tasks the workers', and Store the sink's.
	Source any
	Tasks  any
	Store  any
}

// Random returns the generator for one purpose of one source or task.
func (p *Plan) Random(purpose, name string) random.Stream {
	return random.Stream(0).Split(p.Seed).Named(purpose).Named(name)
}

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
	Method  Method `yaml:"method,omitempty" default:"period" doc:"The ingestion method."`
	Cursor  Cursor `yaml:"cursor,omitempty" default:"timestamp" doc:"What a watermark follows."`
	Overlap Margin `yaml:"overlap,omitempty" doc:"How far before its position a watermark reads: a duration for a timestamp, a count for a sequence."`
}

// Task is one task of the graph, which is repeated for each period.
type Task struct {
	Name       string        `yaml:"name" required:"true" form:"name" doc:"Its name, which is also its consumer's."`
	Reads      []string      `yaml:"reads,omitempty,flow" doc:"The sources that it reads. If no task says, those that start a run read them all."`
	After      []string      `yaml:"after,omitempty,flow" doc:"The tasks that it waits for; clean@-1 is clean of the period before."`
	Does       Does          `yaml:"does,omitempty" doc:"The stage that it computes from the water meters' rows."`
	Duration   Spread        `yaml:"duration,omitempty" doc:"How long an attempt takes."`
	Fail       float64       `yaml:"fail,omitempty" range:"0..1" doc:"The chance that an attempt fails."`
	Crash      float64       `yaml:"crash,omitempty" range:"0..1" doc:"The chance that a job's first attempt dies half way through its write. It is retried for free."`
	Retries    int           `yaml:"retries,omitempty" range:"0..1000" doc:"How many more attempts a job gets."`
	RetryDelay calendar.Span `yaml:"retry_delay,omitempty" doc:"The wait before each retry."`

	// Sources is Reads resolved, and Needs is After resolved. Dependents lists the tasks that need this one.
	Sources    []int  `yaml:"-"`
	Needs      []Edge `yaml:"-"`
	Dependents []Edge `yaml:"-"`
}

// IsRandom reports whether the task's attempts depend on the seed.
func (t *Task) IsRandom() bool { return !t.Duration.Fixed() || t.Fail > 0 || t.Crash > 0 }

// Edge leads to another task, Lag periods away.
type Edge struct{ Task, Lag int }
