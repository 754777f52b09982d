package estate

import (
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// consumer is a report or a system that reads one table.
type consumer struct {
	table int
	// nightsToRepoint is how long after the table's switch it goes on using the old name.
	nightsToRepoint int
	// needsCopyBack is set if it can read only the old database, and not a view.
	needsCopyBack bool
}

func (e *Estate) drawConsumers(from random.Stream) {
	c := &e.Consumers
	for i := range c.Systems + c.Reports {
		e.consumers = append(e.consumers, consumer{
			table:           drawIndex(&from, e.Tables),
			nightsToRepoint: int(c.Repoint.Draw(&from) / calendar.Day),
			needsCopyBack:   i < c.CopyBack,
		})
	}
}

// day returns what the consumers read on the day after a night. switched has each wave's first night, or -1.
func (e *Estate) day(night int, switched []int) *payload.Day {
	day := &payload.Day{Queries: e.queries(night, switched)}
	for _, c := range e.consumers {
		since := switched[e.waveOf(c.table)]
		switch {
		case since >= 0 && night >= since+c.nightsToRepoint:
			day.OnNewNames++
			day.NewNames = append(day.NewNames, c.table)
		case !c.needsCopyBack:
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

// queries draws a day's queries on the new platform. Their number grows with the share of the tables that it owns.
func (e *Estate) queries(night int, switched []int) (queries []payload.Query) {
	moved := 0.0
	for i, w := range e.waves {
		if switched[i] >= 0 {
			moved += float64(w.size()) / float64(e.Tables)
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
