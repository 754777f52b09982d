package sink

// This file tells the sink's side of the period that is being explained.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/text/words"
)

// read is an attempt that read the period being explained. It is put into words late, when the period's load is known.
type read struct {
	// Event is the ID of the event that ended the attempt, and At is its time.
	Event  uint64
	At     event.Time
	Task   int
	Period int
	Run    int
	Failed bool
	// Saw is what it saw of the explained period.
	Saw []event.Seen
}

// noteRead keeps an attempt if it is of the explained period, or has brought something new of it.
func (s *Sink) noteRead(e *event.Event, w *event.Write) {
	isOwn := e.Period == s.plan.Explain || w.Run > 0 && s.state.Runs.Get(w.Run).part(s.plan.Explain) != nil
	r := read{Event: e.ID, At: e.At, Task: int(e.Of), Period: e.Period, Run: w.Run, Failed: e.Kind == event.Failed}

	for _, seen := range w.Saw {
		if int(seen.Period) == s.plan.Explain && (isOwn || seen.To > seen.From) {
			r.Saw = append(r.Saw, seen)
		}
	}

	if isOwn || len(r.Saw) > 0 {
		s.state.Reads = append(s.state.Reads, r)
	}
}

// story weaves the reads into the orchestrator's lines, and ends with the verdict.
func (s *Sink) story(period *Period, runs []Run) []event.Line {
	lines := slices.Clone(s.state.Summary.Story)
	for _, r := range s.state.Reads {
		lines = append(lines, event.Line{Cause: r.Event, At: r.At, Text: s.describeRead(r)})
	}
	slices.SortStableFunc(lines, func(a, b event.Line) int { return cmp.Compare(a.Cause, b.Cause) })

	verdict := s.verdict(period) + describeBlockedRuns(period, runs) + s.describeMissedDeadline(period)
	if period.Outdated {
		verdict += "; it is outdated, since an input changed and a task is still built on the old one"
	}
	return append(lines, event.Line{Cause: s.state.LastEvent, At: s.state.Now, Text: verdict})
}

func (s *Sink) describeRead(r read) string {
	who := s.plan.Tasks[r.Task].Name
	if r.Period != s.plan.Explain {
		who += " of " + s.plan.Calendar.Label(r.Period)
	}
	if r.Run > 0 {
		who += fmt.Sprintf(" (run %d)", r.Run)
	}

	var parts []string
	for _, seen := range r.Saw {
		if seen.From > 0 && seen.From == seen.To {
			parts = append(parts, "nothing new")
		} else {
			parts = append(parts, s.describeShare(int(seen.Source), seen.To))
		}
	}
	what := cmp.Or(words.List(parts, "and"), "nothing")

	if r.Failed {
		return who + " saw " + what
	}
	return who + " finishes: it saw " + what
}

// describeShare says how much of the explained period's load its first versions are.
func (s *Sink) describeShare(source int, versions int32) string {
	l := s.state.load(s.plan.Explain, source)

	share := "nothing"
	if l.Chunks > 0 {
		share = words.Number(l.chunksIn(versions)) + " of " + words.Count(l.Chunks, "chunk")
	}
	return share + decision.FromSource(s.plan, source)
}

func (s *Sink) verdict(period *Period) string {
	switch period.State {
	case Absent:
		return "in the end it is absent: nothing ever arrived"
	case Missing:
		return "in the end it is missing: the sink holds " + s.describeIncomplete()
	}

	when := "it was whole by its due time"
	if late := period.WholeAt.Sub(period.DueAt); late > 0 {
		when = fmt.Sprintf("it was whole %s after its due time", late.Rough())
	}

	if period.State == Stale {
		return "in the end it is stale: " + when + ", but the sink holds an old version of a chunk"
	}
	return "in the end " + when
}

// describeIncomplete lists what the target holds of the explained period, by each route that lacks a chunk.
func (s *Sink) describeIncomplete() string {
	var parts []string
	for _, route := range s.routes.all {
		h := s.state.holding(s.plan.Explain, route.number)
		if !h.isWhole(s.state.load(s.plan.Explain, route.source)) {
			parts = append(parts, s.describeShare(route.source, h.Held))
		}
	}
	return words.List(parts, "and")
}

// describeBlockedRuns returns what the verdict adds if some of a period's runs had a reading task that never started.
func describeBlockedRuns(period *Period, runs []Run) string {
	count := 0
	for _, run := range runs {
		if run.Blocked && slices.Contains(run.Covers(), period.Label) {
			count++
		}
	}

	if count == 0 {
		return ""
	}
	return "; " + words.Count(count, "run") + words.Pick(count, " was", " were") + " blocked before reading"
}

// describeMissedDeadline returns what the verdict adds if the explained period is late.
func (s *Sink) describeMissedDeadline(period *Period) string {
	if !period.Late {
		return ""
	}

	task := s.tightestDeadline(s.plan.Explain)
	name := s.plan.Tasks[task].Name
	slack := s.slack(s.plan.Explain, task)
	if slack == neverMet {
		return "; " + name + " never finished on the whole load, and so missed its deadline"
	}
	return fmt.Sprintf("; %s missed its deadline by %s", name, (-slack).Rough())
}
