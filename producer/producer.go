package producer

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// Producer holds the sources of one simulation. Its methods must not be called at the same time.
type Producer struct {
	plan    *plan.Plan
	sources []source
	// rows is nil for volumes.
	rows rowSource

	chunks slab.Slab[event.Chunk]
	seen   slab.Slab[event.Seen]
}

// New returns the producer of a plan.
func New(p *plan.Plan) *Producer {
	producer := &Producer{plan: p, sources: make([]source, len(p.Sources))}
	producer.reset()
	return producer
}

// reset takes each source to its beginning, under the plan's seed.
func (p *Producer) reset() {
	p.rows = rowSourceOf(p.plan)
	for i := range p.sources {
		p.sources[i] = newSource(p.plan, i, p.rows)
	}

	p.chunks.Reset()
	p.seen.Reset()
}

// First returns when the first thing arrives, if that is before latest. It is called before the first Step.
func (p *Producer) First(latest event.Time) event.Time {
	for i := range p.sources {
		if upcoming := p.sources[i].state.Upcoming; len(upcoming) > 0 {
			latest = min(latest, upcoming[0].At)
		}
	}
	return latest
}

// Step is the producer's event.Step.
func (p *Producer) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	switch e.Kind {
	case event.Start:
		for i := range p.sources {
			out = p.announcePage(&p.sources[i], e.At, out)
		}
		for _, order := range p.plan.Orders {
			body := &event.Order{Verb: order.Verb, Task: order.Task}
			out = append(out, event.Event{Kind: event.Ordered, At: order.At, Period: order.Period, Body: body})
		}
	case event.Notified, event.Marked, event.Landed:
		// What lands at a real place is announced by its watcher. The producer has only to answer the reads.
		landed := plan.Arrival{At: e.At, Period: int32(e.Period), Chunk: e.Body.(*event.Chunk).Number}
		p.sources[e.Of].state.Landed.add(&landed)
	case event.More:
		out = p.announcePage(&p.sources[e.Of], e.At, out)
	case event.Expired:
		for i := range p.sources {
			p.sources[i].state.Landed.dropBefore(e.Period)
		}
	case event.Save:
		snapshot, err := p.save()
		return append(out, event.Event{Kind: event.Saved, At: e.At, Period: -1, Body: snapshot}), err
	case event.Restore:
		return out, p.restore(e.Body.(*event.Snapshot))
	case event.Reset:
		p.reset()
	}
	return out, nil
}

func (p *Producer) save() (*event.Snapshot, error) {
	states := make([]sourceState, len(p.sources))
	for i := range p.sources {
		states[i] = p.sources[i].state
	}

	data, err := json.Marshal(states)
	if err != nil {
		return nil, fmt.Errorf("save the producer: %w", err)
	}
	return &event.Snapshot{State: data}, nil
}

func (p *Producer) restore(snapshot *event.Snapshot) error {
	var states []sourceState
	if err := json.Unmarshal(snapshot.State, &states); err != nil {
		return fmt.Errorf("restore the producer: %w", err)
	}
	if len(states) != len(p.sources) {
		return errors.New("restore the producer: the state was saved with other sources")
	}

	for i := range p.sources {
		p.sources[i].state = states[i]
	}
	return nil
}
