package sink

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// rowStore is the sink's part of a data set: the target, and what each task has made of it.
// It is saved and restored as JSON, together with the sink's own state.
type rowStore interface {
	// Receive takes in a transaction of the change feed.
	Receive(e *event.Event) error
	// Ingest writes the rows that a reading task took. It returns saw, with anything added that it has gone back for,
	// and reports for each entry whether that period's rows changed.
	Ingest(task int, write *event.Write, saw []event.Seen) (took []event.Seen, changed []bool, err error)
	// Keep stores the output of any other task, and reports whether it differs from the one before.
	Keep(task, period int, rows event.Rows) (changed bool, err error)
	// Read answers a query on an output or on the change feed.
	Read(q event.Query) event.Answer
	// Count fills in the counts of rows, and the checks.
	Count(counts *Counts)
}

// rowStoreOf returns nil if the plan has only volumes.
func rowStoreOf(p *plan.Plan) rowStore {
	if p.DataSet.Store == nil {
		return nil
	}
	return p.DataSet.Store.(rowStore)
}
