package report

import (
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

// TunedPart is how a candidate did on the fitted or on the held-out part.
type TunedPart struct {
	// tally is the sum over so many seeds.
	Tally *sink.Tally
	seeds int
	// The rest is given for the recommendation.
	Title, Periods string
	delay          tune.Delay
}

// RecommendedParts returns the fitted part and the held-out one.
func RecommendedParts(r *tune.Result) []TunedPart {
	return []TunedPart{
		{Title: "fitted", Periods: r.Train, Tally: &r.Recommended.Train, seeds: r.TrainSeeds, delay: r.TrainDelay},
		{Title: "held out", Periods: r.Holdout, Tally: &r.Recommended.Holdout, seeds: r.HoldoutSeeds, delay: r.HoldoutDelay},
	}
}

// RecommendedColumns adds to the counts the delays that a few late periods cannot move.
func RecommendedColumns(parts []TunedPart) []Column {
	delay := func(heading string, value func(tune.Delay) calendar.Span) Column {
		return ColumnOf(heading, true, parts, func(part TunedPart) Cell {
			text := value(part.delay).Rough().String()
			if part.Tally.Missing > 0 {
				return Cell{Text: text + "*", Tone: Bad}
			}
			return Cell{Text: text + " "}
		})
	}

	var columns []Column
	if slices.ContainsFunc(parts, func(part TunedPart) bool { return part.Tally.Absent > 0 }) {
		columns = append(columns, countColumn("absent", parts, func(t *sink.Tally) int64 { return t.Absent }))
	}
	return slices.Concat(columns, objectiveColumns(parts), []Column{
		delay("median delay ", func(d tune.Delay) calendar.Span { return d.Median }),
		delay("p95 delay ", func(d tune.Delay) calendar.Span { return d.P95 }),
	})
}

// FrontColumns ends with the column of the triggers.
func FrontColumns(r *tune.Result, shown []*tune.Candidate) []Column {
	fitted := make([]TunedPart, len(shown))
	for i, c := range shown {
		fitted[i] = TunedPart{Tally: &c.Train, seeds: r.TrainSeeds}
	}

	return append(objectiveColumns(fitted),
		ColumnOf("held-out missing", true, shown, func(c *tune.Candidate) Cell {
			return perSeedCell("missing", c.Holdout.Missing, r.HoldoutSeeds)
		}),
		ColumnOf("trigger", false, shown, func(c *tune.Candidate) Cell {
			if c == r.Recommended {
				return Cell{Text: c.Flag + "  ← recommended", Tone: Good}
			}
			return Cell{Text: c.Flag}
		}))
}

// objectiveColumns shows the counts that candidates are judged by, and their partial runs.
func objectiveColumns(parts []TunedPart) []Column {
	columns := []Column{countColumn("missing", parts, func(t *sink.Tally) int64 { return t.Missing })}
	if slices.ContainsFunc(parts, func(part TunedPart) bool { return part.Tally.Unfinished > 0 }) {
		columns = append(columns, countColumn("unfinished", parts, func(t *sink.Tally) int64 { return t.Unfinished }))
	}

	return append(columns,
		countColumn("stale", parts, func(t *sink.Tally) int64 { return t.Stale }),
		countColumn("runs", parts, func(t *sink.Tally) int64 { return t.Runs }),
		countColumn("partial", parts, func(t *sink.Tally) int64 { return t.Partial }),
		countColumn("looks", parts, func(t *sink.Tally) int64 { return t.Looks }),
		ColumnOf("mean delay ", true, parts, func(part TunedPart) Cell { return DelayCell(part.Tally, part.Tally.DelaySeconds) }))
}

func countColumn(name string, parts []TunedPart, value func(*sink.Tally) int64) Column {
	return ColumnOf(name, true, parts, func(part TunedPart) Cell { return perSeedCell(name, value(part.Tally), part.seeds) })
}

// perSeedCell shows a sum over seeds as the count for one history.
func perSeedCell(name string, sum int64, seeds int) Cell {
	return Cell{Text: tune.PerSeed(sum, seeds), Tone: Figure(name, sum).Tone}
}
