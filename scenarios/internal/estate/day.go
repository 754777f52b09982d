package estate

import (
	"slices"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/plan"
	"github.com/hatbus/hatbus/internal/random"
	"github.com/hatbus/hatbus/scenarios/internal/note"
)

// consumer is a report or a system. It goes on using its table's old name until some nights after the switch.
type consumer struct {
	table, stays int
	// copyBack is set if it can read only the old database, and not a view.
	copyBack bool
}

func (e *Estate) drawConsumers(from random.Stream) {
	c := &e.Consumers
	for i := range c.Systems + c.Reports {
		e.consumers = append(e.consumers, consumer{below(&from, e.Tables), int(c.Repoint.Draw(&from) / calendar.Day), i < c.CopyBack})
	}
}

// day is the business day that follows a night. Queries come to the new platform as its share of the tables grows.
func (e *Estate) day(night int, switched []int) *note.Day {
	day, moved := &note.Day{}, 0.0
	for _, c := range e.consumers {
		since := switched[e.waveOf(c.table)]
		switch {
		case since >= 0 && night >= since+c.stays:
			day.OnNewNames++
		case !c.copyBack:
			day.OnViews++
		case since >= 0 && !slices.Contains(day.CopiedBack, c.table):
			day.CopiedBack = append(day.CopiedBack, c.table)
			fallthrough
		default:
			day.Old = append(day.Old, c.table)
		}
	}
	for i, w := range e.waves {
		if switched[i] >= 0 {
			moved += float64(w.end-w.first) / float64(e.Tables)
		}
	}
	from := e.random("queries").Split(int64(night))
	for _, kind := range []plan.Queries{e.Cost.Analysts, e.Cost.Pipelines} {
		for range int(moved * float64(kind.Daily)) {
			size := from.LogNormal(kind.MedianTB, kind.P95TB)
			if from.Chance(e.Cost.Runaway) {
				size = e.Cost.RunawayTB
			}
			day.Queries = append(day.Queries, note.Query{Domain: e.drawDomain(&from), Megabytes: int64(min(size, 1e6) * 1e6), Refused: kind.CapTB > 0 && size > kind.CapTB})
		}
	}
	return day
}
