package terminal

import (
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// Run shows one result.
func Run(to io.Writer, r *scenarios.Result) error {
	p := newPrinter(to)
	p.linef(report.Strong, "%s: %s, seed %d", r.Scenario, report.CalendarText(r), r.Seed)
	p.line(report.Faint, report.SetupText(r))
	p.blank()

	verdict, tone := report.Verdict(r)
	p.line(tone, verdict)
	p.blank()

	if report.IsMigration(r) {
		p.migration(r)
	} else {
		p.pipeline(r)
	}

	p.blank()
	p.line(report.Faint, "digest "+r.Digest)
	return p.flush()
}

// pipeline shows the body of a result that is no migration.
func (p *printer) pipeline(r *scenarios.Result) {
	results := []*scenarios.Result{r}
	p.table(report.TallyTable(results))
	p.footnotes(results)
	if len(r.Sources) > 0 {
		p.blank()
		p.table(report.SourceTable(r.Sources))
	}
	p.deadlines(r)
	p.tasks(r)

	p.blank()
	if r.Story != nil {
		p.story(r)
	} else {
		p.timeline(r)
		p.waiting(r)
	}

	if report.HasRows(r) {
		p.blank()
		p.rows(r)
	}
}

// footnotes explains the marks in a table of tallies.
func (p *printer) footnotes(results []*scenarios.Result) {
	if slices.ContainsFunc(results, report.HasMissing) {
		p.line(report.Faint, report.MissingDelayNote)
	}
	if slices.ContainsFunc(results, report.UsesHindsight) {
		p.line(report.Wary, report.HindsightNote)
	}
}

// rows shows what the target holds, what was reported from it, and what the checks made of that.
func (p *printer) rows(r *scenarios.Result) {
	title := report.TextColumn("rows")
	title.Add(report.Cell{})
	p.table(append(report.NewTable(title), report.RowTable([]*scenarios.Result{r})...))
	p.blank()

	p.table(report.PresentationTable(r))
	p.blank()

	verdict, tone := report.ChecksVerdict(r)
	p.line(tone, verdict)
}

// waiting names the first periods that wait for ever, if there are any.
func (p *printer) waiting(r *scenarios.Result) {
	const shown = 12

	periods, title := report.WaitingPeriods(r)
	if len(periods) == 0 {
		return
	}

	p.blank()
	p.line(report.Strong, title+":")
	for _, period := range report.First(periods, shown) {
		p.linef(report.Plain, "  %s: %s", period.Label, period.WaitsFor)
	}
	if more := len(periods) - shown; more > 0 {
		p.linef(report.Faint, "  and %s more; --format json lists them all", words.Number(more))
	}
}

// story shows what --explain tells of a period. A line without a time is indented as the one before it.
func (p *printer) story(r *scenarios.Result) {
	p.line(report.Strong, report.StoryTitle(r))

	indent := ""
	for i, at := range report.StoryTimes(r) {
		if at == "" {
			at = indent
		}
		indent = strings.Repeat(" ", len(at))
		p.painted(p.paint(report.Faint, at) + "  " + p.paint(report.Plain, r.Story[i].Text))
	}
}
