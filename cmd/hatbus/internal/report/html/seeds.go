package html

import (
	"fmt"
	"io"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/seeds"
	"github.com/hatbus/hatbus/internal/text/words"
)

var (
	completeBar   = web.Style{Shape: web.Solid, Tone: web.Good, Meaning: "seeds with nothing missing"}
	incompleteBar = web.Style{Shape: web.Hatched, Tone: web.Bad, Meaning: "seeds with a missing period"}
)

// Seeds writes the page of a comparison over many seeds.
func Seeds(to io.Writer, summaries []*seeds.Summary) error {
	worst := report.WorstResults(summaries)
	page := &web.Page{
		Command: "hatbus compare",
		Subject: report.SeedsSubject(summaries),
		Verdict: seedsTone(summaries).Words(report.SeedsVerdict(summaries)),
		Footer:  digestLines(worst),
	}

	// The overview of each kind comes before the details of either.
	pipelines, migrations := report.SplitSummaries(summaries)
	if len(pipelines) > 0 {
		for _, s := range pipelines {
			page.Add(completeRow(s))
		}
		page.Add(web.Legend(completeBar, incompleteBar), hindsightNotice(worst))
	}
	if len(migrations) > 0 {
		page.Add(heldOverview(migrations))
		page.Footer = append(page.Footer, report.ModelNote)
	}

	page.Add(changesSection(report.Changes(summaries)))
	if len(pipelines) > 0 {
		page.Add(spreadSection(pipelines))
		page.Add(worstSeedSections(pipelines)...)
	}
	for _, s := range migrations {
		prefix := fmt.Sprintf("%s at its worst seed, %d: ", report.Label(s.Worst), s.WorstSeed)
		page.Add(web.Section(prefix+"To replay it", "", web.Code(s.Replay)))
		page.Add(migrationSections(s.Worst, prefix)...)
	}

	introduce(page, worst)
	return page.Write(to)
}

// seedsTone is bad if a migration fails under some seed, or if every pipeline that can be built misses data under some.
func seedsTone(summaries []*seeds.Summary) web.Tone {
	pipelines, migrations := report.SplitSummaries(summaries)

	isSafe := func(s *seeds.Summary) bool { return s.AlwaysComplete() && !s.Worst.Hindsight }
	if len(pipelines) > 0 && !slices.ContainsFunc(pipelines, isSafe) {
		return web.Bad
	}

	fails := func(s *seeds.Summary) bool { return len(s.Worst.Migration.Failed()) > 0 }
	if slices.ContainsFunc(migrations, fails) {
		return web.Bad
	}
	return web.Accent
}

// completeRow shows the share of seeds with nothing missing. Neither part of its bar is ever too thin to see.
func completeRow(s *seeds.Summary) web.Block {
	const (
		height   = 44
		margin   = 12
		minWidth = 0.012
	)

	complete := s.CompleteShare()
	split := complete
	if 0 < complete && complete < 1 {
		split = min(max(complete, minWidth), 1-minWidth)
	}

	chart := web.NewChart(height, 0, 0)
	if complete > 0 {
		chart.Bar(completeBar, 0, split, margin, height-margin)
	}
	if complete < 1 {
		chart.Bar(incompleteBar, split, 1, margin, height-margin)
	}
	alt := fmt.Sprintf("%s misses nothing under %s of %s.",
		report.Label(s.Worst), words.Number(s.Complete), words.Count(s.Seeds, "seed"))

	percent := report.ShareCell(complete)
	facts := []web.Words{
		toned(percent.Text+" of seeds miss nothing", percent.Tone),
		web.Faint.Words("95% interval " + report.IntervalText(s)),
	}
	if s.HasDeadline {
		late := report.LateShareCell(s)
		facts = append(facts, toned(late.Text+" of periods late", late.Tone))
	}

	heading := web.Heading(s.Worst.Scenario, hindsightBadges(s.Worst)...)
	return web.Row(web.Stack(heading, web.Facts(facts...)), chart.Block(alt))
}

// changesSection says how each scenario differs from the first.
func changesSection(changes []report.Change) web.Block {
	if len(changes) == 0 {
		return web.Block{}
	}

	var body []web.Block
	for _, change := range changes {
		verdict, tone := change.Verdict()
		blocks := []web.Block{web.Notice(webTones[tone], verdict)}
		if table := change.Table(); table != nil {
			blocks = append(blocks, fullTable("The differences of "+report.Label(change.Scenario.Worst), table))
		}
		for _, caution := range change.Cautions() {
			blocks = append(blocks, web.Text(web.Wary, caution))
		}
		body = append(body, web.Stack(blocks...))
	}
	return web.Section("Does the change matter?", report.ChangeNote, body...)
}

// heldOverview says how often the migrations keep each promise, and what the promises are.
func heldOverview(migrations []*seeds.Summary) web.Block {
	const note = "Missed mornings are the mean over the seeds. " +
		"Each requirement has the share of seeds under which it holds."

	var promises []web.Term
	for _, requirement := range migrations[0].Worst.Migration.Requirements {
		promises = append(promises, plainTerm(requirement.ID, requirement.Promise))
	}
	return web.Stack(
		fullTable("Requirements", report.HeldTable(migrations)),
		web.Text(web.Faint, note),
		web.Folded("What the requirements are", web.Terms(promises...)),
	)
}

// worstSeedSections shows the worst seed of each pipeline as the page of a single comparison would.
func worstSeedSections(pipelines []*seeds.Summary) []web.Block {
	worst := report.WorstResults(pipelines)
	replays := make([]web.Block, len(pipelines))
	for i, s := range pipelines {
		replays[i] = web.Code(s.Replay)
	}

	sections := []web.Block{
		timelineSection("The worst seed of each", worst, replays),
		deadlinesSection("The deadlines under the worst seeds", worst),
		ganttSection("A typical period and the worst, under the worst seeds", worst),
		periodsSection("Every period of the worst seeds", worst),
		rowsSection("The rows and the checks of the worst seeds", worst),
	}
	for _, r := range worst {
		sections = append(sections, waitingSection(r))
	}

	first := pipelines[0]
	lead := fmt.Sprintf("%s This is seed %d, the worst for %s.",
		latenessLead, first.WorstSeed, report.Label(first.Worst))
	lateness := web.Section(latenessTitle, lead, latenessCharts(first.Worst, landmarks{}))
	return append(sections, lateness, graphSection(worst))
}
