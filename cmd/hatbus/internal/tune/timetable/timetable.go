// Package timetable writes "this long after each due time" as a real scheduler takes it: a cron string, and the rule
// for the period that a tick loads.
package timetable

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// After returns the schedules that load each period about offset after its due time. There are several where the
// calendar leaves a choice, which only a rehearsal can make.
func After(in *calendar.Calendar, offset calendar.Span) []plan.Trigger {
	_, dueOnWall := in.DueRule().Offset()
	switch {
	case in.Every().Months() > 0:
		return []plan.Trigger{monthly(in, offset)}
	case !in.Every().WithinDay():
		return []plan.Trigger{dailyOrWeekly(in, wallAfterDue(in, firstDay(in), offset))}
	case dueOnWall:
		return dayAtOnce(in, wallAfterDue(in, firstDay(in), offset))
	}
	return withinDay(in, offset)
}

// AtDue returns the schedule that ticks at each due time under a tool's rules. Displaced counts the periods whose tick
// a clock change moves away from it. It reports false if no cron string follows the due times.
func AtDue(in *calendar.Calendar, tool plan.Like) (schedule plan.Trigger, displaced int, ok bool) {
	schedule = After(in, 0)[0]
	if due, _ := in.DueRule().Offset(); schedule.Lookback > 0 || due%calendar.Minute != 0 {
		return plan.Trigger{}, 0, false
	}

	ticks, _, err := cron.Parse(schedule.Cron, cron.Tool(tool))
	if err != nil {
		panic(err) // this package wrote the string
	}

	tick := ticks.After(in.Due(0)-1, in.Zone())
	for period := range in.Len() {
		for in.LatestEnded(tick, schedule.Lag) < period {
			tick = ticks.After(tick, in.Zone())
		}

		distance := tick.Sub(in.Due(period))
		if in.LatestEnded(tick, schedule.Lag) > period || max(distance, -distance) > calendar.Hour {
			return plan.Trigger{}, 0, false
		}
		if distance != 0 {
			displaced++
		}
	}
	return schedule, displaced, true
}

// firstDay returns the midnight, on the wall clock, of the day on which the first period starts.
func firstDay(in *calendar.Calendar) time.Time {
	return calendar.Wall(in.Start(0).Time(), in.Zone()).Truncate(24 * time.Hour)
}

// wallAfterDue returns what the wall clock reads some time after the due time of the period that starts on a day, if
// the clocks do not change.
func wallAfterDue(in *calendar.Calendar, from time.Time, offset calendar.Span) time.Time {
	due, onWall := in.DueRule().Offset()
	switch {
	case onWall:
	case in.Every().Months() > 0:
		from = from.AddDate(0, in.Every().Months(), 0)
	default:
		from = from.Add(in.Every().Usual().Duration())
	}
	return from.Add(wholeMinutes(due + offset).Duration())
}

// wholeMinutes rounds up, since not every tool has a field for seconds.
func wholeMinutes(span calendar.Span) calendar.Span {
	return calendar.Span(calendar.FloorDiv(span+calendar.Minute-1, calendar.Minute)) * calendar.Minute
}

func newSchedule(expression string, lag int) plan.Trigger {
	return plan.Trigger{Kind: plan.Schedule, Cron: expression, Covers: plan.LatestEnded, Lag: lag}
}

// monthly is also for quarters. Months differ in length, so it takes the tick that is late enough for each of them.
func monthly(in *calendar.Calendar, offset calendar.Span) plan.Trigger {
	const lastDayOfEveryMonth = 28
	size := in.Every().Months()

	// These are the months from the start of a period to that of its tick, and the time from there to the tick.
	monthsOn := math.MinInt
	var intoMonth time.Duration

	for month := 1; month <= 12; month += size {
		start := time.Date(2001, time.Month(month), 1, 0, 0, 0, 0, time.UTC)
		tick := wallAfterDue(in, start, offset)
		if tick.Day() > lastDayOfEveryMonth {
			tick = time.Date(tick.Year(), tick.Month()+1, 1, tick.Hour(), tick.Minute(), 0, 0, time.UTC)
		}

		months := 12*(tick.Year()-start.Year()) + int(tick.Month()-start.Month())
		into := tick.Sub(start.AddDate(0, months, 0))
		if months > monthsOn || months == monthsOn && into > intoMonth {
			monthsOn = months
			intoMonth = into
		}
	}

	periodsOn := calendar.FloorDiv(calendar.Span(monthsOn), calendar.Span(size))
	months := "*"
	if size > 1 {
		months = steps(monthsOn-periodsOn*size+1, size, 12)
	}

	tick := time.Time{}.Add(intoMonth)
	return newSchedule(fmt.Sprintf("%d %d %d %s *", tick.Minute(), tick.Hour(), tick.Day(), months), periodsOn-1)
}

// dailyOrWeekly takes the first period's tick.
func dailyOrWeekly(in *calendar.Calendar, tick time.Time) plan.Trigger {
	sinceStart := calendar.SpanOf(tick.Sub(firstDay(in)))

	weekdays := Weekdays(in, calendar.FloorDiv(sinceStart, calendar.Day))
	if in.Every() == calendar.Weekly {
		weekdays = strconv.Itoa(int(tick.Weekday()))
	}

	lag := calendar.FloorDiv(sinceStart, in.Every().Usual()) - 1
	return newSchedule(fmt.Sprintf("%d %d * * %s", tick.Minute(), tick.Hour(), weekdays), lag)
}

// dayAtOnce is for hours or minutes that are all due at one time of day. One tick looks back over the whole day.
func dayAtOnce(in *calendar.Calendar, tick time.Time) []plan.Trigger {
	length := in.Every().Usual()
	sinceStart := calendar.SpanOf(tick.Sub(firstDay(in)))
	weekdays := Weekdays(in, calendar.FloorDiv(sinceStart, calendar.Day))

	lag := calendar.FloorDiv(sinceStart-calendar.Day, length)
	usualDay := newSchedule(fmt.Sprintf("%d %d * * %s", tick.Minute(), tick.Hour(), weekdays), lag)
	usualDay.Lookback = int(calendar.Day/length) - 1

	// The day on which the clocks go back has one hour more.
	longDay := usualDay
	longDay.Lookback += int(calendar.Hour / length)
	return []plan.Trigger{usualDay, longDay}
}

// withinDay is for hours or minutes that are each due some time after their end.
func withinDay(in *calendar.Calendar, offset calendar.Span) []plan.Trigger {
	length := in.Every().Usual()
	due, _ := in.DueRule().Offset()
	sinceEnd := wholeMinutes(due + offset)

	step := int(length / calendar.Minute)
	first := int(sinceEnd % length / calendar.Minute)
	minutes := steps(first, step, 59)
	switch {
	case step == 1:
		minutes = "*"
	case first == 0 && step < 60:
		minutes = fmt.Sprintf("*/%d", step)
	}

	// A day's ticks reach into the next day. If that has no periods, they either run there or wait for the next that
	// has.
	firstShift := int((length + sinceEnd) / calendar.Day)
	lastShift := int((calendar.Day + sinceEnd) / calendar.Day)
	lag := int(sinceEnd / length)
	return []plan.Trigger{
		newSchedule(minutes+" * * * "+Weekdays(in, firstShift, lastShift), lag),
		newSchedule(minutes+" * * * "+Weekdays(in, firstShift), lag),
	}
}

// steps lists the numbers from first to last at some distance, as a field of a cron string.
func steps(first, step, last int) string {
	var numbers []string
	for number := first; number <= last; number += step {
		numbers = append(numbers, strconv.Itoa(number))
	}
	return strings.Join(numbers, ",")
}

// Weekdays returns the field of a cron string for the days that come some days after one that has periods.
func Weekdays(in *calendar.Calendar, shifts ...int) string {
	var days []int
	for _, weekday := range in.Days().Weekdays {
		for _, shift := range shifts {
			days = append(days, ((int(weekday)+shift)%7+7)%7)
		}
	}
	slices.Sort(days)
	days = slices.Compact(days)

	switch {
	case len(days) == 0 || len(days) == 7:
		return "*"
	case len(days) > 2 && days[len(days)-1]-days[0] == len(days)-1:
		return fmt.Sprintf("%d-%d", days[0], days[len(days)-1])
	}

	numbers := make([]string, len(days))
	for i, day := range days {
		numbers[i] = strconv.Itoa(day)
	}
	return strings.Join(numbers, ",")
}
