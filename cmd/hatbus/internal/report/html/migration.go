package html

import (
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/scenarios"
)

// migrationPage is the page of one rehearsal, or of several, one after another.
func migrationPage(results []*scenarios.Result) *web.Page {
	page := &web.Page{Footer: append(digestLines(results), report.ModelNote)}

	if len(results) == 1 {
		r := results[0]
		page.Command = "hatbus run"
		page.Subject = report.Label(r) + ": " + subject(results)
		page.Verdict = toned(report.Verdict(r))
		page.Add(migrationFigures(r.Migration))
		page.Add(migrationSections(r, "")...)
		return page
	}

	page.Command = "hatbus compare"
	page.Subject = subject(results)
	page.Verdict = toned(report.MigrationsVerdict(results))
	page.Add(fullTable("Requirements", report.RequirementTable(results)))
	for _, r := range results {
		page.Add(migrationSections(r, report.Label(r)+": ")...)
	}
	return page
}

// migrationSections shows one rehearsal. The prefix tells its titles from those of others on the page.
func migrationSections(r *scenarios.Result, prefix string) []web.Block {
	return []web.Block{
		worstSection(prefix+"At its worst", r),
		promisesSection(prefix+"The promises", r.Migration),
		finishSection(prefix+"Each night's finish", r),
		ganttSection(prefix+"A typical night and the worst", []*scenarios.Result{r}),
		tasksSection(prefix+"The times of the tasks", []*scenarios.Result{r}),
		lagSection(prefix+"Change-feed lag and stale tables", r),
		nightsSection(prefix+"Month by month, and night by night", r),
		switchesSection(prefix+"The waves", r.Course),
		waveCausesSection(prefix+"Differences by cause", r.Course),
		costSection(prefix+"Cost against budget", r.Course),
		oldNamesSection(prefix+"Use of the old names", r.Course),
		assumedSection(prefix+"What was assumed", r.Setup.Figures),
	}
}

func migrationFigures(m *rehearsal.Verdict) web.Block {
	return web.Figures(
		countTerm("mornings missed, old", int64(m.MissedOld), report.Wary),
		countTerm("mornings missed, new", int64(m.MissedNew), report.Bad),
		countTerm("tables switched", int64(m.Switched), report.Plain),
		countTerm("requirements that fail", int64(len(m.Failed())), report.Bad),
	)
}

// promisesSection puts those that fail first.
func promisesSection(title string, m *rehearsal.Verdict) web.Block {
	var failed, held []web.Block
	for _, requirement := range m.Requirements {
		badge := cellWords(report.RequirementCell(requirement))
		heading := web.Heading(requirement.ID+": "+requirement.Promise, badge)
		if requirement.Passed {
			held = append(held, web.Stack(heading, web.Text(web.Faint, requirement.Evidence)))
		} else {
			failed = append(failed, web.Stack(heading, web.Text(web.Plain, requirement.Evidence)))
		}
	}
	return web.Section(title, "", web.Grid(append(failed, held...)...))
}

func assumedSection(title string, figures *scenarios.Figures) web.Block {
	const lead = "These figures were not given. They are those of the built-in estate, a fictional retailer's, " +
		"and the result rests on them as much as on the given ones."

	switch {
	case len(figures.Assumed) == 0:
		return web.Block{}
	case len(figures.Given) == 0:
		return web.Section(title, report.FictionalNote, figureTerms(figures.Assumed))
	}

	given := web.Folded("The figures that were given", figureTerms(figures.Given))
	return web.Section(title, lead, figureTerms(figures.Assumed), given)
}

// figureTerms writes a key such as migration.new.slot_hours as "new: slot hours".
func figureTerms(figures []scenarios.Figure) web.Block {
	inWords := strings.NewReplacer("migration.", "", "_", " ", ".", ": ")

	terms := make([]web.Term, len(figures))
	for i, figure := range figures {
		terms[i] = plainTerm(inWords.Replace(figure.Key), figure.Value)
	}
	return web.LongTerms(shownRows, terms...)
}
