package workers

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/watermark"
)

// ingest reads the task's sources by the scenario's method. The new position
// travels with the rows, so that the two are saved together or not at all.
func (w *worker) ingest(e *event.Event, job *event.Job, write *event.Write) error {
	saved := watermark.Beginning
	if job.Position != nil {
		saved = *job.Position
	}
	query, position := w.query(saved), saved
	query.Period, query.At = e.Period, e.At
	for _, source := range w.Sources {
		query.Source = int32(source)
		answer, err := w.read(query)
		if err != nil {
			return err
		}
		if write.Saw == nil {
			write.Saw = answer.Saw
		} else {
			write.Saw = append(write.Saw, answer.Saw...)
		}
		write.Rows, position = answer.Rows, watermark.Advance(position, answer.Highest)
	}
	if position != watermark.Beginning {
		write.Position = new(position)
	}
	return nil
}

func (w *worker) query(saved watermark.Position) event.Query {
	switch ingest := w.plan.Ingest; {
	case ingest.Method == plan.ByPeriod:
		return event.Query{Ask: event.OnePeriod}
	case ingest.Method == plan.Incremental:
		return event.Query{Ask: event.LaterPeriods, Since: max(saved+1, 0)}
	case !w.plan.HasRows():
		// Volumes have no rows to lose or to count, so the other three methods
		// come to the same: whatever has landed since the last read.
		return event.Query{Ask: event.ByCursor, Since: saved}
	case ingest.Method == plan.Full:
		return event.Query{Ask: event.LaterPeriods}
	case ingest.Method == plan.Log:
		return event.Query{Ask: event.Feed, Since: max(saved, 0)}
	default:
		return event.Query{Ask: event.ByCursor, Since: watermark.From(saved, int64(ingest.Overlap.Span)+ingest.Overlap.Count)}
	}
}
