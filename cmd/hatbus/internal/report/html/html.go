// Package html shows results as pages.
package html

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// Results writes the report of one result, or of a comparison of several.
func Results(to io.Writer, results []*scenarios.Result) error {
	pipelines, migrations := report.SplitMigrations(results)

	var page *web.Page
	switch {
	case len(pipelines) == 0:
		page = migrationPage(migrations)
	case len(migrations) == 0:
		page = pipelinePage(pipelines)
	default:
		page = mixedPage(pipelines, migrations)
	}

	introduce(page, results)
	return page.Write(to)
}

// pipelinePage is the page of scenarios that are no migrations.
func pipelinePage(results []report.Result) *web.Page {
	var page *web.Page
	if len(results) == 1 {
		page = runPage(results[0])
	} else {
		page = comparePage(results)
	}

	page.Body = append(page.Body,
		timelineSection("Arrivals and runs", results),
		periodsSection("Every period", results),
		countsSection(results),
		rowsSection("The rows and the checks", results),
	)
	for _, r := range results {
		page.Body = append(page.Body, waitingSection(r), storySection(r))
	}
	page.Body = append(page.Body, latenessSection(results), graphSection(results))
	page.Footer = digests(results)
	return page
}

// mixedPage has all that the pipelines and the migrations would each have on a page of their own.
func mixedPage(pipelines, migrations []report.Result) *web.Page {
	page := pipelinePage(pipelines)
	other := migrationPage(migrations)

	// The verdict on a single result does not name it.
	if len(pipelines) == 1 {
		page.Verdict.Text = report.Label(pipelines[0]) + ": " + page.Verdict.Text
	}
	if len(migrations) == 1 {
		other.Verdict.Text = report.Label(migrations[0]) + ": " + other.Verdict.Text
	}

	page.Command = "hatbus compare"
	page.Subject = words.Count(len(pipelines)+len(migrations), "scenario")
	page.Verdict.Text += " " + other.Verdict.Text
	if other.Verdict.Tone == web.Bad {
		page.Verdict.Tone = web.Bad
	}

	page.Body = slices.Concat(
		[]web.Block{web.Section("The results of "+nameList(pipelines), "")},
		page.Body,
		[]web.Block{web.Section("The results of "+nameList(migrations), "")},
		other.Body,
	)
	page.Footer = append(page.Footer, other.Footer...)
	return page
}

func runPage(r report.Result) *web.Page {
	results := []report.Result{r}
	return &web.Page{
		Command: "hatbus run", Subject: report.Label(r) + ": " + subject(results),
		Verdict: toned(report.Verdict(r)),
		Body: []web.Block{
			hindsightNotice(results), headlineFigures(&r.Tally),
			endingChart(r, true), endingLegend(results, missingDelayText(results)),
		},
	}
}

func comparePage(results []report.Result) *web.Page {
	sentence, t, winners := comparisonVerdict(results)
	page := &web.Page{
		Command: "hatbus compare", Subject: subject(results),
		Verdict: toned(sentence, t),
	}
	alike := len(report.GroupsOf(results, report.Span)) == 1
	if !alike {
		page.Body = append(page.Body, web.Notice(web.Wary, "These scenarios cover different periods, so their counts are not of the same work."))
	}
	for i, r := range results {
		marks := badges(r)
		if slices.Contains(winners, r) {
			marks = append(marks, web.Words{Text: "best", Tone: web.Accent})
		}
		page.Body = append(page.Body, web.Row(
			web.Stack(web.Heading(r.Scenario, marks...), headlineFacts(r)),
			endingChart(r, !alike || i == len(results)-1)))
	}
	page.Body = append(page.Body, endingLegend(results, missingDelayText(results)), hindsightNotice(results))
	return page
}

func subject(results []report.Result) string {
	// A seed beside a recorded history would make it look simulated.
	seeded := slices.ContainsFunc(results, func(r report.Result) bool { return r.About.UsesSeed })
	describe := func(r report.Result) string {
		if !seeded {
			return report.Span(r)
		}
		return fmt.Sprintf("%s, seed %d", report.Span(r), r.Seed)
	}

	if len(report.GroupsOf(results, describe)) > 1 {
		return words.Count(len(results), "scenario")
	}
	return describe(results[0])
}

func digests(results []report.Result) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprintf("%s: %s, seed %d, digest %s", report.Label(r), report.Setup(r), r.Seed, r.Digest))
	}
	return lines
}

func badges(r report.Result) []web.Words {
	if r.Hindsight {
		return []web.Words{{Text: "hindsight", Tone: web.Wary}}
	}
	return nil
}

func hindsightNotice(results []report.Result) web.Block {
	return when(slices.ContainsFunc(results, func(r report.Result) bool { return r.Hindsight }), web.Notice(web.Wary, report.HindsightNote))
}

// warningNotices gives each of the scenarios' warnings once.
func warningNotices(results []report.Result) (notices []web.Block) {
	for _, r := range results {
		for _, warning := range r.Warnings {
			if notice := web.Notice(web.Wary, "Warning: "+warning); !slices.Contains(notices, notice) {
				notices = append(notices, notice)
			}
		}
	}
	return notices
}

func missingDelayText(results []report.Result) web.Block {
	return when(slices.ContainsFunc(results, func(r report.Result) bool { return r.Tally.Missing > 0 }), web.Text(web.Faint, report.MissingDelayNote))
}

func when(shown bool, block web.Block) web.Block {
	if !shown {
		return web.Block{}
	}
	return block
}

// oncePerGroup draws what a group of results shares, under their names if there are other groups.
func oncePerGroup(groups [][]report.Result, draw func(report.Result) web.Block) (blocks []web.Block) {
	for _, group := range groups {
		blocks = append(blocks, when(len(groups) > 1, web.Heading("In "+nameList(group))), draw(group[0]))
	}
	return blocks
}

func nameList(results []report.Result) string {
	labels := make([]string, len(results))
	for i, r := range results {
		labels[i] = report.Label(r)
	}
	return words.List(labels, "and")
}

var webTones = [...]web.Tone{report.Plain: web.Plain, report.Strong: web.Strong, report.Faint: web.Faint, report.Good: web.Good, report.Wary: web.Wary, report.Bad: web.Bad}

func toned(text string, t report.Tone) web.Words { return web.Words{Text: text, Tone: webTones[t]} }
