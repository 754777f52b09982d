// Package explain tells the orchestrator's side of one period's story, for --explain.
//
// It stands around the orchestrator, and puts into words what goes in (arrivals and finished tasks) and the decisions
// that come out. The sink adds what each read saw, since only it knows the period's whole load.
package explain

import (
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

type storyteller struct {
	plan         *plan.Plan
	orchestrator event.Step
	story        []event.Line
	// runs holds the numbers of those that cover the explained period.
	runs map[int]bool
}

// Wrap returns an orchestrator whose summary has the story of the period that the plan explains, if there is one.
// The records of decisions go no further, so explaining a period changes no event's ID and no digest.
func Wrap(p *plan.Plan, orchestrator event.Step) event.Step {
	if p.Explain < 0 {
		return orchestrator
	}

	s := &storyteller{plan: p, orchestrator: orchestrator, runs: map[int]bool{}}
	return s.step
}

func (s *storyteller) step(cause *event.Event, out []event.Event) ([]event.Event, error) {
	if s.concernsPeriod(cause) {
		s.tell(cause, s.describeFact(cause))
	}

	answers, err := s.orchestrator(cause, nil)
	for _, e := range answers {
		isExplained := e.Period == s.plan.Explain
		switch {
		case e.Kind == event.Decided && isExplained:
			s.tellDecision(cause, e.Body.(*decision.Decision))
		case e.Kind == event.Waiting && isExplained:
			s.tell(cause, "the simulation ends, and the period still waits: "+e.Body.(*event.Wait).For)
		case e.Kind == event.Closed:
			e.Body.(*event.Summary).Story = s.story
		}

		if e.Kind != event.Decided {
			out = append(out, e)
		}
	}
	return out, err
}

// concernsPeriod reports whether an event is of the explained period. The commits of a run that has several periods
// come under its last one.
func (s *storyteller) concernsPeriod(e *event.Event) bool {
	commit, isCommit := e.Body.(*event.Commit)
	return e.Period == s.plan.Explain || isCommit && s.runs[commit.Run]
}

func (s *storyteller) tellDecision(cause *event.Event, d *decision.Decision) {
	if d.Verb == decision.StartRun || d.Verb == decision.StartQueuedRun {
		s.runs[d.Run] = true
	}
	s.tell(cause, decision.Describe(s.plan, d))
}

func (s *storyteller) tell(cause *event.Event, text string) {
	if text != "" {
		s.story = append(s.story, event.Line{Cause: cause.ID, At: cause.At, Text: text})
	}
}

// describeFact returns "" for an event that is not worth a line.
func (s *storyteller) describeFact(e *event.Event) string {
	switch body := e.Body.(type) {
	case *event.Chunk:
		return s.describeArrival(e, body)
	case *event.Commit:
		// The sink tells of a reading task that finishes, because it knows how much of the load that saw.
		task := &s.plan.Tasks[e.Of]
		if !body.Failed && len(task.Sources) == 0 {
			return task.Name + " finishes"
		}
	}
	return ""
}

func (s *storyteller) describeArrival(e *event.Event, chunk *event.Chunk) string {
	what := s.nameChunk(chunk, int(e.Of))

	var details []string
	if chunk.Object != "" {
		details = append(details, chunk.Object)
	}
	if chunk.Rows > 0 {
		details = append(details, words.Count(chunk.Rows, "row"))
	}
	if len(details) > 0 {
		what += " (" + words.List(details, "with") + ")"
	}
	what += decision.FromSource(s.plan, int(e.Of))

	switch {
	case chunk.Echo:
		return "a notification comes for " + what
	case e.Kind == event.Landed:
		return what + " lands, with no notification yet"
	}
	return what + " arrives"
}

func (s *storyteller) nameChunk(chunk *event.Chunk, source int) string {
	switch {
	case chunk.Marker:
		return "the marker"
	case chunk.Number == 0:
		return "an empty placeholder"
	case chunk.Version > 1:
		return fmt.Sprintf("version %d of chunk %d", chunk.Version, chunk.Number)
	case chunk.Declared > 0 && !s.plan.Sources[source].Hindsight:
		return fmt.Sprintf("chunk %d of %d", chunk.Number, chunk.Declared)
	}
	return fmt.Sprintf("chunk %d", chunk.Number)
}
