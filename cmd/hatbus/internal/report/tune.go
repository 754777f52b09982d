package report

import (
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// TriggerFlag returns the flag that runs the recommended trigger.
func TriggerFlag(r *tune.Result) string {
	return TriggerFlagFor(r.For, r.Recommended.Flag)
}

// TriggerFlagFor returns the flags that rehearse some triggers under a tool's rules.
func TriggerFlagFor(tool plan.Like, triggers string) string {
	flag := "--trigger " + words.Shell(triggers)
	if tool != plan.Hatbus {
		flag += " --set like=" + string(tool)
	}
	return flag
}

// SnippetTitle heads the code for a tool.
func SnippetTitle(r *tune.Result) string {
	return "To paste into " + tune.ToolName(r.For)
}

// ServeHint says how to run a trigger of hatbus's own, which no other scheduler need have.
const ServeHint = `"hatbus serve" runs this trigger as it was rehearsed, ` +
	"from a scenario file in which each task has a command."

// ForHint tells a reader of the general settings how to get exact ones.
const ForHint = "These are pointers, and were not rehearsed. With --for airflow, dagster, prefect or cron, " +
	"tune tries only what that tool can do, and prints the code."

// OwnTable sets the recommendation beside hatbus's own trigger, on each part.
func OwnTable(r *tune.Result) Table {
	names := TextColumn("")
	for _, part := range []string{"fitted", "held out"} {
		names.Add(Plain.Cell(tune.ToolName(r.For) + ", " + part))
		names.Add(Plain.Cell("hatbus, " + part))
	}

	return append(NewTable(names), objectiveTable(r, []summedTally{
		{tally: &r.Recommended.Train, seeds: r.TrainSeeds},
		{tally: &r.Own.Recommended.Train, seeds: r.TrainSeeds},
		{tally: &r.Recommended.Holdout, seeds: r.HoldoutSeeds},
		{tally: &r.Own.Recommended.Holdout, seeds: r.HoldoutSeeds},
	})...)
}

// RecommendedTable shows how the recommendation did: on the fitted part in its first row, and on the held-out part
// in its second. Beside the mean delay it has those that a few late periods cannot move.
func RecommendedTable(r *tune.Result) Table {
	fitted := &r.Recommended.Train
	heldOut := &r.Recommended.Holdout

	var table Table
	if fitted.Absent > 0 || heldOut.Absent > 0 {
		absent := FigureColumn("absent")
		absent.Add(perSeedCell("absent", fitted.Absent, r.TrainSeeds))
		absent.Add(perSeedCell("absent", heldOut.Absent, r.HoldoutSeeds))
		table = append(table, absent)
	}

	objectives := objectiveTable(r, []summedTally{
		{tally: fitted, seeds: r.TrainSeeds},
		{tally: heldOut, seeds: r.HoldoutSeeds},
	})

	delays := NewTable(DelayColumn("median delay"), DelayColumn("p95 delay"))
	addDelays := func(delay tune.Delay, anyMissing bool) {
		delays.AddRow(delayCell(delay.Median.Rough(), anyMissing), delayCell(delay.P95.Rough(), anyMissing))
	}
	addDelays(r.TrainDelay, fitted.Missing > 0)
	addDelays(r.HoldoutDelay, heldOut.Missing > 0)

	return slices.Concat(table, objectives, delays)
}

// FrontTable shows how some candidates did on the fitted part, and what they missed on the held-out part.
func FrontTable(r *tune.Result, candidates []*tune.Candidate) Table {
	var fitted []summedTally
	heldOutMissing := FigureColumn("held-out missing")
	for _, c := range candidates {
		fitted = append(fitted, summedTally{tally: &c.Train, seeds: r.TrainSeeds})
		heldOutMissing.Add(perSeedCell("missing", c.Holdout.Missing, r.HoldoutSeeds))
	}
	return append(objectiveTable(r, fitted), heldOutMissing)
}

// TriggerColumn names the rows of FrontTable.
func TriggerColumn(r *tune.Result, candidates []*tune.Candidate) Column {
	column := TextColumn("trigger")
	for _, c := range candidates {
		if c == r.Recommended {
			column.Add(Good.Cell(c.Flag + "  ← recommended"))
		} else {
			column.Add(Plain.Cell(c.Flag))
		}
	}
	return column
}

// ShownOfFront returns how many candidates of the front to show: as many as usual, or more to reach the recommended.
func ShownOfFront(r *tune.Result, usual int) int {
	return max(usual, slices.Index(r.Front, r.Recommended)+1)
}

// summedTally is the sum of the tallies of some seeds.
type summedTally struct {
	tally *sink.Tally
	seeds int
}

// objectiveTable shows the counts that candidates are judged by, and their partial runs.
func objectiveTable(r *tune.Result, rows []summedTally) Table {
	table := NewTable(
		FigureColumn("missing"),
		FigureColumn("unfinished"),
		FigureColumn("stale"),
		FigureColumn("late"),
		FigureColumn("runs"),
		FigureColumn("partial"),
		FigureColumn("peak"),
		FigureColumn("looks"),
		DelayColumn("mean delay"),
	)

	anyUnfinished := false
	for _, row := range rows {
		t := row.tally
		table.AddRow(
			perSeedCell("missing", t.Missing, row.seeds),
			perSeedCell("unfinished", t.Unfinished, row.seeds),
			perSeedCell("stale", t.Stale, row.seeds),
			perSeedCell("late", t.Late, row.seeds),
			perSeedCell("runs", t.Runs, row.seeds),
			perSeedCell("partial", t.Partial, row.seeds),
			perSeedCell("peak_runs", t.PeakRuns, row.seeds),
			perSeedCell("looks", t.Looks, row.seeds),
			MeanDelayCell(t, t.DelaySeconds),
		)
		anyUnfinished = anyUnfinished || t.Unfinished > 0
	}

	if !anyUnfinished {
		table = table.Without("unfinished")
	}
	if !r.HasDeadlines {
		table = table.Without("late")
	}
	if !r.IsStrict {
		table = table.Without("peak")
	}
	return table
}

// perSeedCell shows a sum over seeds as the count for one history.
func perSeedCell(name string, sum int64, seeds int) Cell {
	return AlarmTone(name).UnlessZero(sum).Cell(tune.PerSeed(sum, seeds))
}
