package html

import (
	"strconv"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// shownRows is how many rows of a long table are open at first.
const shownRows = 12

var webTones = map[report.Tone]web.Tone{
	report.Plain:  web.Plain,
	report.Strong: web.Strong,
	report.Faint:  web.Faint,
	report.Good:   web.Good,
	report.Wary:   web.Wary,
	report.Bad:    web.Bad,
}

// toned converts text with a tone, such as the two results of a verdict.
func toned(text string, tone report.Tone) web.Words {
	return webTones[tone].Words(text)
}

func cellWords(cell report.Cell) web.Words {
	return toned(cell.Text, cell.Tone)
}

// countTerm names a count, which has the tone of the alarm if it is above zero.
func countTerm(name string, count int64, alarm report.Tone) web.Term {
	return web.Term{Name: name, Value: toned(words.Number(count), alarm.UnlessZero(count))}
}

func plainTerm(name, value string) web.Term {
	return web.Term{Name: name, Value: web.Plain.Words(value)}
}

// textList shows the first texts, and lets the reader open the rest.
func textList(first int, tone web.Tone, texts []string) web.Block {
	entries := make([]web.Words, len(texts))
	for i, text := range texts {
		entries[i] = tone.Words(text)
	}
	return web.List(first, entries...)
}

// faintNote shows nothing if its text is empty.
func faintNote(text string) web.Block {
	return when(text != "", web.Text(web.Faint, text))
}

func warningNotices(warnings []string) []web.Block {
	var notices []web.Block
	for _, warning := range warnings {
		notices = append(notices, web.Notice(web.Wary, "Warning: "+warning))
	}
	return notices
}

// when returns the block if it is to be shown, and else the zero Block.
func when(shown bool, block web.Block) web.Block {
	if !shown {
		return web.Block{}
	}
	return block
}

// oncePerGroup draws what each group of results shares, under their names if there are other groups.
func oncePerGroup(groups [][]*scenarios.Result, draw func(group []*scenarios.Result) web.Block) []web.Block {
	var blocks []web.Block
	for _, group := range groups {
		if len(groups) > 1 {
			blocks = append(blocks, web.Heading("In "+report.Labels(group)))
		}
		blocks = append(blocks, draw(group))
	}
	return blocks
}

// fullTable shows all the rows of a table.
func fullTable(name string, table report.Table) web.Block {
	return web.Table(name, webColumns(table)...)
}

// longTable shows the first rows of a table, and lets the reader open the rest.
func longTable(name string, first int, table report.Table) web.Block {
	return web.LongTable(name, first, webColumns(table)...)
}

// webColumns converts a table. A terminal writes a count as JSON and --fail-on do, but a page is only for people:
// its headings are words, and its numbers have their thousands set apart.
func webColumns(table report.Table) []web.Column {
	columns := make([]web.Column, len(table))
	for i, column := range table {
		columns[i] = web.Column{Heading: headingInWords(column.Heading), Figures: column.Figures}
		for _, cell := range column.Cells {
			if column.Figures {
				cell.Text = withThousands(cell.Text)
			}
			columns[i].Cells = append(columns[i].Cells, cellWords(cell))
		}
	}
	return columns
}

func headingInWords(heading string) string {
	switch heading {
	case "delay_periods":
		return "delay in periods"
	case "skipped_ticks":
		return "skipped ticks"
	case "peak_runs":
		return "peak runs"
	case "p50":
		return "median"
	}
	return heading
}

// withThousands rewrites text that is a whole number above zero, and leaves any other as it is.
func withThousands(text string) string {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number <= 0 {
		return text
	}
	return words.Number(number)
}
