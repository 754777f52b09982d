package audit

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Observe takes in an event.
func (a *Audit) Observe(e *event.Event) error {
	switch body := e.Body.(type) {
	case *event.Chunk:
		a.cutoffPassed(e)
	case *event.Decision:
		a.course.Nights[e.Period].Alarms++
	case *event.Run:
		if e.Kind == event.RunStarted {
			a.runs = append(a.runs, e.At)
		}
	case *event.Change:
		return read(body.Changes, func(source *payload.Source) {
			a.monthOf(e).truth = append(a.monthOf(e).truth, source.Parts...)
			a.layers.landed(e.Period, source)
		})
	case *event.Write:
		return a.written(e, body)
	case *event.Rows:
		return a.published(e, *body)
	}
	return nil
}

// read opens an event's rows, and hands them to use.
func read[T any](rows event.Rows, use func(*T)) error {
	content, err := event.Open[T](rows)
	if err != nil {
		return err
	}
	use(content)
	return nil
}

func (a *Audit) monthOf(e *event.Event) *month { return &a.months[a.nights[e.Period].month] }

func (a *Audit) cutoffPassed(e *event.Event) {
	key := sourceNight{source: int(e.Of), night: e.Period}
	if _, known := a.landed[key]; known {
		return
	}
	a.landed[key] = e.At

	shown := &a.course.Nights[e.Period]
	lag := e.At.Sub(a.calendar.Due(e.Period))
	shown.LagSeconds = max(shown.LagSeconds, int64(lag/calendar.Second))
}

func (a *Audit) written(e *event.Event, w *event.Write) error {
	switch e.Of {
	case payload.ReadFeeds, payload.NewModel:
		return nil
	case payload.OldBatch:
		a.course.Nights[e.Period].OldFinish = e.At
		return read(w.Rows, func(batch *payload.Batch) { a.keepFigures(e.Period, false, batch) })
	case payload.NewBatch:
		return read(w.Rows, func(batch *payload.Batch) { a.newBatchEnded(e, a.runs[w.Run-1], batch) })
	case payload.Reconcile:
		return read(w.Rows, func(evidence *payload.Evidence) { a.reconciled(e, evidence) })
	case payload.Business:
		return read(w.Rows, func(day *payload.Day) { a.dayEnded(e, day) })
	}
	return read(w.Rows, func(model *payload.Model) { a.layers.built(e.Period, int(e.Of), model) })
}

// keepFigures keeps what a batch computed for its own night. Earlier nights that it caught up on are never compared.
func (a *Audit) keepFigures(night int, isNew bool, batch *payload.Batch) {
	figures := a.nights[night].figures
	for _, part := range batch.Parts {
		if part.Night != night {
			continue
		}

		key := owner{wave: part.Wave, isNew: isNew}
		if figures[key] == nil {
			figures[key] = map[int]payload.Figure{}
		}
		figures[key][part.Source] = part.Figure
	}
}

func (a *Audit) newBatchEnded(e *event.Event, began event.Time, batch *payload.Batch) {
	a.keepFigures(e.Period, true, batch)
	for _, wave := range batch.Waves {
		a.names.built[wave] = true
	}

	m := a.monthOf(e)
	m.early = m.early || m.closing != nil
	for domain, seconds := range batch.SlotSeconds {
		m.usage.slotSeconds[domain] += seconds
	}

	n := &a.nights[e.Period]
	shown := &a.course.Nights[e.Period]
	n.took = max(n.took, e.At.Sub(began))
	shown.NewSeconds = int64(n.took / calendar.Second)

	// Of several runs, the stores see the last before they open.
	if shown.NewFinish == calendar.Never || e.At <= shown.Deadline {
		shown.StaleTables = batch.Stale
		n.staleWaves = batch.StaleWaves
	}
	shown.NewFinish = min(shown.NewFinish, e.At)
}

// reconciled believes a comparison that finds a difference. One that finds none counts only if it covered every row,
// and the two batches' own figures agree too.
func (a *Audit) reconciled(e *event.Event, evidence *payload.Evidence) {
	m := a.monthOf(e)
	wave := evidence.Wave
	shown := &a.course.Waves[wave]
	shown.Causes.Add(evidence.Causes)

	allRows := int64(shown.Tables * a.promises.Differences.SampleRows)
	if evidence.Old.Rows+evidence.Causes.Late == allRows {
		m.compared[wave] = min(m.compared[wave], e.At)
	}
	if evidence.Old != evidence.New || a.nights[e.Period].batchesDiffer(wave) {
		m.differed[wave] = min(m.differed[wave], e.At)
	}
}

func (n *night) batchesDiffer(wave int) bool {
	old := n.figures[owner{wave: wave}]
	for source, figure := range n.figures[owner{wave: wave, isNew: true}] {
		if figure != old[source] {
			return true
		}
	}
	return false
}

func (a *Audit) dayEnded(e *event.Event, day *payload.Day) {
	m := a.monthOf(e)
	m.early = m.early || m.closing != nil
	m.usage.copies += int64(len(day.CopiedBack))
	for _, q := range day.Queries {
		if q.Refused {
			a.refused++
		} else {
			m.usage.megabytes[q.Domain] += q.Megabytes
		}
	}

	shown := &a.course.Nights[e.Period]
	shown.OnViews = day.OnViews
	shown.OnNewNames = day.OnNewNames
	shown.CopiedBack = len(day.CopiedBack)
	a.names.resolve(shown.Day, day)
}

func (a *Audit) published(e *event.Event, rows event.Rows) error {
	switch e.Kind {
	case event.Published:
		return read(rows, func(morning *payload.Morning) { a.nights[e.Period].publish(morning, e.At) })
	case event.MonthClosed:
		return read(rows, func(closing *payload.Closing) { a.months[closing.Month].closing = closing })
	case event.Inventory:
		return read(rows, a.layers.inspect)
	}
	return read(rows, func(step *payload.Step) { a.stepped(step, e.At) })
}

func (n *night) publish(morning *payload.Morning, at event.Time) {
	for _, wave := range morning.Waves {
		key := owner{wave: wave, isNew: morning.New}
		if _, known := n.published[key]; !known {
			n.published[key] = at
		}
	}
}

func (a *Audit) stepped(step *payload.Step, at event.Time) {
	a.names.change(step)

	m := &a.months[step.Month]
	wave := &a.course.Waves[step.Wave]
	switch step.Action {
	case payload.Add:
		wave.Tables += len(step.Tables)
	case payload.Open:
		m.opened = at
		m.isNew = step.New
	case payload.Close:
		m.closed = at
	case payload.Rename:
		wave.Renamed += len(step.Tables)
	case payload.Drop:
		wave.Dropped += len(step.Tables)
	}
}
