package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// field is what one field of an expression may hold.
type field struct {
	name      string
	low, high int
	// names spells its values from low on.
	names []string
	// choices tells a user what to write.
	choices string
}

var (
	minutes = field{name: "minute", low: 0, high: 59, choices: "0 to 59"}
	hours   = field{name: "hour", low: 0, high: 23, choices: "0 to 23"}
	days    = field{name: "day of the month", low: 1, high: 31, choices: "1 to 31, L for the last, or 15W alone"}
	months  = field{
		name: "month", low: 1, high: 12, choices: "1 to 12, or JAN to DEC",
		names: []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"},
	}
	weekdays = field{
		name: "day of the week", low: 0, high: 6,
		choices: "0 to 7, SUN to SAT, MON#1 for the first Monday, or L5 for the last Friday",
		names:   []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"},
	}
	seconds = field{name: "second", low: 0, high: 59, choices: "0 to 59, and comes sixth"}
	years   = field{name: "year", low: 1970, high: 2099, choices: "1970 to 2099"}
)

// list returns the values of items with commas between them.
func (f field) list(text string, tool Tool) ([]int, error) {
	var all []int
	for item := range strings.SplitSeq(text, ",") {
		values, err := f.item(item, tool)
		if err != nil {
			return nil, err
		}

		all = append(all, values...)
		slices.Sort(all)
		all = slices.Compact(all)
	}
	return all, nil
}

// item returns the values of *, a, a-b, or one of these with /step after it.
func (f field) item(text string, tool Tool) ([]int, error) {
	span, stepText, hasStep := strings.Cut(text, "/")
	step := 1
	if hasStep {
		var err error
		step, err = strconv.Atoi(stepText)
		if err != nil || step < 1 {
			return nil, fmt.Errorf("in %.20q, the step after / must be a whole number above 0", text)
		}
	}

	first, last, err := f.ends(span, hasStep, tool)
	if err != nil {
		return nil, err
	}

	if last < first && tool.hasOldCroniter() {
		return f.wrapAsOldCroniter(first, last, step), nil
	}

	// A range such as 22-2 goes on past the field's end.
	size := f.high - f.low + 1
	length := (last - first + size) % size
	values := make([]int, length/step+1)
	for i := range values {
		values[i] = f.low + (first-f.low+i*step)%size
	}
	return values, nil
}

// wrapAsOldCroniter returns the values of a range that goes on past the field's end. With a step, the old croniter
// mostly takes up the count one value too late at the field's start.
func (f field) wrapAsOldCroniter(first, last, step int) []int {
	var values []int
	for value := first; value <= f.high; value += step {
		values = append(values, value)
	}

	again := f.low
	if passed := (f.high - first) % step; step > passed+1 {
		again += step - passed
	}
	for value := again; value <= last; value += step {
		values = append(values, value)
	}
	return values
}

// ends returns the first and the last value of a span. A single value with a step goes on to the field's end.
func (f field) ends(span string, hasStep bool, tool Tool) (first, last int, err error) {
	if span == "*" {
		return f.low, f.high, nil
	}

	firstText, lastText, isRange := strings.Cut(span, "-")
	if first, err = f.value(firstText); err != nil {
		return 0, 0, err
	}
	isOpenEnded := !isRange || f.name == days.name && lastText == "l"
	switch {
	case !isRange && !hasStep:
		return first, first, nil
	case isOpenEnded && first == f.high && tool.hasOldCroniter():
		// It makes a range with equal ends of this.
		return f.low, f.high, nil
	case isOpenEnded:
		return first, f.high, nil
	}

	if last, err = f.value(lastText); err != nil {
		return 0, 0, err
	}
	endsOnSunday := f.name == weekdays.name && lastText == "7"
	switch {
	case tool == Vixie && last < first && !endsOnSunday:
		return 0, 0, fmt.Errorf("in cron a range such as %.20s cannot run backwards, so make two of it", span)
	case tool == Vixie && last == first && (!endsOnSunday || firstText == "7"):
		return first, last, nil
	case f.name == years.name && last < first:
		return 0, 0, fmt.Errorf("the years %.20s run backwards", span)
	case f.name != years.name && last == first:
		// Once round the cycle, as 0-7 is for the days of the week.
		return f.low, f.high, nil
	}
	return first, last, nil
}

// value reads a number or a name.
func (f field) value(text string) (int, error) {
	place := slices.Index(f.names, text)
	if place >= 0 {
		return f.low + place, nil
	}

	value, err := strconv.Atoi(text)
	if f.name == weekdays.name && value == 7 {
		value = 0
	}
	if err != nil || value < f.low || value > f.high {
		return 0, fmt.Errorf("the %s cannot be %.20q, and takes %s", f.name, strings.ToUpper(text), f.choices)
	}
	return value, nil
}
