package html

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// A list shows its first entries, and holds the others folded, up to a number that keeps the page small.
const (
	shownRows       = 12
	shownStoryLines = 60
	maxFoldedRows   = 5000
)

// webTable shows columns that were made for the terminal.
func webTable(name string, columns []report.Column) web.Block {
	return web.Table(name, webColumns(columns)...)
}

// webColumns converts columns that were made for the terminal. A page has no need of the spaces that align them there.
// A terminal heads a count with its name in JSON and in --fail-on, and a page heads it in plain words.
func webColumns(columns []report.Column) []web.Column {
	converted := make([]web.Column, len(columns))
	for i, c := range columns {
		converted[i] = web.Column{Heading: plainHeading(c.Heading), Figures: c.Figures}
		for _, entry := range c.Cells {
			text := strings.TrimSpace(entry.Text)
			number, err := strconv.ParseInt(text, 10, 64)
			if err == nil && c.Figures && number > 0 {
				text = words.Number(number)
			}
			converted[i].Cells = append(converted[i].Cells, toned(text, entry.Tone))
		}
	}
	return converted
}

var plainHeadings = map[string]string{
	"delay_periods": "delay in periods",
	"p50":           "median",
}

func plainHeading(heading string) string {
	return cmp.Or(plainHeadings[heading], strings.TrimSpace(heading))
}

// plainChecks writes the names of checks as words, in a text that holds no name of the user's.
func plainChecks(text string) string { return strings.ReplaceAll(text, "_", " ") }

func countWords(name string, value int64) web.Words {
	return toned(words.Number(value), report.Figure(name, value).Tone)
}

func delayWords(t *sink.Tally) web.Words {
	delay := report.DelayCell(t, t.DelaySeconds)
	return toned(strings.TrimSpace(delay.Text), delay.Tone)
}

func headlineFigures(t *sink.Tally) web.Block {
	figures := []web.Term{{Name: "missing", Value: countWords("missing", t.Missing)}}
	if t.Unfinished > 0 {
		figures = append(figures, web.Term{Name: "unfinished", Value: countWords("unfinished", t.Unfinished)})
	}

	figures = append(figures,
		web.Term{Name: "stale", Value: countWords("stale", t.Stale)},
		web.Term{Name: "runs", Value: countWords("runs", t.Runs)},
		web.Term{Name: "mean delay", Value: delayWords(t)},
	)
	return web.Figures(figures...)
}

func headlineFacts(r report.Result) web.Block {
	t := &r.Tally
	var facts []web.Words
	for _, count := range []sink.Count{{Name: "missing", Value: t.Missing}, {Name: "unfinished", Value: t.Unfinished}, {Name: "stale", Value: t.Stale}} {
		if count.Value > 0 {
			facts = append(facts, toned(words.Number(count.Value)+" "+count.Name, report.Alarms[count.Name]))
		}
	}
	if damaged := damagedRows(r); damaged > 0 && (report.IsIngestion(r) || t.Missing == 0) {
		facts = append(facts, toned(words.Count(damaged, "row")+" amiss", report.Bad))
	}
	if facts == nil {
		facts = append(facts, toned("nothing missing", report.Good))
	}
	return web.Facts(append(facts, toned(words.Count(t.Runs, "run"), report.Faint), toned("mean delay "+delayWords(t).Text, report.Faint))...)
}

var glossary = []web.Term{
	{Name: "empty, partial", Value: toned("runs that read their period and saw nothing, or only part of its load", report.Plain)},
	{Name: "duplicate", Value: toned("periods that ran more than once", report.Plain)},
	{Name: "redundant", Value: toned("runs that saw nothing that the run before had not seen", report.Plain)},
	{Name: "missing", Value: toned("periods whose load is not wholly in the sink at the end", report.Plain)},
	{Name: "stale", Value: toned("periods that are whole, but hold an old version of a chunk", report.Plain)},
	{Name: "absent", Value: toned("periods for which nothing ever arrived", report.Plain)},
	{Name: "delay", Value: toned("the time from being due until the whole load was committed; to finish goes on until the last task is done", report.Plain)},
	{Name: "delay in periods", Value: toned("the later due times that had come by then, summed over the periods", report.Plain)},
	{Name: "failed, blocked", Value: toned("tasks that used up their retries, or waited for one that never finished", report.Plain)},
	{Name: "unfinished", Value: toned("periods that ran, but have a task that never finished", report.Plain)},
	{Name: "looks", Value: toned("times that a poll or a sweep looked at a period", report.Plain)},
}

func countsSection(results []report.Result) web.Block {
	// The mean says more than the total of which it is made, and is marked where missing periods flatter it.
	counts := slices.DeleteFunc(report.TallyColumns(results), func(c report.Column) bool { return c.Heading == "delay_seconds" })
	body := []web.Block{webTable("The counts", append([]report.Column{report.Names(results)}, counts...))}

	for _, r := range results {
		if len(r.Sources) > 0 {
			body = append(body, sourcesTable(r))
		}
	}

	body = append(body, missingDelayText(results), countsGlossary())
	return web.Section("The counts", "", body...)
}

func countsGlossary() web.Block { return web.Folded("What the counts mean", web.Terms(glossary...)) }

func sourcesTable(r report.Result) web.Block {
	columns := slices.DeleteFunc(report.SourceColumns(r.Sources), func(c report.Column) bool { return c.Heading == "delay_seconds" })
	columns = append(columns, report.ColumnOf("mean delay", true, r.Sources, func(s sink.SourceTally) report.Cell {
		return report.DelayCell(&sink.Tally{Periods: r.Tally.Periods, Completeness: s.Completeness}, s.DelaySeconds)
	}))

	title := "The sources of " + report.Label(r)
	return web.Stack(web.Heading(title), web.LongTable(title, shownRows, webColumns(columns)...))
}

var rowsGlossary = []web.Term{
	{Name: "moved", Value: toned("rows that the reading task brought, over all its runs", report.Plain)},
	{Name: "target", Value: toned("rows that the target holds in the end", report.Plain)},
	{Name: "missing, wrong", Value: toned("keys that the target lacks, or for which it has other values", report.Plain)},
	{Name: "extra", Value: toned("rows beyond one for each key of the source", report.Plain)},
	{Name: "rekeyed", Value: toned("keys whose surrogate key changed at least once", report.Plain)},
	{Name: "consumption", Value: toned("rows that the task of that name wrote", report.Plain)},
}

func rowsSection(title string, results []report.Result) web.Block {
	columns := report.TargetColumns(results)
	if columns == nil {
		return web.Block{}
	}

	outcomes := columns[len(columns)-1].Cells
	for i := range outcomes {
		outcomes[i].Text = plainChecks(outcomes[i].Text)
	}

	var checks []web.Block
	for _, r := range results {
		if r.Rows != nil {
			checks = append(checks, when(len(results) > 1, web.Heading(report.Label(r))))
			checks = append(checks, checkBlocks(r)...)
		}
	}
	details := web.Stack(checks...)
	if len(results) > 1 {
		details = web.Folded("The checks of each", checks...)
	}

	return web.Section(title, "What the target holds in the end, against the source's final rows.",
		webTable("The rows", columns), details, web.Folded("What the columns mean", web.Terms(rowsGlossary...)))
}

func checkBlocks(r report.Result) []web.Block {
	reported := report.PresentationColumns(r)
	for i := range reported {
		reported[i].Heading = partName(r, reported[i].Heading)
	}

	sentence, t := report.CheckVerdict(r)
	return []web.Block{
		web.Text(webTones[t], plainChecks(sentence)),
		web.Grid(webTable("The checks", checkColumns(r.Checks)), webTable("What was reported", reported)),
	}
}

func checkColumns(checks []sink.Check) []report.Column {
	return []report.Column{
		report.ColumnOf("check", false, checks, func(c sink.Check) report.Cell { return report.Cell{Text: plainChecks(c.Name)} }),
		report.ColumnOf("stage", true, checks, func(c sink.Check) report.Cell { return report.Cell{Text: fmt.Sprint(c.Stage)} }),
		report.ColumnOf("value", true, checks, func(c sink.Check) report.Cell { return report.Cell{Text: fmt.Sprint(c.Value)} }),
		report.ColumnOf("limit", true, checks, func(c sink.Check) report.Cell { return report.Cell{Text: fmt.Sprint(c.Limit)} }),
		report.ColumnOf("result", true, checks, func(c sink.Check) report.Cell {
			if c.Passed {
				return report.Cell{"pass", report.Good}
			}
			return report.Cell{"fail", report.Bad}
		}),
	}
}

func waitingSection(r report.Result) web.Block {
	var terms []web.Term
	for i := range r.Periods {
		if period := &r.Periods[i]; period.WaitsFor != "" {
			terms = append(terms, web.Term{Name: period.Label, Value: toned(period.WaitsFor, report.Plain)})
		}
	}
	if len(terms) == 0 {
		return web.Block{}
	}

	var omission web.Block
	if over := len(terms) - maxFoldedRows; over > 0 {
		terms = terms[:maxFoldedRows]
		omission = web.Text(web.Faint, "For what the other "+words.Number(over)+" wait, give --format json.")
	}

	title, _, _ := report.WaitingPeriods(r)
	return web.Section(title, "", web.LongTerms(shownRows, terms...), omission)
}

func storySection(r report.Result) web.Block {
	var terms []web.Term
	for i, at := range report.StoryTimes(r) {
		terms = append(terms, web.Term{Name: at, Value: toned(r.Story[i].Text, report.Plain)})
	}
	if len(terms) == 0 {
		return web.Block{}
	}

	// The last line says how the period ended, so it is never folded.
	end := terms[len(terms)-1]
	terms = terms[:len(terms)-1]
	if over := len(terms) - maxFoldedRows; over > 0 {
		omission := web.Term{Value: toned(words.Count(over, "more line")+", which the terminal shows", report.Faint)}
		terms = append(terms[:maxFoldedRows], omission)
	}
	return web.Section(report.StoryTitle(r), "", web.LongTerms(shownStoryLines, terms...), web.Terms(end))
}
