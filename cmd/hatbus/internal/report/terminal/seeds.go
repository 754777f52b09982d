package terminal

import (
	"io"
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
)

// Seeds shows how each scenario did over many seeds.
func Seeds(to io.Writer, summaries []*seeds.Summary) error {
	p := newPrinter(to)
	p.line(report.Strong, report.SeedsSubject(summaries))
	p.blank()
	p.line(report.Plain, report.SeedsVerdict(summaries))
	p.blank()

	pipelines, migrations := report.SplitSummaries(summaries)
	if len(migrations) > 0 {
		p.table(report.HeldTable(migrations))
		p.blank()
	}
	if len(pipelines) > 0 {
		p.table(completeTable(pipelines))
		p.blank()
	}

	p.changes(report.Changes(summaries))
	if len(pipelines) > 0 {
		p.table(spreadTable(pipelines))
		p.footnotes(report.WorstResults(pipelines))
		p.blank()
	}

	p.line(report.Strong, "To replay the worst seed of each over the bus:")
	for _, s := range summaries {
		p.verbatim(report.Plain, s.Replay)
	}
	return p.flush()
}

// completeTable gives the share of seeds under which each scenario misses nothing.
func completeTable(summaries []*seeds.Summary) report.Table {
	table := report.NewTable(
		report.TextColumn("scenario"),
		report.FigureColumn("seeds with nothing missing"),
		report.FigureColumn("95% interval"),
		report.FigureColumn("worst seed"),
	)
	for _, s := range summaries {
		table.AddRow(
			report.Strong.Cell(report.Label(s.Worst)),
			report.ShareCell(s.CompleteShare()),
			report.Plain.Cell(report.IntervalText(s)),
			report.Plain.Cell(strconv.FormatInt(s.WorstSeed, 10)),
		)
	}

	if report.AnyDeadline(summaries) {
		late := report.FigureColumn("periods late")
		for _, s := range summaries {
			late.Add(report.LateShareCell(s))
		}
		table = slices.Insert(table, len(table)-1, late)
	}
	return table
}

// changes says how each scenario differs from the first.
func (p *printer) changes(changes []report.Change) {
	anyTable := false
	for i, change := range changes {
		verdict, tone := change.Verdict()
		p.line(tone, verdict)
		if table := change.Table(); table != nil {
			p.table(table)
			anyTable = true
		}

		for _, caution := range change.Cautions() {
			p.line(report.Wary, caution)
		}
		if anyTable && i == len(changes)-1 {
			p.line(report.Faint, report.ChangeNote)
		}
		p.blank()
	}
}

// spreadTable names each scenario on the first of its rows.
func spreadTable(summaries []*seeds.Summary) report.Table {
	names := report.NewTable(report.TextColumn("scenario"), report.TextColumn(""))
	for _, s := range summaries {
		scenario := report.Strong.Cell(report.Label(s.Worst))
		for _, statistic := range report.SpreadStatistics {
			names.AddRow(scenario, report.Faint.Cell(statistic))
			scenario = report.Cell{}
		}
	}
	return append(names, report.SpreadTable(summaries)...)
}
