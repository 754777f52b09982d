package estate

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios/internal/estate/layers"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Producer wraps the scenario's own producer, and adds one change for each night.
func (e *Estate) Producer(producer event.Step) event.Step {
	return func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		if cause.Kind == event.Start {
			for night := range e.monthOf {
				out = append(out, e.change(night))
			}
		}
		return producer(cause, out)
	}
}

// change returns the event that has a night's control totals, and the orders of the layered domain.
func (e *Estate) change(night int) event.Event {
	source := &payload.Source{Parts: e.controlTotals(night)}
	source.Rows, source.Erase = layers.Source(&e.Layers, e.random("layers"), night, len(e.monthOf))

	return event.Event{
		Kind:   event.Changed,
		At:     e.plan.Calendar.Due(night),
		Period: night,
		Body:   &event.Change{Position: int64(night + 1), Changes: event.Pack(source)},
	}
}

// Worker wraps the scenario's own worker, which reads the sources and takes no time.
func (e *Estate) Worker(read event.Reader, worker event.Step) event.Step {
	return func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		out, err := worker(cause, out)
		if err != nil {
			return out, err
		}

		done := &out[len(out)-1]
		write := done.Body.(*event.Write)
		took, err := e.work(cause, read, write)

		done.At = done.At.Add(took)
		write.Spent += int64(took)
		return out, err
	}
}

// work puts a task's rows into its write, and returns the time that it takes.
func (e *Estate) work(cause *event.Event, read event.Reader, write *event.Write) (calendar.Span, error) {
	night := cause.Period
	t := &e.tasks[cause.Of]
	switch t.kind {
	case payload.ReadFeeds:
		return 0, nil
	case payload.NewModel:
		return e.timeModel(t.model, night), nil
	}

	instructions, err := event.Open[payload.Instructions](cause.Body.(*event.Job).Orders)
	if err != nil {
		return 0, err
	}

	switch t.kind {
	case payload.NewBatch:
		write.Rows = event.Pack(e.computeNewBatch(night, instructions))

	case payload.OldBatch:
		write.Rows = event.Pack(e.computeOldBatch(night, instructions))
		return e.timeOldBatch(night, instructions.Waves), nil

	case payload.Reconcile:
		evidence, err := e.reconcile(night, instructions)
		if err != nil {
			return 0, err
		}
		write.Rows = event.Pack(evidence)

	case payload.Business:
		write.Rows = event.Pack(e.day(night, instructions.Switched))

	default:
		model, err := e.buildLayer(t.kind, night, read)
		if err != nil {
			return 0, err
		}
		model.Pass = instructions.Pass
		write.Rows = event.Pack(model)
	}
	return 0, nil
}

// computeOldBatch returns the old platform's figures. It reads the sources' own databases, so no feed can be behind.
func (e *Estate) computeOldBatch(night int, instructions *payload.Instructions) *payload.Batch {
	batch := &payload.Batch{Waves: instructions.Waves}
	defects := e.activeDefects(payload.OldBatch, night, instructions.Mended)
	for source := range e.plan.Sources {
		batch.Parts = append(batch.Parts, e.parts(night, source, instructions.Waves, defects)...)
	}
	return batch
}

// computeNewBatch returns the new platform's figures for the chunks that it saw. The rows of a stale table come with a
// later night, if the ingestion method reads them then.
func (e *Estate) computeNewBatch(night int, instructions *payload.Instructions) *payload.Batch {
	batch := &payload.Batch{Waves: instructions.Waves, SlotSeconds: e.slotSecondsOf(night)}
	defects := e.activeDefects(payload.NewBatch, night, instructions.Mended)

	var fresh []int
	for _, s := range instructions.Saw {
		if s.To == 0 {
			continue
		}
		batch.Parts = append(batch.Parts, e.parts(int(s.Period), int(s.Source), instructions.Waves, defects)...)
		if int(s.Period) == night {
			fresh = append(fresh, int(s.Source))
		}
	}

	batch.Behind = e.sourcesBut(fresh)
	for _, wave := range instructions.Waves {
		stale := slices.Collect(e.tablesOf(wave, batch.Behind))
		if len(stale) > 0 {
			batch.Stale += len(stale)
			batch.StaleWaves = append(batch.StaleWaves, wave)
		}
	}
	return batch
}

// buildLayer reads a layer's input from the sink, and runs its model.
func (e *Estate) buildLayer(task, night int, read event.Reader) (*payload.Model, error) {
	answer, err := read(event.Query{Ask: event.Stored, Output: event.Output{Task: int32(task), Period: int32(night)}})
	if err != nil {
		return nil, err
	}
	view, err := event.Open[payload.Warehouse](answer.Rows)
	if err != nil {
		return nil, err
	}
	return layers.Build(&e.Layers, e.random("layers"), task, night, view), nil
}
