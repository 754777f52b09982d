package plan

import (
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
)

// Source is where chunks come from. It has one of Arrivals, Draw, Feed and Meters.
type Source struct {
	Name          string        `yaml:"name,omitempty"`
	Arrivals      string        `yaml:"arrivals,omitempty"`
	ListingZone   string        `yaml:"listing_timezone,omitempty"`
	DateOrder     string        `yaml:"date_order,omitempty"`
	Draw          *Draw         `yaml:"draw,omitempty"`
	Feed          *Feed         `yaml:"feed,omitempty,flow"`
	Meters        *Meters       `yaml:"meters,omitempty"`
	Notifications Notifications `yaml:"notifications,omitempty"`
	Heartbeat     calendar.Span `yaml:"heartbeat,omitempty"`

	// Record is the history that Arrivals names.
	Record *Record `yaml:"-"`
	// Hindsight makes each chunk declare a total that the real source never gave.
	Hindsight bool `yaml:"-"`
}

// Declares reports whether the source's chunks say how many the period has.
func (s *Source) Declares() bool { return s.Record == nil || s.Record.Declares || s.Hindsight }

// Notifications says how the news of an arrival goes astray.
type Notifications struct {
	Delay     Spread  `yaml:"delay,omitempty"`
	Duplicate float64 `yaml:"duplicate,omitempty"`
	// Copies is how many repeats a duplicated notification has; 0 stands for 1.
	Copies int     `yaml:"copies,omitempty"`
	Lost   float64 `yaml:"lost,omitempty"`
}

// Draw is a source of volumes that comes from the seed.
type Draw struct {
	Chunks Range `yaml:"chunks"`
	// Rows and Bytes are a period's totals, which its chunks share.
	Rows  Range `yaml:"rows,omitempty"`
	Bytes Range `yaml:"bytes,omitempty"`
	// Lateness is from Anchor to the first chunk, and Spacing from each chunk to the next.
	Lateness Spread  `yaml:"lateness,omitempty"`
	Anchor   Anchor  `yaml:"anchor,omitempty"`
	Spacing  Spread  `yaml:"spacing,omitempty"`
	Absent   float64 `yaml:"absent,omitempty"`
}

// Feed is a change feed that comes from the seed. Its watermark passes each due time after a lag, or when an outage has ended.
type Feed struct {
	Lag          Spread  `yaml:"lag,omitempty"`
	Outage       float64 `yaml:"outage,omitempty"`
	OutageLength Spread  `yaml:"outage_length,omitempty"`
	// Probe is how long before each due time it also reports its watermark.
	Probe calendar.Span `yaml:"probe,omitempty"`
}

// Anchor is the moment of a period that lateness counts from.
type Anchor string

// The values of Anchor.
const (
	FromDue   Anchor = "due"
	FromEnd   Anchor = "end"
	FromStart Anchor = "start"
)

// Meters is the water-meter source, whose rows come from the seed.
type Meters struct {
	Subscribers int `yaml:"subscribers"`
	// Late is the chance that a load starts one step late, and Split that it comes in two chunks.
	Late      float64    `yaml:"late,omitempty"`
	Split     float64    `yaml:"split,omitempty"`
	Accidents []Accident `yaml:"accidents,omitempty"`

	// Labels names the periods in the change feed.
	Labels []string `yaml:"-"`
}

// Mishap is a kind of accident.
type Mishap string

// The values of Mishap. Each befalls some subscribers at a period.
const (
	// Leave: they have no rows from the period on.
	Leave Mishap = "leave"
	// Late: their rows of the period come one step after the others.
	Late Mishap = "late"
	// LateCommit: their rows of the period are stamped before the others, and commit after them.
	LateCommit Mishap = "late_commit"
	// Correction: their rows show the next region until the period is due, and are then updated.
	Correction Mishap = "correction"
	// Deletion: the rows that they have when the period is due are deleted.
	Deletion Mishap = "delete"
	// Blank, Garbled, Stray: their rows of the period have no unit, an index that is no number, an unknown region.
	Blank   Mishap = "blank"
	Garbled Mishap = "garbled"
	Stray   Mishap = "stray"
)

// Accident is something that goes wrong at the water-meter source.
type Accident struct {
	Kind        Mishap `yaml:"kind"`
	Subscribers string `yaml:"subscribers"`
	Period      string `yaml:"period"`

	// First, Last and Index are Subscribers and Period resolved.
	First, Last meters.Subscriber `yaml:"-"`
	Index       int               `yaml:"-"`
}
