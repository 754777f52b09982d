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
	Kind TriggerKind `yaml:"kind"`

	Offset   calendar.Span `yaml:"offset,omitempty"`
	Cron     string        `yaml:"cron,omitempty"`
	Lookback int           `yaml:"lookback,omitempty"`

	Quiet calendar.Span `yaml:"quiet,omitempty"`

	Until     Until          `yaml:"until,omitempty"`
	Poll      calendar.Span  `yaml:"poll,omitempty"`
	Timeout   *calendar.Span `yaml:"timeout,omitempty"`
	OnTimeout OnTimeout      `yaml:"on_timeout,omitempty"`
	Refire    bool           `yaml:"refire,omitempty"`

	Every  calendar.Span `yaml:"every,omitempty"`
	Window calendar.Span `yaml:"window,omitempty"`

	// Sources limits an event or readiness trigger to some of the sources.
	Sources []string `yaml:"sources,omitempty,flow"`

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
