package html

import (
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// headlineFigures sets the main counts of one result large.
func headlineFigures(r *scenarios.Result) web.Block {
	t := &r.Tally

	figures := []web.Term{countTerm("missing", t.Missing, report.Bad)}
	if t.Unfinished > 0 {
		figures = append(figures, countTerm("unfinished", t.Unfinished, report.Bad))
	}

	if report.HasDeadline(r) {
		figures = append(figures, countTerm("late", t.Late, report.Bad))
	}

	figures = append(figures, countTerm("stale", t.Stale, report.Wary))
	if t.Outdated > 0 {
		figures = append(figures, countTerm("outdated", t.Outdated, report.Wary))
	}
	if t.SkippedTicks > 0 {
		figures = append(figures, countTerm("skipped ticks", t.SkippedTicks, report.Wary))
	}

	figures = append(figures,
		countTerm("runs", t.Runs, report.Plain),
		web.Term{Name: "mean delay", Value: cellWords(report.MeanDelayCell(t, t.DelaySeconds))},
	)
	return web.Figures(figures...)
}

// headlineFacts sums up one result of a comparison in a line.
func headlineFacts(r *scenarios.Result) web.Block {
	t := &r.Tally

	var facts []web.Words
	addCount := func(name string, count int64) {
		if count > 0 {
			facts = append(facts, toned(words.Number(count)+" "+name, report.AlarmTone(name)))
		}
	}
	addCount("missing", t.Missing)
	addCount("unfinished", t.Unfinished)
	addCount("late", t.Late)
	addCount("stale", t.Stale)
	addCount("outdated", t.Outdated)
	if t.SkippedTicks > 0 {
		facts = append(facts, web.Wary.Words(words.Count(t.SkippedTicks, "tick")+" skipped"))
	}

	// The rows of a missing period are no further news, unless the scenario is about rows.
	damaged := report.DamagedRows(r)
	if damaged > 0 && (report.IsIngestion(r) || t.Missing == 0) {
		facts = append(facts, web.Bad.Words(words.Count(damaged, "row")+" damaged"))
	}
	if len(facts) == 0 {
		facts = append(facts, web.Good.Words("nothing missing"))
	}

	facts = append(facts,
		web.Faint.Words(words.Count(t.Runs, "run")),
		web.Faint.Words("mean delay "+report.MeanDelayCell(t, t.DelaySeconds).Text),
	)
	return web.Facts(facts...)
}

func countsSection(results []*scenarios.Result) web.Block {
	// The mean delay says more than the total, and is marked where missing periods flatter it.
	counts := report.TallyTable(results).Without("delay_seconds")
	names := report.NewTable(report.ScenarioColumn(results))
	body := []web.Block{fullTable("The counts", append(names, counts...))}

	for _, r := range results {
		if len(r.Sources) > 0 {
			body = append(body, sourcesTable(r))
		}
	}

	body = append(body, missingDelayText(results), countsGlossary())
	return web.Section("The counts", "", body...)
}

func sourcesTable(r *scenarios.Result) web.Block {
	delays := report.DelayColumn("mean delay")
	for _, source := range r.Sources {
		tally := sink.Tally{Periods: r.Tally.Periods, Completeness: source.Completeness}
		delays.Add(report.MeanDelayCell(&tally, source.DelaySeconds))
	}
	table := append(report.SourceTable(r.Sources).Without("delay_seconds"), delays)

	title := "The sources of " + report.Label(r)
	return web.Stack(web.Heading(title), longTable(title, shownRows, table))
}

func countsGlossary() web.Block {
	return web.Folded("What the counts mean", web.Terms(
		plainTerm("empty, partial", "runs that read their period and saw nothing, or only part of its load"),
		plainTerm("duplicate", "periods that ran more than once"),
		plainTerm("redundant", "runs that saw nothing that the run before had not seen"),
		plainTerm("missing", "periods whose load is not wholly in the sink at the end"),
		plainTerm("stale", "periods that are whole, but hold an old version of a chunk"),
		plainTerm("absent", "periods for which nothing ever arrived"),
		plainTerm("delay", "the time from being due until the whole load was committed; "+
			"to finish goes on until the last task is done"),
		plainTerm("delay in periods", "the later due times that had come by then, summed over the periods"),
		plainTerm("failed, blocked", "tasks that used up their retries, or waited for one that never finished"),
		plainTerm("unfinished", "periods that ran, but have a task that never finished"),
		plainTerm("looks", "times that a poll, a sweep or a sensor looked at a period"),
		plainTerm("late", "periods in which a task had not finished on the whole load by its deadline"),
		plainTerm("outdated", "periods that were left with a task that is built on an old input"),
		plainTerm("skipped ticks", "ticks that a schedule missed, and did not catch up on"),
		plainTerm("peak runs", "the most runs that were active at once"),
	))
}
