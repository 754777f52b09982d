package html

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

var (
	recommendedMark = web.Style{Shape: web.Target, Tone: web.Accent, Meaning: "recommended"}
	soundMark       = web.Style{Shape: web.Dot, Tone: web.Good, Meaning: "nothing missing or stale"}
	leavesStaleMark = web.Style{Shape: web.Half, Tone: web.Wary, Meaning: "leaves periods stale"}
	missesMark      = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "misses periods, which add no delay"}
)

// Tune writes the page of a recommendation.
func Tune(to io.Writer, r *tune.Result) error {
	// What follows the first sentence is a caution.
	advice, caution, _ := strings.Cut(r.Sentence, ". ")
	tone := web.Good
	switch {
	case r.Recommended.Misses():
		tone = web.Bad
	case caution != "" || len(r.Warnings) > 0:
		tone = web.Wary
	}

	whole := []*scenarios.Result{r.Whole}
	marks := landmarks{holdoutFrom: r.HoldoutFrom, changes: r.Changes}
	page := &web.Page{
		Command: "hatbus tune",
		Subject: report.CalendarText(r.Whole),
		Verdict: tone.Words(strings.TrimSuffix(advice, ".") + "."),
		Body: []web.Block{
			fitSection(r),
			snippetSection(r),
			ownSection(r),
			frontSection(r),
			web.Section(latenessTitle, latenessLead, latenessCharts(r.Whole, marks)),
			timelineSection("Arrivals and runs under this trigger", whole, nil),
			periodsSection("Every period under this trigger", whole),
			countsSection(whole),
			waitingSection(r.Whole),
			when(r.Snippet == "", settingsSection(r)),
			graphSection(whole),
		},
		Footer: digestLines(whole),
	}
	introduce(page, whole)

	// The flag and its cautions belong to the verdict, so they stand above the introduction.
	opening := []web.Block{web.Code(report.TriggerFlag(r)), when(caution != "", web.Notice(web.Wary, caution))}
	opening = append(opening, warningNotices(r.Warnings)...)
	page.Body = slices.Insert(page.Body, 0, web.Stack(opening...))
	return page.Write(to)
}

// fitSection sets the fitted part beside the held-out one.
func fitSection(r *tune.Result) web.Block {
	table := report.RecommendedTable(r)
	part := func(title, periods string, row int) web.Block {
		var figures []web.Term
		for _, column := range table {
			figures = append(figures, web.Term{Name: column.Heading, Value: cellWords(column.Cells[row])})
		}

		head := web.Stack(web.Heading(title), web.Text(web.Faint, periods))
		return web.Stack(head, web.Figures(figures...))
	}

	notes := []web.Block{when(r.Recommended.Misses(), web.Text(web.Faint, report.MissingDelayNote))}
	for _, note := range r.Notes {
		notes = append(notes, web.Text(web.Faint, note))
	}

	return web.Section("How it does", "",
		web.Grid(part("Fitted on", r.Train, 0), part("Held out", r.Holdout, 1)),
		endingChart(r.Whole, true),
		endingLegend([]*scenarios.Result{r.Whole}, notes...),
	)
}

func snippetSection(r *tune.Result) web.Block {
	if r.Snippet == "" {
		return web.Block{}
	}
	return web.Section(report.SnippetTitle(r), "It sets up "+r.Settings[0].Look+".", web.Listing(r.Snippet))
}

// ownSection says what hatbus's own trigger would gain over a real scheduler's.
func ownSection(r *tune.Result) web.Block {
	if r.Own == nil {
		return web.Block{}
	}

	table := report.OwnTable(r)
	gains := web.Stack(
		web.Code(report.TriggerFlag(r.Own.Result)),
		longTable("Both triggers", len(table[0].Cells), table),
		web.Text(web.Plain, report.ServeHint),
	)
	return web.Section("Beside hatbus's own triggers", r.Own.Sentence, when(r.Own.IsBetter, gains))
}

func settingsSection(r *tune.Result) web.Block {
	terms := make([]web.Term, len(r.Settings))
	for i, setting := range r.Settings {
		terms[i] = plainTerm(setting.Tool, setting.Look)
	}
	return web.Section("How to run it", report.ServeHint+" In another scheduler, look for these settings.",
		web.Terms(terms...),
		web.Text(web.Faint, report.ForHint),
	)
}

func frontSection(r *tune.Result) web.Block {
	const usuallyShown = 8

	lead := fmt.Sprintf("The %s of %s that no other beats on every count, as fitted. "+
		"Lower is cheaper, and further left is sooner.",
		words.Number(len(r.Front)), words.Count(r.Tried, "candidate"))
	table := append(report.NewTable(report.TriggerColumn(r, r.Front)), report.FrontTable(r, r.Front)...)

	return web.Section("The front", lead,
		frontChart(r),
		longTable("The front", report.ShownOfFront(r, usuallyShown), table),
		when(slices.ContainsFunc(r.Front, missesWhenFitted), web.Text(web.Faint, report.MissingDelayNote)),
	)
}

func missesWhenFitted(c *tune.Candidate) bool {
	return c.Train.Missing > 0
}

func fittedDelay(c *tune.Candidate) float64 {
	return float64(report.MeanDelay(&c.Train, c.Train.DelaySeconds))
}

func runsPerPeriod(c *tune.Candidate) float64 {
	return share(c.Train.Runs, c.Train.Periods)
}

// frontChart plots each candidate's runs against its delay.
func frontChart(r *tune.Result) web.Block {
	const height = 280

	delayScale, runScale := frontScales(r)
	ticks := runScale.Ticks(runScale.Round(), wholeNumber)
	chart := web.NewChart(height, widestLabel(ticks), 0)
	chart.YAxis(ticks)
	chart.XGrid(delayScale.Ticks(roundSpans(), roughSpan))
	pointOf := func(c *tune.Candidate) web.Point {
		return web.Point{X: delayScale.At(fittedDelay(c)), Y: chart.Y(runScale.At(runsPerPeriod(c)))}
	}

	best := pointOf(r.Recommended)
	chart.Line(web.Style{Shape: web.Dashed, Tone: web.Accent}, web.Point{X: best.X, Y: 18}, best)
	chart.Label(web.Accent.Words(recommendedMark.Meaning), web.Point{X: best.X, Y: 8})

	// The best are drawn last, so that they lie on top.
	for _, c := range slices.Backward(r.Front) {
		at := pointOf(c)
		chart.Mark(candidateMark(c), at)
		chart.Tip(c.Flag, at.X-0.008, at.X+0.008, at.Y-7, at.Y+7)
	}
	chart.Mark(recommendedMark, best)

	missing := report.Filter(r.Front, missesWhenFitted)
	alt := fmt.Sprintf("Runs against delay for %s, with missing periods in %s. "+
		"The recommended one takes %.2f runs a period, with a mean delay of %s.",
		words.Count(len(r.Front), "candidate"), words.Number(len(missing)),
		runsPerPeriod(r.Recommended), roughSpan(fittedDelay(r.Recommended)))

	return web.Stack(
		web.Text(web.Faint, "Runs a period, by mean delay"),
		chart.Block(alt),
		web.Legend(recommendedMark, soundMark, leavesStaleMark, missesMark),
	)
}

func frontScales(r *tune.Result) (delays, runs web.Scale) {
	spans := []float64{fittedDelay(r.Recommended)}
	mostRuns := 2.0
	for _, c := range r.Front {
		spans = append(spans, fittedDelay(c))
		mostRuns = max(mostRuns, runsPerPeriod(c))
	}

	// The top of the plot is kept free for the recommendation's label.
	return spanScale(spans).Padded(), web.Scale{High: mostRuns * 1.4, Knee: 1}
}

func candidateMark(c *tune.Candidate) web.Style {
	switch {
	case missesWhenFitted(c):
		return missesMark
	case c.Train.Stale > 0:
		return leavesStaleMark
	}
	return soundMark
}
