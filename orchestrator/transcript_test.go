package orchestrator_test

import (
	"testing"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool/transcript"
	"github.com/hatbus/hatbus/orchestrator"
)

// These transcripts hand the orchestrator its fires. Those of the built-in triggers are in their own package.
func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(p *plan.Plan) transcript.Role {
		return transcript.Role{Step: orchestrator.New(p, nil)}
	})
}
