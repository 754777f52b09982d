package html

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

var (
	completeStyle   = web.Style{Shape: web.Solid, Tone: web.Good, Meaning: "seeds with nothing missing"}
	incompleteStyle = web.Style{Shape: web.Hatched, Tone: web.Bad, Meaning: "seeds with a missing period"}
)

// Seeds writes the report of a comparison over many seeds.
func Seeds(to io.Writer, summaries []*seeds.Summary) error {
	worst := report.WorstResults(summaries)
	page := &web.Page{
		Command: "hatbus compare",
		Subject: report.SeedsSubject(summaries),
		Verdict: web.Words{Text: report.SeedsVerdict(summaries), Tone: seedsTone(summaries)},
		Footer:  digests(worst),
	}

	// The overview of each kind comes before the details of either.
	pipelines := report.SweptPipelines(summaries)
	migrations := report.SweptMigrations(summaries)
	if len(pipelines) > 0 {
		for _, s := range pipelines {
			page.Body = append(page.Body, completeRow(s))
		}
		page.Body = append(page.Body, web.Legend(completeStyle, incompleteStyle), hindsightNotice(worst))
	}
	if len(migrations) > 0 {
		page.Body = append(page.Body, heldTable(migrations))
		page.Footer = append(page.Footer, report.ModelNote)
	}

	if len(pipelines) > 0 {
		page.Body = append(page.Body, sweptPipelineSections(pipelines)...)
	}
	for _, s := range migrations {
		prefix := fmt.Sprintf("%s at its worst seed, %d: ", report.Label(s.Worst), s.WorstSeed)
		page.Body = append(page.Body, web.Section(prefix+"To replay it", "", web.Code(s.Replay)))
		page.Body = append(page.Body, dashboard(s.Worst, prefix)...)
	}

	introduce(page, worst)
	return page.Write(to)
}

// seedsTone is bad if a migration fails under some seed, or if every pipeline that can be built misses data under some.
func seedsTone(summaries []*seeds.Summary) web.Tone {
	pipelines := report.SweptPipelines(summaries)
	safe := func(s *seeds.Summary) bool { return s.Complete == s.Seeds && !s.Worst.Hindsight }
	fails := func(s *seeds.Summary) bool { return len(s.Worst.Migration.Failed()) > 0 }
	if len(pipelines) > 0 && !slices.ContainsFunc(pipelines, safe) || slices.ContainsFunc(summaries, fails) {
		return web.Bad
	}
	return web.Accent
}

// heldTable says how often the migrations keep each promise, and what the promises are.
func heldTable(migrations []*seeds.Summary) web.Block {
	const note = "Missed mornings are the mean over the seeds. Each requirement has the share of seeds under which it holds."

	var promises []web.Term
	for _, q := range migrations[0].Worst.Migration.Requirements {
		promises = append(promises, web.Term{Name: q.ID, Value: toned(q.Promise, report.Plain)})
	}
	return web.Stack(
		webTable("Requirements", report.HeldColumns(migrations)),
		web.Text(web.Faint, note),
		web.Folded("What the requirements are", web.Terms(promises...)),
	)
}

func sweptPipelineSections(summaries []*seeds.Summary) []web.Block {
	worst := report.WorstResults(summaries)
	replays := make([]web.Block, len(summaries))
	for i, s := range summaries {
		replays[i] = web.Code(s.Replay)
	}

	sections := []web.Block{
		spreadSection(summaries, worst),
		timelineSection("The worst seed of each", worst, replays...),
		periodsSection("Every period of the worst seeds", worst),
		rowsSection("The rows and the checks of the worst seeds", worst),
	}
	for _, r := range worst {
		sections = append(sections, waitingSection(r))
	}

	first := summaries[0]
	lead := fmt.Sprintf("%s This is seed %d, the worst for %s.", latenessLead, first.WorstSeed, report.Label(first.Worst))
	lateness := web.Section(latenessTitle, lead, latenessCharts(first.Worst, landmarks{}))
	return append(sections, lateness, graphSection(worst))
}

// completeRow shows the share of seeds with nothing missing. Neither part of its bar is ever too thin to see.
func completeRow(s *seeds.Summary) web.Block {
	const height, least = 44, 0.012
	share := s.CompleteShare()
	chart, split := web.NewChart(height, 0, 0), share
	if 0 < share && share < 1 {
		split = min(max(share, least), 1-least)
	}
	if share > 0 {
		chart.Bar(completeStyle, 0, split, 12, height-12)
	}
	t := report.Good
	if share < 1 {
		t = report.Bad
		chart.Bar(incompleteStyle, split, 1, 12, height-12)
	}
	low, high := s.CompleteBounds()
	return web.Row(
		web.Stack(web.Heading(s.Worst.Scenario, badges(s.Worst)...),
			web.Facts(toned(report.Percent(share)+" of seeds miss nothing", t), toned("95% sure of "+report.Percent(low)+" to "+report.Percent(high), report.Faint))),
		chart.Block(fmt.Sprintf("%s misses nothing under %s of %s.", report.Label(s.Worst), words.Number(s.Complete), words.Count(s.Seeds, "seed"))))
}

func spreadSection(all []*seeds.Summary, worst []report.Result) web.Block {
	charts := []web.Block{spreadChart(all, "missing", "Missing periods")}
	if slices.ContainsFunc(all, func(s *seeds.Summary) bool { return s.Spread("stale").Stats().Max > 0 }) {
		charts = append(charts, spreadChart(all, "stale", "Stale periods"))
	}
	charts = append(charts, spreadChart(all, "runs", "Runs"), spreadChart(all, "delay_seconds", "Total delay"))

	const lead = "Every scenario faces the same seeds. The taller a bar, the more of them gave that value. " +
		"Hollow bars are delays that leave out missing periods."
	return web.Section("The spread over seeds", lead,
		web.Columns(charts...), missingDelayText(worst),
		web.Folded("All the counts", spreadTables(all)), countsGlossary())
}

// spreadTables gives each scenario a table of its own, so that no row needs another to be understood.
func spreadTables(all []*seeds.Summary) web.Block {
	// The terminal's table has a line for each statistic of each scenario. Its first column names the scenario.
	combined := report.SpreadColumns(all)[1:]
	lines := len(combined[0].Cells) / len(all)
	for i := range combined[0].Cells {
		statistic := &combined[0].Cells[i]
		statistic.Text = plainHeading(statistic.Text)
	}

	tables := make([]web.Block, len(all))
	for i, s := range all {
		columns := slices.Clone(combined)
		for j := range columns {
			columns[j].Cells = columns[j].Cells[i*lines : (i+1)*lines]
		}
		tables[i] = web.Stack(web.Heading(report.Label(s.Worst)), webTable("The counts of "+report.Label(s.Worst), columns))
	}
	return web.Stack(tables...)
}

// spreadChart gives each scenario a histogram of one count, on a shared axis.
func spreadChart(all []*seeds.Summary, name, title string) web.Block {
	const maxBars, height, least = 40, 34.0, 3.0
	var high int64
	for _, s := range all {
		high = max(high, s.Spread(name).Stats().Max)
	}
	// Each bar holds the same number of whole values.
	size := high/maxBars + 1
	bars := float64(max(high/size+1, 8))
	scale := web.Scale{Low: -0.5, High: bars*float64(size) - 0.5}
	ticks := scale.Ticks(scale.Round(), wholeNumber)
	if report.SpanHeadings[name] != "" {
		ticks = totalDelayTicks(scale)
	}

	blocks := []web.Block{web.Heading(title)}
	for i, s := range all {
		chart := web.NewChart(height, 0, 0)
		if i == len(all)-1 {
			chart.XAxis(ticks, false)
		}
		chart.Line(baseline, web.Point{Y: height}, web.Point{X: 1, Y: height})
		counts := make([]int, int(bars))
		for value, count := range s.Spread(name).Seeds {
			counts[value/size] += count
		}
		stats, misleads := s.Spread(name).Stats(), report.SpanHeadings[name] != "" && s.Complete < s.Seeds
		for bar, count := range counts {
			style := web.Style{Shape: web.Solid, Tone: web.Accent}
			if misleads {
				style = web.Style{Shape: web.Hollow, Tone: web.Faint}
			} else if report.Alarms[name] != report.Plain && (bar > 0 || size > 1 && stats.Max > 0) {
				style.Tone = webTones[report.Alarms[name]]
			}
			if count > 0 {
				tall := max((height-4)*float64(count)/float64(slices.Max(counts)), least)
				chart.Bar(style, (float64(bar)+0.1)/bars, (float64(bar)+0.9)/bars, height-tall, height)
			}
		}
		median, most := report.SpreadCell(name, float64(stats.P50), misleads).Text, report.SpreadCell(name, float64(stats.Max), misleads).Text
		blocks = append(blocks, web.Stack(
			web.Facts(toned(report.Label(s.Worst), report.Plain), toned("median "+median, report.Faint), toned("max "+most, report.Faint)),
			chart.Block(fmt.Sprintf("%s of %s over the seeds: median %s, at most %s.", title, report.Label(s.Worst), median, most))))
	}
	return web.Stack(blocks...)
}

// totalDelayTicks labels a scale of seconds in the largest unit of which it holds a few.
func totalDelayTicks(seconds web.Scale) []web.Tick {
	unit := calendar.Second
	for _, larger := range []calendar.Span{calendar.Minute, calendar.Hour, calendar.Day} {
		if seconds.High >= 3*float64(larger/calendar.Second) {
			unit = larger
		}
	}
	size := float64(unit / calendar.Second)
	units := web.Scale{Low: seconds.Low / size, High: seconds.High / size}
	return units.Ticks(units.Round(), func(count float64) string { return roughSpan(count * float64(unit)) })
}
