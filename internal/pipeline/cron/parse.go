package cron

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	classic "github.com/robfig/cron/v3"
)

// presets are croniter's, and Airflow's @quarterly.
var presets = map[string]string{
	"@hourly":    "0 * * * *",
	"@daily":     "0 0 * * *",
	"@midnight":  "0 0 * * *",
	"@weekly":    "0 0 * * 0",
	"@monthly":   "0 0 1 * *",
	"@quarterly": "0 0 1 */3 *",
	"@yearly":    "0 0 1 1 *",
	"@annually":  "0 0 1 1 *",
}

// Parse reads an expression as a tool does. caution is empty, unless someone could well expect other ticks of it.
func Parse(expression string, tool Tool) (schedule *Schedule, caution string, err error) {
	expression = strings.TrimSpace(expression)
	if !slices.Contains([]Tool{Airflow, Dagster, Prefect, Vixie}, tool) {
		return parseAsHatbus(expression)
	}

	schedule, err = parseFields(expression, tool)
	if err != nil {
		return nil, "", err
	}
	caution = schedule.caution(expression)
	return schedule, caution, nil
}

// parseAsHatbus reads an expression in the classic syntax the classic way, which stored scenarios rely on.
// That differs from croniter only where a range has equal ends, or */1 stands in a field of days.
func parseAsHatbus(expression string) (schedule *Schedule, caution string, err error) {
	asClassic := parseClassic(expression)
	asCroniter, err := parseFields(expression, Hatbus)

	switch {
	case asClassic != nil && err == nil && !asClassic.sameTicks(asCroniter):
		return asClassic, "ticks otherwise in croniter, which Airflow, Dagster and Prefect use. That reads a range " +
			"such as 5-5 as every value. It also lets */1 in one field of days override the other field. " +
			"Write 5 or * to leave no doubt", nil
	case asClassic != nil:
		return asClassic, "", nil
	case err != nil:
		return nil, "", err
	}
	caution = asCroniter.caution(expression)
	return asCroniter, caution, nil
}

var rangeEnds = regexp.MustCompile(`(\w+)-(\w+)`)

func hasEqualEnds(expression string) bool {
	return slices.ContainsFunc(rangeEnds.FindAllStringSubmatch(expression, -1), func(ends []string) bool {
		return strings.EqualFold(ends[1], ends[2])
	})
}

// parseClassic returns nil for an expression that is not five fields of numbers, names, rising ranges and steps.
func parseClassic(expression string) *Schedule {
	// The library would read these as a zone or as an interval. Its presets are the same as croniter's.
	if strings.ContainsAny(expression, "=@") {
		return nil
	}
	parsed, err := classic.ParseStandard(expression)
	if err != nil {
		return nil
	}

	// The library marks a field that was written as * with its highest bit.
	const star = 1 << 63
	spec := parsed.(*classic.SpecSchedule)
	return &Schedule{
		Seconds:  setOf(0),
		Minutes:  Set(spec.Minute &^ star),
		Hours:    Set(spec.Hour &^ star),
		Days:     Set(spec.Dom &^ star),
		Months:   Set(spec.Month &^ star),
		Weekdays: Set(spec.Dow &^ star),
		Either:   (spec.Dom|spec.Dow)&star == 0,
	}
}

// parseFields reads an expression as croniter does, apart from where the tool differs from that.
func parseFields(expression string, tool Tool) (*Schedule, error) {
	expression = strings.ToLower(expression)
	if err := tool.checkSyntax(expression); err != nil {
		return nil, err
	}
	if strings.HasPrefix(expression, "@") {
		expression = presets[expression]
		if expression == "" {
			return nil, errors.New("the presets are @hourly, @daily, @weekly, @monthly, @quarterly and @yearly")
		}
	}

	texts := strings.Fields(expression)
	if len(texts) < 5 || len(texts) > 7 {
		return nil, errors.New("it needs a minute, an hour, a day of the month, a month and a day of the week")
	}
	// The second and the year may be left out.
	if len(texts) == 5 {
		texts = append(texts, "0")
	}
	if len(texts) == 6 {
		texts = append(texts, "*")
	}

	s := &Schedule{}
	var err error
	for _, part := range []struct {
		field field
		text  string
		into  *Set
	}{
		{field: minutes, text: texts[0], into: &s.Minutes},
		{field: hours, text: texts[1], into: &s.Hours},
		{field: months, text: texts[3], into: &s.Months},
		{field: seconds, text: texts[5], into: &s.Seconds},
	} {
		values, err := part.field.list(part.text, tool)
		if err != nil {
			return nil, err
		}
		*part.into = setOf(values...)
	}
	if texts[6] != "*" {
		if s.Years, err = years.list(texts[6], tool); err != nil {
			return nil, err
		}
	}

	if err := s.parseDays(texts[2], tool); err != nil {
		return nil, err
	}
	if err := s.parseWeekdays(texts[4], tool); err != nil {
		return nil, err
	}
	s.Either = !isAny(texts[2]) && !isAny(texts[4]) && s.Nearest == 0 && s.Nth == [7]Set{}
	s.applyTool(tool, texts)
	return s, nil
}

// isAny reports whether a field of days leaves the choice to the other one.
func isAny(text string) bool { return text == "?" || slices.Contains(strings.Split(text, ","), "*") }

var nearestDay = regexp.MustCompile(`^(?:(\d+)w|w(\d+))$`)

func (s *Schedule) parseDays(text string, tool Tool) (err error) {
	if text == "?" {
		text = "*"
	}
	nearest := nearestDay.FindStringSubmatch(text)
	if nearest != nil {
		s.Nearest, err = days.value(nearest[1] + nearest[2])
		return err
	}

	for item := range strings.SplitSeq(text, ",") {
		if item == "l" {
			s.LastDay = true
			continue
		}

		values, err := days.item(item, tool)
		if err != nil {
			return err
		}
		s.Days |= setOf(values...)
	}
	return nil
}

func (s *Schedule) parseWeekdays(text string, tool Tool) error {
	if text == "?" {
		text = "*"
	}

	var counted Set
	for item := range strings.SplitSeq(text, ",") {
		which, nth, err := cutNth(item)
		if err != nil {
			return err
		}
		values, err := weekdays.item(which, tool)
		if err != nil {
			return err
		}

		if nth == 0 {
			s.Weekdays |= setOf(values...)
			continue
		}
		counted |= setOf(values...)
		for _, weekday := range values {
			s.Nth[weekday] |= setOf(nth)
		}
	}

	// croniter lets plain weekdays pass if they fill up the week, and then goes by the counted ones alone.
	fillWeek := s.Weekdays.size() == 7 || (s.Weekdays^counted).size() == 7
	if counted != 0 && s.Weekdays != 0 && !fillWeek {
		return errors.New("the day of the week cannot mix plain days with # or L; give each kind a trigger of its own")
	}
	return nil
}

// cutNth splits mon#2 and l5 into their weekdays and which of a month's they mean. That is 0 for any other item.
func cutNth(item string) (which string, nth int, err error) {
	which, isLast := strings.CutPrefix(item, "l")
	if isLast && which != "" {
		return which, lastInMonth, nil
	}

	which, count, isCounted := strings.Cut(item, "#")
	if !isCounted {
		return item, 0, nil
	}
	nth, err = strconv.Atoi(count)
	if err != nil || nth < 1 || nth > 5 {
		return "", 0, fmt.Errorf("in %.20q, the number after # must be from 1 to 5", item)
	}
	return which, nth, nil
}
