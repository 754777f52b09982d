package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
func webTable(name string, columns []column) web.Block {
	return web.Table(name, webColumns(columns)...)
}

// webColumns converts columns that were made for the terminal. A page has no need of the spaces that align them there.
// A terminal heads a count with its name in JSON and in --fail-on, and a page heads it in plain words.
func webColumns(columns []column) []web.Column {
	converted := make([]web.Column, len(columns))
	for i, c := range columns {
		converted[i] = web.Column{Heading: plainHeading(c.heading), Figures: c.figures}
		for _, entry := range c.cells {
			text := strings.TrimSpace(entry.text)
			number, err := strconv.ParseInt(text, 10, 64)
			if err == nil && c.figures && number > 0 {
				text = words.Number(number)
			}
			converted[i].Cells = append(converted[i].Cells, toned(text, entry.tone))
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
	return toned(words.Number(value), figure(name, value).tone)
}

func delayWords(t *sink.Tally) web.Words {
	delay := delayCell(t, t.DelaySeconds)
	return toned(strings.TrimSpace(delay.text), delay.tone)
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

func headlineFacts(r result) web.Block {
	t := &r.Tally
	var facts []web.Words
	for _, count := range []sink.Count{{Name: "missing", Value: t.Missing}, {Name: "unfinished", Value: t.Unfinished}, {Name: "stale", Value: t.Stale}} {
		if count.Value > 0 {
			facts = append(facts, toned(words.Number(count.Value)+" "+count.Name, alarms[count.Name]))
		}
	}
	if damaged := damagedRows(r); damaged > 0 && (isIngestion(r) || t.Missing == 0) {
		facts = append(facts, toned(words.Count(damaged, "row")+" amiss", bad))
	}
	if facts == nil {
		facts = append(facts, toned("nothing missing", good))
	}
	return web.Facts(append(facts, toned(words.Count(t.Runs, "run"), faint), toned("mean delay "+delayWords(t).Text, faint))...)
}

var glossary = []web.Term{
	{Name: "empty, partial", Value: toned("runs that read their period and saw nothing, or only part of its load", plain)},
	{Name: "duplicate", Value: toned("periods that ran more than once", plain)},
	{Name: "redundant", Value: toned("runs that saw nothing that the run before had not seen", plain)},
	{Name: "missing", Value: toned("periods whose load is not wholly in the sink at the end", plain)},
	{Name: "stale", Value: toned("periods that are whole, but hold an old version of a chunk", plain)},
	{Name: "absent", Value: toned("periods for which nothing ever arrived", plain)},
	{Name: "delay", Value: toned("the time from being due until the whole load was committed; to finish goes on until the last task is done", plain)},
	{Name: "delay in periods", Value: toned("the later due times that had come by then, summed over the periods", plain)},
	{Name: "failed, blocked", Value: toned("tasks that used up their retries, or waited for one that never finished", plain)},
	{Name: "unfinished", Value: toned("periods that ran, but have a task that never finished", plain)},
	{Name: "looks", Value: toned("times that a poll or a sweep looked at a period", plain)},
}

func countsSection(results []result) web.Block {
	// The mean says more than the total of which it is made, and is marked where missing periods flatter it.
	counts := slices.DeleteFunc(tallyColumns(results), func(c column) bool { return c.heading == "delay_seconds" })
	body := []web.Block{webTable("The counts", append([]column{names(results)}, counts...))}

	for _, r := range results {
		if len(r.Sources) > 0 {
			body = append(body, sourcesTable(r))
		}
	}

	body = append(body, missingDelayText(results), countsGlossary())
	return web.Section("The counts", "", body...)
}

func countsGlossary() web.Block { return web.Folded("What the counts mean", web.Terms(glossary...)) }

func sourcesTable(r result) web.Block {
	columns := slices.DeleteFunc(sourceColumns(r.Sources), func(c column) bool { return c.heading == "delay_seconds" })
	columns = append(columns, columnOf("mean delay", true, r.Sources, func(s sink.SourceTally) cell {
		return delayCell(&sink.Tally{Periods: r.Tally.Periods, Completeness: s.Completeness}, s.DelaySeconds)
	}))

	title := "The sources of " + label(r)
	return web.Stack(web.Heading(title), web.LongTable(title, shownRows, webColumns(columns)...))
}

var rowsGlossary = []web.Term{
	{Name: "moved", Value: toned("rows that the reading task brought, over all its runs", plain)},
	{Name: "target", Value: toned("rows that the target holds in the end", plain)},
	{Name: "missing, wrong", Value: toned("keys that the target lacks, or for which it has other values", plain)},
	{Name: "extra", Value: toned("rows beyond one for each key of the source", plain)},
	{Name: "rekeyed", Value: toned("keys whose surrogate key changed at least once", plain)},
	{Name: "consumption", Value: toned("rows that the task of that name wrote", plain)},
}

func rowsSection(title string, results []result) web.Block {
	columns := targetColumns(results)
	if columns == nil {
		return web.Block{}
	}

	outcomes := columns[len(columns)-1].cells
	for i := range outcomes {
		outcomes[i].text = plainChecks(outcomes[i].text)
	}

	var checks []web.Block
	for _, r := range results {
		if r.Rows != nil {
			checks = append(checks, when(len(results) > 1, web.Heading(label(r))))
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

func checkBlocks(r result) []web.Block {
	reported := presentationColumns(r)
	for i := range reported {
		reported[i].heading = partName(r, reported[i].heading)
	}

	sentence, t := checkVerdict(r)
	return []web.Block{
		web.Text(webTones[t], plainChecks(sentence)),
		web.Grid(webTable("The checks", checkColumns(r.Checks)), webTable("What was reported", reported)),
	}
}

func checkColumns(checks []sink.Check) []column {
	return []column{
		columnOf("check", false, checks, func(c sink.Check) cell { return cell{text: plainChecks(c.Name)} }),
		columnOf("stage", true, checks, func(c sink.Check) cell { return cell{text: fmt.Sprint(c.Stage)} }),
		columnOf("value", true, checks, func(c sink.Check) cell { return cell{text: fmt.Sprint(c.Value)} }),
		columnOf("limit", true, checks, func(c sink.Check) cell { return cell{text: fmt.Sprint(c.Limit)} }),
		columnOf("result", true, checks, func(c sink.Check) cell {
			if c.Passed {
				return cell{"pass", good}
			}
			return cell{"fail", bad}
		}),
	}
}

func waitingSection(r result) web.Block {
	var terms []web.Term
	for i := range r.Periods {
		if period := &r.Periods[i]; period.WaitsFor != "" {
			terms = append(terms, web.Term{Name: period.Label, Value: toned(period.WaitsFor, plain)})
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

	title, _, _ := waitingPeriods(r)
	return web.Section(title, "", web.LongTerms(shownRows, terms...), omission)
}

func storySection(r result) web.Block {
	var terms []web.Term
	for i, at := range storyTimes(r) {
		terms = append(terms, web.Term{Name: at, Value: toned(r.Story[i].Text, plain)})
	}
	if len(terms) == 0 {
		return web.Block{}
	}

	// The last line says how the period ended, so it is never folded.
	end := terms[len(terms)-1]
	terms = terms[:len(terms)-1]
	if over := len(terms) - maxFoldedRows; over > 0 {
		omission := web.Term{Value: toned(words.Count(over, "more line")+", which the terminal shows", faint)}
		terms = append(terms[:maxFoldedRows], omission)
	}
	return web.Section(storyTitle(r), "", web.LongTerms(shownStoryLines, terms...), web.Terms(end))
}
