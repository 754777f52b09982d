// Package audit judges a migration by the events that reach the sink. It knows the scenario's promises and prices, and nothing
// of how the plan goes about them: it imports neither the estate nor the cutover's rules.
package audit

import (
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/migration"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/scenarios/internal/note"
)

// Audit takes in one simulation.
type Audit struct {
	promises *plan.Migration
	calendar *calendar.Calendar
	course   migration.Course

	nights []night
	months []month
	// runs has when each began, and longest how long the longest new batch took.
	runs    []event.Time
	longest calendar.Span
	// landed has when each source passed each night's cutoff.
	landed map[feedNight]event.Time
	// gone has the old tables whose names are no more. reads counts the consumers' reads, and failed has the nights of those that met such a name.
	gone    map[int]bool
	reads   int
	failed  []int
	refused int
	layers  layers
}

type night struct {
	month int
	// published is when each wave was, by the old platform and by the new.
	published map[owner]event.Time
}

type feedNight struct{ source, night int }

type owner struct {
	wave  int
	isNew bool
}

type month struct {
	opened, closed event.Time
	isNew          []bool
	closing        *note.Closing
	truth          []note.Part
	// compared and differed are by wave.
	compared, differed []event.Time
	// The platform's meters.
	slotSeconds, megabytes, copies int64
	// early is set if it closed before all its work had ended.
	early bool
}

// New returns the audit of a plan.
func New(p *plan.Plan) *Audit {
	a := &Audit{promises: p.Migration, calendar: p.Calendar, landed: map[feedNight]event.Time{}, gone: map[int]bool{}, layers: newLayers(&p.Migration.Layers, p.Calendar)}
	waves := len(p.Migration.Waves)
	for i := range p.Calendar.Len() {
		day := p.Calendar.Label(i)
		if label := day[:len("2026-07")]; !slices.Contains(a.course.Months, label) {
			a.course.Months = append(a.course.Months, label)
			never := slices.Repeat([]event.Time{calendar.Never}, waves)
			a.months = append(a.months, month{
				opened: calendar.Never, closed: calendar.Never, isNew: make([]bool, waves), compared: never, differed: slices.Clone(never),
			})
		}
		a.nights = append(a.nights, night{len(a.months) - 1, map[owner]event.Time{}})
		a.course.Nights = append(a.course.Nights, migration.Night{Day: day, Deadline: p.Migration.Mornings[i], OldFinish: calendar.Never, NewFinish: calendar.Never})
	}
	a.course.Waves = make([]migration.Wave, waves)
	return a
}

func read[T any](rows event.Rows, use func(*T)) error {
	content, err := event.Open[T](rows)
	if err == nil {
		use(content)
	}
	return err
}

// Observe takes in an event.
func (a *Audit) Observe(e *event.Event) error {
	switch body := e.Body.(type) {
	case *event.Chunk:
		if shown, key := &a.course.Nights[e.Period], (feedNight{int(e.Of), e.Period}); a.landed[key] == 0 {
			a.landed[key], shown.LagSeconds = e.At, max(shown.LagSeconds, int64(e.At.Sub(a.calendar.Due(e.Period))/calendar.Second))
		}
	case *event.Decision:
		a.course.Nights[e.Period].Alarms++
	case *event.Run:
		if e.Kind == event.RunStarted {
			a.runs = append(a.runs, e.At)
		}
	case *event.Change:
		return read(body.Changes, func(source *note.Source) {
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

func (a *Audit) monthOf(e *event.Event) *month { return &a.months[a.nights[e.Period].month] }

func (a *Audit) written(e *event.Event, w *event.Write) error {
	switch shown, m := &a.course.Nights[e.Period], a.monthOf(e); e.Of {
	case note.OldBatch:
		shown.OldFinish = e.At
		return nil
	case note.NewBatch:
		a.longest, m.early = max(a.longest, e.At.Sub(a.runs[w.Run-1])), m.early || m.closing != nil
		return read(w.Rows, func(batch *note.Batch) {
			for _, seconds := range batch.SlotSeconds {
				m.slotSeconds += seconds
			}
			// Of several runs, the stores see the last before they open.
			if shown.NewFinish == calendar.Never || e.At <= shown.Deadline {
				shown.StaleTables = batch.Stale
			}
			shown.NewFinish = min(shown.NewFinish, e.At)
		})
	case note.Reconcile:
		return read(w.Rows, func(evidence *note.Evidence) {
			wave := &a.course.Waves[evidence.Wave]
			if evidence.Old.Rows+evidence.Causes.Late == int64(wave.Tables*a.promises.Differences.SampleRows) {
				m.compared[evidence.Wave] = min(m.compared[evidence.Wave], e.At)
			}
			if evidence.Old != evidence.New {
				m.differed[evidence.Wave] = min(m.differed[evidence.Wave], e.At)
			}
			wave.Causes.Add(evidence.Causes)
		})
	case note.Business:
		m.early = m.early || m.closing != nil
		return read(w.Rows, func(day *note.Day) {
			for _, q := range day.Queries {
				if q.Refused {
					a.refused++
				} else {
					m.megabytes += q.Megabytes
				}
			}
			for _, table := range day.Old {
				if a.gone[table] {
					a.failed = append(a.failed, e.Period)
				}
			}
			m.copies, a.reads = m.copies+int64(len(day.CopiedBack)), a.reads+len(day.Old)+day.OnViews+day.OnNewNames
			shown.OnViews, shown.OnNewNames, shown.CopiedBack = day.OnViews, day.OnNewNames, len(day.CopiedBack)
		})
	}
	return read(w.Rows, func(model *note.Model) { a.layers.built(e.Period, int(e.Of), model) })
}

func (a *Audit) published(e *event.Event, rows event.Rows) error {
	switch e.Kind {
	case event.Published:
		return read(rows, func(morning *note.Morning) {
			for _, wave := range morning.Waves {
				if key, all := (owner{wave, morning.New}), a.nights[e.Period].published; all[key] == 0 {
					all[key] = e.At
				}
			}
		})
	case event.MonthClosed:
		return read(rows, func(closing *note.Closing) { a.months[closing.Month].closing = closing })
	case event.Inventory:
		return read(rows, a.layers.inspect)
	}
	return read(rows, func(step *note.Step) {
		switch m, wave := &a.months[step.Month], &a.course.Waves[step.Wave]; step.Action {
		case note.Add:
			wave.Tables += len(step.Tables)
		case note.Open:
			m.opened, m.isNew = e.At, step.New
		case note.Close:
			m.closed = e.At
		case note.Drop:
			wave.Dropped += len(step.Tables)
		case note.Rename:
			wave.Renamed += len(step.Tables)
			for _, table := range step.Tables {
				a.gone[table] = true
			}
		}
	})
}
