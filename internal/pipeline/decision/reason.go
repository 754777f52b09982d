package decision

import (
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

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
	// TookTooLong means that an attempt, or the wait of a sensor, has passed its time-out.
	TookTooLong = "took_too_long"
	// WaitedForPool means that a job has waited Span for a slot of its pool.
	WaitedForPool = "waited_for_pool"
	// NotStarted means that a run of the period is still waiting for room.
	NotStarted = "not_started"
	// NothingToDo means that the data set has no work for a task in this period.
	NothingToDo = "nothing_to_do"
	// Missed means that the tick of Until could not fire in its time.
	Missed = "missed"
	// NoNews means that the sources in Lacks have had no news since the last run.
	NoNews = "no_news"
	// NoRoom means that as many runs are active as may be.
	NoRoom = "no_room"
	// LeftBehind means that a run was made without the period's news, which waits for the next.
	LeftBehind = "left_behind"
	// BehindCursor means that an object sorts before the last one that the sweep has seen, which is Text.
	BehindCursor = "behind_cursor"
	// Cancelled means that an operator has cancelled the period.
	Cancelled = "cancelled"
	// LostTooOften means that several attempts in a row have lost their workers.
	LostTooOften = "lost_too_often"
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

// Lacking says why a period does not meet a condition. source is -1 for a sum over several.
func Lacking(until plan.Until, source int, have plan.Progress) []Lack {
	switch {
	case until.IsCount():
		counts := []Lack{
			{Source: source, Unit: Row, Have: have.Rows, Want: until.Rows},
			{Source: source, Unit: Byte, Have: have.Bytes, Want: until.Bytes},
			{Source: source, Unit: Chunk, Have: int64(have.Chunks), Want: until.Chunks},
		}
		return slices.DeleteFunc(counts, func(count Lack) bool { return count.Have >= count.Want })
	case until.Sign == plan.Watermark:
		// The source's name says it all.
		return []Lack{{Source: source}}
	case until.Sign != plan.Marker && have.Declared > 0:
		return []Lack{{Source: source, Unit: Chunk, Have: int64(have.Chunks), Want: int64(have.Declared)}}
	case have.Chunks == 0:
		return []Lack{{Source: source, Unit: Chunk}}
	}
	return []Lack{{Source: source, Unit: Marker}}
}

// CodeOf returns the code of the reason that lists what a condition lacks.
func CodeOf(until plan.Until) string {
	if until.Sign == plan.Watermark {
		return Watermark
	}
	return Incomplete
}
