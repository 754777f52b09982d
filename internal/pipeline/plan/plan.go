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
	Like     Like
	Sources  []Source
	Triggers []Trigger
	Overlap  Overlap
	// RunsAtOnce is how many runs may be active, over all periods; 0 is no limit.
	RunsAtOnce int
	// Downtimes is in order of time, and no two of them touch.
	Downtimes []Downtime
	Catchup   Catchup

	Tasks []Task
	// Order lists the tasks so that each comes after all that it needs of its own period.
	Order []int
	// NoRepeats is set if a task is not run again when its input changes.
	NoRepeats bool
	// Slots is how many tasks may run at once; 0 is no limit.
	Slots int
	// Pools starts with that of the tasks that name none.
	Pools []Pool
	// Ranked is set if the job that has been ready longest need not be the next to start.
	Ranked bool

	Ingest Ingest
	Write  keyed.Mode
	// Migration is nil unless the scenario rehearses one.
	Migration *Migration
	// Keep is how long a period is remembered after it has ended and fallen due; 0 is for ever.
	Keep calendar.Span

	// TakenOver is when the scheduler took over a pipeline that already had a past, or 0 if it plays the calendar from
	// its start. TriggersFrom is then the instant from which a trigger that starts is to set its timers.
	TakenOver    calendar.Time
	TriggersFrom calendar.Time
	// Orders is what operators have told a scheduler whose record is replayed, in order of time.
	Orders []Order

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
	// Source is the producer's part, Jobs the orchestrator's, Tasks the workers', and Store the sink's.
	Source any
	Jobs   any
	Tasks  any
	Store  any
}

// Of returns the plan of a *scenarios.Scenario, which the caller must not change. Package scenarios sets it.
// It is no method there, because every later release would then have to keep each field of Plan.
var Of func(scenario any) *Plan

// FirstOwn returns the first period that the scheduler answers for. Those before it were due when it took over.
func (p *Plan) FirstOwn() int {
	if p.TakenOver == 0 {
		return 0
	}
	return min(p.Calendar.LatestDue(p.TakenOver-1)+1, p.Calendar.Len())
}

// ExpiresAt returns when a period has been both over and due for as long as the plan keeps it.
func (p *Plan) ExpiresAt(period int) calendar.Time {
	return max(p.Calendar.End(period), p.Calendar.Due(period)).Add(p.Keep)
}

// PoolOf returns the pool of a task.
func (p *Plan) PoolOf(task int) *Pool { return &p.Pools[p.Tasks[task].PoolIndex] }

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

	HoldBack bool `yaml:"hold_back,omitempty" doc:"Keeps a watermark's position below the transactions that are still open, as hatbus sync does."`
	Deletes  bool `yaml:"deletes,omitempty" doc:"Makes a watermark also compare the keys, as hatbus sync --deletes does."`
}
