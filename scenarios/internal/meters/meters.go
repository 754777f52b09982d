package meters

import (
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/slab"
)

// New returns the data set of one simulation of a plan whose source is the water meters. memory may be nil.
func New(p *plan.Plan, memory *Memory) plan.DataSet {
	if memory == nil {
		memory = &Memory{}
	}

	return plan.DataSet{
		Source: newSource(p, memory),
		Tasks:  &tasks{plan: p, memory: memory},
		Store:  newStore(p, memory),
	}
}

// Memory lets simulations that run one after another, on one goroutine, keep their rows in the same place.
// Without it, collecting the garbage of a batch of trials costs more than running them.
//
// The zero value has nil slabs, which allocate each value by itself, and so it may be shared by goroutines.
type Memory struct {
	readings   *slab.Slab[Reading]
	surrogates *slab.Slab[uint32]
	commits    *slab.Slab[commit]
	arrivals   *slab.Slab[plan.Arrival]
	outputs    *slab.Slab[Output]
	takes      *slab.Slab[Take]
	batches    *slab.Slab[Batch]
	seen       *slab.Slab[event.Seen]
	changes    *slab.Slab[event.Change]
	periods    *slab.Slab[sourcePeriod]
	target     *slab.Slab[keyed.Table[Subscriber, Measure]]
	stored     *slab.Slab[*Output]
	feed       *slab.Slab[feedEntry]
}

// Reset is called before each simulation. It takes back all that the last one used, so nothing may still point into it.
func (m *Memory) Reset() {
	m.readings = m.readings.Reused()
	m.surrogates = m.surrogates.Reused()
	m.commits = m.commits.Reused()
	m.arrivals = m.arrivals.Reused()
	m.outputs = m.outputs.Reused()
	m.takes = m.takes.Reused()
	m.batches = m.batches.Reused()
	m.seen = m.seen.Reused()
	m.changes = m.changes.Reused()
	m.periods = m.periods.Reused()
	m.target = m.target.Reused()
	m.stored = m.stored.Reused()
	m.feed = m.feed.Reused()
}
