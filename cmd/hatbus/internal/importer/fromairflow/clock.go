package fromairflow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
	"github.com/hatbus/hatbus/internal/text/words"
)

// clock is a timetable as cron expressions. It has none if the timetable has no ticks, or cannot be written so.
type clock struct {
	zone      *time.Location
	crons     []string
	schedules []*cron.Schedule
	// origin says where the expressions come from.
	origin string
	// every is the longest period that has at most one tick. sparse says that some periods have none.
	every  calendar.Every
	sparse bool
}

// after returns the first tick after an instant.
func (c *clock) after(t calendar.Time) calendar.Time {
	next := calendar.Never
	for _, schedule := range c.schedules {
		next = min(next, schedule.After(t, c.zone))
	}
	return next
}

// ticksAt reports whether the clock ticks within the second before an instant. Around a change of the clocks, that
// depends on the tick before.
func (c *clock) ticksAt(t, before calendar.Time) bool {
	for _, schedule := range c.schedules {
		_, intervalEnd := schedule.IntervalAfter(before, c.zone)
		if schedule.After(t.Add(-calendar.Second), c.zone) <= t || schedule.After(before, c.zone) == t ||
			intervalEnd == t {
			return true
		}
	}
	return false
}

func (t *translation) readClock() error {
	timetable := &t.dag.Timetable
	zone, err := timetable.Zone.Location()
	if err == nil {
		_, err = calendar.Zone(zone.String())
	}
	if err != nil {
		return fmt.Errorf("the time zone of the DAG %s: %w", words.Safe(t.dag.ID), err)
	}
	t.clock = clock{zone: zone}

	const asRecorded = "The scenario starts a run at each recorded time instead, from the source " + recordedRuns + "."
	var reason string
	switch timetable.Kind {
	case airflow.CronTrigger, airflow.CronInterval:
		reason = t.useCrons(timetable.Crons, zone, t.className())
	case airflow.DeltaTrigger, airflow.DeltaInterval:
		reason = t.useDelta(timetable.Delta)
	case airflow.Once:
		reason = "The schedule @once has no further ticks."
	case airflow.Continuous:
		reason = "The schedule @continuous cannot be written as a trigger."
	case airflow.Other:
		reason = fmt.Sprintf("The timetable %s is a custom one, or one that hatbus cannot express.", timetable.Class)
	case airflow.NoClock:
		if timetable.Assets == nil {
			reason = "The DAG has no schedule, so what starts its runs is not known."
		}
	}
	if reason != "" {
		t.unknown("%s %s", reason, asRecorded)
	}
	return nil
}

func (t *translation) className() string {
	class := t.dag.Timetable.Class
	return cmp.Or(class[strings.LastIndexByte(class, '.')+1:], "schedule_interval")
}

// useCrons sets the clock, or returns a sentence that says why it cannot.
func (t *translation) useCrons(expressions []string, zone *time.Location, origin string) (reason string) {
	c := clock{zone: zone, crons: expressions, origin: origin}
	for _, expression := range expressions {
		schedule, _, err := cron.Parse(expression, cron.Airflow)
		if err != nil {
			return fmt.Sprintf("The cron expression %q cannot be read: %v.", expression, err)
		}
		c.schedules = append(c.schedules, schedule)
	}

	// This many ticks show each gap of any likely schedule.
	const sample = 1500
	var gaps []calendar.Span
	tick := c.after(t.firstTick() - 1)
	for end := tick.Add(5 * 366 * calendar.Day); len(gaps) < sample && tick < end; {
		next := c.after(tick)
		if next == calendar.Never {
			break
		}
		gaps = append(gaps, next.Sub(tick))
		tick = next
	}
	if len(gaps) == 0 || slices.Min(gaps) < calendar.Minute {
		return fmt.Sprintf("The schedule %q ticks less than twice, or more often than once a minute.",
			strings.Join(expressions, ", "))
	}

	c.every = periodWithin(slices.Min(gaps), slices.Max(gaps))
	c.sparse = median(gaps) > c.every.Usual()*3/2
	t.clock = c
	return ""
}

// firstTick returns the first recorded tick, or else the best guess of where the DAG begins.
func (t *translation) firstTick() calendar.Time {
	if scheduled := t.runsOf(airflow.Scheduled); len(scheduled) > 0 {
		return calendar.TimeOf(t.runs[scheduled[0]].RunAfter)
	}
	if !t.dag.Start.IsZero() {
		return calendar.TimeOf(t.dag.Start)
	}
	if len(t.runs) > 0 {
		return calendar.TimeOf(t.runs[0].RunAfter)
	}
	return calendar.TimeOf(time.Now().Truncate(24 * time.Hour))
}

// periodWithin returns the longest period that cannot hold two instants whose gaps lie in a range.
func periodWithin(shortest, longest calendar.Span) calendar.Every {
	// A change of the clocks makes a gap this much shorter or longer.
	const change = calendar.Hour
	switch {
	case shortest >= 89*calendar.Day-change:
		return calendar.Quarterly
	case shortest >= 28*calendar.Day-change:
		return calendar.Monthly
	case shortest >= 7*calendar.Day-change && longest%(7*calendar.Day) <= change:
		return calendar.Weekly
	case shortest >= calendar.Day-change:
		return calendar.Daily
	case shortest >= calendar.Hour:
		return calendar.Hourly
	}
	for _, every := range slices.Backward(calendar.MinuteLengths) {
		if every.Usual() <= shortest {
			return every
		}
	}
	return calendar.MinuteLengths[0]
}

// useDelta sets the clock to ticks that lie a fixed time apart, or returns a sentence that says why it cannot.
func (t *translation) useDelta(delta airflow.Delta) (reason string) {
	anchor := t.firstTick().Time()
	scheduled := t.runsOf(airflow.Scheduled)
	if len(scheduled) > 0 {
		anchor = t.runs[scheduled[len(scheduled)-1]].RunAfter
	} else {
		t.unknown("No run shows at which times the schedule of every %s ticks, so it counts from %s.",
			delta, anchor.UTC().Format(time.RFC3339))
	}

	// A delta is elapsed time, and does not follow summer time. Airflow adds months in UTC.
	zone := time.UTC
	if delta.Months == 0 {
		zone = steadyZone(t.clock.zone, t.firstTick().Time())
	}
	expressions := cronsOf(delta, anchor.In(zone))
	if expressions == nil {
		return fmt.Sprintf("The schedule of every %s cannot be written as a cron expression.", delta)
	}
	return t.useCrons(expressions, zone, fmt.Sprintf("every %s, in step with the last tick", delta))
}

// steadyZone returns a zone that has no summer time, and at an instant shows the same time as another.
func steadyZone(zone *time.Location, at time.Time) *time.Location {
	const layout = "-07:00"
	offset := at.In(zone).Format(layout)
	if offset == at.AddDate(0, 4, 0).In(zone).Format(layout) && offset == at.AddDate(0, 8, 0).In(zone).Format(layout) {
		return zone
	}

	fixed, err := airflow.Zone(offset).Location()
	if err == nil {
		_, err = calendar.Zone(fixed.String())
	}
	if err != nil {
		return time.UTC
	}
	return fixed
}

// cronsOf returns expressions that tick at an anchor and at each multiple of a delta from it, or nil if none do.
func cronsOf(delta airflow.Delta, anchor time.Time) []string {
	const day = 24 * time.Hour
	var expressions []string
	switch {
	case delta.Anchored:
	case delta.Months > 0 && delta.Span == 0 && 12%delta.Months == 0 && anchor.Day() <= 28:
		var months []int
		for month := (int(anchor.Month())-1)%delta.Months + 1; month <= 12; month += delta.Months {
			months = append(months, month)
		}
		expressions = []string{
			fmt.Sprintf("%d %d %d %s *", anchor.Minute(), anchor.Hour(), anchor.Day(), cronField(months, 12)),
		}
	case delta.Months != 0:
	case delta.Span == 7*day:
		expressions = []string{fmt.Sprintf("%d %d * * %d", anchor.Minute(), anchor.Hour(), anchor.Weekday())}
	case delta.Span >= time.Minute && delta.Span%time.Minute == 0 && day%delta.Span == 0:
		expressions = cronsWithinDay(int(delta.Span/time.Minute), 60*anchor.Hour()+anchor.Minute())
	}

	if anchor.Second() != 0 {
		for i := range expressions {
			expressions[i] += " " + strconv.Itoa(anchor.Second())
		}
	}
	return expressions
}

// cronsWithinDay returns expressions that tick at one minute of the day, and at each step from it.
func cronsWithinDay(step, anchor int) []string {
	var hoursAt [60][]int
	for minute := anchor % step; minute < 24*60; minute += step {
		hoursAt[minute%60] = append(hoursAt[minute%60], minute/60)
	}

	var fields []string
	minutesOf := map[string][]int{}
	for minute, hours := range hoursAt {
		if hours == nil {
			continue
		}
		field := cronField(hours, 24)
		if minutesOf[field] == nil {
			fields = append(fields, field)
		}
		minutesOf[field] = append(minutesOf[field], minute)
	}

	expressions := make([]string, len(fields))
	for i, hours := range fields {
		expressions[i] = cronField(minutesOf[hours], 60) + " " + hours + " * * *"
	}
	return expressions
}

// cronField writes some of the values of a field that has so many in all.
func cronField(values []int, all int) string {
	if len(values) == all {
		return "*"
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
	}
	return strings.Join(texts, ",")
}
