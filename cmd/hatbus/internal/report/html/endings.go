package html

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// These are states only on a page, which must not draw such a period as whole.
const (
	unfinished     sink.State = "unfinished"
	missedDeadline sink.State = "late"
	outdated       sink.State = "outdated"
)

// drawnStates are in the order of a legend, and of a column from the line up.
var drawnStates = []sink.State{
	sink.Complete, outdated, sink.Stale, sink.Absent, missedDeadline, unfinished, sink.Missing,
}

var stateStyles = map[sink.State]web.Style{
	sink.Complete:  {Shape: web.Solid, Tone: web.Good, Meaning: "whole"},
	sink.Stale:     {Shape: web.Hatched, Tone: web.Wary, Meaning: "stale"},
	outdated:       {Shape: web.Hollow, Tone: web.Wary, Meaning: "outdated"},
	missedDeadline: {Shape: web.Hatched, Tone: web.Bad, Meaning: "late"},
	sink.Absent:    {Shape: web.Hollow, Tone: web.Faint, Meaning: "absent"},
	unfinished:     {Shape: web.Hollow, Tone: web.Bad, Meaning: "unfinished"},
	sink.Missing:   {Shape: web.Solid, Tone: web.Bad, Meaning: "missing, below the line"},
}

// drawnState is the worst that is true of a period in the end.
func drawnState(p *sink.Period) sink.State {
	switch {
	case p.State == sink.Missing:
		return sink.Missing
	case report.IsUnfinished(p):
		return unfinished
	case p.Late:
		return missedDeadline
	case p.Outdated && p.State != sink.Stale:
		return outdated
	}
	return p.State
}

// stateCounts counts periods by their drawn state.
type stateCounts map[sink.State]int

func countStates(periods []sink.Period) stateCounts {
	counts := stateCounts{}
	for i := range periods {
		counts[drawnState(&periods[i])]++
	}
	return counts
}

// text lists the counts of some states, as in "9 whole and 3 missing". It leaves out those that are zero.
func (c stateCounts) text(states []sink.State) string {
	var parts []string
	for _, state := range states {
		if c[state] > 0 {
			parts = append(parts, words.Number(c[state])+" "+string(state))
		}
	}
	return words.List(parts, "and")
}

// endingChart shows how the periods ended, from first to last. The missing hang below the line, where one among
// thousands still has a bar of its own.
func endingChart(r *scenarios.Result, withAxis bool) web.Block {
	const (
		height = 48.0
		lineY  = height / 2
		gap    = 2
	)

	chart := web.NewChart(height, 0, 0)
	if withAxis {
		chart.XAxis(periodTicks(r.Periods))
	}
	chart.Bar(zeroLineStyle, 0, 1, lineY-0.5, lineY+0.5)

	for _, b := range binsOf(r.Periods) {
		counts := countStates(b.items)
		heights := barHeights(counts, len(b.items))

		top := lineY - gap
		for _, state := range drawnStates {
			switch {
			case counts[state] == 0:
				continue
			case state == sink.Missing:
				chart.Bar(stateStyles[state], b.left, b.right, lineY+gap, lineY+gap+heights[state])
			default:
				chart.Bar(stateStyles[state], b.left, b.right, top-heights[state], top)
				top -= heights[state]
			}
		}
		chart.Tip(rangeLabel(b.items)+": "+counts.text(drawnStates), b.left, b.right, 0, height)
	}

	summary := countStates(r.Periods).text(drawnStates)
	return chart.Block(fmt.Sprintf("How the periods of %s ended: %s.", report.Label(r), summary))
}

// barHeights shares out a column of endingChart among the states of its periods, so that even one period shows.
func barHeights(counts stateCounts, periods int) map[sink.State]float64 {
	const (
		fullHeight = 19.0
		minHeight  = 4.0
	)

	heights := map[sink.State]float64{}
	for state, count := range counts {
		heights[state] = max(fullHeight*float64(count)/float64(periods), minHeight)
	}

	// The whole periods give up the room that the others were rounded up by.
	room := fullHeight * (1 - share(counts[sink.Missing], periods))
	for _, state := range drawnStates {
		if state != sink.Complete && state != sink.Missing {
			room -= heights[state]
		}
	}
	heights[sink.Complete] = max(room, 1)
	return heights
}

// endingLegend explains endingChart, and sets any further notes under that.
func endingLegend(results []*scenarios.Result, notes ...web.Block) web.Block {
	occurring := stateCounts{}
	for _, r := range results {
		maps.Copy(occurring, countStates(r.Periods))
	}

	var styles []web.Style
	for _, state := range drawnStates {
		if occurring[state] > 0 {
			styles = append(styles, stateStyles[state])
		}
	}

	blocks := []web.Block{web.Legend(styles...), web.Text(web.Faint, columnNote(results))}
	return web.Stack(append(blocks, notes...)...)
}

// columnNote says how many periods a column of endingChart holds.
func columnNote(results []*scenarios.Result) string {
	isBinned := func(r *scenarios.Result) bool { return binSize(len(r.Periods)) > 1 }
	if !slices.ContainsFunc(results, isBinned) {
		return "Each column is a period, as it ended."
	}

	periods := "a stretch of periods"
	if report.SameCalendar(results) {
		periods = words.Count(binSize(len(results[0].Periods)), report.PeriodNoun(results[0]))
	}
	return "Each column is " + periods + ", shared out by how they ended. A single missing one still shows."
}
