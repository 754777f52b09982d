package html

import (
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// maxFoldedLines is how many lines of a story or of waiting periods a page holds. More would make it slow to open.
const maxFoldedLines = 5000

// waitingSection says for what each period waits, if any waits for ever.
func waitingSection(r *scenarios.Result) web.Block {
	periods, title := report.WaitingPeriods(r)
	if len(periods) == 0 {
		return web.Block{}
	}

	var terms []web.Term
	for _, period := range report.First(periods, maxFoldedLines) {
		terms = append(terms, plainTerm(period.Label, period.WaitsFor))
	}

	more := len(periods) - len(terms)
	omission := web.Text(web.Faint, "For what the other "+words.Number(more)+" wait, give --format json.")
	return web.Section(title, "", web.LongTerms(shownRows, terms...), when(more > 0, omission))
}

// storySection shows what --explain tells of a period.
func storySection(r *scenarios.Result) web.Block {
	const shownLines = 60

	var terms []web.Term
	for i, at := range report.StoryTimes(r) {
		terms = append(terms, plainTerm(at, r.Story[i].Text))
	}
	if len(terms) == 0 {
		return web.Block{}
	}

	// The last line says how the period ended, so it is never folded.
	ending := terms[len(terms)-1]
	terms = terms[:len(terms)-1]
	if more := len(terms) - maxFoldedLines; more > 0 {
		omission := web.Faint.Words(words.Count(more, "more line") + ", which the terminal shows")
		terms = append(terms[:maxFoldedLines], web.Term{Value: omission})
	}
	return web.Section(report.StoryTitle(r), "", web.LongTerms(shownLines, terms...), web.Terms(ending))
}
