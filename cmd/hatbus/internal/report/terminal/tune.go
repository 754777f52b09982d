package terminal

import (
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/text/words"
)

// maxFront is how much of the front a table shows.
const maxFront = 20

// Tune shows the recommendation, the doubts about it, and the front.
func Tune(to io.Writer, r *tune.Result) error {
	p := newPage(to)
	p.line(report.Good, "%s", r.Sentence)
	p.WriteString("  " + p.paint(report.Strong, "--trigger "+words.Shell(r.Recommended.Flag)) + "\n")
	p.blank()

	parts := report.RecommendedParts(r)
	titles := report.ColumnOf("", false, parts, func(part report.TunedPart) report.Cell { return report.Cell{Text: part.Title} })
	p.table(append([]report.Column{titles}, report.RecommendedColumns(parts)...))
	p.line(report.Faint, "Fitted on %s. Held out: %s.", r.Train, r.Holdout)
	for _, note := range r.Notes {
		p.line(report.Faint, "%s", note)
	}
	for _, warning := range r.Warnings {
		p.blank()
		p.line(report.Wary, "warning: %s", warning)
	}

	p.blank()
	p.line(report.Strong, "What to look for")
	for _, setting := range r.Settings {
		p.line(report.Plain, "  %s: %s", setting.Tool, setting.Look)
	}

	shown := r.Front[:min(len(r.Front), max(maxFront, slices.Index(r.Front, r.Recommended)+1))]
	p.blank()
	p.line(report.Strong, "The front: %s of %s that no other beats on every count, as fitted", words.Number(len(r.Front)), words.Count(r.Tried, "candidate"))
	p.table(report.FrontColumns(r, shown))
	if slices.ContainsFunc(shown, func(c *tune.Candidate) bool { return c.Train.Missing+c.Holdout.Missing > 0 }) {
		p.line(report.Faint, report.MissingDelayNote)
	}
	if len(shown) < len(r.Front) {
		p.line(report.Faint, "The other %s miss more or cost more; --format json lists them all.", words.Number(len(r.Front)-len(shown)))
	}
	return p.flush()
}
