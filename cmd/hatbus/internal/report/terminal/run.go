package terminal

import (
	"cmp"
	"fmt"
	"io"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/scenarios"
)

// Run shows one result.
func Run(to io.Writer, r *scenarios.Result) error {
	p := newPage(to)
	p.line(report.Strong, "%s: %s, seed %d", r.Scenario, report.Span(r), r.Seed)
	p.line(report.Faint, "%s", report.Setup(r))
	p.blank()
	sentence, t := report.Verdict(r)
	p.line(t, "%s", sentence)
	p.blank()
	if report.IsMigration(r) {
		p.migration(r)
	} else {
		p.pipeline(r)
	}
	if r.Story != nil && report.IsMigration(r) {
		p.blank()
		p.story(r)
	}
	p.blank()
	p.line(report.Faint, "digest %s", r.Digest)
	return p.flush()
}

// pipeline shows the body of one result.
func (p *page) pipeline(r report.Result) {
	results := []report.Result{r}
	p.table(report.TallyColumns(results))
	p.footnotes(results)
	if len(r.Sources) > 0 {
		p.blank()
		p.table(report.SourceColumns(r.Sources))
	}
	p.blank()
	if r.Story != nil {
		p.story(r)
	} else {
		p.timeline(r)
		p.waiting(r)
	}
	if r.Rows != nil {
		p.blank()
		p.table(append([]report.Column{{"rows", false, []report.Cell{{}}}}, report.RowColumns(results)...))
		p.blank()
		p.table(report.PresentationColumns(r))
		p.blank()
		sentence, t := report.CheckVerdict(r)
		p.line(t, "%s", sentence)
	}
}

func (p *page) waiting(r report.Result) {
	title, first, rest := report.WaitingPeriods(r)
	if len(first) == 0 {
		return
	}
	p.blank()
	p.line(report.Strong, "%s:", title)
	for _, period := range first {
		p.line(report.Plain, "  %s: %s", period.Label, period.WaitsFor)
	}
	if rest != "" {
		p.line(report.Faint, "  %s", rest)
	}
}

func (p *page) story(r report.Result) {
	p.line(report.Strong, "%s", report.StoryTitle(r))
	room := 0
	for i, at := range report.StoryTimes(r) {
		room = cmp.Or(len(at), room)
		p.WriteString(p.paint(report.Faint, fmt.Sprintf("%*s", room, at)) + "  " + p.paint(report.Plain, r.Story[i].Text) + "\n")
	}
}
