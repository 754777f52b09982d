package workers

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/watermark"
)

// ingest reads the task's sources by the scenario's method. The new position
// travels with the rows, so that the two are saved together or not at all.
func (w *worker) ingest(e *event.Event, job *event.Job, write *event.Write) error {
	highest := watermark.Beginning
	if job.Position != nil {
		highest = *job.Position
	}
	write.Positions = w.positionsOf(job)

	// One position serves all sources, unless each has its own.
	shared := highest
	for first := 0; first < len(w.task.Sources); {
		count := w.readTogether(first, write.Positions)
		saved := shared
		if write.Positions != nil {
			saved = write.Positions[first]
		}

		query := w.query(saved)
		query.Source = int32(w.task.Sources[first])
		query.Following = int32(count - 1)
		query.Period = e.Period
		query.Earlier = earlierOf(job)
		query.At = e.At
		answer, err := w.read(query)
		if err != nil {
			return err
		}

		if write.Saw == nil {
			write.Saw = answer.Saw
		} else {
			write.Saw = append(write.Saw, answer.Saw...)
		}
		write.Rows = answer.Rows
		highest = watermark.Advance(highest, answer.Highest)
		if write.Positions != nil {
			advance(write.Positions[first:], query.Source, answer.Saw)
		}
		first += count
	}

	if highest != watermark.Beginning {
		write.Position = new(highest)
	}
	return nil
}

func earlierOf(job *event.Job) *event.List {
	var periods []int
	for _, part := range job.Earlier {
		periods = append(periods, part.Period)
	}
	return event.ListOf(periods)
}

// positionsOf returns a copy of each source's position, or nil if one position serves them all.
//
// An incremental read counts in periods, and one source may be periods ahead of another. The other methods follow the
// time of landing. All sources share that clock and are read at one instant, so none can fall behind the position.
func (w *worker) positionsOf(job *event.Job) []watermark.Position {
	switch {
	case w.plan.Ingest.Method != plan.Incremental || len(w.task.Sources) == 1:
		return nil
	case job.Positions == nil:
		return slices.Repeat([]watermark.Position{watermark.Beginning}, len(w.task.Sources))
	}
	return slices.Clone(job.Positions)
}

// readTogether returns how many of the task's sources, from first on, one query can read:
// those that follow one another in the scenario and stand at the same position.
func (w *worker) readTogether(first int, positions []watermark.Position) int {
	end := first + 1
	for end < len(w.task.Sources) && w.task.Sources[end] == w.task.Sources[end-1]+1 {
		if end < len(positions) && positions[end] != positions[first] {
			break
		}
		end++
	}
	return end - first
}

// advance moves each source's position to the last period that was taken from it. positions starts at firstSource.
func advance(positions []watermark.Position, firstSource int32, saw []event.Seen) {
	for _, seen := range saw {
		position := &positions[seen.Source-firstSource]
		*position = watermark.Advance(*position, int64(seen.Period))
	}
}

// query returns what the scenario's method asks of a source, given the position that the last write saved.
func (w *worker) query(saved watermark.Position) event.Query {
	ingest := &w.plan.Ingest

	switch {
	case ingest.Method == plan.ByPeriod:
		return event.Query{Ask: event.OnePeriod}
	case ingest.Method == plan.Incremental:
		return event.Query{Ask: event.LaterPeriods, Since: max(saved+1, 0)}
	case w.rows == nil:
		// Volumes have no rows to lose or to count, so the other three methods
		// come to the same: whatever has landed since the last read.
		return event.Query{Ask: event.ByCursor, Since: saved}
	case ingest.Method == plan.Full:
		return event.Query{Ask: event.LaterPeriods}
	case ingest.Method == plan.Log:
		return event.Query{Ask: event.Feed, Since: max(saved, 0)}
	default:
		// An overlap is a span or a count, so one of the two is 0.
		overlap := int64(ingest.Overlap.Span) + ingest.Overlap.Count
		return event.Query{Ask: event.ByCursor, Since: watermark.From(saved, overlap)}
	}
}
