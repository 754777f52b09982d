package html

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// rowsSection shows what the target holds and what the checks made of it, for the results that have rows.
func rowsSection(title string, results []*scenarios.Result) web.Block {
	targets := report.TargetTable(results)
	if targets == nil {
		return web.Block{}
	}

	outcomes := targets[len(targets)-1].Cells
	for i := range outcomes {
		outcomes[i].Text = checksInWords(outcomes[i].Text)
	}

	var checks []web.Block
	for _, r := range report.Filter(results, report.HasRows) {
		checks = append(checks, when(len(results) > 1, web.Heading(report.Label(r))))
		checks = append(checks, checkBlocks(r)...)
	}
	details := web.Stack(checks...)
	if len(results) > 1 {
		details = web.Folded("The checks of each", checks...)
	}

	const lead = "What the target holds in the end, against the source's final rows."
	return web.Section(title, lead, fullTable("The rows", targets), details, rowsGlossary())
}

// checksInWords writes the names of checks as words, in a text that holds no name of the user's.
func checksInWords(text string) string {
	return strings.ReplaceAll(text, "_", " ")
}

func checkBlocks(r *scenarios.Result) []web.Block {
	reported := report.PresentationTable(r)
	for i := range reported {
		reported[i].Heading = partName(r, reported[i].Heading)
	}

	verdict, tone := report.ChecksVerdict(r)
	return []web.Block{
		web.Text(webTones[tone], checksInWords(verdict)),
		web.Grid(fullTable("The checks", checksTable(r.Checks)), fullTable("What was reported", reported)),
	}
}

func checksTable(checks []sink.Check) report.Table {
	table := report.NewTable(
		report.TextColumn("check"),
		report.FigureColumn("stage"),
		report.FigureColumn("value"),
		report.FigureColumn("limit"),
		report.FigureColumn("result"),
	)
	for _, check := range checks {
		outcome := report.Bad.Cell("fail")
		if check.Passed {
			outcome = report.Good.Cell("pass")
		}

		table.AddRow(
			report.Plain.Cell(checksInWords(check.Name)),
			report.Plain.Cell(fmt.Sprint(check.Stage)),
			report.Plain.Cell(fmt.Sprint(check.Value)),
			report.Plain.Cell(fmt.Sprint(check.Limit)),
			outcome,
		)
	}
	return table
}

func rowsGlossary() web.Block {
	return web.Folded("What the columns mean", web.Terms(
		plainTerm("moved", "rows that the reading task brought, over all its runs"),
		plainTerm("target", "rows that the target holds in the end"),
		plainTerm("missing, wrong", "keys that the target lacks, or for which it has other values"),
		plainTerm("extra", "rows beyond one for each key of the source"),
		plainTerm("rekeyed", "keys whose surrogate key changed at least once"),
		plainTerm("consumption", "rows that the task of that name wrote"),
	))
}
