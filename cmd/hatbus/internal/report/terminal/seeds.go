package terminal

import (
	"io"
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
)

// Seeds shows each scenario's spread.
func Seeds(to io.Writer, all []*seeds.Summary) error {
	p := newPage(to)
	p.line(report.Strong, "%s", report.SeedsSubject(all))
	p.blank()
	p.line(report.Plain, "%s", report.SeedsVerdict(all))
	p.blank()
	migrations := report.SweptMigrations(all)
	if len(migrations) > 0 {
		p.table(report.HeldColumns(migrations))
		p.blank()
	}
	if pipelines := report.SweptPipelines(all); len(pipelines) > 0 {
		p.table(completeColumns(pipelines))
		p.blank()
		p.table(report.SpreadColumns(pipelines))
		p.footnotes(report.WorstResults(pipelines))
		p.blank()
	}
	p.line(report.Strong, "To replay the worst seed of each over the bus:")
	for _, s := range all {
		p.WriteString("  " + p.paint(report.Plain, s.Replay) + "\n")
	}
	return p.flush()
}

func completeColumns(all []*seeds.Summary) []report.Column {
	return []report.Column{
		report.ColumnOf("scenario", false, all, func(s *seeds.Summary) report.Cell { return report.Cell{report.Label(s.Worst), report.Strong} }),
		report.ColumnOf("seeds with nothing missing", true, all, func(s *seeds.Summary) report.Cell {
			if s.Complete == s.Seeds {
				return report.Cell{"100%", report.Good}
			}
			return report.Cell{report.Percent(s.CompleteShare()), report.Bad}
		}),
		report.ColumnOf("95% sure of", true, all, func(s *seeds.Summary) report.Cell {
			low, high := s.CompleteBounds()
			return report.Cell{Text: report.Percent(low) + " to " + report.Percent(high)}
		}),
		report.ColumnOf("worst seed", true, all, func(s *seeds.Summary) report.Cell { return report.Cell{Text: strconv.FormatInt(s.WorstSeed, 10)} }),
	}
}
