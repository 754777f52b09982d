package decision

import "time"

// Reason says why something was decided. Its code says which of the other fields are set.
type Reason struct {
	// Code is one of the constants below. A reason without one has only Text.
	Code string `json:"code,omitempty"`
	Text string `json:"text,omitempty"`
	// Span is a setting of the trigger, such as its quiet time, window or time-out.
	Span time.Duration `json:"span,omitempty"`
	// Until is when the wait will end.
	Until time.Time `json:"until,omitzero"`
	// Lacks lists what the period lacks. MoreSources counts the sources that lack something too, and are not listed.
	Lacks       []Lack `json:"lacks,omitempty"`
	MoreSources int    `json:"more_sources,omitempty"`
}

// The codes of a Reason.
const (
	// ByClock means that the trigger takes no notice of arrivals.
	ByClock = "by_clock"
	// Quiet means that notifications must pause for Span, which is so at Until.
	Quiet = "quiet"
	// NextLook means that the period is ready, and that a poll will find so at Until.
	NextLook = "next_look"
	// Incomplete means that the period lacks what Lacks lists.
	Incomplete = "incomplete"
	// Watermark means that the watermarks of the sources in Lacks have not passed the period.
	Watermark = "watermark"
	// TimedOut means that the period was skipped, and that the trigger does not fire again.
	TimedOut = "timed_out"
	// FiredOnce means that the period has fired, and that the trigger does not fire again.
	FiredOnce = "fired_once"
	// NothingNew means that the period has fired, and that its run sees all that has come.
	NothingNew = "nothing_new"
	// OutsideWindow means that the period was due longer ago than Span.
	OutsideWindow = "outside_window"
	// NoSlot means that a ready job must wait for another to end.
	NoSlot = "no_slot"
	// Crashed means that an attempt stopped half way through its write.
	Crashed = "crashed"
)

// Lack is something that a period has too little of.
type Lack struct {
	// Source is -1 for the sum over the sources that the trigger watches.
	Source int `json:"source"`
	// Unit is "row", "byte", "chunk" or "marker".
	Unit string `json:"unit,omitempty"`
	Have int64  `json:"have,omitempty"`
	// Want is 0 if the source has not said how many there will be.
	Want int64 `json:"want,omitempty"`
}

// The units of a Lack.
const (
	Row    = "row"
	Byte   = "byte"
	Chunk  = "chunk"
	Marker = "marker"
)
