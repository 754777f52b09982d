package terminal

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/scenarios"
)

// Compare shows results side by side: their tallies if they differ in when they run, and their rows if they differ
// in what they read.
func Compare(to io.Writer, results []*scenarios.Result) error {
	p := newPrinter(to)
	if len(report.GroupBy(results, calendarAndSeed)) == 1 {
		p.line(report.Strong, calendarAndSeed(results[0]))
		p.blank()
	}

	pipelines, migrations := report.SplitMigrations(results)
	if len(pipelines) > 0 {
		p.pipelines(pipelines)
	}
	if len(pipelines) > 0 && len(migrations) > 0 {
		p.blank()
	}
	if len(migrations) > 0 {
		p.migrations(migrations)
	}
	return p.flush()
}

func calendarAndSeed(r *scenarios.Result) string {
	return fmt.Sprintf("%s, seed %d", report.CalendarText(r), r.Seed)
}

// pipelines compares scenarios that are no migrations.
func (p *printer) pipelines(results []*scenarios.Result) {
	if !differOnlyInIngestion(results) {
		p.table(append(report.NewTable(report.ScenarioColumn(results)), report.TallyTable(results)...))
		p.footnotes(results)
		p.blank()
	}
	p.comparedDeadlines(results)
	if targets := report.TargetTable(results); targets != nil {
		p.table(targets)
		p.blank()
	}

	anyIngestion := slices.ContainsFunc(results, report.IsIngestion)
	for _, r := range results {
		verdict, tone := report.Verdict(r)
		if anyIngestion && report.HasRows(r) {
			checks, _ := report.ChecksVerdict(r)
			verdict += " " + checks
		}
		p.line(report.Strong, report.Label(r))
		p.line(tone, "  "+verdict)
		if r.Tally.Late > 0 {
			p.explanation("  ", report.ExplainDeadline(r, &report.TightestDeadlines(r)[0]))
		}
	}

	for _, r := range results {
		if r.Story == nil {
			p.waiting(r)
		} else {
			p.blank()
			p.story(r)
		}
	}
}

// differOnlyInIngestion reports whether all the results are about ingestion, under the same triggers.
func differOnlyInIngestion(results []*scenarios.Result) bool {
	for _, r := range results {
		if !report.IsIngestion(r) || !slices.Equal(r.Setup.Triggers, results[0].Setup.Triggers) {
			return false
		}
	}
	return true
}
