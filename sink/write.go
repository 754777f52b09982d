package sink

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// write applies the end of an attempt, and reports which outputs changed.
func (s *Sink) write(e *event.Event) (*event.Commit, error) {
	w := e.Body.(*event.Write)
	task := int(e.Of)

	c := s.commits.New()
	c.Attempt = w.Attempt
	c.Began = w.Began
	c.Saw = w.Saw
	c.Position = w.Position
	c.Positions = w.Positions
	c.Failed = e.Kind == event.Failed
	c.Crashed = w.Crashed
	c.Outputs = s.touched.Make(1)[:0]

	reads := len(s.plan.Tasks[task].Sources) > 0
	if reads {
		s.noteRead(e, w)
	}
	if c.Failed && (!c.Crashed || !reads) {
		return c, nil
	}

	// A first output is news even when it is empty.
	own := s.output(e.Period, task)
	s.touch(e, c, e.Period, !c.Failed && (own.version == 0 || own.mark != w.Mark))
	if !c.Failed {
		own.mark = w.Mark
	}

	var err error
	if reads {
		err = s.ingest(e, w, c)
	} else if s.plan.Tasks[task].Does != "" {
		var changed bool
		changed, err = s.rows.keep(e.Period, task, w.Rows)
		s.touch(e, c, e.Period, changed)
	}

	for i := range c.Outputs {
		period := int(c.Outputs[i].Period)
		c.Outputs[i].Version = s.output(period, task).version
		if !c.Failed {
			s.noteFinish(e, w, period)
			s.output(period, task).committed = true
		}
	}
	return c, err
}

// touch lists a period's output in the commit once, and gives it at most one new version.
func (s *Sink) touch(e *event.Event, c *event.Commit, period int, changed bool) {
	o := s.output(period, int(e.Of))
	if o.touched != e.ID {
		o.touched, c.Outputs = e.ID, append(c.Outputs, event.Output{Task: e.Of, Period: int32(period)})
	}
	if changed && o.changed != e.ID {
		o.changed = e.ID
		o.version++
	}
}

// ingest applies a reading task's write, which may bring other periods than its run's.
func (s *Sink) ingest(e *event.Event, w *event.Write, c *event.Commit) error {
	task, mode, saw := int(e.Of), s.plan.Write, w.Saw
	if s.rows != nil && s.rows.complete && mode != keyed.Append {
		mode, saw = keyed.Replace, s.withUnseen(saw)
	}
	var take taken
	if s.rows != nil {
		var err error
		if take, err = s.rows.open(w.Rows); err != nil {
			return err
		}
	}
	for _, seen := range saw {
		period := int(seen.Period)
		h := s.holding(period, s.feed(task, seen.Source))
		before := *h
		if w.Crashed {
			h.crash(seen, s.plan.Write)
		} else {
			h.write(seen, s.load(period, int(seen.Source)), mode, e.At)
		}
		if s.rows != nil && mode == keyed.Append && s.plan.Ingest.Method == plan.Log {
			// A feed brings every version of a row, so the first stands in front even within one write.
			h.fresh = min(h.fresh, s.load(period, int(seen.Source)).firstRewrite())
		}
		changed := h.held != before.held || h.fresh != before.fresh
		if s.rows != nil {
			changed = s.rows.write(period, task, take.next(period), w.Crashed)
		}
		s.touch(e, c, period, changed)
	}
	return nil
}

// withUnseen adds the periods that a full load did not see, though the target
// holds them: a slow one that lands after a newer one empties them.
func (s *Sink) withUnseen(saw []event.Seen) []event.Seen {
	all := make([]event.Seen, 0, len(saw))
	for period := range s.plan.Calendar.Len() {
		if len(saw) > 0 && int(saw[0].Period) == period {
			all, saw = append(all, saw[0]), saw[1:]
		} else if s.holding(period, 0).held > 0 {
			all = append(all, event.Seen{Period: int32(period)})
		}
	}
	return all
}

// noteRead keeps what the tally and the story need of a reading task's attempt.
func (s *Sink) noteRead(e *event.Event, w *event.Write) {
	if w.Run > 0 {
		s.noteSeen(int(e.Of), w)
	}
	if s.plan.Explain >= 0 {
		s.noteStory(e, w)
	}
}

// loadOf identifies the load that has so far reached a task's period: it grows with each new chunk.
func (s *Sink) loadOf(period, task int) int32 {
	id := int32(1)
	for _, source := range s.upstream[task] {
		id += s.load(period, source).chunks
	}
	return id
}

// noteFinish records the first time that a task finishes on all the chunks so
// far. Whether they are the whole load shows only at the end.
func (s *Sink) noteFinish(e *event.Event, w *event.Write, period int) {
	task := int(e.Of)
	o, load := s.output(period, task), s.loadOf(period, task)
	if o.load == load {
		return
	}
	for feed := s.firstFeed[task]; feed < s.firstFeed[task+1]; feed++ {
		if !s.holding(period, feed).whole(s.load(period, s.feeds[feed])) {
			return
		}
	}
	for _, need := range s.plan.Tasks[task].Needs {
		if input := s.output(period, need.Task); need.Lag == 0 && (input.load != s.loadOf(period, need.Task) || w.Began < input.basis) {
			return
		}
	}
	o.load, o.basis, o.finishedAt = load, o.changed, e.At
}
