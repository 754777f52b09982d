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
	Updates   TriggerKind = "updates"
)

// TriggerKinds lists the values of TriggerKind.
var TriggerKinds = []TriggerKind{Schedule, Event, Readiness, Sweep, Updates}

// OnTimeout says what a readiness trigger does when it has waited too long.
type OnTimeout string

// The values of OnTimeout.
const (
	Skip OnTimeout = "skip"
	Run  OnTimeout = "run"
)

// Covers says which periods a tick of a schedule loads.
type Covers string

// The values of Covers.
const (
	LatestDue   Covers = "due"
	LatestEnded Covers = "ended"
	Interval    Covers = "interval"
)

// GoesByEnd reports whether a tick loads periods that have ended, whether they are due or not.
func (c Covers) GoesByEnd() bool { return c == LatestEnded || c == Interval }

// SweepCursor is what a sweep remembers of the last object that it has seen.
type SweepCursor string

// The values of SweepCursor.
const (
	ByKey      SweepCursor = "key"
	ByModified SweepCursor = "modified"
)

// Trigger holds the options of every kind; a kind sets only its own.
type Trigger struct {
	Kind TriggerKind `yaml:"kind" required:"true" doc:"What starts a run."`

	Offset   calendar.Span `yaml:"offset,omitempty" kinds:"schedule" doc:"Fires this much later."`
	Cron     string        `yaml:"cron,omitempty" kinds:"schedule" form:"cron" doc:"Five fields, as croniter reads them, on the calendar's wall clock."`
	Covers   Covers        `yaml:"covers,omitempty" kinds:"schedule" default:"due" doc:"What a tick loads: the latest period that is due, the latest that has ended, or all that have ended since the tick before."`
	Lag      int           `yaml:"lag,omitempty" kinds:"schedule" range:"-100..1000" doc:"With covers: ended or interval, loads what lies this many periods further back; -1 is the period of the tick itself."`
	Lookback int           `yaml:"lookback,omitempty" kinds:"schedule" range:"0.." doc:"Also runs this many earlier periods."`
	Together bool          `yaml:"together,omitempty" kinds:"schedule" doc:"Loads the periods of the look-back in the tick's own run, and not each in a run of its own."`

	Quiet calendar.Span `yaml:"quiet,omitempty" kinds:"event" doc:"Waits until no notification has come for this long."`

	Until     Until          `yaml:"until,omitempty" kinds:"readiness" default:"manifest" doc:"What makes a period ready. All counts that are given must be reached."`
	Poll      calendar.Span  `yaml:"poll,omitempty" kinds:"readiness" doc:"Looks this often from the due time on, as a sensor does, and ignores notifications."`
	Timeout   *calendar.Span `yaml:"timeout,omitempty" kinds:"readiness" doc:"Gives up this long after the due time."`
	OnTimeout OnTimeout      `yaml:"on_timeout,omitempty" kinds:"readiness" default:"skip" doc:"What giving up means."`
	Refire    bool           `yaml:"refire,omitempty" kinds:"readiness" doc:"Fires again for what comes later."`

	Every  calendar.Span `yaml:"every,omitempty" kinds:"sweep" required:"true" doc:"How often it looks."`
	Window calendar.Span `yaml:"window,omitempty" kinds:"sweep" doc:"Leaves out periods that were due longer ago; by default none."`
	Cursor SweepCursor   `yaml:"cursor,omitempty" kinds:"sweep" doc:"Remembers only the last key or modified time, and so misses what sorts before it."`

	Of *Condition `yaml:"of,omitempty,flow" kinds:"updates" form:"condition" doc:"The sources that must have news; by default any one."`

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
	return t.Kind == Readiness && t.Until.IsManifest()
}
