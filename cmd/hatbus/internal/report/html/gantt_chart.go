package html

// This file places the bars and the marks of a Gantt chart. Each row has a caption, and its bars under that, so that
// a long name has the whole width even on a phone.

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

var (
	criticalBar = web.Style{Shape: web.Solid, Tone: web.Accent, Meaning: "task on the critical path"}
	sideBar     = web.Style{Shape: web.Hollow, Tone: web.Faint, Meaning: "other task"}
	sensorBar   = web.Style{Shape: web.Hatched, Tone: web.Accent, Meaning: "sensor on the critical path"}
	sideSensor  = web.Style{Shape: web.Hatched, Tone: web.Faint, Meaning: "other sensor"}
	slotWait    = web.Style{Shape: web.Stroke, Tone: web.Wary, Meaning: "wait for a slot"}
	failureMark = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "failure"}
	partialMark = web.Style{Shape: web.Half, Tone: web.Wary, Meaning: "ended without the whole load"}
	dueLine     = web.Style{Shape: web.Dashed, Tone: web.Faint, Meaning: "due time"}
	landingMark = web.Style{Shape: web.Upright, Tone: web.Plain, Meaning: "last chunk lands"}
	metMark     = web.Style{Shape: web.Diamond, Tone: web.Good, Meaning: "deadline met"}
	missedMark  = web.Style{Shape: web.Target, Tone: web.Bad, Meaning: "deadline missed"}
)

// ganttLegend collects the styles that the charts of a section have used.
type ganttLegend []web.Style

func (l *ganttLegend) use(style web.Style) web.Style {
	if !slices.Contains(*l, style) {
		*l = append(*l, style)
	}
	return style
}

func (l *ganttLegend) block() web.Block {
	order := []web.Style{
		criticalBar, sensorBar, sideBar, sideSensor, slotWait, failureMark, partialMark,
		dueLine, landingMark, metMark, missedMark,
	}
	return web.Legend(report.Filter(order, func(style web.Style) bool { return slices.Contains(*l, style) })...)
}

// The heights in a Gantt chart, in pixels. captionY and barY count from the top of a row.
const (
	ganttRowHeight = 36.0
	bandRowHeight  = 56.0
	captionY       = 9.0
	barY           = 25.0
)

// band shows how many of the tasks without a row did one thing at once.
type band struct {
	name  string
	tone  web.Tone
	peaks []int
}

func (g *gantt) draw() *web.Chart {
	bands := g.bands()
	height := ganttRowHeight*float64(len(g.rows)+1) + bandRowHeight*float64(len(bands))
	g.chart = web.NewChart(height, 0, 0)
	g.chart.XGrid(g.axis.ticks())

	g.drawUpright(g.legend.use(dueLine), g.DueAt, height)
	if deadlines := byLeastSlack(g.Bars); len(deadlines) > 0 {
		tightest := &deadlines[0]
		g.drawUpright(web.Style{Shape: web.Dashed, Tone: deadlineMark(tightest).Tone}, tightest.DeadlineAt, height)
	}

	g.drawLanding()
	top := ganttRowHeight
	for _, row := range g.rows {
		g.drawRow(row, top)
		top += ganttRowHeight
	}
	for _, b := range bands {
		g.drawBand(b, top)
		top += bandRowHeight
	}
	return g.chart
}

func (g *gantt) drawUpright(style web.Style, at calendar.Time, height float64) {
	x := g.axis.x(at)
	g.chart.Line(style, web.Point{X: x, Y: 0}, web.Point{X: x, Y: height})
}

func (g *gantt) drawMark(style web.Style, at calendar.Time, y float64) {
	g.chart.Mark(g.legend.use(style), web.Point{X: g.axis.x(at), Y: y})
}

// drawLanding fills the first row.
func (g *gantt) drawLanding() {
	lateness := g.LandedAt.Sub(g.DueAt)
	if lateness > 0 {
		g.chart.Bar(delayShade, g.axis.x(g.DueAt), g.axis.x(g.LandedAt), barY-3, barY+3)
	}

	note := "when due"
	switch {
	case lateness > 0:
		note = report.SpanText(lateness) + " after due"
	case lateness < 0:
		note = report.SpanText(-lateness) + " early"
	}
	g.drawMark(landingMark, g.LandedAt, barY)
	g.chart.Caption(web.Faint.Words("last chunk"), web.Faint.Words(note), captionY)
}

func (g *gantt) drawRow(row ganttRow, top float64) {
	first := &row[0]
	last := row.last()
	y := top + barY

	name := web.Faint.Words(first.Task)
	tip := g.jobText(first)
	switch {
	case len(row) > 1:
		name.Text = words.Count(len(row), "task") + " in a row"
		tip = fmt.Sprintf("%s, from %s to %s", name.Text, first.Task, last.Task)
		g.drawStretch(row, y)
	case hasJob(*first):
		g.drawJob(first, y)
	}
	if len(row) == 1 && (first.Critical || hasDeadline(*first)) {
		name.Tone = web.Plain
	}
	if len(row) == 1 && hasDeadline(*first) {
		g.drawMark(deadlineMark(first), first.DeadlineAt, y)
	}

	g.chart.Caption(name, rowNote(row), top+captionY)
	g.chart.Tip(tip, 0, 1, top, top+ganttRowHeight)
}

func deadlineMark(b *sink.Bar) web.Style {
	if b.Late {
		return missedMark
	}
	return metMark
}

func (g *gantt) drawJob(b *sink.Bar, y float64) {
	style := sideBar
	switch {
	case b.IsSensor && b.Critical:
		style = sensorBar
	case b.IsSensor:
		style = sideSensor
	case b.Critical:
		style = criticalBar
	}

	if b.StartedAt > b.ReadyAt {
		g.drawWait(b.ReadyAt, b.StartedAt, y)
	}
	g.drawBar(style, b.StartedAt, b.FinishedAt, y)

	// A mark on the bar would hide a short one, so it follows it.
	end := web.Point{X: g.axis.x(b.FinishedAt) + 2*minBarWidth, Y: y}
	switch {
	case b.Failed:
		g.chart.Mark(g.legend.use(failureMark), end)
	case !b.OnWholeLoad:
		g.chart.Mark(g.legend.use(partialMark), end)
	}
}

// drawStretch draws tasks that follow one another as one bar, which only a wait that is wide enough to see breaks.
func (g *gantt) drawStretch(row ganttRow, y float64) {
	from := row[0].ReadyAt
	for _, b := range row {
		if g.axis.x(b.StartedAt)-g.axis.x(b.ReadyAt) < minBarWidth {
			continue
		}

		if b.ReadyAt > from {
			g.drawBar(criticalBar, from, b.ReadyAt, y)
		}
		g.drawWait(b.ReadyAt, b.StartedAt, y)
		from = b.StartedAt
	}
	g.drawBar(criticalBar, from, row.last().FinishedAt, y)
}

func (g *gantt) drawBar(style web.Style, from, to calendar.Time, y float64) {
	const halfHeight = 5

	left := g.axis.x(from)
	right := max(g.axis.x(to), left+minBarWidth)
	g.chart.Bar(g.legend.use(style), left, right, y-halfHeight, y+halfHeight)
}

func (g *gantt) drawWait(from, to calendar.Time, y float64) {
	g.chart.Line(g.legend.use(slotWait), web.Point{X: g.axis.x(from), Y: y}, web.Point{X: g.axis.x(to), Y: y})
}

// rowNote is the most important thing to say of a row, in a few letters.
func rowNote(row ganttRow) web.Words {
	b := row.last()
	isTask := len(row) == 1

	switch {
	case !hasJob(*b):
		return web.Bad.Words("never ran")
	case isTask && b.Failed && b.IsSensor:
		return web.Bad.Words("gave up")
	case isTask && b.Failed:
		return web.Bad.Words("failed")
	case isTask && b.Late && !b.OnWholeLoad:
		return web.Bad.Words("never whole")
	case isTask && b.Late:
		return web.Bad.Words(report.SpanText(b.FinishedAt.Sub(b.DeadlineAt)) + " late")
	case isTask && hasDeadline(*b):
		return web.Good.Words(report.SpanText(b.DeadlineAt.Sub(b.FinishedAt)) + " spare")
	}

	waited := waitOf(row)
	note := report.SpanText(b.FinishedAt.Sub(row[0].ReadyAt) - waited)
	if waited > 0 {
		note = "wait " + report.SpanText(waited) + " + " + note
	}
	return web.Faint.Words(note)
}

// bands leaves out one that would be empty.
func (g *gantt) bands() []band {
	const columns = 160

	jobs := report.Filter(g.others, hasJob)
	var running, waiting []stint
	for _, b := range jobs {
		running = append(running, stint{from: b.StartedAt, to: b.FinishedAt})
		waiting = append(waiting, stint{from: b.ReadyAt, to: b.StartedAt})
	}

	bands := []band{
		{name: words.Count(len(jobs), "other task"), tone: web.Faint, peaks: peaksOf(running, g.axis, columns)},
		{name: "waiting for a slot", tone: web.Wary, peaks: peaksOf(waiting, g.axis, columns)},
	}
	return report.Filter(bands, func(b band) bool { return slices.Max(b.peaks) > 0 })
}

func (g *gantt) drawBand(b band, top float64) {
	const fullHeight = 30.0

	floor := top + bandRowHeight - 6
	peak := slices.Max(b.peaks)

	outline := []web.Point{{X: 0, Y: floor}}
	for column, count := range append(slices.Clone(b.peaks), 0) {
		x := share(column, len(b.peaks))
		y := floor - fullHeight*share(count, peak)
		if before := outline[len(outline)-1].Y; y != before {
			outline = append(outline, web.Point{X: x, Y: before}, web.Point{X: x, Y: y})
		}
	}

	// The line along the floor is drawn only between the first job and the last.
	outline = outline[1:]
	g.chart.Line(web.Style{Shape: web.Wash, Tone: b.tone}, outline...)
	g.chart.Line(web.Style{Shape: web.Stroke, Tone: b.tone}, outline...)
	g.chart.Caption(web.Faint.Words(b.name), web.Faint.Words("≤ "+words.Number(peak)+" at once"), top+captionY)
}
