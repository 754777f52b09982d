package triggers_test

import (
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool/transcript"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/scenarios/internal/triggers"
)

func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(p *plan.Plan) transcript.Role {
		step := orchestrator.New(p, triggers.New(p))
		return transcript.Role{Step: triggers.CountLooks(p, step)}
	})
}
