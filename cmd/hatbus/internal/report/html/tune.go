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
)

var (
	recommendedStyle = web.Style{Shape: web.Target, Tone: web.Accent, Meaning: "recommended"}
	soundStyle       = web.Style{Shape: web.Dot, Tone: web.Good, Meaning: "nothing missing or stale"}
	staleStyle       = web.Style{Shape: web.Half, Tone: web.Wary, Meaning: "leaves periods stale"}
	missingStyle     = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "misses periods, which add no delay"}
)

// Tune writes the report of a recommendation.
func Tune(to io.Writer, r *tune.Result) error {
	whole, best := []report.Result{r.Whole}, r.Recommended
	// What follows the first sentence is a caution.
	sentence, caution, _ := strings.Cut(r.Sentence, ". ")
	t := report.Good
	switch {
	case best.Train.Missing+best.Holdout.Missing > 0:
		t = report.Bad
	case caution != "" || len(r.Warnings) > 0:
		t = report.Wary
	}
	page := &web.Page{
		Command: "hatbus tune", Subject: report.Span(r.Whole),
		Verdict: toned(strings.TrimSuffix(sentence, ".")+".", t),
		Footer:  digests(whole),
	}
	opening := []web.Block{web.Code("--trigger " + words.Shell(best.Flag)), when(caution != "", web.Notice(web.Wary, caution))}
	for _, warning := range r.Warnings {
		opening = append(opening, web.Notice(web.Wary, "Warning: "+warning))
	}
	settings := make([]web.Term, len(r.Settings))
	for i, setting := range r.Settings {
		settings[i] = web.Term{Name: setting.Tool, Value: toned(setting.Look, report.Plain)}
	}
	page.Body = []web.Block{
		fitSection(r), frontSection(r),
		web.Section(latenessTitle, latenessLead, latenessCharts(r.Whole, landmarks{r.HoldoutFrom, r.Changes})),
		timelineSection("Arrivals and runs under this trigger", whole), periodsSection("Every period under this trigger", whole),
		countsSection(whole), waitingSection(r.Whole),
		web.Section("What to look for in your scheduler", "", web.Terms(settings...)), graphSection(whole),
	}
	introduce(page, whole)

	// The flag and its cautions belong to the verdict, so they stand above the introduction.
	page.Body = slices.Insert(page.Body, 0, web.Stack(opening...))
	return page.Write(to)
}

func fitSection(r *tune.Result) web.Block {
	parts := report.RecommendedParts(r)
	columns := report.RecommendedColumns(parts)
	part := func(title string, index int) web.Block {
		var figures []web.Term
		for _, c := range columns {
			value := toned(strings.TrimSpace(c.Cells[index].Text), c.Cells[index].Tone)
			figures = append(figures, web.Term{Name: strings.TrimSpace(c.Heading), Value: value})
		}
		return web.Stack(web.Stack(web.Heading(title), web.Text(web.Faint, parts[index].Periods)), web.Figures(figures...))
	}

	best := r.Recommended
	notes := []web.Block{when(best.Train.Missing+best.Holdout.Missing > 0, web.Text(web.Faint, report.MissingDelayNote))}
	for _, note := range r.Notes {
		notes = append(notes, web.Text(web.Faint, note))
	}
	return web.Section("How it does", "",
		web.Grid(part("Fitted on", 0), part("Held out", 1)),
		endingChart(r.Whole, true), endingLegend([]report.Result{r.Whole}, notes...))
}

func frontSection(r *tune.Result) web.Block {
	const shownCandidates = 8

	// The trigger names the row.
	columns := report.FrontColumns(r, r.Front)
	last := len(columns) - 1
	columns = slices.Concat(columns[last:], columns[:last])
	first := max(shownCandidates, slices.Index(r.Front, r.Recommended)+1)

	return web.Section("The front",
		fmt.Sprintf("The %s of %s that no other beats on every count, as fitted. Lower is cheaper, and further left is sooner.",
			words.Number(len(r.Front)), words.Count(r.Tried, "candidate")),
		frontChart(r), web.LongTable("The front", first, webColumns(columns)...),
		when(slices.ContainsFunc(r.Front, func(c *tune.Candidate) bool { return c.Train.Missing > 0 }), web.Text(web.Faint, report.MissingDelayNote)))
}

func frontChart(r *tune.Result) web.Block {
	const height = 280
	delay := func(c *tune.Candidate) float64 { return float64(report.MeanDelay(&c.Train, c.Train.DelaySeconds)) }
	runs := func(c *tune.Candidate) float64 { return float64(c.Train.Runs) / float64(c.Train.Periods) }
	var delays []float64
	cost := web.Scale{High: 2, Knee: 1}
	for _, c := range append(slices.Clip(r.Front), r.Recommended) {
		delays, cost.High = append(delays, delay(c)), max(cost.High, runs(c))
	}
	// The top of the plot is kept free for the recommendation's label.
	cost.High *= 1.4
	lateness := spanScale(delays).Padded()
	ticks := cost.Ticks(cost.Round(), wholeNumber)
	chart := web.NewChart(height, widest(ticks), 0)
	chart.YAxis(ticks)
	chart.XAxis(lateness.Ticks(roundSpans, roughSpan), true)
	at := func(c *tune.Candidate) web.Point {
		return web.Point{X: lateness.At(delay(c)), Y: chart.Y(cost.At(runs(c)))}
	}

	best := at(r.Recommended)
	chart.Line(web.Style{Shape: web.Dashed, Tone: web.Accent}, web.Point{X: best.X, Y: 18}, best)
	chart.Label(web.Words{Text: recommendedStyle.Meaning, Tone: web.Accent}, web.Point{X: best.X, Y: 8})
	missing := 0
	for _, c := range slices.Backward(r.Front) {
		style := soundStyle
		if c.Train.Missing > 0 {
			style, missing = missingStyle, missing+1
		} else if c.Train.Stale > 0 {
			style = staleStyle
		}
		p := at(c)
		chart.Mark(style, p)
		chart.Tip(c.Flag, p.X-0.008, p.X+0.008, p.Y-7, p.Y+7)
	}
	chart.Mark(recommendedStyle, best)
	return web.Stack(web.Text(web.Faint, "Runs a period, by mean delay"),
		chart.Block(fmt.Sprintf("Runs against delay for %s, with missing periods in %s. The recommended one takes %.2f runs a period, with a mean delay of %s.",
			words.Count(len(r.Front), "candidate"), words.Number(missing), runs(r.Recommended), roughSpan(delay(r.Recommended)))),
		web.Legend(recommendedStyle, soundStyle, staleStyle, missingStyle))
}
