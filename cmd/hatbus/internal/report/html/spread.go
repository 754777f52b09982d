package html

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// spreadSection shows how the main counts vary from seed to seed.
func spreadSection(summaries []*seeds.Summary) web.Block {
	const lead = "Every scenario faces the same seeds. The taller a bar, the more of them gave that value. " +
		"Hollow bars are delays that leave out missing periods."

	charts := []web.Block{histograms(summaries, "missing", "Missing periods")}
	withDeadline := report.Filter(summaries, func(s *seeds.Summary) bool { return s.HasDeadline })
	if len(withDeadline) > 0 {
		charts = append(charts, histograms(withDeadline, "late", "Late periods"))
	}
	if highestCount(summaries, "stale") > 0 {
		charts = append(charts, histograms(summaries, "stale", "Stale periods"))
	}
	charts = append(charts,
		histograms(summaries, "runs", "Runs"),
		histograms(summaries, "delay_seconds", "Total delay"),
	)

	return web.Section("The spread over seeds", lead,
		web.Columns(charts...),
		missingDelayText(report.WorstResults(summaries)),
		web.Folded("All the counts", spreadTables(summaries)),
		countsGlossary(),
	)
}

// highestCount returns the highest value that a count has for any scenario and seed.
func highestCount(summaries []*seeds.Summary, name string) int64 {
	var highest int64
	for _, s := range summaries {
		highest = max(highest, s.Spread(name).Stats().Max)
	}
	return highest
}

// spreadTables gives each scenario a table of its own, so that no row needs another to be understood.
func spreadTables(summaries []*seeds.Summary) web.Block {
	statistics := report.TextColumn("")
	for _, statistic := range report.SpreadStatistics {
		statistics.Add(report.Faint.Cell(headingInWords(statistic)))
	}

	combined := report.SpreadTable(summaries)
	rows := len(report.SpreadStatistics)

	blocks := make([]web.Block, len(summaries))
	for i, s := range summaries {
		table := report.NewTable(statistics)
		for _, column := range combined {
			column.Cells = column.Cells[i*rows : (i+1)*rows]
			table = append(table, column)
		}

		label := report.Label(s.Worst)
		blocks[i] = web.Stack(web.Heading(label), fullTable("The counts of "+label, table))
	}
	return web.Stack(blocks...)
}

// histogram is the axis on which the scenarios' values of one count are drawn.
type histogram struct {
	// name is that of the count.
	name string
	bars int
	// valuesPerBar is how many whole values each bar stands for.
	valuesPerBar int64
}

// histograms gives each scenario a histogram of one count, on a shared axis.
func histograms(summaries []*seeds.Summary, name, title string) web.Block {
	const (
		minBars = 8
		maxBars = 40
	)

	highest := highestCount(summaries, name)
	h := histogram{name: name, valuesPerBar: highest/maxBars + 1}
	h.bars = max(int(highest/h.valuesPerBar)+1, minBars)

	blocks := []web.Block{web.Heading(title)}
	for i, s := range summaries {
		label := report.Label(s.Worst)
		stats := s.Spread(name).Stats()
		median := report.SpreadCell(s, name, float64(stats.P50)).Text
		most := report.SpreadCell(s, name, float64(stats.Max)).Text

		facts := web.Facts(web.Plain.Words(label), web.Faint.Words("median "+median), web.Faint.Words("max "+most))
		alt := fmt.Sprintf("%s of %s over the seeds: median %s, at most %s.", title, label, median, most)
		withAxis := i == len(summaries)-1
		blocks = append(blocks, web.Stack(facts, h.chart(s, withAxis).Block(alt)))
	}
	return web.Stack(blocks...)
}

func (h histogram) chart(s *seeds.Summary, withAxis bool) *web.Chart {
	const (
		height     = 34.0
		fullHeight = 30.0
		minHeight  = 3.0
	)

	chart := web.NewChart(height, 0, 0)
	if withAxis {
		chart.XAxis(h.ticks())
	}
	chart.Across(ruleStyle, height)

	counts := make([]int, h.bars)
	for value, count := range s.Spread(h.name).Seeds {
		counts[value/h.valuesPerBar] += count
	}

	tallest := float64(slices.Max(counts))
	for bar, count := range counts {
		if count == 0 {
			continue
		}

		left := (float64(bar) + 0.1) / float64(h.bars)
		right := (float64(bar) + 0.9) / float64(h.bars)
		barHeight := max(fullHeight*float64(count)/tallest, minHeight)
		chart.Bar(h.barStyle(s, bar), left, right, height-barHeight, height)
	}
	return chart
}

func (h histogram) barStyle(s *seeds.Summary, bar int) web.Style {
	if report.IsDelay(h.name) && !s.AlwaysComplete() {
		return web.Style{Shape: web.Hollow, Tone: web.Faint}
	}

	alarm := report.AlarmTone(h.name)
	onlyZeros := bar == 0 && (h.valuesPerBar == 1 || s.Spread(h.name).Stats().Max == 0)
	if alarm == report.Plain || onlyZeros {
		return web.Style{Shape: web.Solid, Tone: web.Accent}
	}
	return web.Style{Shape: web.Solid, Tone: webTones[alarm]}
}

func (h histogram) ticks() []web.Tick {
	// A whole value lies in the middle of its bar.
	scale := web.Scale{Low: -0.5, High: float64(h.bars)*float64(h.valuesPerBar) - 0.5}
	if report.IsDelay(h.name) {
		return delayTicks(scale)
	}
	return scale.Ticks(scale.Round(), wholeNumber)
}

// delayTicks labels a scale of seconds in the largest unit of which it holds a few.
func delayTicks(seconds web.Scale) []web.Tick {
	unit := calendar.Second
	for _, larger := range []calendar.Span{calendar.Minute, calendar.Hour, calendar.Day} {
		if seconds.High >= 3*float64(larger/calendar.Second) {
			unit = larger
		}
	}

	unitSeconds := float64(unit / calendar.Second)
	units := web.Scale{Low: seconds.Low / unitSeconds, High: seconds.High / unitSeconds}
	return units.Ticks(units.Round(), func(count float64) string { return roughSpan(count * float64(unit)) })
}
