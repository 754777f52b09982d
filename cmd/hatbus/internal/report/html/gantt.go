package html

// This file draws the typical and the worst period, job by job.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// ganttSection shows nothing for results whose tasks take no time and have no deadline.
func ganttSection(title string, results []*scenarios.Result) web.Block {
	drawn := report.Filter(results, func(r *scenarios.Result) bool {
		return r.Typical != nil && (report.TasksTakeTime(r) || report.HasDeadline(r))
	})
	if len(drawn) == 0 {
		return web.Block{}
	}

	var legend ganttLegend
	var body []web.Block
	for _, r := range drawn {
		body = append(body, when(len(results) > 1, web.Heading("In "+report.Label(r))), ganttPair(r, &legend))
	}
	return web.Section(title, ganttLead(drawn), legend.block(), web.Stack(body...))
}

func ganttLead(results []*scenarios.Result) string {
	ranking := "when their last task ended"
	switch {
	case report.IsMigration(results[0]):
		ranking = "when the new platform's batch, yeni, ended"
	case slices.ContainsFunc(results, report.HasDeadline):
		ranking = "the slack of their tightest task"
	}
	return "The periods that ran are ranked by " + ranking + ", and the typical one is the median. " +
		"The critical path leads back from that task, each time through the input that ended last."
}

func ganttPair(r *scenarios.Result, legend *ganttLegend) web.Block {
	typical := newGantt(r, r.Typical, legend)
	if r.Typical.Period == r.Worst.Period {
		return typical.panel("Typical and worst: ")
	}

	worst := newGantt(r, r.Worst, legend)
	shareScale(typical, worst)
	return web.Grid(typical.panel("Typical: "), worst.panel("Worst: "))
}

// shareScale gives two charts the same axis around their due times, unless that would squeeze one of them.
func shareScale(a, b *gantt) {
	const maxSqueeze = 2

	before := max(a.DueAt.Sub(a.axis.from), b.DueAt.Sub(b.axis.from))
	after := max(a.axis.to.Sub(a.DueAt), b.axis.to.Sub(b.DueAt))
	if before+after > maxSqueeze*min(a.axis.length(), b.axis.length()) {
		return
	}

	for _, g := range []*gantt{a, b} {
		g.axis.from = g.DueAt.Add(-before)
		g.axis.to = g.DueAt.Add(after)
	}
}

// gantt is the chart of one period.
type gantt struct {
	*sink.Gantt
	rows []ganttRow
	// others are the tasks that have no row.
	others []sink.Bar
	axis   clockAxis

	legend *ganttLegend
	chart  *web.Chart
}

func newGantt(r *scenarios.Result, period *sink.Gantt, legend *ganttLegend) *gantt {
	g := &gantt{Gantt: period, legend: legend}
	g.rows, g.others = ganttRows(period)

	times := []calendar.Time{period.DueAt, period.LandedAt}
	for _, bar := range period.Bars {
		times = append(times, bar.ReadyAt, bar.FinishedAt)
	}
	for _, row := range g.rows {
		times = append(times, row.last().DeadlineAt)
	}
	times = report.Filter(times, func(at calendar.Time) bool { return at != calendar.Never })

	from := slices.Min(times)
	to := max(slices.Max(times), from.Add(calendar.Minute))
	g.axis = clockAxis{from: from, to: to, zone: report.Zone(r)}
	return g
}

func (g *gantt) panel(title string) web.Block {
	summary := g.summary()
	head := web.Stack(web.Heading(title+g.Period), web.Text(web.Faint, summary))
	return web.Panel(head, web.Stack(g.draw().Block("The jobs of "+g.Period+". "+summary), g.pathListing()))
}

// summary says in words what the chart shows.
func (g *gantt) summary() string {
	path := report.Filter(g.Bars, isCritical)
	due := g.axis.clock(g.DueAt)
	landed := g.axis.clock(g.LandedAt)
	sentences := []string{fmt.Sprintf("It was due on %s, and its last chunk landed on %s.", due, landed)}

	if len(path) > 0 {
		began := path[0].ReadyAt
		ended := path[len(path)-1].FinishedAt
		text := fmt.Sprintf("Its critical path of %s took %s",
			words.Count(len(path), "task"), report.SpanText(ended.Sub(began)))
		if waited := waitOf(path); waited > 0 {
			text += fmt.Sprintf(", of which %s was waiting for slots", report.SpanText(waited))
		}
		sentences = append(sentences, text+".")
	}

	if failed := report.Filter(g.Bars, func(b sink.Bar) bool { return b.Failed }); len(failed) > 0 {
		sentences = append(sentences, words.Count(len(failed), "task")+" failed.")
	}

	deadlines := byLeastSlack(g.Bars)
	if len(deadlines) > 0 {
		sentences = append(sentences, deadlines[0].Task+" "+deadlineOutcome(&deadlines[0])+".")
	}
	if late := report.Filter(deadlines, func(b sink.Bar) bool { return b.Late }); len(late) > 1 {
		sentences = append(sentences, "In all, "+words.Count(len(late), "deadline")+" were missed.")
	}
	return strings.Join(sentences, " ")
}

// waitOf returns how long some jobs waited for slots in all.
func waitOf(bars []sink.Bar) calendar.Span {
	var waited calendar.Span
	for _, bar := range bars {
		waited += bar.StartedAt.Sub(bar.ReadyAt)
	}
	return waited
}

// deadlineOutcome follows the name of a task that has a deadline.
func deadlineOutcome(b *sink.Bar) string {
	switch {
	case !b.OnWholeLoad:
		return "missed its deadline, and never finished on the whole load"
	case b.Late:
		return "missed its deadline by " + report.SpanText(b.FinishedAt.Sub(b.DeadlineAt))
	}
	return "met its deadline with " + report.SpanText(b.DeadlineAt.Sub(b.FinishedAt)) + " to spare"
}

// pathListing has the whole names and the times of the critical path.
func (g *gantt) pathListing() web.Block {
	const maxListed = 500

	path := report.Filter(g.Bars, isCritical)
	if len(path) < 2 {
		return web.Block{}
	}

	var lines []string
	for _, bar := range report.First(path, maxListed) {
		lines = append(lines, g.jobText(&bar))
	}
	omission := fmt.Sprintf("These are the first %d. The chain of each deadline is in --format json.", maxListed)

	return web.Folded("List the "+words.Count(len(path), "task")+" of the critical path",
		textList(maxListed, web.Plain, lines),
		when(len(path) > maxListed, web.Text(web.Faint, omission)),
	)
}

// jobText tells all that the chart shows of one task.
func (g *gantt) jobText(b *sink.Bar) string {
	parts := []string{"had no job"}
	if hasJob(*b) {
		duration := b.FinishedAt.Sub(b.StartedAt)
		parts = []string{"started on " + g.axis.clock(b.StartedAt), "took " + report.SpanText(duration)}
	}
	if waited := b.StartedAt.Sub(b.ReadyAt); waited > 0 {
		parts = slices.Insert(parts, 0, "waited "+report.SpanText(waited)+" for a slot")
	}

	switch {
	case b.Failed && b.IsSensor:
		parts = append(parts, "gave up")
	case b.Failed:
		parts = append(parts, "failed")
	case hasJob(*b) && !b.OnWholeLoad:
		parts = append(parts, "had only part of the load")
	}
	if hasDeadline(*b) {
		parts = append(parts, deadlineOutcome(b))
	}
	return b.Task + " " + words.List(parts, "and")
}
