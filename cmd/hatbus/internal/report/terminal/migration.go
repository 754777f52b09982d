package terminal

import (
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/scenarios"
)

// assumptions lists the figures that the user did not give.
func (p *page) assumptions(r report.Result) {
	figures := r.Setup.Figures
	if len(figures.Given) == 0 {
		p.line(report.Faint, "%s", report.FictionalNote)
		return
	}
	if len(figures.Assumed) == 0 {
		return
	}

	// A line ends between two figures, and not inside one.
	p.line(report.Wary, "Assumed for %s, since they were not given:", report.Label(r))
	line := ""
	for _, figure := range figures.Assumed {
		item := "  " + strings.TrimPrefix(figure.Key, "migration.") + "=" + figure.Value
		if line != "" && len(line+item) > width {
			p.line(report.Plain, "%s", line)
			line = ""
		}
		line += item
	}
	p.line(report.Plain, "%s", line)
}

// migration shows the body of one rehearsal.
func (p *page) migration(r report.Result) {
	for _, q := range r.Migration.Requirements {
		verdict := report.PassCell(q)
		p.line(verdict.Tone, "%s %s: %s", q.ID, verdict.Text, q.Promise)
		p.line(report.Faint, "   %s", q.Evidence)
	}
	p.blank()
	p.table(report.WaveColumns(r.Course, true))
	p.line(report.Faint, "· old platform only   ○ clean dual-run   × a difference   ● switched. Causes count sampled rows.")
	p.line(report.Faint, "%s", report.ModelNote)
	p.blank()
	p.assumptions(r)
}

// migrations sets rehearsals side by side, with the evidence of what fails.
func (p *page) migrations(results []report.Result) {
	p.table(report.RequirementColumns(results))
	p.blank()
	for _, r := range results {
		sentence, t := report.MigrationVerdict(r)
		p.line(report.Strong, "%s", report.Label(r))
		p.line(t, "  %s", sentence)
		for _, q := range r.Migration.Requirements {
			if !q.Passed {
				p.line(report.Plain, "  %s: %s", q.ID, q.Evidence)
			}
		}
	}

	// Scenarios that assume the same, as under several triggers, share one list.
	var listed [][]scenarios.Figure
	for _, r := range results {
		isListed := func(figures []scenarios.Figure) bool { return slices.Equal(figures, r.Setup.Figures.Assumed) }
		if report.MixesFigures(r) && !slices.ContainsFunc(listed, isListed) {
			listed = append(listed, r.Setup.Figures.Assumed)
			p.blank()
			p.assumptions(r)
		}
	}
}
