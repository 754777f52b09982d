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

// Results writes the page of one result, or of a comparison of several.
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
func pipelinePage(results []*scenarios.Result) *web.Page {
	var page *web.Page
	if len(results) == 1 {
		page = runOpening(results[0])
	} else {
		page = comparisonOpening(results)
	}

	// Where there is no deadline, the times of the tasks matter less than what the runs saw.
	times := timeSections("", results)
	hasDeadline := slices.ContainsFunc(results, report.HasDeadline)
	if hasDeadline {
		page.Add(times...)
	}

	page.Add(
		timelineSection("Arrivals and runs", results, nil),
		periodsSection("Every period", results),
		countsSection(results),
		rowsSection("The rows and the checks", results),
	)
	for _, r := range results {
		page.Add(waitingSection(r), storySection(r))
	}
	page.Add(latenessSection(results))
	if !hasDeadline {
		page.Add(times...)
	}
	page.Add(graphSection(results))

	page.Footer = digestLines(results)
	return page
}

// mixedPage has all that the pipelines and the migrations would each have on a page of their own.
func mixedPage(pipelines, migrations []*scenarios.Result) *web.Page {
	first := pipelinePage(pipelines)
	second := migrationPage(migrations)

	page := &web.Page{
		Command: "hatbus compare",
		Subject: words.Count(len(pipelines)+len(migrations), "scenario"),
		Verdict: first.Verdict.Tone.Words(namedVerdict(first, pipelines) + " " + namedVerdict(second, migrations)),
		Footer:  slices.Concat(first.Footer, second.Footer),
	}
	if second.Verdict.Tone == web.Bad {
		page.Verdict.Tone = web.Bad
	}

	page.Add(web.Section("The results of "+report.Labels(pipelines), ""))
	page.Add(first.Body...)
	page.Add(web.Section("The results of "+report.Labels(migrations), ""))
	page.Add(second.Body...)
	return page
}

// namedVerdict adds the scenario's name to the verdict on a single result, which does not have it.
func namedVerdict(page *web.Page, results []*scenarios.Result) string {
	if len(results) > 1 {
		return page.Verdict.Text
	}
	return report.Label(results[0]) + ": " + page.Verdict.Text
}

// runOpening starts the page of one result with its main counts, and with how its periods ended.
func runOpening(r *scenarios.Result) *web.Page {
	results := []*scenarios.Result{r}
	return &web.Page{
		Command: "hatbus run",
		Subject: report.Label(r) + ": " + subject(results),
		Verdict: toned(report.Verdict(r)),
		Body: []web.Block{
			hindsightNotice(results),
			headlineFigures(r),
			endingChart(r, true),
			endingLegend(results, missingDelayText(results)),
		},
	}
}

// comparisonOpening starts the page of several results with a row for each.
func comparisonOpening(results []*scenarios.Result) *web.Page {
	verdict, tone, winners := report.ComparisonVerdict(results)
	page := &web.Page{
		Command: "hatbus compare",
		Subject: subject(results),
		Verdict: toned(verdict, tone),
	}

	sameCalendar := report.SameCalendar(results)
	if !sameCalendar {
		const notice = "These scenarios cover different periods, so their counts are not of the same work."
		page.Add(web.Notice(web.Wary, notice))
	}

	for i, r := range results {
		badges := hindsightBadges(r)
		if slices.Contains(winners, r) {
			badges = append(badges, web.Accent.Words("best"))
		}
		summary := web.Stack(web.Heading(r.Scenario, badges...), headlineFacts(r))

		// Charts of the same periods share the axis of the last.
		withAxis := !sameCalendar || i == len(results)-1
		page.Add(web.Row(summary, endingChart(r, withAxis)))
	}

	page.Add(endingLegend(results, missingDelayText(results)), hindsightNotice(results))
	return page
}

// subject names the periods and the seed if all the results have the same.
func subject(results []*scenarios.Result) string {
	// A seed beside a recorded history would make it look simulated.
	seeded := slices.ContainsFunc(results, func(r *scenarios.Result) bool { return r.About.UsesSeed })
	describe := func(r *scenarios.Result) string {
		if !seeded {
			return report.CalendarText(r)
		}
		return fmt.Sprintf("%s, seed %d", report.CalendarText(r), r.Seed)
	}

	if len(report.GroupBy(results, describe)) > 1 {
		return words.Count(len(results), "scenario")
	}
	return describe(results[0])
}

func digestLines(results []*scenarios.Result) []string {
	lines := make([]string, len(results))
	for i, r := range results {
		lines[i] = fmt.Sprintf("%s: %s, seed %d, digest %s", report.Label(r), report.SetupText(r), r.Seed, r.Digest)
	}
	return lines
}

func hindsightBadges(r *scenarios.Result) []web.Words {
	if !r.Hindsight {
		return nil
	}
	return []web.Words{web.Wary.Words("hindsight")}
}

func hindsightNotice(results []*scenarios.Result) web.Block {
	return when(slices.ContainsFunc(results, report.UsesHindsight), web.Notice(web.Wary, report.HindsightNote))
}

func missingDelayText(results []*scenarios.Result) web.Block {
	return when(slices.ContainsFunc(results, report.HasMissing), web.Text(web.Faint, report.MissingDelayNote))
}
