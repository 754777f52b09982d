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
	"github.com/hatbus/hatbus/sink"
)

var (
	arrivalStyle = web.Style{Shape: web.Upright, Tone: web.Plain, Meaning: "a chunk arrives"}
	runStyles    = map[sink.Outcome]web.Style{
		sink.Blocked: {Shape: web.Cross, Tone: web.Bad, Meaning: "blocked run"},
		sink.Empty:   {Shape: web.Ring, Tone: web.Wary, Meaning: "empty run"},
		sink.Partial: {Shape: web.Half, Tone: web.Wary, Meaning: "partial run"},
		sink.Whole:   {Shape: web.Dot, Tone: web.Good, Meaning: "whole run"},
	}
	delayStyle   = web.Style{Shape: web.Wash, Tone: web.Plain, Meaning: "delay"}
	missingShade = web.Style{Shape: web.Wash, Tone: web.Bad}
)

// gutters are the widths of the labels on each side of the charts of a section, which line up.
type gutters struct{ left, right float64 }

// periodLane is a period with its runs.
type periodLane struct {
	*sink.Period
	runs []sink.Run
}

func lanesOf(r report.Result, shown []int) (lanes []periodLane) {
	runs := report.RunsOf(r, shown)
	for _, period := range shown {
		lanes = append(lanes, periodLane{&r.Periods[period], runs[r.Periods[period].Label]})
	}
	return lanes
}

func (l periodLane) since(at event.Time) float64 { return float64(at.Sub(l.DueAt)) }

// spans returns how long after the due time each thing in the lane happened.
func (l periodLane) spans() (spans []float64) {
	for _, at := range l.Arrivals {
		spans = append(spans, l.since(at))
	}
	for _, run := range l.runs {
		spans = append(spans, l.since(run.StartedAt))
	}
	if l.delayed() {
		spans = append(spans, l.since(l.WholeAt))
	}
	return spans
}

func (l periodLane) delayed() bool {
	return (l.State == sink.Complete || l.State == sink.Stale) && l.WholeAt > l.DueAt
}

// timelineSection draws each result on the same scales. Notes, if given, hold one block for each result.
func timelineSection(title string, results []report.Result, notes ...web.Block) web.Block {
	lanes := make([][]periodLane, len(results))
	tied := make([]int, len(results))
	sides := gutters{left: web.Width("arrivals"), right: web.Width("missing")}
	var spans []float64
	for i, r := range results {
		var shown []int
		shown, tied[i] = report.WorstFirst(r)
		lanes[i] = lanesOf(r, shown)
		for _, lane := range lanes[i] {
			spans = append(spans, lane.spans()...)
			sides.left = max(sides.left, web.Width(lane.Label))
			sides.right = max(sides.right, web.Width(lane.lastWord().Text))
		}
	}
	scale := spanScale(spans).Padded()
	peak := activityPeak(results)

	panels := make([]web.Block, len(results))
	for i, r := range results {
		var about []web.Block
		if len(results) > 1 || notes != nil {
			sentence, _ := report.Verdict(r)
			about = []web.Block{web.Heading(r.Scenario, badges(r)...), web.Text(web.Faint, sentence)}
		}
		if notes != nil {
			about = append(about, notes[i])
		}

		var charts []web.Block
		if len(lanes[i]) < len(r.Periods) {
			caption := fmt.Sprintf("The %d worst of %s, worst first:", len(lanes[i]), words.Count(len(r.Periods), "period"))
			charts = []web.Block{activityChart(r, peak, sides), web.Text(web.Faint, caption)}
		}
		charts = append(charts, laneChart(r, lanes[i], scale, sides), when(tied[i] > 0, web.Text(web.Faint, report.TiedNote(tied[i]))))
		panels[i] = web.Panel(web.Stack(about...), web.Stack(charts...))
	}

	lead := "Each line is a period, with what happened to it counted from its due time. The time at its right is its " +
		"delay or, if it is missing, how late its last chunk landed."
	long := slices.ContainsFunc(results, func(r report.Result) bool { return len(r.Periods) > report.MaxPeriods })
	if long {
		lead = "The bars show how many arrivals and runs a period has, over the whole history. " + lead +
			" The worst are the missing periods, then the unfinished, the stale and the late, each by that time."
	}

	return web.Section(title, lead, timelineLegends(results, long), web.Grid(panels...))
}

// timelineLegends explains the lanes and, for a long history, the bars. It names blocked runs only if there are any.
func timelineLegends(results []report.Result, long bool) web.Block {
	anyBlocked := slices.ContainsFunc(results, func(r report.Result) bool { return report.BlockedRuns(r) > 0 })

	bars := []web.Style{arrivalBar}
	marks := []web.Style{arrivalStyle}
	for _, outcome := range runOutcomes {
		if outcome != sink.Blocked || anyBlocked {
			bars = append(bars, runBars[outcome])
			marks = append(marks, runStyles[outcome])
		}
	}
	marks = append(marks, delayStyle)

	return web.Stack(when(long, web.Legend(bars...)), web.Legend(marks...))
}

func laneChart(r report.Result, lanes []periodLane, scale web.Scale, sides gutters) web.Block {
	const height = 24.0
	chart := web.NewChart(height*float64(len(lanes)), sides.left, sides.right)
	chart.XAxis(scale.Ticks(roundSpans, sinceDue), true)

	told := make([]string, len(lanes))
	for i, lane := range lanes {
		y, end := height*(float64(i)+0.5), report.Ending(lane.Period)
		chart.Left(toned(lane.Label, report.Faint), y)
		if lane.State == sink.Missing {
			chart.Bar(missingShade, 0, 1, y-11, y+11)
		} else if lane.delayed() {
			chart.Bar(delayStyle, scale.At(0), scale.At(lane.since(lane.WholeAt)), y-3, y+3)
		}
		for _, at := range lane.Arrivals {
			chart.Mark(arrivalStyle, web.Point{X: scale.At(lane.since(at)), Y: y})
		}
		for _, run := range lane.runs {
			chart.Mark(runStyles[run.Outcome], web.Point{X: scale.At(lane.since(run.StartedAt)), Y: y})
		}
		chart.Right(lane.lastWord(), y)
		told[i] = fmt.Sprintf("%s: %s, %s, %s", lane.Label, words.Count(len(lane.Arrivals), "arrival"), words.Count(len(lane.runs), "run"), end.Text)
		chart.Tip(told[i], 0, 1, y-height/2, y+height/2)
	}
	return chart.Block("The periods of " + report.Label(r) + ". " + strings.Join(told, ". ") + ".")
}

// lastWord is how the period ended in one word, with the time by which it is ranked.
func (l periodLane) lastWord() web.Words {
	t := report.Ending(l.Period).Tone
	if t == report.Plain {
		t = report.Faint
	}

	word := string(drawnState(l.Period))

	// One unit is enough, and leaves a phone some room for the plot.
	late := report.LateBy(l.Period)
	for _, unit := range []calendar.Span{calendar.Day, calendar.Hour, calendar.Minute, calendar.Second} {
		if late >= unit {
			return toned(word+" +"+((late+unit/2)/unit*unit).String(), t)
		}
	}
	return toned(word, t)
}
