package scenarios

import (
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// formatVersion is the version of the scenario file. A file that gives none has the first.
const formatVersion = 1

// file is a scenario as it is written. Its tags, which package config explains, also make the JSON Schema.
type file struct {
	Version     int    `yaml:"version" form:"version" doc:"The version of the file format."`
	Name        string `yaml:"name,omitempty" doc:"The name in results and subjects; by default the file's."`
	Description string `yaml:"description,omitempty" doc:"A note for people."`
	Seed        *int64 `yaml:"seed,omitempty" form:"seed" doc:"Decides all that is drawn."`

	Calendar fileCalendar `yaml:"calendar,flow" doc:"The periods. What is left out comes from a history's labels."`

	Like plan.Like `yaml:"like,omitempty" default:"hatbus" doc:"The scheduler whose rules apply to clock changes, sensors, priority and repeats."`

	Sources []plan.Source `yaml:"sources,omitempty" doc:"Where chunks come from. By default, one at each due time."`

	Triggers []plan.Trigger `yaml:"triggers" required:"true" doc:"Any of them may start a run."`

	Overlap plan.Overlap `yaml:"overlap,omitempty" default:"parallel" doc:"What happens if a running period fires."`

	MaxRuns int `yaml:"max_runs,omitempty" range:"0..1e7" doc:"How many runs may be active at once, over all periods; 0 is no limit."`

	Downtime []plan.Downtime `yaml:"downtime,omitempty" doc:"The times in which the scheduler starts nothing."`
	Catchup  plan.Catchup    `yaml:"catchup,omitempty" default:"all" doc:"Which of the ticks that a schedule has missed still fire."`

	Repeat *bool           `yaml:"repeat,omitempty" doc:"Whether a task is run again when its input changes. It is by default, unless like names another tool."`
	Pools  map[string]*int `yaml:"pools,omitempty,flow" doc:"The slots of each pool, by its name."`

	Tasks []plan.Task `yaml:"tasks,omitempty" doc:"The graph. By default one task reads all sources and takes no time."`
	Slots int         `yaml:"slots,omitempty" range:"0..1e7" doc:"How many tasks may run at once; 0 is no limit."`

	Ingest plan.Ingest `yaml:"ingest,omitempty,flow" doc:"What a reading task takes."`
	Write  keyed.Mode  `yaml:"write,omitempty" default:"merge" doc:"How rows land in the target."`

	Alert *alert        `yaml:"alert,omitempty,flow" doc:"How serve tells someone of a failed job, a missed deadline or a period that is overdue."`
	Keep  calendar.Span `yaml:"keep,omitempty" doc:"How long serve remembers a period after it has ended and fallen due; by default 400d."`

	Migration *plan.Migration `yaml:"migration,omitempty" doc:"A warehouse's move. What is left out is as in goc."`
}

type alert struct {
	Command plan.Command   `yaml:"command,omitempty,flow" form:"command" doc:"Runs once for each alert, and again when that is mended."`
	Grace   *calendar.Span `yaml:"grace,omitempty" doc:"How long after its due time a period is overdue. By default at once or, if the calendar gives no due time, after an hour."`
}

// The words that each setting takes, for both the checks and the schema. If the setting has a default, that is first.
var (
	overlaps       = []plan.Overlap{plan.Parallel, plan.Queue, plan.Merge, plan.Drop}
	methods        = []plan.Method{plan.ByPeriod, plan.Full, plan.Incremental, plan.ByWatermark, plan.Log}
	cursors        = []plan.Cursor{plan.Timestamp, plan.Sequence}
	anchors        = []plan.Anchor{plan.FromDue, plan.FromEnd, plan.FromStart}
	timeoutActions = []plan.OnTimeout{plan.Skip, plan.Run}
	coverings      = []plan.Covers{plan.LatestDue, plan.LatestEnded, plan.Interval}
	sweepCursors   = []plan.SweepCursor{plan.ByKey, plan.ByModified}
	catchups       = []plan.Catchup{plan.AllTicks, plan.LatestTick, plan.NoTick}
	whens          = []plan.When{plan.AllSuccess, plan.AllDone, plan.OneSuccess, plan.NoneFailed}

	sensorTimeoutActions = []plan.OnSensorTimeout{plan.FailSensor, plan.SkipSensor}
)
