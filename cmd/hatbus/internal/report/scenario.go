package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// HindsightNote explains why a result that is labelled "hindsight" cannot be had in practice.
const HindsightNote = "hindsight: this history never says that a period is complete, " +
	"so the trigger was told which chunk is the last. No real trigger could know."

// UsesHindsight reports whether a result's trigger was told something that no real trigger could know.
func UsesHindsight(r *scenarios.Result) bool {
	return r.Hindsight
}

// IsMigration reports whether a result is that of a rehearsed migration.
func IsMigration(r *scenarios.Result) bool {
	return r.Migration != nil
}

// SplitMigrations separates the two kinds of result, which are judged by different things.
func SplitMigrations(results []*scenarios.Result) (pipelines, migrations []*scenarios.Result) {
	for _, r := range results {
		if IsMigration(r) {
			migrations = append(migrations, r)
		} else {
			pipelines = append(pipelines, r)
		}
	}
	return pipelines, migrations
}

// HasRows reports whether a scenario simulates rows, and not only their volume.
func HasRows(r *scenarios.Result) bool {
	return r.Rows != nil
}

// IsIngestion reports whether a scenario is about which rows are read and how they are written, more than about when.
func IsIngestion(r *scenarios.Result) bool {
	return HasRows(r) && !mergesWholePeriods(r)
}

// mergesWholePeriods reports whether a scenario has the default method and write, which keep all that was read.
func mergesWholePeriods(r *scenarios.Result) bool {
	return r.Setup.Method == "period" && r.Setup.Write == "merge"
}

// Label returns a scenario's name, marked if its result rests on hindsight.
func Label(r *scenarios.Result) string {
	if r.Hindsight {
		return r.Scenario + " (hindsight)"
	}
	return r.Scenario
}

// Labels lists several scenarios, as in "a, b and c".
func Labels(results []*scenarios.Result) string {
	labels := make([]string, len(results))
	for i, r := range results {
		labels[i] = Label(r)
	}
	return words.List(labels, "and")
}

// ScenarioColumn names each result.
func ScenarioColumn(results []*scenarios.Result) Column {
	column := TextColumn("scenario")
	for _, r := range results {
		column.Add(Strong.Cell(Label(r)))
	}
	return column
}

// PeriodNoun returns what a sentence calls one of a result's periods: "day", or "15-minute period".
func PeriodNoun(r *scenarios.Result) string { return calendar.Every(r.Setup.Every).Noun() }

// DaysText says which days have periods, as in "on Mon, Wed and Fri, except 2026-04-23". It is empty if all do.
func DaysText(r *scenarios.Result) string {
	const mostDates = 3

	var parts []string
	switch days := r.Setup.Days; {
	case strings.Join(days, " ") == "mon tue wed thu fri":
		parts = append(parts, "Monday to Friday")
	case len(days) > 0:
		names := make([]string, len(days))
		for i, day := range days {
			names[i] = words.Capital(day)
		}
		parts = append(parts, "on "+words.List(names, "and"))
	}

	switch except := r.Setup.Except; {
	case len(except) > mostDates:
		parts = append(parts, "except "+words.Count(len(except), "date"))
	case len(except) > 0:
		parts = append(parts, "except "+words.List(except, "and"))
	}
	return strings.Join(parts, ", ")
}

// CalendarText describes a result's periods, as in "12 months, 2026-01 to 2026-12".
func CalendarText(r *scenarios.Result) string {
	first := r.Periods[0].Label
	last := r.Periods[len(r.Periods)-1].Label

	text := fmt.Sprintf("%s, %s to %s", words.Count(len(r.Periods), PeriodNoun(r)), first, last)
	if r.Setup.Timezone != "UTC" {
		text += " in " + r.Setup.Timezone
	}
	if days := DaysText(r); days != "" {
		text += " (" + days + ")"
	}
	return text
}

// SameCalendar reports whether there are results, and all of them cover the same periods.
func SameCalendar(results []*scenarios.Result) bool {
	return len(GroupBy(results, CalendarText)) == 1
}

// SetupText describes a scenario's triggers, its method, the size of its graph and its scheduler.
func SetupText(r *scenarios.Result) string {
	text := words.Pick(len(r.Setup.Triggers), "trigger ", "triggers ") + words.List(r.Setup.Triggers, "and")
	if IsMigration(r) {
		return text
	}

	if HasRows(r) || r.Setup.Method != "period" {
		text += fmt.Sprintf(", method %s, write %s", r.Setup.Method, r.Setup.Write)
	}
	nodes := words.Count(r.Graph.Nodes, "node")
	edges := words.Count(r.Graph.Edges, "edge")
	text += ", a graph of " + nodes + " and " + edges
	if rules := SchedulerRules(r); len(rules) > 0 {
		text += "; " + strings.Join(rules, ", ")
	}
	return text
}

// clockLayout writes an instant as its calendar's wall clock shows it.
const clockLayout = "2006-01-02 15:04:05 MST"

// Zone returns the time zone of a result's calendar.
func Zone(r *scenarios.Result) *time.Location {
	// This cannot fail, since the scenario was loaded with the same name.
	zone, _ := time.LoadLocation(r.Setup.Timezone)
	return zone
}

// StoryTitle heads what --explain tells of a period.
func StoryTitle(r *scenarios.Result) string {
	return "The story of " + r.Explained + " in " + r.Scenario
}

// StoryTimes returns the time to show beside each line of the story. It is empty where it would repeat, and for the
// last line, which sums up.
func StoryTimes(r *scenarios.Result) []string {
	zone := Zone(r)
	times := make([]string, len(r.Story))

	previous := ""
	for i := range len(r.Story) - 1 {
		at := r.Story[i].At.Time().In(zone).Format(clockLayout)
		if at != previous {
			times[i] = at
		}
		previous = at
	}
	return times
}
