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

	Sources []plan.Source `yaml:"sources,omitempty" doc:"Where chunks come from. By default, one at each due time."`

	Triggers []plan.Trigger `yaml:"triggers" required:"true" doc:"Any of them may start a run."`

	Overlap plan.Overlap `yaml:"overlap,omitempty" default:"parallel" doc:"What happens if a running period fires."`

	Tasks []plan.Task `yaml:"tasks,omitempty" doc:"The graph. By default one task reads all sources and takes no time."`
	Slots int         `yaml:"slots,omitempty" range:"0..1e7" doc:"How many tasks may run at once; 0 is no limit."`

	Ingest plan.Ingest `yaml:"ingest,omitempty,flow" doc:"What a reading task takes."`
	Write  keyed.Mode  `yaml:"write,omitempty" default:"merge" doc:"How rows land in the target."`

	Migration *plan.Migration `yaml:"migration,omitempty" doc:"A warehouse's move. What is left out is as in goc."`
}

type fileCalendar struct {
	Every calendar.Every `yaml:"every,omitempty" doc:"The length of a period."`

	From string `yaml:"from,omitempty" form:"label" doc:"The first period."`
	To   string `yaml:"to,omitempty" form:"label" doc:"The last period."`

	Timezone string `yaml:"timezone,omitempty" default:"UTC" doc:"The IANA zone of days and wall-clock times."`

	Due string `yaml:"due,omitempty" form:"due" doc:"When a period's data is promised: a wall-clock time counted from the day it starts, or a duration after its end. By default its end."`
}

// The words that each setting takes, for both the checks and the schema. If the setting has a default, that is first.
var (
	overlaps       = []plan.Overlap{plan.Parallel, plan.Queue, plan.Merge, plan.Drop}
	methods        = []plan.Method{plan.ByPeriod, plan.Full, plan.Incremental, plan.ByWatermark, plan.Log}
	cursors        = []plan.Cursor{plan.Timestamp, plan.Sequence}
	anchors        = []plan.Anchor{plan.FromDue, plan.FromEnd, plan.FromStart}
	timeoutActions = []plan.OnTimeout{plan.Skip, plan.Run}
)
