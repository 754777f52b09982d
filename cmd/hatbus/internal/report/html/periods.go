package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

const (
	// maxTableCells is how many cells the tables of periods may have. A longer history gets plain lines,
	// which take a fraction of the bytes, and which a browser loads at once.
	maxTableCells = 25_000
	// maxListed is how many periods a page lists. It is more than twenty years of hours.
	maxListed = 200_000
	// maxUndivided is how many periods are listed together before they are divided by year, and then by month.
	maxUndivided = 62
)

// troubledStates are the ways to end badly, the worst first.
var troubledStates = []sink.State{sink.Missing, unfinished, missedDeadline, sink.Stale, outdated}

// periodsSection lets the reader look up any period, under each of the results.
func periodsSection(title string, results []*scenarios.Result) web.Block {
	const lead = "When each period's last chunk landed, counted from its due time, and how the period ended. " +
		"The browser's search finds a period that is folded."

	draw := func(group []*scenarios.Result) web.Block { return newPeriodIndex(group).block() }
	return web.Section(title, lead, oncePerGroup(report.GroupBy(results, arrivalsKey), draw)...)
}

// periodIndex lists the periods of results that have the same calendar and the same arrivals.
// Its methods take periods by their indexes.
type periodIndex struct {
	results []*scenarios.Result
	// runs says for each result how often each period ran.
	runs []map[string]int
	// compact is set if the periods are too many for tables.
	compact bool
}

func newPeriodIndex(results []*scenarios.Result) *periodIndex {
	const sharedColumns = 3

	cells := len(results[0].Periods) * (sharedColumns + len(results))
	index := &periodIndex{results: results, compact: cells > maxTableCells}
	for _, r := range results {
		index.runs = append(index.runs, report.RunCounts(r))
	}
	return index
}

// shared returns a period, for what all the results have in common: its label and its arrivals.
func (x *periodIndex) shared(period int) *sink.Period {
	return &x.results[0].Periods[period]
}

func (x *periodIndex) block() web.Block {
	const compactNote = "A time alone is the delay of a whole period, and 0 is on time. " +
		"A period that ran more than once has its runs, as in ×3."

	periods := x.listed()
	var folds []web.Block
	switch {
	case len(periods) > maxUndivided:
		folds = x.foldsByYear(periods)
	case len(periods) > 0:
		folds = []web.Block{web.Folded(x.summary("Show", periods), x.listing(periods))}
	}

	total := len(x.results[0].Periods)
	omission := fmt.Sprintf("A page lists at most %s periods, so of these %s it has only the earliest that are "+
		"missing, unfinished, late, stale or outdated. Narrow --from and --to, or give --format json for all of them.",
		words.Number(maxListed), words.Number(total))

	return web.Stack(
		when(x.compact, web.Text(web.Faint, compactNote)),
		when(len(periods) < total, web.Notice(web.Wary, omission)),
		web.Stack(folds...),
	)
}

// listed returns all the periods or, if they are too many, the first that ended badly.
func (x *periodIndex) listed() []int {
	total := len(x.results[0].Periods)

	var periods []int
	for period := range total {
		if total <= maxListed || x.isTroubled(period) {
			periods = append(periods, period)
		}
	}
	return report.First(periods, maxListed)
}

func (x *periodIndex) isTroubled(period int) bool {
	return slices.ContainsFunc(x.results, func(r *scenarios.Result) bool {
		return slices.Contains(troubledStates, drawnState(&r.Periods[period]))
	})
}

// periodGroup is the periods whose labels start with a name, such as that of a year.
type periodGroup struct {
	name    string
	periods []int
}

func (x *periodIndex) groupByPrefix(periods []int, prefix int) []periodGroup {
	var groups []periodGroup
	for _, period := range periods {
		name := x.shared(period).Label[:prefix]
		if len(groups) == 0 || groups[len(groups)-1].name != name {
			groups = append(groups, periodGroup{name: name})
		}

		last := &groups[len(groups)-1]
		last.periods = append(last.periods, period)
	}
	return groups
}

// foldsByYear divides a year further if it has many periods.
func (x *periodIndex) foldsByYear(periods []int) []web.Block {
	years := x.groupByPrefix(periods, yearPrefix)
	if len(years) == 1 {
		return x.foldsByMonth(periods)
	}

	var folds []web.Block
	for _, year := range years {
		summary := x.summary(year.name+":", year.periods)
		if len(year.periods) > maxUndivided {
			folds = append(folds, web.Folded(summary, x.foldsByMonth(year.periods)...))
		} else {
			folds = append(folds, web.Folded(summary, x.listing(year.periods)))
		}
	}
	return folds
}

func (x *periodIndex) foldsByMonth(periods []int) []web.Block {
	var folds []web.Block
	for _, month := range x.groupByPrefix(periods, monthPrefix) {
		folds = append(folds, web.Folded(x.summary(month.name+":", month.periods), x.monthListing(month.periods)))
	}
	return folds
}

// monthListing divides a month into days if its periods are minutes.
func (x *periodIndex) monthListing(periods []int) web.Block {
	if !calendar.Every(x.results[0].Setup.Every).InMinutes() {
		return x.listing(periods)
	}

	var folds []web.Block
	for _, day := range x.groupByPrefix(periods, dayPrefix) {
		folds = append(folds, web.Folded(x.summary(day.name+":", day.periods), x.listing(day.periods)))
	}
	return web.Stack(folds...)
}

// summary says what a fold holds and what went wrong in it, so that the reader knows which to open.
func (x *periodIndex) summary(opening string, periods []int) string {
	parts := []string{opening + " " + words.Count(len(periods), report.PeriodNoun(x.results[0]))}
	for _, r := range x.results {
		counts := stateCounts{}
		for _, period := range periods {
			counts[drawnState(&r.Periods[period])]++
		}

		troubles := counts.text(troubledStates)
		if troubles == "" {
			continue
		}
		if len(x.results) > 1 {
			troubles += " in " + r.Scenario
		}
		parts = append(parts, troubles)
	}
	return strings.Join(parts, "; ")
}

func (x *periodIndex) listing(periods []int) web.Block {
	if x.compact {
		return x.lines(periods)
	}
	return x.table(periods)
}

func (x *periodIndex) table(periods []int) web.Block {
	table := report.NewTable(report.TextColumn("period"), report.FigureColumn("chunks"), report.FigureColumn("landed"))
	for _, r := range x.results {
		table = append(table, report.TextColumn(report.Label(r)))
	}

	for _, period := range periods {
		shared := x.shared(period)
		row := []report.Cell{
			report.Strong.Cell(shared.Label),
			report.NumberCell(shared.Chunks),
			report.Plain.Cell(landingText(shared)),
		}
		for i, r := range x.results {
			ending := report.EndingCell(r, &r.Periods[period])
			ending.Text += ", " + words.Count(x.runs[i][shared.Label], "run")
			row = append(row, ending)
		}
		table.AddRow(row...)
	}
	return fullTable("The periods from "+x.shared(periods[0]).Label, table)
}

func (x *periodIndex) lines(periods []int) web.Block {
	headings := []string{"period", "landed"}
	for _, r := range x.results {
		headings = append(headings, report.Label(r))
	}

	var rows [][]string
	for _, period := range periods {
		shared := x.shared(period)
		row := []string{shared.Label, landingText(shared)}
		for i, r := range x.results {
			row = append(row, shortEnding(&r.Periods[period], x.runs[i][shared.Label]))
		}
		rows = append(rows, row)
	}
	return web.Lines(headings, rows)
}

// landingText says when a period's last chunk first arrived.
func landingText(p *sink.Period) string {
	span, landed := latenessOf(p)
	if !landed {
		return "never"
	}
	return sinceDue(span)
}

// shortEnding is how a period ended, in as few bytes as a reader can still follow.
func shortEnding(p *sink.Period, runs int) string {
	var text string
	switch {
	case drawnState(p) != sink.Complete:
		text = string(drawnState(p))
	case report.LateBy(p) == 0:
		text = "0"
	default:
		text = report.LateBy(p).Rough().String()
	}

	if runs > 1 {
		text += "×" + words.Number(runs)
	}
	return text
}
