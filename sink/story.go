package sink

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/text/words"
)

// read is an attempt that read the period being explained. It is put into
// words at the end, when the period's load is known.
type read struct {
	event.Event
	run int
	saw []event.Seen
}

func (s *Sink) noteStory(e *event.Event, w *event.Write) {
	r := read{Event: *e, run: w.Run}
	for _, seen := range w.Saw {
		if int(seen.Period) == s.plan.Explain && (seen.To > seen.From || e.Period == s.plan.Explain) {
			r.saw = append(r.saw, seen)
		}
	}
	if len(r.saw) > 0 || e.Period == s.plan.Explain {
		s.reads = append(s.reads, r)
	}
}

// story weaves the reads into the orchestrator's lines, and ends with the verdict.
func (s *Sink) story(told []event.Line, end *event.Event) []event.Line {
	lines := slices.Clone(told)
	for _, r := range s.reads {
		lines = append(lines, event.Line{Cause: r.ID, At: r.At, Text: s.tell(r)})
	}
	slices.SortStableFunc(lines, func(a, b event.Line) int { return cmp.Compare(a.Cause, b.Cause) })

	verdict := s.verdict(s.plan.Explain) + s.blockedRuns(s.plan.Explain)
	return append(lines, event.Line{Cause: end.ID, At: end.At, Text: verdict})
}

// blockedRuns returns what the verdict adds if some of a period's runs had a reading task that never started.
func (s *Sink) blockedRuns(period int) string {
	count := 0
	for _, run := range s.result.Runs {
		if run.Blocked && run.Period == s.periods[period].Label {
			count++
		}
	}

	if count == 0 {
		return ""
	}
	return "; " + words.Count(count, "run") + words.Pick(count, " was", " were") + " blocked before reading"
}

func (s *Sink) tell(r read) string {
	who := s.plan.Tasks[r.Of].Name
	if r.Period != s.plan.Explain {
		who += " of " + s.plan.Calendar.Label(r.Period)
	}
	if r.run > 0 {
		who += fmt.Sprintf(" (run %d)", r.run)
	}
	parts := make([]string, len(r.saw))
	for i, seen := range r.saw {
		parts[i] = s.share(int(seen.Source), seen.To)
		if seen.From > 0 && seen.From == seen.To {
			parts[i] = "nothing new"
		}
	}
	if r.Kind == event.Failed {
		return who + " saw " + cmp.Or(words.List(parts, "and"), "nothing")
	}
	return who + " finishes: it saw " + cmp.Or(words.List(parts, "and"), "nothing")
}

// share says how much of the explained period's load its first versions are.
func (s *Sink) share(source int, versions int32) string {
	l := s.load(s.plan.Explain, source)
	text := fmt.Sprintf("%s of %s", words.Number(l.chunksIn(versions)), words.Count(l.chunks, "chunk"))
	if l.chunks == 0 {
		text = "nothing"
	}
	if len(s.plan.Sources) > 1 {
		text += " from " + s.plan.Sources[source].Name
	}
	return text
}

func (s *Sink) verdict(period int) string {
	p := &s.periods[period]
	switch p.State {
	case Absent:
		return "in the end it is absent: nothing ever arrived"
	case Missing:
		var parts []string
		for feed, source := range s.feeds {
			if h := s.holding(period, feed); !h.whole(s.load(period, source)) {
				parts = append(parts, s.share(source, h.held))
			}
		}
		return "in the end it is missing: the sink holds " + words.List(parts, "and")
	}
	text := "it was whole by its due time"
	if late := p.WholeAt.Sub(p.DueAt); late > 0 {
		text = fmt.Sprintf("it was whole %s after its due time", late.Rough())
	}
	if p.State == Stale {
		return "in the end it is stale: " + text + ", but the sink holds an old version of a chunk"
	}
	return "in the end " + text
}
