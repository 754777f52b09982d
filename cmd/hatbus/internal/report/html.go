package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// ResultsHTML writes the report of one result, or of a comparison of several.
func ResultsHTML(to io.Writer, results []*scenarios.Result) error {
	pipelines, migrations := splitMigrations(results)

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

// splitMigrations sets apart the two kinds of result, which are judged by different things.
func splitMigrations(results []result) (pipelines, migrations []result) {
	for _, r := range results {
		if isMigration(r) {
			migrations = append(migrations, r)
		} else {
			pipelines = append(pipelines, r)
		}
	}
	return pipelines, migrations
}

// pipelinePage is the page of scenarios that are no migrations.
func pipelinePage(results []result) *web.Page {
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
func mixedPage(pipelines, migrations []result) *web.Page {
	page := pipelinePage(pipelines)
	other := migrationPage(migrations)

	// The verdict on a single result does not name it.
	if len(pipelines) == 1 {
		page.Verdict.Text = label(pipelines[0]) + ": " + page.Verdict.Text
	}
	if len(migrations) == 1 {
		other.Verdict.Text = label(migrations[0]) + ": " + other.Verdict.Text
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

func runPage(r result) *web.Page {
	results := []result{r}
	return &web.Page{
		Command: "hatbus run", Subject: label(r) + ": " + subject(results),
		Verdict: toned(verdict(r)),
		Body: []web.Block{
			hindsightNotice(results), headlineFigures(&r.Tally),
			endingChart(r, true), endingLegend(results, missingDelayText(results)),
		},
	}
}

func comparePage(results []result) *web.Page {
	sentence, t, winners := comparisonVerdict(results)
	page := &web.Page{
		Command: "hatbus compare", Subject: subject(results),
		Verdict: toned(sentence, t),
	}
	alike := len(groupsOf(results, span)) == 1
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

func subject(results []result) string {
	// A seed beside a recorded history would make it look simulated.
	seeded := slices.ContainsFunc(results, func(r result) bool { return r.About.UsesSeed })
	describe := func(r result) string {
		if !seeded {
			return span(r)
		}
		return fmt.Sprintf("%s, seed %d", span(r), r.Seed)
	}

	if len(groupsOf(results, describe)) > 1 {
		return words.Count(len(results), "scenario")
	}
	return describe(results[0])
}

func digests(results []result) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprintf("%s: %s, seed %d, digest %s", label(r), setup(r), r.Seed, r.Digest))
	}
	return lines
}

func badges(r result) []web.Words {
	if r.Hindsight {
		return []web.Words{{Text: "hindsight", Tone: web.Wary}}
	}
	return nil
}

func hindsightNotice(results []result) web.Block {
	return when(slices.ContainsFunc(results, func(r result) bool { return r.Hindsight }), web.Notice(web.Wary, hindsightNote))
}

// warningNotices gives each of the scenarios' warnings once.
func warningNotices(results []result) (notices []web.Block) {
	for _, r := range results {
		for _, warning := range r.Warnings {
			if notice := web.Notice(web.Wary, "Warning: "+warning); !slices.Contains(notices, notice) {
				notices = append(notices, notice)
			}
		}
	}
	return notices
}

func missingDelayText(results []result) web.Block {
	return when(slices.ContainsFunc(results, func(r result) bool { return r.Tally.Missing > 0 }), web.Text(web.Faint, missingDelayNote))
}

func when(shown bool, block web.Block) web.Block {
	if !shown {
		return web.Block{}
	}
	return block
}

// groupsOf gathers the results that have the same key, in order.
func groupsOf(results []result, key func(result) string) (groups [][]result) {
	index := map[string]int{}
	for _, r := range results {
		k := key(r)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], r)
	}
	return groups
}

// oncePerGroup draws what a group of results shares, under their names if there are other groups.
func oncePerGroup(groups [][]result, draw func(result) web.Block) (blocks []web.Block) {
	for _, group := range groups {
		blocks = append(blocks, when(len(groups) > 1, web.Heading("In "+nameList(group))), draw(group[0]))
	}
	return blocks
}

func nameList(results []result) string {
	labels := make([]string, len(results))
	for i, r := range results {
		labels[i] = label(r)
	}
	return words.List(labels, "and")
}

var webTones = [...]web.Tone{plain: web.Plain, strong: web.Strong, faint: web.Faint, good: web.Good, wary: web.Wary, bad: web.Bad}

func toned(text string, t tone) web.Words { return web.Words{Text: text, Tone: webTones[t]} }
