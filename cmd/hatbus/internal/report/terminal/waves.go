package terminal

import (
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

// few lists the first of some names.
func few(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + words.Number(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}

func packageColumn(all []report.Surveyed) report.Column {
	return report.ColumnOf("package", false, all, func(p report.Surveyed) report.Cell { return report.Cell{Text: p.Path, Tone: report.Strong} })
}

func whyColumn(all []report.Surveyed) report.Column {
	return report.ColumnOf("why", false, all, func(p report.Surveyed) report.Cell { return report.Cell{Text: p.Why} })
}

func movingColumns(all []report.Surveyed) []report.Column {
	return []report.Column{
		packageColumn(all),
		report.ColumnOf("wave", true, all, func(p report.Surveyed) report.Cell { return report.Cell{Text: words.Number(p.Wave)} }),
		report.ColumnOf("unknown", true, all, func(p report.Surveyed) report.Cell {
			if len(p.Unknown) == 0 {
				return report.Cell{}
			}
			return report.Cell{Text: words.Number(len(p.Unknown)), Tone: report.Wary}
		}),
		report.ColumnOf("writes", false, all, func(p report.Surveyed) report.Cell { return report.Cell{Text: few(p.Writes, 1)} }),
		report.ColumnOf("reads", false, all, func(p report.Surveyed) report.Cell { return report.Cell{Text: few(p.Reads, 1)} }),
	}
}

func stayingColumns(all []report.Surveyed) []report.Column {
	return []report.Column{
		packageColumn(all),
		report.ColumnOf("status", false, all, func(p report.Surveyed) report.Cell { return report.Cell{Text: string(p.Status)} }),
		whyColumn(all),
	}
}

// mostNames is how many names of a list a terminal shows.
const mostNames = 10

// Waves shows a survey.
func Waves(to io.Writer, r *waves.Result) error {
	p := newPage(to)
	p.line(report.Strong, "%s", report.WavesVerdict(r))
	if all := report.Moving(r); len(all) > 0 {
		p.blank()
		p.table(movingColumns(all))
	}
	if all := report.Staying(r); len(all) > 0 {
		p.blank()
		p.table(stayingColumns(all))
	}

	p.packageLines(report.Plain, "Calls.", report.Moving(r), func(found report.Surveyed) string { return few(found.Calls, mostNames) })
	for i, cycle := range r.Cycles {
		p.blank()
		p.line(report.Wary, "%s", report.CycleSentence(i+1, cycle))
		p.names("packages:", cycle.Packages)
		p.names("tables:", cycle.Tables)
	}

	p.packageLines(report.Wary, "In doubt. "+report.DoubtNote, report.InDoubt(r), func(found report.Surveyed) string { return found.Why })
	p.noteWithNames(report.HidingNote, r.Hiding)
	p.noteWithNames(report.UnwrittenNote, r.Unwritten)
	p.packageLines(report.Wary, "Unknown. "+report.UnknownNote, report.Opaque(r), func(found report.Surveyed) string { return few(found.Unknown, 2) })

	if len(r.NotChecked) > 0 {
		p.blank()
		p.line(report.Wary, "Not checked.")
	}
	for _, gap := range r.NotChecked {
		p.line(report.Plain, "  %s", gap.What)
		if len(gap.Names) > 0 {
			p.line(report.Faint, "    %s", few(gap.Names, mostNames))
		}
	}

	p.blank()
	p.line(report.Faint, "--report and --format json have every list whole.")
	return p.flush()
}

// packageLines writes a heading, and a line for each package of which there is something to say.
func (p *page) packageLines(t report.Tone, heading string, all []report.Surveyed, say func(report.Surveyed) string) {
	all = slices.DeleteFunc(slices.Clone(all), func(found report.Surveyed) bool { return say(found) == "" })
	if len(all) == 0 {
		return
	}

	p.blank()
	p.line(t, "%s", heading)
	for _, found := range all {
		p.line(report.Plain, "  %s: %s", found.Path, say(found))
	}
}

func (p *page) names(label string, names []string) {
	if len(names) > 0 {
		p.line(report.Plain, "  %s %s", label, few(names, mostNames))
	}
}

func (p *page) noteWithNames(note string, names []string) {
	if len(names) > 0 {
		p.line(report.Plain, "%s", note)
		p.line(report.Plain, "  %s", few(names, mostNames))
	}
}
