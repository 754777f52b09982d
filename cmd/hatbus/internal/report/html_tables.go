package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/words"
	"github.com/hatbus/hatbus/sink"
)

// maxStory is how many lines of a story a page holds.
const maxStory = 500

// webTable shows columns that were made for the terminal.
func webTable(name string, columns []column) web.Block {
	return web.Table(name, webColumns(columns)...)
}

// webColumns converts columns that were made for the terminal. A page has no need of the spaces that align them there.
func webColumns(columns []column) []web.Column {
	converted := make([]web.Column, len(columns))
	for i, c := range columns {
		converted[i] = web.Column{Heading: strings.TrimSpace(c.heading), Figures: c.figures}
		for _, entry := range c.cells {
			if number, err := strconv.ParseInt(entry.text, 10, 64); err == nil && c.figures && number > 0 {
				entry.text = words.Number(number)
			}
			converted[i].Cells = append(converted[i].Cells, toned(strings.TrimSpace(entry.text), entry.tone))
		}
	}
	return converted
}

func countWords(name string, value int64) web.Words {
	return toned(words.Number(value), figure(name, value).tone)
}

func delayWords(t *sink.Tally) web.Words {
	delay := delayCell(t, t.DelaySeconds)
	return toned(strings.TrimSpace(delay.text), delay.tone)
}

func headlineFigures(t *sink.Tally) web.Block {
	return web.Figures(
		web.Term{Name: "missing", Value: countWords("missing", t.Missing)},
		web.Term{Name: "stale", Value: countWords("stale", t.Stale)},
		web.Term{Name: "runs", Value: countWords("runs", t.Runs)},
		web.Term{Name: "mean delay", Value: delayWords(t)})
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
	return web.Facts(append(facts, toned(words.Count(t.Runs, "run"), faint), toned("delay "+delayWords(t).Text, faint))...)
}

var glossary = []web.Term{
	{Name: "empty, partial", Value: toned("runs that saw nothing, or only part of their period's load", plain)},
	{Name: "duplicate", Value: toned("periods that ran more than once", plain)},
	{Name: "redundant", Value: toned("runs that saw nothing that the run before had not seen", plain)},
	{Name: "missing", Value: toned("periods whose load is not wholly in the sink at the end", plain)},
	{Name: "stale", Value: toned("periods that are whole, but hold an old version of a chunk", plain)},
	{Name: "absent", Value: toned("periods for which nothing ever arrived", plain)},
	{Name: "delay", Value: toned("the time from being due until the whole load was committed; to finish goes on until the last task is done", plain)},
	{Name: "failed, blocked", Value: toned("tasks that used up their retries, or waited for one that never finished", plain)},
	{Name: "unfinished", Value: toned("periods that ran, but have a task that never finished", plain)},
	{Name: "looks", Value: toned("times that a poll or a sweep looked at a period", plain)},
}

func countsSection(results []result) web.Block {
	body := []web.Block{webTable("The counts", append([]column{names(results)}, tallyColumns(results)...)), missingDelayText(results)}
	for _, r := range results {
		if len(r.Sources) > 0 {
			title := "The sources of " + label(r)
			body = append(body, web.Stack(web.Heading(title), webTable(title, sourceColumns(r.Sources))))
		}
	}
	return web.Section("The counts", "", append(body, web.Folded("What the counts mean", web.Terms(glossary...)))...)
}

func rowsSection(results []result) web.Block {
	columns := targetColumns(results)
	if columns == nil {
		return web.Block{}
	}
	var checks []web.Block
	for _, r := range results {
		if r.Rows != nil {
			sentence, t := checkVerdict(r)
			checks = append(checks, when(len(results) > 1, web.Heading(label(r))), web.Text(webTones[t], sentence),
				web.Grid(webTable("The checks", checkColumns(r.Checks)), webTable("What was reported", presentationColumns(r))))
		}
	}
	details := web.Stack(checks...)
	if len(results) > 1 {
		details = web.Folded("The checks of each", checks...)
	}
	return web.Section("The rows and the checks", "What the target holds in the end, against the source's final rows.", webTable("The rows", columns), details)
}

func checkColumns(checks []sink.Check) []column {
	return []column{
		columnOf("check", false, checks, func(c sink.Check) cell { return cell{text: c.Name} }),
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
	title, first, rest := waitingPeriods(r)
	terms := make([]web.Term, len(first))
	for i, period := range first {
		terms[i] = web.Term{Name: period.Label, Value: toned(period.WaitsFor, plain)}
	}
	return when(len(first) > 0, web.Section(title, "", web.Terms(terms...), when(rest != "", web.Text(web.Faint, rest))))
}

func storySection(r result) web.Block {
	var terms []web.Term
	for i, at := range storyTimes(r) {
		terms = append(terms, web.Term{Name: at, Value: toned(r.Story[i].Text, plain)})
	}
	if over := len(terms) - maxStory; over > 0 {
		// The last line says how the period ended.
		terms = slices.Replace(terms, maxStory-1, len(terms)-1, web.Term{Value: toned(words.Count(over, "more line")+", which the terminal shows", faint)})
	}
	return when(terms != nil, web.Section(storyTitle(r), "", web.Terms(terms...)))
}
