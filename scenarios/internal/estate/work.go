package estate

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios/internal/estate/layers"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Producer adds each night's change to what the sources publish.
func (e *Estate) Producer(sources event.Step) event.Step {
	return func(cause *event.Event, out []event.Event) ([]event.Event, error) {
		for night := 0; cause.Kind == event.Start && night < len(e.months); night++ {
			change := &payload.Source{Parts: e.controlTotals(night)}
			change.Rows, change.Erase = layers.Source(&e.Layers, e.random("layers"), night, len(e.months))
			out = append(out, event.Event{Kind: event.Changed, At: e.plan.Calendar.Due(night), Period: night, Body: &event.Change{Position: int64(night + 1), Changes: event.Pack(change)}})
		}
		return sources(cause, out)
	}
}

// Worker returns the consumer of a task. graph is the scenario's own, which reads the sources for the new batch.
func (e *Estate) Worker(task int, read event.Reader, graph event.Step) event.Step {
	return func(cause *event.Event, out []event.Event) (_ []event.Event, err error) {
		job, night := cause.Body.(*event.Job), cause.Period
		orders, err := event.Open[payload.Orders](job.Orders)
		if err != nil {
			return out, err
		}
		if task == payload.NewBatch {
			if out, err = graph(cause, out); err != nil {
				return out, err
			}
		} else {
			out = append(out, event.Event{Kind: event.Done, At: cause.At, Period: night, Of: cause.Of, Body: &event.Write{Attempt: job.Attempt, Began: cause.ID}})
		}
		done := &out[len(out)-1]
		write := done.Body.(*event.Write)
		switch task {
		case payload.NewBatch:
			batch := e.load(night, orders, write.Saw)
			took, used := e.runNew(night, orders.Waves)
			batch.SlotSeconds = used
			done.At = done.At.Add(took)
			write.Rows = event.Pack(batch)
		case payload.OldBatch:
			done.At = done.At.Add(e.runOld(night, orders.Waves))
			write.Rows = event.Pack(e.loadOld(night, orders))
		case payload.Reconcile:
			evidence, err := e.reconcile(night, orders)
			write.Rows = event.Pack(evidence)
			return out, err
		case payload.Business:
			write.Rows = event.Pack(e.day(night, orders.Switched))
		default:
			write.Rows, err = e.build(task, night, orders.Pass, read)
		}
		return out, err
	}
}

// loadOld computes the old batch's night. It reads the sources' own databases, so no feed can be behind.
func (e *Estate) loadOld(night int, orders *payload.Orders) *payload.Batch {
	batch := &payload.Batch{Waves: orders.Waves}
	faults := e.faults(payload.OldBatch, night, orders.Mended)
	for source := range e.plan.Sources {
		batch.Parts = append(batch.Parts, e.parts(night, source, orders.Waves, faults)...)
	}
	return batch
}

// load computes what the new batch has read. A stale table's rows come with a later night, if the method reads them then.
func (e *Estate) load(night int, orders *payload.Orders, saw []event.Seen) *payload.Batch {
	batch := &payload.Batch{Waves: orders.Waves}
	faults := e.faults(payload.NewBatch, night, orders.Mended)

	var fresh []int
	for _, s := range saw {
		if s.To == 0 {
			continue
		}
		batch.Parts = append(batch.Parts, e.parts(int(s.Period), int(s.Source), orders.Waves, faults)...)
		if int(s.Period) == night {
			fresh = append(fresh, int(s.Source))
		}
	}

	batch.Behind = e.sourcesBut(fresh)
	for _, wave := range orders.Waves {
		if stale := slices.Collect(e.tablesOf(wave, batch.Behind)); len(stale) > 0 {
			batch.Stale += len(stale)
			batch.StaleWaves = append(batch.StaleWaves, wave)
		}
	}
	return batch
}

func (e *Estate) build(task, night, pass int, read event.Reader) (event.Rows, error) {
	answer, err := read(event.Query{Ask: event.Stored, Output: event.Output{Task: int32(task), Period: int32(night)}})
	if err != nil {
		return event.Rows{}, err
	}
	view, err := event.Open[payload.Warehouse](answer.Rows)
	if err != nil {
		return event.Rows{}, err
	}
	model := layers.Build(&e.Layers, e.random("layers"), task, night, view)
	model.Pass = pass
	return event.Pack(model), nil
}
