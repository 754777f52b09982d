package terminal

import (
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/scenarios"
)

// Compare shows results side by side: their tallies if they differ in when they run, and their rows if in what they take.
func Compare(to io.Writer, results []*scenarios.Result) error {
	p := newPage(to)
	first := results[0]
	if !slices.ContainsFunc(results, func(r report.Result) bool { return report.Span(r) != report.Span(first) || r.Seed != first.Seed }) {
		p.line(report.Strong, "%s, seed %d", report.Span(first), first.Seed)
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

// pipelines compares scenarios that are no migrations.
func (p *page) pipelines(results []report.Result) {
	first := results[0]
	ingestion := slices.ContainsFunc(results, report.IsIngestion)
	timing := !ingestion || slices.ContainsFunc(results, func(r report.Result) bool {
		return !report.IsIngestion(r) || !slices.Equal(r.Setup.Triggers, first.Setup.Triggers)
	})
	if timing {
		p.table(append([]report.Column{report.Names(results)}, report.TallyColumns(results)...))
		p.footnotes(results)
		p.blank()
	}
	if columns := report.TargetColumns(results); columns != nil {
		p.table(columns)
		p.blank()
	}
	for _, r := range results {
		sentence, t := report.Verdict(r)
		if ingestion && r.Rows != nil {
			check, _ := report.CheckVerdict(r)
			sentence += " " + check
		}
		p.line(report.Strong, "%s", report.Label(r))
		p.line(t, "  %s", sentence)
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
