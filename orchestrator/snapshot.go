package orchestrator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

var errNotDurable = errors.New("the state cannot be saved or restored: " +
	"each trigger must implement orchestrator.Durable")

// save answers with the whole state, the triggers' own included.
func (o *orchestrator) save() error {
	if err := o.rememberTriggers(); err != nil {
		return err
	}

	data, err := json.Marshal(&o.state)
	if err != nil {
		return fmt.Errorf("save the orchestrator: %w", err)
	}
	o.emit(event.Saved, -1, 0, &event.Snapshot{State: data})
	return nil
}

// rememberTriggers copies into the state what each trigger keeps in its own fields, where that has changed.
func (o *orchestrator) rememberTriggers() error {
	for i := range o.controls {
		c := &o.controls[i]
		if c.durable == nil {
			return errNotDurable
		}

		memory, err := c.durable.Save()
		if err != nil {
			return fmt.Errorf("save trigger %d: %w", i+1, err)
		}
		if !bytes.Equal(memory, o.state.Triggers[i].Memory) {
			c.decide(&decision.Decision{Verb: decision.Remember, Period: -1, Memory: bytes.Clone(memory)})
		}
	}
	return nil
}

// restore takes a saved state, and then the facts and decisions of the journal. It calls no trigger to decide.
func (o *orchestrator) restore(snapshot *event.Snapshot) error {
	saved := state{plan: o.plan, jobs: o.state.jobs}
	if err := json.Unmarshal(snapshot.State, &saved); err != nil {
		return fmt.Errorf("restore the orchestrator: %w", err)
	}
	if snapshot.Edit != nil {
		saved.rearrange(snapshot.Edit, &o.state)
	}
	if !saved.hasShapeOf(&o.state) {
		return errors.New("restore the orchestrator: the state was saved with other sources, triggers or tasks")
	}
	o.state = saved

	for i := range snapshot.Journal {
		e := &snapshot.Journal[i]
		if e.Kind == event.Decided {
			o.state.apply(e.Body.(*decision.Decision))
		} else {
			o.state.learn(e)
		}
	}

	o.newTriggers = nil
	for i := range o.controls {
		if o.controls[i].durable == nil {
			return errNotDurable
		}
		if snapshot.Edit != nil && snapshot.Edit.Triggers.Old[i] < 0 {
			o.newTriggers = append(o.newTriggers, i)
			continue
		}

		if err := o.controls[i].durable.Restore(o.state.Triggers[i].Memory); err != nil {
			return fmt.Errorf("restore trigger %d: %w", i+1, err)
		}
	}
	return nil
}

// hasShapeOf reports whether two states have tables of the same widths.
func (s *state) hasShapeOf(other *state) bool {
	if len(s.Triggers) != len(other.Triggers) {
		return false
	}
	for i := range s.Triggers {
		if s.Triggers[i].Watches.Width != other.Triggers[i].Watches.Width {
			return false
		}
	}

	return s.Nodes.Width == other.Nodes.Width &&
		len(s.Pools) == len(other.Pools) &&
		s.Reads.Width == other.Reads.Width &&
		s.Heard.Sources.Width == other.Heard.Sources.Width &&
		s.Listed.Sources.Width == other.Listed.Sources.Width
}
