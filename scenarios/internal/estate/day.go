package estate

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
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

// day is the business day that follows a night.
func (e *Estate) day(night int, switched []int) *payload.Day {
	day := &payload.Day{Queries: e.queries(night, switched)}
	for _, c := range e.consumers {
		since := switched[e.waveOf(c.table)]
		switch {
		case since >= 0 && night >= since+c.stays:
			day.OnNewNames++
			day.NewNames = append(day.NewNames, c.table)
		case !c.copyBack:
			day.OnViews++
			day.Views = append(day.Views, c.table)
		default:
			day.Old = append(day.Old, c.table)
			if since >= 0 && !slices.Contains(day.CopiedBack, c.table) {
				day.CopiedBack = append(day.CopiedBack, c.table)
			}
		}
	}

	day.Views = distinct(day.Views)
	day.NewNames = distinct(day.NewNames)
	return day
}

func distinct(tables []int) []int {
	slices.Sort(tables)
	return slices.Compact(tables)
}

// queries come to the new platform as its share of the tables grows.
func (e *Estate) queries(night int, switched []int) (queries []payload.Query) {
	moved := 0.0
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
			queries = append(queries, payload.Query{
				Domain:    e.drawDomain(&from),
				Megabytes: int64(min(size, 1e6) * 1e6),
				Refused:   kind.CapTB > 0 && size > kind.CapTB,
			})
		}
	}
	return queries
}
