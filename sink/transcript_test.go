package sink_test

import (
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool/transcript"
	"github.com/hatbus/hatbus/sink"
)

func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(p *plan.Plan) transcript.Role {
		s := sink.New(p)
		questions := map[string]func(string) ([]any, error){
			"tally":   func(string) ([]any, error) { return []any{nonZero(s.Result().Tally)}, nil },
			"runs":    func(string) ([]any, error) { return items(s.Result().Runs), nil },
			"periods": func(string) ([]any, error) { return items(s.Result().Periods), nil },
		}
		return transcript.Role{Step: s.Step, Questions: questions}
	})
}

func nonZero(tally sink.Tally) map[string]int64 {
	counts := map[string]int64{}
	for _, count := range tally.List() {
		if count.Value != 0 {
			counts[count.Name] = count.Value
		}
	}
	return counts
}

func items[T any](list []T) (all []any) {
	for _, item := range list {
		all = append(all, item)
	}
	return all
}
