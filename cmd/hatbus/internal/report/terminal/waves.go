package terminal

import (
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/migration/waves"
	"github.com/hatbus/hatbus/internal/text/words"
)

// shownNames is how many names of a list are shown.
const shownNames = 10

// Waves shows a survey of SSIS packages.
func Waves(to io.Writer, r *waves.Result) error {
	p := newPrinter(to)
	p.line(report.Strong, report.WavesVerdict(r))

	moving := report.MovingPackages(r)
	if len(moving) > 0 {
		p.blank()
		p.table(movingTable(moving))
	}
	if staying := report.StayingPackages(r); len(staying) > 0 {
		p.blank()
		p.table(stayingTable(staying))
	}

	p.packageLines(report.Plain, "Calls.", moving, func(pkg *waves.Package) string {
		return report.FirstNames(pkg.Calls, shownNames)
	})
	p.cycles(r.Cycles)

	p.packageLines(report.Wary, "In doubt. "+report.DoubtNote, report.DoubtedPackages(r),
		func(pkg *waves.Package) string { return pkg.Why })
	p.noteWithNames(report.HidingNote, r.Hiding)
	p.noteWithNames(report.UnwrittenNote, r.Unwritten)

	p.packageLines(report.Wary, "Unknown. "+report.UnknownNote, report.OpaquePackages(r),
		func(pkg *waves.Package) string { return report.FirstNames(pkg.Unknown, 2) })
	p.notChecked(r)

	p.blank()
	p.line(report.Faint, "--report and --format json have the full lists.")
	return p.flush()
}

func movingTable(packages []*waves.Package) report.Table {
	table := report.NewTable(
		report.TextColumn("package"),
		report.FigureColumn("wave"),
		report.FigureColumn("unknown"),
		report.TextColumn("writes"),
		report.TextColumn("reads"),
	)
	for _, pkg := range packages {
		var unknown report.Cell
		if report.IsOpaque(pkg) {
			unknown = report.Wary.Cell(words.Number(len(pkg.Unknown)))
		}

		table.AddRow(
			report.Strong.Cell(pkg.Path),
			report.NumberCell(pkg.Wave),
			unknown,
			report.Plain.Cell(report.FirstNames(pkg.Writes, 1)),
			report.Plain.Cell(report.FirstNames(pkg.Reads, 1)),
		)
	}
	return table
}

func stayingTable(packages []*waves.Package) report.Table {
	table := report.NewTable(report.TextColumn("package"), report.TextColumn("status"), report.TextColumn("why"))
	for _, pkg := range packages {
		table.AddRow(report.Strong.Cell(pkg.Path), report.Plain.Cell(string(pkg.Status)), report.Plain.Cell(pkg.Why))
	}
	return table
}

// packageLines writes a heading, and a line for each package whose description is not empty.
func (p *printer) packageLines(
	tone report.Tone, heading string, packages []*waves.Package, describe func(*waves.Package) string,
) {
	described := report.Filter(packages, func(pkg *waves.Package) bool { return describe(pkg) != "" })
	if len(described) == 0 {
		return
	}

	p.blank()
	p.line(tone, heading)
	for _, pkg := range described {
		p.linef(report.Plain, "  %s: %s", pkg.Path, describe(pkg))
	}
}

func (p *printer) cycles(cycles []waves.Cycle) {
	for i, cycle := range cycles {
		p.blank()
		p.line(report.Wary, report.CycleSentence(i+1, cycle))
		p.line(report.Plain, "  packages: "+report.FirstNames(cycle.Packages, shownNames))
		if len(cycle.Tables) > 0 {
			p.line(report.Plain, "  tables: "+report.FirstNames(cycle.Tables, shownNames))
		}
	}
}

func (p *printer) noteWithNames(note string, names []string) {
	if len(names) > 0 {
		p.line(report.Plain, note)
		p.line(report.Plain, "  "+report.FirstNames(names, shownNames))
	}
}

func (p *printer) notChecked(r *waves.Result) {
	if len(r.NotChecked) == 0 {
		return
	}

	p.blank()
	p.line(report.Wary, "Not checked.")
	for _, gap := range r.NotChecked {
		p.line(report.Plain, "  "+gap.What)
		if len(gap.Names) > 0 {
			p.line(report.Faint, "    "+report.FirstNames(gap.Names, shownNames))
		}
	}
}
