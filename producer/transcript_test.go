package producer_test

import (
	"encoding/json"
	"testing"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool/transcript"
	"github.com/hatbus/hatbus/producer"
)

func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(p *plan.Plan) transcript.Role {
		source := producer.New(p)
		read := func(text string) ([]any, error) {
			var query event.Query
			if err := json.Unmarshal([]byte(text), &query); err != nil {
				return nil, err
			}

			answer, err := source.Read(query)
			return []any{answer.Saw}, err
		}
		return transcript.Role{Step: source.Step, Questions: map[string]func(string) ([]any, error){"read": read}}
	})
}
