package producer

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// rowSource is the producer's part of a data set: a source that has real rows. It is its scenario's only source.
// It follows from the plan alone, and so has no state to save.
type rowSource interface {
	// Arrivals returns all that will arrive, in order of time.
	Arrivals() []plan.Arrival
	// Change returns the transaction that makes one of those arrivals, for the change feed.
	Change(arrival int) *event.Change
	// Read answers a query with the rows as they were at its instant.
	Read(q event.Query) event.Answer
}

// rowSourceOf returns nil if the plan has only volumes.
func rowSourceOf(p *plan.Plan) rowSource {
	if p.DataSet.Source == nil {
		return nil
	}
	return p.DataSet.Source.(rowSource)
}
