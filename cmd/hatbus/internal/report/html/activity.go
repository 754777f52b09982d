package html

import (
	"fmt"
	"math"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// runOutcomes are in the order of a legend, and of a column from the bottom up.
var runOutcomes = []sink.Outcome{sink.Whole, sink.Partial, sink.Empty, sink.Blocked}

var arrivalBar = web.Style{Shape: web.Solid, Tone: web.Faint, Meaning: "arrivals"}

var runBars = map[sink.Outcome]web.Style{
	sink.Whole:   {Shape: web.Solid, Tone: web.Good, Meaning: "whole runs"},
	sink.Partial: {Shape: web.Hatched, Tone: web.Wary, Meaning: "partial runs"},
	sink.Empty:   {Shape: web.Hollow, Tone: web.Wary, Meaning: "empty runs"},
	sink.Blocked: {Shape: web.Hatched, Tone: web.Bad, Meaning: "blocked runs"},
}

// activity counts the arrivals and the runs of the periods in one bin. A run of several periods counts for each.
type activity struct {
	bin[sink.Period]
	arrivals int
	runs     int
	outcomes map[sink.Outcome]int
}

func activityOf(r *scenarios.Result) []*activity {
	var activities []*activity
	byPeriod := make(map[string]*activity, len(r.Periods))
	for _, b := range binsOf(r.Periods) {
		a := &activity{bin: b, outcomes: map[sink.Outcome]int{}}
		for _, period := range b.items {
			a.arrivals += len(period.Arrivals)
			byPeriod[period.Label] = a
		}
		activities = append(activities, a)
	}

	for _, run := range r.Runs {
		for _, period := range run.Covers() {
			a := byPeriod[period]
			a.runs++
			a.outcomes[run.Outcome]++
		}
	}
	return activities
}

func (a *activity) perPeriod(count int) float64 {
	return share(count, len(a.items))
}

// activityPeak returns the top of a scale that the activity charts of all the results can share.
func activityPeak(results []*scenarios.Result) float64 {
	peak := 1.0
	for _, r := range results {
		for _, a := range activityOf(r) {
			peak = max(peak, a.perPeriod(a.arrivals), a.perPeriod(a.runs))
		}
	}
	return math.Ceil(peak)
}

// activityChart shows the arrivals and the runs that a period has on average, over a history too long to list.
func activityChart(r *scenarios.Result, peak float64, sides gutters) web.Block {
	const (
		// The two rows of bars stand on these lines.
		arrivalsFloor = 58.0
		runsFloor     = 2 * arrivalsFloor

		fullHeight = 42.0
		minHeight  = 2.0
	)

	// The scale is logarithmic, so that one busy stretch does not flatten the rest.
	scale := web.Scale{High: peak, Knee: 1}
	heightOf := func(perPeriod float64) float64 { return fullHeight * scale.At(perPeriod) }

	chart := web.NewChart(runsFloor, sides.left, sides.right)
	chart.XAxis(periodTicks(r.Periods))
	labelRow := func(name string, floor float64) {
		chart.Left(web.Faint.Words(name), floor-fullHeight/2)
		for _, level := range slices.Compact([]float64{1, peak}) {
			y := floor - heightOf(level)
			chart.Across(ruleStyle, y)
			chart.Right(web.Faint.Words(wholeNumber(level)), y)
		}
	}
	labelRow("arrivals", arrivalsFloor)
	labelRow("runs", runsFloor)

	for _, a := range activityOf(r) {
		if a.arrivals > 0 {
			height := max(heightOf(a.perPeriod(a.arrivals)), minHeight)
			chart.Bar(arrivalBar, a.left, a.right, arrivalsFloor-height, arrivalsFloor)
		}

		bottom := runsFloor
		stacked := 0
		for _, outcome := range runOutcomes {
			if a.outcomes[outcome] == 0 {
				continue
			}
			stacked += a.outcomes[outcome]
			top := min(runsFloor-heightOf(a.perPeriod(stacked)), bottom-minHeight)
			chart.Bar(runBars[outcome], a.left, a.right, top, bottom)
			bottom = top
		}

		tip := fmt.Sprintf("%s: %s and %s",
			rangeLabel(a.items), words.Count(a.arrivals, "arrival"), words.Count(a.runs, "run"))
		chart.Tip(tip, a.left, a.right, 0, runsFloor)
	}
	return chart.Block(activityText(r))
}

func activityText(r *scenarios.Result) string {
	arrivals := 0
	for i := range r.Periods {
		arrivals += len(r.Periods[i].Arrivals)
	}

	wasted := []string{words.Number(r.Tally.Empty) + " empty", words.Number(r.Tally.Partial) + " partial"}
	if blocked := report.BlockedRuns(r); blocked > 0 {
		wasted = append(wasted, words.Number(blocked)+" blocked")
	}

	return fmt.Sprintf("Over %s, %s has %s and %s, of which %s.",
		words.Count(len(r.Periods), report.PeriodNoun(r)), report.Label(r),
		words.Count(arrivals, "arrival"), words.Count(r.Tally.Runs, "run"), words.List(wasted, "and"))
}
