package html

import (
	"fmt"
	"math"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// unfinished is a state only in a chart, which must not draw such a period as whole.
const unfinished sink.State = "unfinished"

// drawnState is the worst that is true of a period in the end.
func drawnState(p *sink.Period) sink.State {
	if p.State != sink.Missing && report.IsUnfinished(p) {
		return unfinished
	}
	return p.State
}

var (
	periodStates = []sink.State{sink.Complete, sink.Stale, sink.Absent, unfinished, sink.Missing}
	stateStyles  = map[sink.State]web.Style{
		sink.Complete: {Shape: web.Solid, Tone: web.Good, Meaning: "whole"},
		sink.Stale:    {Shape: web.Hatched, Tone: web.Wary, Meaning: "stale"},
		sink.Absent:   {Shape: web.Hollow, Tone: web.Faint, Meaning: "absent"},
		unfinished:    {Shape: web.Hollow, Tone: web.Bad, Meaning: "unfinished"},
		sink.Missing:  {Shape: web.Solid, Tone: web.Bad, Meaning: "missing, below the line"},
	}

	runOutcomes = []sink.Outcome{sink.Whole, sink.Partial, sink.Empty, sink.Blocked}
	arrivalBar  = web.Style{Shape: web.Solid, Tone: web.Faint, Meaning: "arrivals"}
	runBars     = map[sink.Outcome]web.Style{
		sink.Whole:   {Shape: web.Solid, Tone: web.Good, Meaning: "whole runs"},
		sink.Partial: {Shape: web.Hatched, Tone: web.Wary, Meaning: "partial runs"},
		sink.Empty:   {Shape: web.Hollow, Tone: web.Wary, Meaning: "empty runs"},
		sink.Blocked: {Shape: web.Hatched, Tone: web.Bad, Meaning: "blocked runs"},
	}
	baseline = web.Style{Shape: web.Rule}
)

// endingChart shows how the periods ended, from first to last. The missing hang below the line,
// where one among thousands still has a bar of its own.
func endingChart(r report.Result, axis bool) web.Block {
	const line, tall, least = 24.0, 19.0, 4.0
	chart := web.NewChart(2*line, 0, 0)
	if axis {
		chart.XAxis(periodTicks(r), false)
	}
	chart.Bar(web.Style{Shape: web.Solid, Tone: web.Faint}, 0, 1, line-0.5, line+0.5)
	for _, b := range binsOf(r) {
		counts, text := statesOf(b.periods)
		heights, total := map[sink.State]float64{}, float64(len(b.periods))
		for state, count := range counts {
			heights[state] = max(tall*float64(count)/total, least)
		}
		if counts[sink.Complete] > 0 {
			// The whole periods give up the room that the others were rounded up by.
			room := tall * (1 - float64(counts[sink.Missing])/total)
			room -= heights[sink.Stale] + heights[sink.Absent] + heights[unfinished]
			heights[sink.Complete] = max(room, 1)
		}
		top := line - 2
		for _, state := range periodStates {
			switch height := heights[state]; {
			case height == 0:
			case state == sink.Missing:
				chart.Bar(stateStyles[state], b.left, b.right, line+2, line+2+height)
			default:
				chart.Bar(stateStyles[state], b.left, b.right, top-height, top)
				top -= height
			}
		}
		chart.Tip(b.String()+": "+text, b.left, b.right, 0, 2*line)
	}
	_, text := statesOf(r.Periods)
	return chart.Block(fmt.Sprintf("How the periods of %s ended: %s.", report.Label(r), text))
}

// statesOf counts periods by how they ended, and says it in words.
func statesOf(periods []sink.Period) (map[sink.State]int, string) {
	counts := map[sink.State]int{}
	for i := range periods {
		counts[drawnState(&periods[i])]++
	}
	var parts []string
	for _, state := range periodStates {
		if counts[state] > 0 {
			parts = append(parts, words.Number(counts[state])+" "+string(state))
		}
	}
	return counts, words.List(parts, "and")
}

// endingLegend explains endingChart, and sets any further notes under that.
func endingLegend(results []report.Result, notes ...web.Block) web.Block {
	var styles []web.Style
	for _, state := range periodStates {
		if slices.ContainsFunc(results, func(r report.Result) bool {
			return slices.ContainsFunc(r.Periods, func(p sink.Period) bool { return drawnState(&p) == state })
		}) {
			styles = append(styles, stateStyles[state])
		}
	}
	note := "Each column is a period, as it ended."
	if r := results[0]; len(report.GroupsOf(results, report.Span)) == 1 && binSize(r) > 1 {
		note = fmt.Sprintf("Each column is %s, shared out by how they ended. A single missing one still shows.", words.Count(binSize(r), r.Setup.Every))
	} else if slices.ContainsFunc(results, func(r report.Result) bool { return binSize(r) > 1 }) {
		note = "Each column is a stretch of periods, shared out by how they ended. A single missing one still shows."
	}
	return web.Stack(append([]web.Block{web.Legend(styles...), web.Text(web.Faint, note)}, notes...)...)
}

// activity counts the arrivals and the runs of the periods in one bin.
type activity struct {
	bin
	arrivals, runs int
	outcomes       map[sink.Outcome]int
}

func activityOf(r report.Result) (all []activity) {
	binOf := make(map[string]int, len(r.Periods))
	for i, b := range binsOf(r) {
		a := activity{bin: b, outcomes: map[sink.Outcome]int{}}
		for _, period := range b.periods {
			a.arrivals, binOf[period.Label] = a.arrivals+len(period.Arrivals), i
		}
		all = append(all, a)
	}
	for _, run := range r.Runs {
		a := &all[binOf[run.Period]]
		a.runs++
		a.outcomes[run.Outcome]++
	}
	return all
}

func (a activity) perPeriod(count int) float64 { return float64(count) / float64(len(a.periods)) }

// activityPeak is the highest that the bars of activityChart reach for any of the results, so that they can share a scale.
func activityPeak(results []report.Result) float64 {
	peak := 1.0
	for _, r := range results {
		for _, a := range activityOf(r) {
			peak = max(peak, a.perPeriod(max(a.arrivals, a.runs)))
		}
	}
	return math.Ceil(peak)
}

// activityChart shows the arrivals and the runs that a period has on average, over a history too long to list.
func activityChart(r report.Result, peak float64, sides gutters) web.Block {
	const lane, tall, least = 58.0, 42.0, 2.0
	// One busy stretch must not flatten the rest.
	scale := web.Scale{High: peak, Knee: 1}
	chart := web.NewChart(2*lane, sides.left, sides.right)
	chart.XAxis(periodTicks(r), false)
	for i, name := range []string{"arrivals", "runs"} {
		floor := lane * float64(i+1)
		chart.Left(toned(name, report.Faint), floor-tall/2)
		for _, level := range slices.Compact([]float64{1, peak}) {
			y := floor - tall*scale.At(level)
			chart.Line(baseline, web.Point{Y: y}, web.Point{X: 1, Y: y})
			chart.Right(toned(wholeNumber(level), report.Faint), y)
		}
	}
	arrivals := 0
	for _, a := range activityOf(r) {
		reach := func(count int) float64 { return tall * scale.At(a.perPeriod(count)) }
		if a.arrivals > 0 {
			chart.Bar(arrivalBar, a.left, a.right, lane-max(reach(a.arrivals), least), lane)
		}
		floor, runs := 2*lane, 0
		for _, outcome := range runOutcomes {
			if count := a.outcomes[outcome]; count > 0 {
				runs += count
				top := min(2*lane-reach(runs), floor-least)
				chart.Bar(runBars[outcome], a.left, a.right, top, floor)
				floor = top
			}
		}
		chart.Tip(fmt.Sprintf("%s: %s and %s", a.bin, words.Count(a.arrivals, "arrival"), words.Count(a.runs, "run")), a.left, a.right, 0, 2*lane)
		arrivals += a.arrivals
	}

	wasted := []string{words.Number(r.Tally.Empty) + " empty", words.Number(r.Tally.Partial) + " partial"}
	if report.BlockedRuns(r) > 0 {
		wasted = append(wasted, words.Number(report.BlockedRuns(r))+" blocked")
	}
	return chart.Block(fmt.Sprintf("Over %s, %s has %s and %s, of which %s.",
		words.Count(len(r.Periods), r.Setup.Every), report.Label(r), words.Count(arrivals, "arrival"),
		words.Count(r.Tally.Runs, "run"), words.List(wasted, "and")))
}
