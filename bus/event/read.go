package event

// Ask is a kind of query.
type Ask string

// The queries. The producer answers the first three, and the sink the others.
const (
	// OnePeriod is all that a period holds.
	OnePeriod Ask = "period"
	// LaterPeriods is all that the periods from Since on hold.
	LaterPeriods Ask = "periods"
	// ByCursor is what was created or updated at or after Since.
	ByCursor Ask = "cursor"
	// Feed is the changes after position Since that came over the bus.
	Feed Ask = "feed"
	// Stored is a task's output, by its version.
	Stored Ask = "output"
)

// Query names what a worker reads so exactly that asking again gives the same.
type Query struct {
	Ask Ask `json:"ask"`
	// Source, Period and At are the source, the run's period and the instant of the read.
	Source int32  `json:"source,omitempty"`
	Period int    `json:"period,omitempty"`
	At     Time   `json:"at"`
	Since  int64  `json:"since,omitempty"`
	Output Output `json:"output,omitzero"`
	// Earlier lists the other periods that the run covers.
	Earlier *List `json:"earlier,omitempty"`
	// Following is how many of the sources after Source are read in the same way. It spares a request for each.
	Following int32 `json:"following,omitempty"`
}

// ToSink reports whether the sink answers q.
func (q Query) ToSink() bool { return q.Ask == Feed || q.Ask == Stored }

// Answer is what a query found.
type Answer struct {
	Saw []Seen `json:"saw,omitempty"`
	// Highest is the highest period, cursor value or position among what was found, if anything was.
	Highest int64 `json:"highest,omitempty"`
	Rows    Rows  `json:"rows,omitzero"`
}

// Reader answers queries. On the bus it is a request and a reply.
type Reader func(Query) (Answer, error)
