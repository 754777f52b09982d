package terminal

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/scenarios"
)

var monthMarks = map[string]string{
	rehearsal.InLegacy: "·",
	rehearsal.Clean:    "○",
	rehearsal.Differed: "×",
	rehearsal.InNew:    "●",
}

const monthLegend = "· old platform only   ○ clean dual-run   × a difference   ● switched. Causes count sampled rows."

// migration shows the body of one rehearsal.
func (p *printer) migration(r *scenarios.Result) {
	for _, requirement := range r.Migration.Requirements {
		outcome := report.RequirementCell(requirement)
		p.linef(outcome.Tone, "%s %s: %s", requirement.ID, outcome.Text, requirement.Promise)
		p.line(report.Faint, "   "+requirement.Evidence)
	}
	p.blank()

	waves := append(report.WaveTable(r.Course), monthsColumn(r.Course))
	p.table(append(waves, report.WaveCounts(r.Course)...))
	p.line(report.Faint, monthLegend)
	p.line(report.Faint, report.ModelNote)
	p.blank()

	p.assumptions(r)
	if r.Story != nil {
		p.blank()
		p.story(r)
	}
}

// monthsColumn has a mark for each month of each wave.
func monthsColumn(course *rehearsal.Course) report.Column {
	column := report.TextColumn("months")
	for _, wave := range course.Waves {
		var marks strings.Builder
		for _, state := range wave.Months {
			marks.WriteString(monthMarks[state])
		}
		column.Add(report.Plain.Cell(marks.String()))
	}
	return column
}

// assumptions lists the figures that the user did not give.
func (p *printer) assumptions(r *scenarios.Result) {
	figures := r.Setup.Figures
	if len(figures.Given) == 0 {
		p.line(report.Faint, report.FictionalNote)
		return
	}
	if len(figures.Assumed) == 0 {
		return
	}

	p.linef(report.Wary, "Assumed for %s, since they were not given:", report.Label(r))

	// A line ends between two figures, and not inside one.
	line := ""
	for _, figure := range figures.Assumed {
		item := "  " + strings.TrimPrefix(figure.Key, "migration.") + "=" + figure.Value
		if line != "" && len(line+item) > wrapWidth {
			p.line(report.Plain, line)
			line = ""
		}
		line += item
	}
	p.line(report.Plain, line)
}

// migrations sets rehearsals side by side, with the evidence of what fails.
func (p *printer) migrations(results []*scenarios.Result) {
	p.table(report.RequirementTable(results))
	p.blank()

	for _, r := range results {
		verdict, tone := report.Verdict(r)
		p.line(report.Strong, report.Label(r))
		p.line(tone, "  "+verdict)
		for _, requirement := range r.Migration.Requirements {
			if !requirement.Passed {
				p.linef(report.Plain, "  %s: %s", requirement.ID, requirement.Evidence)
			}
		}
	}

	// Scenarios that assume the same, as under several triggers, share one list.
	assumed := func(r *scenarios.Result) string { return fmt.Sprint(r.Setup.Figures.Assumed) }
	for _, group := range report.GroupBy(report.Filter(results, report.MixesFigures), assumed) {
		p.blank()
		p.assumptions(group[0])
	}
}
