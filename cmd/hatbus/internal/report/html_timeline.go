package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/sink"
)

var (
	arrivalStyle = web.Style{Shape: web.Upright, Tone: web.Plain, Meaning: "a chunk arrives"}
	runStyles    = map[sink.Outcome]web.Style{
		sink.Empty:   {Shape: web.Ring, Tone: web.Wary, Meaning: "empty run"},
		sink.Partial: {Shape: web.Half, Tone: web.Wary, Meaning: "partial run"},
		sink.Whole:   {Shape: web.Dot, Tone: web.Good, Meaning: "whole run"},
	}
	delayStyle   = web.Style{Shape: web.Wash, Tone: web.Plain, Meaning: "delay"}
	missingShade = web.Style{Shape: web.Wash, Tone: web.Bad}

	stateWidth = web.Width(string(sink.Missing))
)

// periodLane is a period with its runs.
type periodLane struct {
	*sink.Period
	runs []sink.Run
}

func lanesOf(r result) (lanes []periodLane) {
	shown := worst(r)
	runs := runsOf(r, shown)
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
func timelineSection(title string, results []result, notes ...web.Block) web.Block {
	lanes, left := make([][]periodLane, len(results)), web.Width("arrivals")
	var spans []float64
	for i, r := range results {
		lanes[i] = lanesOf(r)
		for _, lane := range lanes[i] {
			spans, left = append(spans, lane.spans()...), max(left, web.Width(lane.Label))
		}
	}
	scale, peak := spanScale(spans).Padded(), activityPeak(results)

	panels := make([]web.Block, len(results))
	for i, r := range results {
		var about, charts []web.Block
		if len(results) > 1 || notes != nil {
			sentence, _ := verdict(r)
			about = []web.Block{web.Heading(r.Scenario, badges(r)...), web.Text(web.Faint, sentence)}
		}
		if notes != nil {
			about = append(about, notes[i])
		}
		if len(lanes[i]) < len(r.Periods) {
			charts = []web.Block{
				activityChart(r, peak, left),
				web.Text(web.Faint, fmt.Sprintf("The %d worst of %s:", len(lanes[i]), words.Count(len(r.Periods), "period"))),
			}
		}
		panels[i] = web.Panel(web.Stack(about...), web.Stack(append(charts, laneChart(r, lanes[i], scale, left))...))
	}

	lead := "Each line is a period, with what happened to it counted from its due time."
	long := slices.ContainsFunc(results, func(r result) bool { return len(r.Periods) > maxPeriods })
	if long {
		lead = "The bars show how many arrivals and runs a period has, over the whole history. " + lead
	}
	return web.Section(title, lead, web.Stack(
		when(long, web.Legend(arrivalBar, runBars[sink.Whole], runBars[sink.Partial], runBars[sink.Empty])),
		web.Legend(arrivalStyle, runStyles[sink.Whole], runStyles[sink.Partial], runStyles[sink.Empty], delayStyle),
	), web.Grid(panels...))
}

func laneChart(r result, lanes []periodLane, scale web.Scale, left float64) web.Block {
	const height = 24.0
	chart := web.NewChart(height*float64(len(lanes)), left, stateWidth)
	chart.XAxis(scale.Ticks(roundSpans, sinceDue), true)

	told := make([]string, len(lanes))
	for i, lane := range lanes {
		y, end := height*(float64(i)+0.5), ending(lane.Period)
		chart.Left(toned(lane.Label, faint), y)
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
		told[i] = fmt.Sprintf("%s: %s, %s, %s", lane.Label, words.Count(len(lane.Arrivals), "arrival"), words.Count(len(lane.runs), "run"), end.text)
		chart.Tip(told[i], 0, 1, y-height/2, y+height/2)
	}
	return chart.Block("The periods of " + label(r) + ". " + strings.Join(told, ". ") + ".")
}

// lastWord is ending in one word.
func (l periodLane) lastWord() web.Words {
	t := ending(l.Period).tone
	switch {
	case l.State != sink.Missing && l.WaitsFor != "":
		return toned("waits", t)
	case t == plain:
		t = faint
	}
	return toned(string(l.State), t)
}
