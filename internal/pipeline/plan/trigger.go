package plan

import (
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
)

// TriggerKind names a rule that starts runs.
type TriggerKind string

// The values of TriggerKind.
const (
	Schedule  TriggerKind = "schedule"
	Event     TriggerKind = "event"
	Readiness TriggerKind = "readiness"
	Sweep     TriggerKind = "sweep"
)

// TriggerKinds lists the values of TriggerKind.
var TriggerKinds = []TriggerKind{Schedule, Event, Readiness, Sweep}

// OnTimeout says what a readiness trigger does when it has waited too long.
type OnTimeout string

// The values of OnTimeout.
const (
	Skip OnTimeout = "skip"
	Run  OnTimeout = "run"
)

// Trigger holds the options of every kind; a kind sets only its own.
type Trigger struct {
	Kind TriggerKind `yaml:"kind" required:"true" doc:"What starts a run."`

	Offset   calendar.Span `yaml:"offset,omitempty" kinds:"schedule" doc:"Fires this much later."`
	Cron     string        `yaml:"cron,omitempty" kinds:"schedule" form:"cron" doc:"Five fields, as croniter reads them, on the calendar's wall clock; each tick runs the latest period that is due."`
	Lookback int           `yaml:"lookback,omitempty" kinds:"schedule" range:"0.." doc:"Also runs this many earlier periods."`

	Quiet calendar.Span `yaml:"quiet,omitempty" kinds:"event" doc:"Waits until no notification has come for this long."`

	Until     Until          `yaml:"until,omitempty" kinds:"readiness" default:"manifest" doc:"What makes a period ready. All counts that are given must be reached."`
	Poll      calendar.Span  `yaml:"poll,omitempty" kinds:"readiness" doc:"Looks this often from the due time on, as a sensor does, and ignores notifications."`
	Timeout   *calendar.Span `yaml:"timeout,omitempty" kinds:"readiness" doc:"Gives up this long after the due time."`
	OnTimeout OnTimeout      `yaml:"on_timeout,omitempty" kinds:"readiness" default:"skip" doc:"What giving up means."`
	Refire    bool           `yaml:"refire,omitempty" kinds:"readiness" doc:"Fires again for what comes later."`

	Every  calendar.Span `yaml:"every,omitempty" kinds:"sweep" required:"true" doc:"How often it looks."`
	Window calendar.Span `yaml:"window,omitempty" kinds:"sweep" doc:"Leaves out periods that were due longer ago; by default none."`

	// Sources limits an event or readiness trigger to some of the sources.
	Sources []string `yaml:"sources,omitempty,flow" kinds:"event,readiness" doc:"The sources to listen to; by default all."`

	// Ticks is Cron parsed, to be read on a wall clock. Watches is Sources resolved, and never empty.
	Ticks   *cron.Schedule `yaml:"-"`
	Watches []int          `yaml:"-"`
}

// String returns t as --trigger takes it.
func (t Trigger) String() string {
	// A trigger holds only strings and numbers, which always marshal.
	text, _ := yaml.MarshalWithOptions(t, yaml.Flow(true))
	return strings.TrimSpace(string(text))
}

// WaitsForManifest reports whether t needs to know how many chunks a period has.
func (t *Trigger) WaitsForManifest() bool {
	return t.Kind == Readiness && (t.Until == Until{} || t.Until.Sign == Manifest)
}
