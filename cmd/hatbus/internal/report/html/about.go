package html

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// turkishScenarios gives the meaning of each built-in scenario's name.
var turkishScenarios = map[string]string{
	"zaman":            "time",
	"zaman_pencere":    "time window",
	"olay":             "event",
	"hazirlik":         "readiness",
	"bildirilen_parca": "declared chunk",
	"sabit_esik":       "fixed threshold",
	"tam":              "full",
	"artimli":          "incremental",
	"degisiklik":       "change",
	"zaman_damgasi":    "timestamp",
	"silme":            "deletion",
	"gec_commit":       "late commit",
	"goc":              "migration",
	"goc_tek_seferde":  "migration in one go",
}

// turkishParts gives the meaning of the names that the built-in scenarios have for sources, tasks and regions.
var turkishParts = map[string]string{
	"sayac":   "meter",
	"al":      "take",
	"ayikla":  "sort out",
	"tuketim": "consumption",
	"ozet":    "summary",
	"dogu":    "east",
	"bati":    "west",
	"kuzey":   "north",
	"guney":   "south",
	"merkez":  "centre",
	"kasa":    "till",
	"depo":    "depot",
}

// partName adds its meaning to the Turkish name of a source, a task or a region.
// A pipeline of the user's own may use the same letters for something else, so its names stay as they are.
func partName(r *scenarios.Result, name string) string {
	meaning := turkishParts[name]
	hasBuiltinData := report.HasRows(r) || report.IsMigration(r)
	if meaning == "" || !hasBuiltinData {
		return name
	}
	return name + " (" + meaning + ")"
}

// introduce makes a page say what it is about to someone who did not run the command.
// It explains each Turkish name where it first appears, and opens the body with the warnings and the inputs.
func introduce(page *web.Page, results []*scenarios.Result) {
	unexplained := map[string]string{}
	for _, r := range results {
		unexplained[r.Scenario] = turkishScenarios[r.Scenario]
	}
	page.Subject = explainNames(page.Subject, unexplained)
	page.Verdict.Text = explainNames(page.Verdict.Text, unexplained)

	if history := sharedHistory(results); history != "" {
		page.Subject += ", from " + history
	}

	// Scenarios may share a warning, and the page may have it already.
	var opening []web.Block
	for _, r := range results {
		for _, notice := range warningNotices(r.Warnings) {
			if !slices.Contains(opening, notice) && !slices.Contains(page.Body, notice) {
				opening = append(opening, notice)
			}
		}
	}
	opening = append(opening, aboutBox(results))
	page.Body = slices.Concat(opening, page.Body)
}

var nameLike = regexp.MustCompile(`[\pL\pN_-]+`)

// explainNames adds its meaning to the first use of each name, and takes that name out of unexplained.
func explainNames(text string, unexplained map[string]string) string {
	return nameLike.ReplaceAllStringFunc(text, func(name string) string {
		meaning := unexplained[name]
		delete(unexplained, name)
		return withMeaning(name, meaning)
	})
}

func withMeaning(name, meaning string) string {
	if meaning == "" {
		return name
	}
	return name + " (“" + meaning + "”)"
}

// sharedHistory returns the file name of the history that all the results replay, if there is just one.
func sharedHistory(results []*scenarios.Result) string {
	histories := results[0].About.Histories
	differs := func(r *scenarios.Result) bool { return !slices.Equal(r.About.Histories, histories) }
	if len(histories) != 1 || slices.ContainsFunc(results, differs) {
		return ""
	}
	return filepath.Base(histories[0])
}

// aboutBox gives the data, the calendar and the settings, and then what each scenario does.
func aboutBox(results []*scenarios.Result) web.Block {
	terms := slices.Concat(
		sharedTerm("data", results, dataLines),
		sharedTerm("periods", results, calendarLines),
		sharedTerm("changed by", results, settingLines),
	)
	for _, r := range results {
		terms = append(terms, plainTerm(r.Scenario, scenarioSummary(r)))
	}
	return web.About(terms...)
}

// sharedTerm gives once the lines that all results share. Where they differ, each line names its scenarios.
// It returns one term, or none if there are no lines.
func sharedTerm(name string, results []*scenarios.Result, linesOf func(*scenarios.Result) []string) []web.Term {
	const shownLines = 4

	var lines []string
	groups := report.GroupBy(results, func(r *scenarios.Result) string { return strings.Join(linesOf(r), "\n") })
	for _, group := range groups {
		for _, line := range linesOf(group[0]) {
			if len(groups) > 1 {
				line = "In " + explainedList(group) + ": " + line
			}
			lines = append(lines, line)
		}
	}

	if len(lines) == 0 {
		return nil
	}
	return []web.Term{{Name: name, Block: textList(shownLines, web.Plain, lines)}}
}

func explainedList(results []*scenarios.Result) string {
	names := make([]string, len(results))
	for i, r := range results {
		names[i] = withMeaning(r.Scenario, turkishScenarios[r.Scenario])
	}
	return words.List(names, "and")
}

func dataLines(r *scenarios.Result) []string {
	const maxNamedSources = 5

	lines := slices.Clone(r.About.Notes)
	simulated := r.About.Simulated
	if len(simulated) == 0 {
		return lines
	}

	sources := words.Count(len(simulated), "source")
	if len(simulated) <= maxNamedSources {
		names := make([]string, len(simulated))
		for i, name := range simulated {
			names[i] = partName(r, name)
		}
		sources = words.List(names, "and")
	}
	return append(lines, "Simulated, not recorded: the arrivals of "+sources+".")
}

// calendarLines gives the rule for the due time with an example, since the rule alone is easy to misread.
func calendarLines(r *scenarios.Result) []string {
	first := &r.Periods[0]
	last := &r.Periods[len(r.Periods)-1]
	count := words.Count(len(r.Periods), report.PeriodNoun(r))
	if days := report.DaysText(r); days != "" {
		count += " (" + days + ")"
	}
	periods := fmt.Sprintf("%s, %s to %s, in %s.", count, first.Label, last.Label, r.Setup.Timezone)

	firstDue := first.DueAt.Time().In(report.Zone(r)).Format("Mon 2006-01-02 at 15:04")
	rule := fmt.Sprintf("Each is due %s, so %s is due on %s.", dueInWords(r.About.Due), first.Label, firstDue)
	return []string{periods + " " + rule}
}

// dueInWords takes the value of --due: nothing, a span such as +15m, or a time of day such as +1d 06:00.
func dueInWords(due string) string {
	switch {
	case due == "":
		return "when it ends"
	case strings.Contains(due, ":"):
		return "at " + due
	}
	return strings.TrimPrefix(due, "+") + " after it ends"
}

func settingLines(r *scenarios.Result) []string {
	var lines []string
	for _, setting := range r.About.Settings {
		// The name and the triggers are told in the scenario's own line.
		if !strings.HasPrefix(setting, "name=") && !strings.HasPrefix(setting, "triggers=") {
			lines = append(lines, "--set "+words.Shell(setting))
		}
	}
	return lines
}

func scenarioSummary(r *scenarios.Result) string {
	summary := r.About.Summary
	if meaning := turkishScenarios[r.Scenario]; meaning != "" {
		summary = "Turkish for “" + meaning + "”. " + summary
	}
	if rules := report.SchedulerRules(r); len(rules) > 0 && !report.IsMigration(r) {
		summary += " The scheduler: " + strings.Join(rules, "; ") + "."
	}
	if r.About.File != "" {
		summary += " From " + r.About.File + "."
	}
	return summary
}
