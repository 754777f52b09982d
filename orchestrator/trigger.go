package orchestrator

import (
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// Trigger decides when runs start. It sees only the past, and acts through its Control, which is valid only during
// the call. To keep a run repeatable, it uses no real clock and no unseeded randomness.
//
// Periods are numbered from 0, and so are sources, in the order of the scenario.
// A trigger may also implement [Watcher] and [Durable].
type Trigger interface {
	// Start is called once, before anything arrives.
	Start(c *Control)
	// Notified is called for each notification, repeated ones too.
	Notified(c *Control, n Notice)
	// Woken is called at a time that the trigger asked for with Wake.
	Woken(c *Control, period int)
}

// Watcher is a trigger that waits for periods. The orchestrator tells it of every change, also of those that only a
// listing shows, and keeps a [Status] of each period for it. So it needs no state of its own, and a poll need not wake
// for a look that can find nothing.
type Watcher interface {
	Trigger
	// Changed is called when something becomes known of a period, before Notified is.
	Changed(c *Control, change Change)
	// Check is called at the time that the trigger asked for with CheckAt or Sweep.
	Check(c *Control, period int)
	// WaitsFor says what a period that has never run is waiting for, if the trigger waits for it. It decides nothing.
	WaitsFor(c *Control, period int) (reason Reason, waits bool)
}

// Durable is a trigger whose own fields can be saved, and restored into a new one. Only such a trigger can run on a
// calendar with no end. There it must not do something for each of Control.Periods, and should forget the periods
// before Control.Oldest.
type Durable interface {
	Trigger
	// Save returns the same bytes for the same state.
	Save() ([]byte, error)
	// Restore is called in place of Start.
	Restore(saved []byte) error
}

// Notice is the notification of a chunk, or of a marker such as _SUCCESS.
type Notice struct {
	Period int
	Source string
	Marker bool
}

// Via is a way of knowing what has arrived.
type Via uint8

const (
	// Notifications may come late, twice or never.
	Notifications Via = iota
	// Listings show what is really there, as of the producer's latest.
	Listings
)

// Change tells a Watcher that it should look at a period again.
type Change struct {
	Via Via
	// Period may lie beyond the calendar, when a source's watermark has moved there.
	Period int
	// Source is -1 if nothing has arrived, but a run has failed to read the period or was dropped.
	Source int
	// NewData is set if a chunk, or a later version of one, had not been known in this way.
	NewData bool
	// Unread is set if the period may now have data that no run has read or is about to read.
	Unread bool
	// Watermark is the first period that the source's watermark had not passed before this change.
	Watermark int
	// Object names what has arrived, if it has a name. Chunk numbers a period's chunks from 1, and is 0 for all else.
	Object string
	Chunk  int

	modified event.Time
}

// Modified returns the stamp of the chunk that has arrived: its own, or else the time at which it became known.
func (c *Change) Modified() time.Time { return c.modified.Time() }

// Load is the size of what is known of a period.
type Load struct {
	Chunks      int
	Rows, Bytes int64
}

// SourceLoad is what is known of one source's period.
type SourceLoad struct {
	Load
	// Declared is how many chunks the source says that the period has, or 0.
	Declared int
	Marker   bool
	// Passed is set once the source has shown something of a later period.
	Passed bool
	// ChangedAt is when its latest data became known. It means nothing while there is no chunk.
	ChangedAt time.Time
}

// Status is what a Watcher has decided about a period so far.
type Status struct {
	// Fired or Skipped says which the trigger did last, if either, and SettledAt says when.
	Fired     bool
	Skipped   bool
	SettledAt time.Time
	// Checking is set while a check is to come at CheckAt.
	Checking bool
	CheckAt  time.Time
}

// Reason says why a trigger holds or skips a period. A trigger of your own sets its field Text to a clause, such as
// "it waits for the rates". The built-in triggers set a Code and figures, which a report puts into words.
type Reason = decision.Reason
