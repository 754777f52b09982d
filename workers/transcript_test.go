package workers_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool/transcript"
	"github.com/hatbus/hatbus/workers"
)

// scriptedSource stands in for the producer. "? answer" gives it an answer to return, and "? queries" prints what it
// has been asked since.
type scriptedSource struct {
	answers []event.Answer
	queries []any
}

func (s *scriptedSource) read(q event.Query) (event.Answer, error) {
	s.queries = append(s.queries, q)
	if len(s.answers) == 0 {
		return event.Answer{}, errors.New("the source does not answer")
	}

	answer := s.answers[0]
	s.answers = s.answers[1:]
	return answer, nil
}

func (s *scriptedSource) addAnswer(text string) ([]any, error) {
	var answer event.Answer
	err := json.Unmarshal([]byte(text), &answer)

	s.answers = append(s.answers, answer)
	s.queries = nil
	return nil, err
}

func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(p *plan.Plan) transcript.Role {
		source := &scriptedSource{}

		// A new worker takes each attempt, which shows that none keeps anything.
		step := func(e *event.Event, out []event.Event) ([]event.Event, error) {
			return workers.New(p, int(e.Of), source.read, nil)(e, out)
		}
		questions := map[string]func(string) ([]any, error){
			"answer":  source.addAnswer,
			"queries": func(string) ([]any, error) { return source.queries, nil },
		}
		return transcript.Role{Step: step, Questions: questions}
	})
}
