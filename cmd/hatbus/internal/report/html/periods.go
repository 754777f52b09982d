package html

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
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
var troubledStates = []sink.State{sink.Missing, unfinished, sink.Stale}

// periodsSection lets the reader look up any period, under each of the results.
func periodsSection(title string, results []report.Result) web.Block {
	var body []web.Block
	worlds := report.GroupsOf(results, arrivalsKey)
	for _, world := range worlds {
		body = append(body, when(len(worlds) > 1, web.Heading("In "+nameList(world))), newPeriodIndex(world).block())
	}

	const lead = "When each period's last chunk landed, counted from its due time, and how the period ended. " +
		"The browser's search finds a period that is folded."
	return web.Section(title, lead, body...)
}

// periodIndex lists the periods of results that have the same calendar and the same arrivals.
type periodIndex struct {
	results []report.Result
	// runs says for each result how often each period ran.
	runs []map[string]int
	// compact is set if the periods are too many for tables.
	compact bool
}

func newPeriodIndex(results []report.Result) *periodIndex {
	const ownColumns = 3

	index := &periodIndex{results: results}
	index.compact = len(results[0].Periods)*(ownColumns+len(results)) > maxTableCells
	for _, r := range results {
		index.runs = append(index.runs, report.RunCounts(r))
	}
	return index
}

func (x *periodIndex) block() web.Block {
	const compactNote = "A time alone is the delay of a whole period, and 0 is on time. " +
		"A period that ran more than once has its runs, as in ×3."

	periods, omission := x.listed()
	var body []web.Block
	if len(periods) > maxUndivided {
		body = x.divided(periods, len("2006"))
	} else if len(periods) > 0 {
		body = []web.Block{web.Folded(x.summary("Show", periods), x.listing(periods))}
	}

	return web.Stack(
		when(x.compact, web.Text(web.Faint, compactNote)),
		when(omission != "", web.Notice(web.Wary, omission)),
		web.Stack(body...),
	)
}

// listed returns the indexes of the periods to list. If that is not all of them, it says so in a sentence.
func (x *periodIndex) listed() (periods []int, omission string) {
	total := len(x.results[0].Periods)
	for period := range total {
		troubled := slices.ContainsFunc(x.results, func(r report.Result) bool {
			return slices.Contains(troubledStates, drawnState(&r.Periods[period]))
		})
		if len(periods) < maxListed && (total <= maxListed || troubled) {
			periods = append(periods, period)
		}
	}

	if len(periods) == total {
		return periods, ""
	}
	return periods, fmt.Sprintf("A page lists at most %s periods, so of these %s it has only the earliest that are "+
		"missing, unfinished or stale. Narrow --from and --to, or give --format json for all of them.",
		words.Number(maxListed), words.Number(total))
}

// divided folds the periods whose labels start with the same characters, such as those of a year.
func (x *periodIndex) divided(periods []int, length int) []web.Block {
	const month = len("2006-01")

	var blocks []web.Block
	for rest := periods; len(rest) > 0; {
		name := x.label(rest[0])[:length]
		end := slices.IndexFunc(rest, func(period int) bool { return !strings.HasPrefix(x.label(period), name) })
		if end < 0 {
			end = len(rest)
		}
		part := rest[:end]
		rest = rest[end:]

		switch {
		case length == month || len(part) <= maxUndivided:
			blocks = append(blocks, web.Folded(x.summary(name+":", part), x.listing(part)))
		case len(part) == len(periods):
			// A single year needs no fold of its own.
			return x.divided(part, month)
		default:
			blocks = append(blocks, web.Folded(x.summary(name+":", part), x.divided(part, month)...))
		}
	}
	return blocks
}

func (x *periodIndex) label(period int) string { return x.results[0].Periods[period].Label }

// summary says what a fold holds and what went wrong in it, so that the reader knows which to open.
func (x *periodIndex) summary(opening string, periods []int) string {
	parts := []string{opening + " " + words.Count(len(periods), x.results[0].Setup.Every)}
	for _, r := range x.results {
		counts := map[sink.State]int{}
		for _, period := range periods {
			counts[drawnState(&r.Periods[period])]++
		}

		var troubles []string
		for _, state := range troubledStates {
			if counts[state] > 0 {
				troubles = append(troubles, words.Number(counts[state])+" "+string(state))
			}
		}

		if len(troubles) > 0 && len(x.results) > 1 {
			parts = append(parts, words.List(troubles, "and")+" in "+r.Scenario)
		} else if len(troubles) > 0 {
			parts = append(parts, words.List(troubles, "and"))
		}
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
	shared := x.results[0].Periods
	columns := []report.Column{
		report.ColumnOf("period", false, periods, func(i int) report.Cell { return report.Cell{Text: shared[i].Label, Tone: report.Strong} }),
		report.ColumnOf("chunks", true, periods, func(i int) report.Cell { return report.Cell{Text: words.Number(shared[i].Chunks)} }),
		report.ColumnOf("landed", true, periods, func(i int) report.Cell { return report.Cell{Text: landing(&shared[i])} }),
	}

	for i, r := range x.results {
		columns = append(columns, report.ColumnOf(report.Label(r), false, periods, func(period int) report.Cell {
			end := report.Ending(&r.Periods[period])
			end.Text += ", " + words.Count(x.runs[i][x.label(period)], "run")
			return end
		}))
	}
	return webTable("The periods from "+x.label(periods[0]), columns)
}

func (x *periodIndex) lines(periods []int) web.Block {
	heading := []string{"period", "landed"}
	for _, r := range x.results {
		heading = append(heading, report.Label(r))
	}

	rows := make([][]string, len(periods))
	for row, period := range periods {
		rows[row] = []string{x.label(period), landing(&x.results[0].Periods[period])}
		for i, r := range x.results {
			rows[row] = append(rows[row], shortEnding(&r.Periods[period], x.runs[i][x.label(period)]))
		}
	}
	return web.Lines(heading, rows)
}

// landing says when a period's last chunk first arrived.
func landing(p *sink.Period) string {
	if p.LandedAt == calendar.Never {
		return "never"
	}
	return sinceDue(float64(p.LandedAt.Sub(p.DueAt)))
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
