package event

import "github.com/hatbus/hatbus/internal/pipeline/calendar"

// Time is a virtual instant, in milliseconds since the Unix epoch. Its method
// Time returns it as a time.Time.
type Time = calendar.Time

// Event is one thing that happens. Neither it nor its body changes once a role has returned it.
type Event struct {
	// ID is given by the clock, and grows in the order in which events happen.
	ID uint64
	At Time
	// Period is the period that the event is about, or -1.
	Period int
	// Of is the source or the task that the event is about, as its kind says.
	Of   int32
	Kind Kind
	// Body points to the type that the kind names, or is nil.
	Body any
}

// Step is a role: it appends to out what follows from e. An event that it
// dates in the past happens now.
type Step func(e *Event, out []Event) ([]Event, error)
