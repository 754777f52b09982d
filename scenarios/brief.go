package scenarios

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// brief is all that a worker in another process needs: the plan with its histories, and no file. Its form is part of
// the bus's protocol.
type brief struct {
	Name string
	// Plan has no triggers. Only a batch of simulations needs them, and Sweep has them as text.
	Plan  plan.Plan
	Sweep *Sweep
}

// brief returns a function that encodes the brief of one simulation or, if sweep is set, of a batch. It returns nil if
// the work needs a task or a trigger of the program's own, which another process does not have.
func (s *Scenario) brief(sweep *Sweep) func() ([]byte, error) {
	sendsOwnTriggers := sweep != nil && len(sweep.Triggers) == 0
	if len(s.tasks) > 0 || sendsOwnTriggers && s.newTrigger != nil {
		return nil
	}

	return func() ([]byte, error) {
		b := brief{Name: s.file.Name, Plan: s.plan}
		b.Plan.Triggers = nil
		if sweep != nil {
			b.Sweep = new(*sweep)
		}
		if sendsOwnTriggers {
			b.Sweep.Triggers = []string{"[" + strings.Join(s.triggers(), ", ") + "]"}
		}

		var data bytes.Buffer
		err := gob.NewEncoder(&data).Encode(b)
		return data.Bytes(), err
	}
}

// Work makes this process a worker of every run on a shared server, until ctx ends.
func Work(ctx context.Context, on bus.Options) error {
	return bus.Work(ctx, on, func(data []byte) (*bus.Simulation, *bus.Sweep, error) {
		var b brief
		if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&b); err != nil {
			return nil, nil, fmt.Errorf("its scenario cannot be read: %w", err)
		}

		s := &Scenario{file: file{Name: b.Name, Sources: b.Plan.Sources}, plan: b.Plan}
		if b.Sweep == nil {
			sim, _, err := s.wire(s.plan)
			return sim, nil, err
		}

		b.Sweep.Workers = 0
		sweep, err := s.jobs(*b.Sweep)
		return nil, sweep, err
	})
}
