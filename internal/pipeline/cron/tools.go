package cron

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Tool is a scheduler. Each reads some expressions in a way of its own, and has its own rules for clock changes.
type Tool string

// The values of Tool. Any other value stands for Hatbus.
const (
	Hatbus  Tool = "hatbus"
	Airflow Tool = "airflow"
	Dagster Tool = "dagster"
	Prefect Tool = "prefect"
	// Vixie is the cron(8) of Debian and of most other systems.
	Vixie Tool = "cron"
)

// hasOldCroniter reports whether a tool carries its own copy of croniter, which lacks some later corrections.
func (t Tool) hasOldCroniter() bool { return t == Dagster || t == Prefect }

// beyondVixie finds a day such as L, 15W, L5 or MON#1, or a ?.
var beyondVixie = regexp.MustCompile(`[?#]|\bl\d?\b|\dw|\bw\d`)

var sundayAsSeven = regexp.MustCompile(`(?:^|[,l-])7`)

// checkSyntax refuses what croniter reads but the tool does not. The expression is in lower case.
func (t Tool) checkSyntax(expression string) error {
	texts := strings.Fields(expression)
	switch {
	case t != Dagster && t != Prefect && t != Vixie:
	case expression == "@quarterly":
		return errors.New(`only Airflow has @quarterly, which stands for "0 0 1 */3 *"`)
	case len(texts) > 5 && t != Prefect:
		return errors.New(string(t) + " has no fields for seconds and years")
	case len(texts) > 5 && sundayAsSeven.MatchString(texts[4]):
		return errors.New("with more than five fields, prefect takes only 0 for Sunday")
	case t == Vixie && beyondVixie.MatchString(expression):
		return errors.New("cron has no L, W, # or ?")
	case len(texts) > 2 && nearestDay.MatchString(texts[2]):
		return errors.New(string(t) + " has no W")
	}
	return nil
}

// applyTool sets what a tool concludes from how the fields are written, beyond their values.
func (s *Schedule) applyTool(tool Tool, texts []string) {
	minuteText := texts[0]
	hourText := texts[1]
	dayText := strings.ReplaceAll(texts[2], "?", "*")
	weekdayText := strings.ReplaceAll(texts[4], "?", "*")

	s.Tool = tool
	s.EveryHour = s.Hours.size() == 24 && (hourText == "*" || !isAny(hourText))

	switch {
	case tool == Vixie:
		// cron goes by the first character of a field, so */2 counts as * does.
		s.EveryHour = minuteText[0] == '*' || hourText[0] == '*'
		s.Either = dayText[0] != '*' && weekdayText[0] != '*'

	case tool.hasOldCroniter():
		// A field that has every value is as good as *, if the other field has a * anywhere in it.
		anyDay := isAny(dayText) || s.Days.size() == 31 && strings.Contains(texts[4], "*")
		anyWeekday := isAny(weekdayText) || s.Weekdays.size() == 7 && strings.Contains(texts[2], "*")
		s.Either = !anyDay && !anyWeekday && s.Nth == [7]Set{}
		if !anyWeekday && s.Nth != [7]Set{} {
			// Beside # or L, the day of the month has no effect.
			s.Days = allDays
		}
		s.Simple = tool == Dagster && s.isSimple(anyDay, anyWeekday)
	}
}

// allDays holds 1 to 31.
const allDays Set = 1<<32 - 2

// isSimple reports whether Dagster takes a schedule for a daily, weekly or monthly one.
func (s *Schedule) isSimple(anyDay, anyWeekday bool) bool {
	const lastDayOfEveryMonth = 28

	firstDay, _ := s.Days.from(1)
	isMonthly := s.Days.size() == 1 && firstDay <= lastDayOfEveryMonth && !s.LastDay && anyWeekday
	return s.TicksADay() == 1 && s.Months.size() == 12 && s.Nth == [7]Set{} && (anyDay || isMonthly)
}

// caution returns a warning about an expression that the tool reads otherwise than its writer may have meant.
func (s *Schedule) caution(expression string) string {
	texts := strings.Fields(expression)
	hasStep := func(text string) bool { return strings.HasPrefix(text, "*/") }

	switch {
	case s.Tool == Vixie && len(texts) == 5:
		if texts[2] != "*" && texts[4] != "*" && slices.ContainsFunc([]string{texts[2], texts[4]}, hasStep) {
			return "has a field of days that starts with *, so in cron a day must match both fields of days"
		}
	case len(texts) > 5:
		return "has more than five fields. As in croniter, the minute comes first and the second " +
			"sixth. If yours starts with the second, as in Quartz or Spring, leave that field out"
	case s.Weekdays != 0 && s.Nth != [7]Set{}:
		return "mixes plain days of the week with # or L. As in croniter, the plain days never tick: " +
			"give them a trigger of their own"
	case hasEqualEnds(expression):
		return "has a range with equal ends, which croniter reads as every value. " +
			"Write 5 or * in place of 5-5 to leave no doubt"
	}
	return ""
}
