package meters

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// New returns the data set of one simulation of a plan whose source is the water meters. memory may be nil.
func New(p *plan.Plan, memory *Memory) plan.DataSet {
	slabs := memory.slabs()
	return plan.DataSet{
		Source: newSource(p, slabs),
		Tasks:  &tasks{plan: p, slabs: slabs},
		Store:  newStore(p, slabs),
	}
}

// Memory lets simulations that run one after another, on one goroutine, keep their rows in the same place.
// Without it, collecting the garbage of a batch of trials costs more than running them.
type Memory struct {
	readings   slab.Slab[Reading]
	surrogates slab.Slab[uint32]
	commits    slab.Slab[commit]
	arrivals   slab.Slab[plan.Arrival]
	outputs    slab.Slab[Output]
	takes      slab.Slab[Take]
	batches    slab.Slab[Batch]
	seen       slab.Slab[event.Seen]
}

// Reset takes back all that the last simulation used. Nothing may still point into that.
func (m *Memory) Reset() {
	m.readings.Reset()
	m.surrogates.Reset()
	m.commits.Reset()
	m.arrivals.Reset()
	m.outputs.Reset()
	m.takes.Reset()
	m.batches.Reset()
	m.seen.Reset()
}

// slabs points to the parts of a Memory. Without one they are nil, and allocate each value by itself.
type slabs struct {
	readings   *slab.Slab[Reading]
	surrogates *slab.Slab[uint32]
	commits    *slab.Slab[commit]
	arrivals   *slab.Slab[plan.Arrival]
	outputs    *slab.Slab[Output]
	takes      *slab.Slab[Take]
	batches    *slab.Slab[Batch]
	seen       *slab.Slab[event.Seen]
}

func (m *Memory) slabs() *slabs {
	if m == nil {
		return &slabs{}
	}

	return &slabs{
		readings:   &m.readings,
		surrogates: &m.surrogates,
		commits:    &m.commits,
		arrivals:   &m.arrivals,
		outputs:    &m.outputs,
		takes:      &m.takes,
		batches:    &m.batches,
		seen:       &m.seen,
	}
}
