package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

var (
	arrivalMark  = web.Style{Shape: web.Upright, Tone: web.Plain, Meaning: "a chunk arrives"}
	delayShade   = web.Style{Shape: web.Wash, Tone: web.Plain, Meaning: "delay"}
	missingShade = web.Style{Shape: web.Wash, Tone: web.Bad}
)

var runMarks = map[sink.Outcome]web.Style{
	sink.Blocked: {Shape: web.Cross, Tone: web.Bad, Meaning: "blocked run"},
	sink.Empty:   {Shape: web.Ring, Tone: web.Wary, Meaning: "empty run"},
	sink.Partial: {Shape: web.Half, Tone: web.Wary, Meaning: "partial run"},
	sink.Whole:   {Shape: web.Dot, Tone: web.Good, Meaning: "whole run"},
}

// gutters are the widths of the labels on each side of the charts of a section, which line up.
type gutters struct {
	left, right float64
}

// timeline is the periods of one result that are drawn in full.
type timeline struct {
	result *scenarios.Result
	lanes  []lane
	// tied counts the periods that are left out, although they are as bad as the last lane.
	tied int
}

// lane is a period with its runs.
type lane struct {
	*sink.Period
	runs   []sink.Run
	ending report.Cell
}

func newTimeline(r *scenarios.Result) timeline {
	shown, tied := report.WorstPeriods(r)
	runs := report.RunsOf(r, shown)

	t := timeline{result: r, tied: tied}
	for _, index := range shown {
		period := &r.Periods[index]
		t.lanes = append(t.lanes, lane{Period: period, runs: runs[period.Label], ending: report.EndingCell(r, period)})
	}
	return t
}

// timelineSection draws each result on the same scales. Notes is nil, or holds one block for each result.
func timelineSection(title string, results []*scenarios.Result, notes []web.Block) web.Block {
	timelines := make([]timeline, len(results))
	for i, r := range results {
		timelines[i] = newTimeline(r)
	}
	scale, sides := sharedLayout(timelines)
	peak := activityPeak(results)

	panels := make([]web.Block, len(results))
	for i, r := range results {
		var head []web.Block
		if len(results) > 1 || notes != nil {
			verdict, _ := report.Verdict(r)
			head = append(head, web.Heading(r.Scenario, hindsightBadges(r)...), web.Text(web.Faint, verdict))
		}
		if notes != nil {
			head = append(head, notes[i])
		}
		panels[i] = web.Panel(web.Stack(head...), timelines[i].charts(scale, sides, peak))
	}

	lead := "Each line is a period, with what happened to it counted from its due time. The time at its right is its " +
		"delay or, if it is missing, how late its last chunk landed."
	worstFirst := "the unfinished, the stale and the delayed"
	if slices.ContainsFunc(results, report.HasDeadline) {
		lead += " For a late period it is by how much a deadline was missed."
		worstFirst = "the unfinished, the late, the stale and the delayed"
	}
	if slices.ContainsFunc(results, report.IsLong) {
		lead = "The bars show how many arrivals and runs a period has, over the whole history. " + lead +
			" The worst are the missing periods, then " + worstFirst + ", each by that time."
	}
	return web.Section(title, lead, timelineLegends(results), web.Grid(panels...))
}

// sharedLayout returns a scale and gutters that fit every lane.
func sharedLayout(timelines []timeline) (web.Scale, gutters) {
	sides := gutters{left: web.Width("arrivals"), right: web.Width("missing")}
	var spans []float64
	for _, t := range timelines {
		for _, l := range t.lanes {
			spans = append(spans, l.spans()...)
			sides.left = max(sides.left, web.Width(l.Label))
			sides.right = max(sides.right, web.Width(l.endLabel().Text))
		}
	}
	return spanScale(spans).Padded(), sides
}

// timelineLegends explains the lanes and, for a long history, the bars. It names blocked runs only if there are any.
func timelineLegends(results []*scenarios.Result) web.Block {
	anyBlocked := slices.ContainsFunc(results, func(r *scenarios.Result) bool { return report.BlockedRuns(r) > 0 })

	bars := []web.Style{arrivalBar}
	marks := []web.Style{arrivalMark}
	for _, outcome := range runOutcomes {
		if outcome != sink.Blocked || anyBlocked {
			bars = append(bars, runBars[outcome])
			marks = append(marks, runMarks[outcome])
		}
	}
	marks = append(marks, delayShade)

	anyLong := slices.ContainsFunc(results, report.IsLong)
	return web.Stack(when(anyLong, web.Legend(bars...)), web.Legend(marks...))
}

// charts draws the lanes and, if they are not all the periods, the activity of the whole history above them.
func (t timeline) charts(scale web.Scale, sides gutters, peak float64) web.Block {
	var blocks []web.Block
	if report.IsLong(t.result) {
		periods := words.Count(len(t.result.Periods), "period")
		caption := fmt.Sprintf("The %d worst of %s, worst first:", len(t.lanes), periods)
		blocks = append(blocks, activityChart(t.result, peak, sides), web.Text(web.Faint, caption))
	}

	blocks = append(blocks, t.laneChart(scale, sides))
	if t.tied > 0 {
		blocks = append(blocks, web.Text(web.Faint, report.TiedNote(t.tied)))
	}
	blocks = append(blocks, faintNote(report.SharedRunsNote(t.result)))
	return web.Stack(blocks...)
}

func (t timeline) laneChart(scale web.Scale, sides gutters) web.Block {
	const laneHeight = 24.0

	chart := web.NewChart(laneHeight*float64(len(t.lanes)), sides.left, sides.right)
	chart.XGrid(scale.Ticks(roundSpans(), sinceDue))

	texts := make([]string, len(t.lanes))
	for i, l := range t.lanes {
		y := laneMiddle(i, laneHeight)
		texts[i] = l.text()
		l.draw(chart, scale, y)
		chart.Tip(texts[i], 0, 1, y-laneHeight/2, y+laneHeight/2)
	}
	return chart.Block("The periods of " + report.Label(t.result) + ". " + strings.Join(texts, ". ") + ".")
}

func (l lane) draw(chart *web.Chart, scale web.Scale, y float64) {
	xOf := func(at event.Time) float64 { return scale.At(l.sinceDue(at)) }

	chart.Left(web.Faint.Words(l.Label), y)
	chart.Right(l.endLabel(), y)

	switch {
	case l.State == sink.Missing:
		chart.Bar(missingShade, 0, 1, y-11, y+11)
	case l.isDelayed():
		chart.Bar(delayShade, xOf(l.DueAt), xOf(l.WholeAt), y-3, y+3)
	}

	for _, at := range l.Arrivals {
		chart.Mark(arrivalMark, web.Point{X: xOf(at), Y: y})
	}
	for _, run := range l.runs {
		chart.Mark(runMarks[run.Outcome], web.Point{X: xOf(run.StartedAt), Y: y})
	}
}

func (l lane) text() string {
	arrivals := words.Count(len(l.Arrivals), "arrival")
	runs := words.Count(len(l.runs), "run")
	return fmt.Sprintf("%s: %s, %s, %s", l.Label, arrivals, runs, l.ending.Text)
}

func (l lane) sinceDue(at event.Time) float64 {
	return float64(at.Sub(l.DueAt))
}

func (l lane) isDelayed() bool {
	becameWhole := l.State == sink.Complete || l.State == sink.Stale
	return becameWhole && l.WholeAt > l.DueAt
}

// spans returns how long after the due time each thing in the lane happened.
func (l lane) spans() []float64 {
	var spans []float64
	for _, at := range l.Arrivals {
		spans = append(spans, l.sinceDue(at))
	}
	for _, run := range l.runs {
		spans = append(spans, l.sinceDue(run.StartedAt))
	}
	if l.isDelayed() {
		spans = append(spans, l.sinceDue(l.WholeAt))
	}
	return spans
}

// endLabel is how the period ended in one word, with the time by which it is ranked.
func (l lane) endLabel() web.Words {
	tone := l.ending.Tone
	if tone == report.Plain {
		tone = report.Faint
	}
	state := string(drawnState(l.Period))

	// The time is rounded to one unit, which leaves a phone some room for the plot.
	late := report.LateBy(l.Period)
	if drawnState(l.Period) == missedDeadline {
		late = l.Overrun
	}
	for _, unit := range []calendar.Span{calendar.Day, calendar.Hour, calendar.Minute, calendar.Second} {
		if late >= unit {
			rounded := (late + unit/2) / unit * unit
			return toned(state+" +"+rounded.String(), tone)
		}
	}
	return toned(state, tone)
}
