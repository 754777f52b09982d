package sink

// This file applies the end of an attempt to the target and the outputs.

import (
	"cmp"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// write stores what an attempt brought, and returns the commit that says which outputs it touched.
func (s *Sink) write(e *event.Event, w *event.Write) (*event.Commit, error) {
	task := int(e.Of)
	commit := s.newCommit(e, w)
	s.state.reach(e.Period)

	reads := len(s.plan.Tasks[task].Sources) > 0
	// A sensor that has waited in vain has not looked at the data.
	waitedInVain := w.TimedOut && s.plan.Tasks[task].WaitsFor != nil
	hasRead := reads && !waitedInVain
	if waitedInVain {
		s.noteSensorTimeout(w.Run)
	}
	if hasRead && w.Run > 0 {
		s.noteSeen(task, w)
	}
	if hasRead && s.plan.Explain >= 0 {
		s.noteRead(e, w)
	}
	if commit.Failed {
		s.noteFailure(e, w)
	}

	// Of the attempts that fail, only one that crashes while it writes the target leaves a trace.
	leavesTrace := !commit.Failed || commit.Crashed && reads
	if !leavesTrace {
		return commit, nil
	}

	err := s.keep(e, commit, event.WritePart{Period: e.Period, Mark: w.Mark, Rows: w.Rows})
	for _, part := range w.Earlier {
		err = cmp.Or(err, s.keep(e, commit, part))
	}
	if reads {
		err = cmp.Or(err, s.ingest(e, w, commit))
	}

	for i := range commit.Outputs {
		period := int(commit.Outputs[i].Period)
		written := s.state.output(period, task)
		commit.Outputs[i].Version = written.Version
		if !commit.Failed {
			written.Committed = true
			s.noteFinish(e, w, period)
		}
	}
	return commit, err
}

func (s *Sink) newCommit(e *event.Event, w *event.Write) *event.Commit {
	commit := s.commits.New()
	commit.Attempt = w.Attempt
	commit.Began = w.Began
	commit.Saw = w.Saw
	commit.Position = w.Position
	commit.Positions = w.Positions
	commit.Failed = e.Kind == event.Failed
	commit.Crashed = w.Crashed
	if commit.Failed {
		commit.TimedOut = w.TimedOut
		commit.Final = w.Final
		commit.Clocked = w.Clocked
	}

	// Most writes touch one period.
	commit.Outputs = s.touched.Make(1)[:0]
	return commit
}

// touch lists a period's output in the commit once, and gives it at most one new version.
func (s *Sink) touch(e *event.Event, commit *event.Commit, period int, changed bool) {
	o := s.state.output(period, int(e.Of))
	if o.Touched != e.ID {
		o.Touched = e.ID
		commit.Outputs = append(commit.Outputs, event.Output{Task: e.Of, Period: int32(period)})
	}

	if changed && o.Changed != e.ID {
		o.Changed = e.ID
		o.Version++
	}
}

// keep stores a task's output for one of its job's periods, other than what it has read from a source.
func (s *Sink) keep(e *event.Event, commit *event.Commit, part event.WritePart) error {
	task := int(e.Of)
	own := s.state.output(part.Period, task)

	// A first output is news even when it is empty.
	s.touch(e, commit, part.Period, !commit.Failed && (own.Version == 0 || own.Mark != part.Mark))
	if !commit.Failed {
		own.Mark = part.Mark
	}
	if s.state.Rows == nil || len(s.plan.Tasks[task].Sources) > 0 {
		return nil
	}

	changed, err := s.state.Rows.Keep(task, part.Period, part.Rows)
	s.touch(e, commit, part.Period, changed)
	return err
}

// ingest applies a reading task's write, which may bring other periods than its run's.
func (s *Sink) ingest(e *event.Event, w *event.Write, commit *event.Commit) error {
	if s.state.Rows != nil {
		return s.ingestRows(e, w, commit)
	}

	for _, seen := range w.Saw {
		period := int(seen.Period)
		s.state.reach(period)
		if s.state.Kept.Has(period) {
			changed := s.hold(e, w, seen, s.plan.Write)
			s.touch(e, commit, period, changed)
		}
	}
	return nil
}

// ingestRows is ingest with a data set. There an output has changed only if its rows have.
func (s *Sink) ingestRows(e *event.Event, w *event.Write, commit *event.Commit) error {
	task := int(e.Of)
	method := s.plan.Ingest.Method

	mode := s.plan.Write
	saw := w.Saw
	if method == plan.Full && mode != keyed.Append {
		mode = keyed.Replace
		saw = s.withUnseen(saw)
	}

	saw, changed, err := s.state.Rows.Ingest(task, w, saw)
	if err != nil {
		return err
	}

	for i, seen := range saw {
		period := int(seen.Period)
		h := s.state.holding(period, s.routes.find(seen.Source, task))
		if s.plan.Ingest.Deletes && method == plan.ByWatermark && seen.To < h.Held {
			// A slow run that lands after a newer one deletes the keys that it has not seen.
			s.hold(e, w, seen, keyed.Replace)
		} else {
			s.hold(e, w, seen, mode)
		}
		s.touch(e, commit, period, changed[i])

		// A change feed brings every version of a row, so the first stands in front even within one write.
		if method == plan.Log && mode == keyed.Append {
			h.Fresh = min(h.Fresh, s.state.load(period, int(seen.Source)).firstRewrite())
		}
	}
	return nil
}

// hold applies what a read saw of one source's period to its holding, and reports whether that changed.
func (s *Sink) hold(e *event.Event, w *event.Write, seen event.Seen, mode keyed.Mode) (changed bool) {
	period := int(seen.Period)
	h := s.state.holding(period, s.routes.find(seen.Source, int(e.Of)))
	before := *h

	if w.Crashed {
		h.crash(seen, s.plan.Write)
	} else {
		h.write(seen, s.state.load(period, int(seen.Source)), mode, e.At)
	}
	return h.Held != before.Held || h.Fresh != before.Fresh
}

// withUnseen adds the periods that a full read did not see, though the target holds them. A slow full read that lands
// after a newer one empties them. With a data set there is only one source and one route.
func (s *Sink) withUnseen(saw []event.Seen) []event.Seen {
	all := make([]event.Seen, 0, len(saw))

	for period := s.state.Kept.First; period < s.state.Kept.End; period++ {
		switch {
		case len(saw) > 0 && int(saw[0].Period) == period:
			all = append(all, saw[0])
			saw = saw[1:]
		case s.state.holding(period, 0).Held > 0:
			all = append(all, event.Seen{Period: int32(period)})
		}
	}
	return all
}
