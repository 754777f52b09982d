package terminal

import (
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Tune shows the recommendation, the doubts about it, and the front.
func Tune(to io.Writer, r *tune.Result) error {
	p := newPrinter(to)
	p.line(report.Good, r.Sentence)
	p.verbatim(report.Strong, report.TriggerFlag(r))
	p.blank()

	parts := report.TextColumn("")
	parts.Add(report.Plain.Cell("fitted"))
	parts.Add(report.Plain.Cell("held out"))
	p.table(append(report.NewTable(parts), report.RecommendedTable(r)...))
	p.linef(report.Faint, "Fitted on %s. Held out: %s.", r.Train, r.Holdout)

	for _, note := range r.Notes {
		p.line(report.Faint, note)
	}
	for _, warning := range r.Warnings {
		p.blank()
		p.line(report.Wary, "warning: "+warning)
	}

	p.blank()
	if r.Own == nil {
		p.settings(r)
	} else {
		p.own(r)
	}

	p.blank()
	p.front(r)
	if r.Snippet != "" {
		p.blank()
		p.snippet(r)
	}
	return p.flush()
}

func (p *printer) settings(r *tune.Result) {
	p.line(report.Plain, report.ServeHint)
	p.blank()
	p.line(report.Strong, "What to look for in another scheduler")
	for _, setting := range r.Settings {
		p.linef(report.Plain, "  %s: %s", setting.Tool, setting.Look)
	}
	p.line(report.Faint, report.ForHint)
}

func (p *printer) own(r *tune.Result) {
	p.line(report.Strong, r.Own.Sentence)
	if r.Own.IsBetter {
		p.verbatim(report.Plain, report.TriggerFlag(r.Own.Result))
		p.table(report.OwnTable(r))
		p.line(report.Plain, report.ServeHint)
	}
}

// snippet comes last and is not indented, so that it can be copied as it stands.
func (p *printer) snippet(r *tune.Result) {
	p.linef(report.Strong, "%s: %s", report.SnippetTitle(r), r.Settings[0].Look)
	p.blank()
	for line := range strings.Lines(r.Snippet) {
		p.painted(p.paint(report.Plain, strings.TrimSuffix(line, "\n")))
	}
}

func (p *printer) front(r *tune.Result) {
	const usuallyShown = 20

	p.linef(report.Strong, "The front: %s of %s that no other beats on every count, as fitted",
		words.Number(len(r.Front)), words.Count(r.Tried, "candidate"))

	shown := report.First(r.Front, report.ShownOfFront(r, usuallyShown))
	p.table(append(report.FrontTable(r, shown), report.TriggerColumn(r, shown)))
	if slices.ContainsFunc(shown, (*tune.Candidate).Misses) {
		p.line(report.Faint, report.MissingDelayNote)
	}
	if more := len(r.Front) - len(shown); more > 0 {
		p.linef(report.Faint, "The other %s miss more or cost more; --format json lists them all.", words.Number(more))
	}
}
