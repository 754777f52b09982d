// Package workers is the role that runs tasks. A worker keeps no state: all
// that an attempt depends on is named in its message, so any worker can take
// it, and a repeat of the message computes the same.
package workers

import (
	"fmt"
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// Attempt is what a Task is told of one try.
type Attempt struct {
	// Period is the period's label, and At the virtual instant of the start.
	Period string
	At     time.Time
	// Try counts from 1.
	Try int
	// Chunks counts the versions of chunks that a reading task took.
	Chunks int
}

// Task decides how long an attempt takes and whether it fails, in place of the
// scenario's duration and fail. It must give the same answer for the same attempt.
type Task func(Attempt) (duration time.Duration, fails bool)

type worker struct {
	*plan.Task
	plan   *plan.Plan
	read   event.Reader
	custom Task
	luck   random.Stream

	writes  *arena.Pool[event.Write]
	outputs *arena.Pool[meters.Output]
	rows    *arena.Pool[meters.Reading]
}

// New returns the consumer of one task of p. custom may be nil.
func New(p *plan.Plan, task int, read event.Reader, custom Task) event.Step {
	w := &worker{Task: &p.Tasks[task], plan: p, read: read, custom: custom}
	w.writes, w.outputs, w.rows = arena.Of[event.Write](p.Arena()), arena.Of[meters.Output](p.Arena()), arena.Of[meters.Reading](p.Arena())
	if w.Chancy() {
		w.luck = p.Random("attempts", w.Name)
	}
	return w.step
}

func (w *worker) step(e *event.Event, out []event.Event) ([]event.Event, error) {
	job := e.Body.(*event.Job)
	write := w.writes.New()
	write.Attempt, write.Began = job.Attempt, e.ID
	var err error
	switch {
	case len(w.Sources) > 0:
		err = w.ingest(e, job, write)
	case w.Does != "":
		write.Rows, err = w.transform(job)
	}
	if err != nil {
		return out, fmt.Errorf("task %q of %s: %w", w.Name, w.plan.Calendar.Label(e.Period), err)
	}
	if w.Does == "" {
		write.Mark = mark(job.Inputs)
	}

	duration, fails, crashes := w.fate(e, write)
	end := event.Event{Kind: event.Done, At: e.At.Add(duration), Period: e.Period, Of: e.Of, Body: write}
	switch {
	case crashes:
		end.Kind, end.At, write.Crashed = event.Failed, e.At.Add(duration/2), true
	case fails:
		end.Kind, write.Rows = event.Failed, event.Rows{}
	}
	return append(out, end), nil
}

// fate is drawn from the task, the period and the attempt's number, so every
// trigger meets the same luck. Only a first try crashes.
func (w *worker) fate(e *event.Event, write *event.Write) (duration calendar.Span, fails, crashes bool) {
	duration = w.Duration.Median
	if w.Chancy() {
		luck := w.luck.Split(int64(w.plan.Calendar.Start(e.Period))).Split(int64(write.Job)).Split(int64(write.Try))
		duration, fails, crashes = w.Duration.Draw(&luck), luck.Chance(w.Fail), luck.Chance(w.Crash) && write.Try == 1
	}
	if w.custom != nil {
		attempt := Attempt{Period: w.plan.Calendar.Label(e.Period), At: e.At.Time(), Try: int(write.Try)}
		for _, seen := range write.Saw {
			attempt.Chunks += int(seen.To - seen.From)
		}
		var took time.Duration
		took, fails = w.custom(attempt)
		duration = calendar.Span(max(took.Milliseconds(), 0))
	}
	return duration, fails, crashes
}

// mark stands for an output that is not computed. Versions only grow, so their sum tells inputs apart.
func mark(inputs []event.Output) (sum uint64) {
	for _, input := range inputs {
		sum += uint64(input.Version)
	}
	return sum
}

// transform computes a stage of the water-meter pipeline. Its first input is
// the stage before it; consumption's second is the period before, if there is one.
func (w *worker) transform(job *event.Job) (event.Rows, error) {
	var inputs [2]meters.Rows
	for i, input := range job.Inputs {
		if input.Period < 0 || i > 0 && w.Does != plan.Consumption || i > 1 {
			break
		}
		answer, err := w.read(event.Query{Ask: event.Stored, Output: input})
		if err != nil {
			return event.Rows{}, err
		}
		output, err := event.Open[meters.Output](answer.Rows)
		if err != nil {
			return event.Rows{}, err
		}
		inputs[i] = output.Rows
	}
	output := w.outputs.New()
	switch w.Does {
	case plan.Clean:
		*output = meters.Clean(inputs[0])
	case plan.Consumption:
		*output = meters.Consume(inputs[0], inputs[1], w.rows)
	case plan.Summary:
		*output = meters.Summarize(inputs[0])
	}
	return event.Pack(output), nil
}
