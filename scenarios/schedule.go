package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

func (d *draft) resolveSchedule(path string, t *plan.Trigger) error {
	periods := d.result.plan.Calendar
	maxLookback := max(plan.MaxNodes/periods.Len()-1, 0)
	if err := between(d, path+".lookback", int64(t.Lookback), 0, float64(maxLookback)); err != nil {
		return err
	}
	if err := d.checkCovers(path, t); err != nil {
		return err
	}
	if t.Cron == "" {
		return nil
	}

	path += ".cron"
	if strings.Contains(t.Cron, "TZ=") || strings.Contains(t.Cron, "@every") {
		return d.Errorf(path,
			"cron is read on the calendar's wall clock: write five fields, and put the zone in calendar.timezone")
	}
	ticks, caution, err := cron.Parse(t.Cron, cron.Tool(d.result.plan.Like))
	if err != nil {
		return d.Errorf(path, `%.60q is not a cron expression: %w. Write five fields, such as "30 2 * * *"`,
			t.Cron, err)
	}
	if ticks.After(-1, time.UTC) == calendar.Never {
		return d.Errorf(path, "%.60q never fires: check its day and month", t.Cron)
	}
	t.Ticks = ticks

	if caution != "" {
		d.warn("cron %.60q %s", t.Cron, caution)
	}
	if !t.Covers.GoesByEnd() {
		d.warnOfEarlyTicks(t)
	}
	if len(d.Triggers) == 1 && d.with.NewTrigger == nil && t.Covers != plan.Interval && t.Lag == 0 {
		d.warnOfSkippedPeriods(t)
	}
	return nil
}

func (d *draft) checkCovers(path string, t *plan.Trigger) error {
	// A copy is checked, so that the trigger is still written without the default.
	covers := t.Covers
	if err := oneOf(d, path+".covers", &covers, coverings...); err != nil {
		return err
	}

	if t.Lag != 0 && !covers.GoesByEnd() {
		return d.Errorf(
			path+".lag",
			"lag counts back from the period that has ended, so it needs covers: ended or interval",
		)
	}
	return between(d, path+".lag", int64(t.Lag), -100, 1000)
}

// tickFinder finds a schedule's ticks for instants that never decrease, and searches only when it has passed the last.
type tickFinder struct {
	ticks *cron.Schedule
	zone  *time.Location
	found calendar.Time
}

func newTickFinder(t *plan.Trigger, periods *calendar.Calendar) *tickFinder {
	return &tickFinder{ticks: t.Ticks, zone: periods.Zone(), found: -calendar.Never}
}

func (f *tickFinder) atOrAfter(t calendar.Time) calendar.Time {
	if f.found < t {
		f.found = f.ticks.After(t-1, f.zone)
	}
	return f.found
}

// warnOfEarlyTicks looks for ticks that seem meant for a period, but come before it is due and so run an older one.
//
// A tick seems meant for the period that has just ended, which is what schedulers load.
// So does one in the last quarter of the wait for a due time, if that wait has no earlier tick.
func (d *draft) warnOfEarlyTicks(t *plan.Trigger) {
	periods := d.result.plan.Calendar
	afterEnd := newTickFinder(t, periods)
	afterLastDue := newTickFinder(t, periods)

	var (
		count, example int
		exampleTick    calendar.Time
	)
	for period := range periods.Len() {
		due := periods.Due(period)
		if t.Ticks.TicksADay() == 1 && (due == periods.Due(period-1) || due == periods.Due(period+1)) {
			// Hours that are due together are loaded together, and not as each ends.
			continue
		}

		tick := afterEnd.atOrAfter(periods.End(period))
		if tick >= min(due, periods.End(period+1)) {
			lastDue := periods.Due(period - 1)
			tick = afterLastDue.atOrAfter(lastDue)
			if tick >= due || due.Sub(tick) >= due.Sub(lastDue)/4 {
				continue
			}
		}

		// The best example is the first tick that runs some period.
		if count == 0 || exampleTick < periods.Due(0) {
			example = period
			exampleTick = tick
		}
		count++
	}
	if count == 0 {
		return
	}

	runs := "nothing"
	if exampleTick >= periods.Due(0) {
		runs = periods.Label(periods.LatestDue(exampleTick))
	}
	d.warn("cron %.60q ticks before the due time for %s of %s, and a tick runs the latest period that is due. "+
		"The tick at %s runs %s, not %s, which is due at %s. "+
		"If your job loads %s at that tick, set the due time to %q. "+
		"If it should wait for the due time, move the tick, or leave out cron. "+
		"With covers: ended, a tick runs the latest period that has ended, due or not",
		t.Cron, words.Number(count), words.Count(periods.Len(), "period"),
		periods.Clock(exampleTick), runs, periods.Label(example), periods.Clock(periods.Due(example)),
		periods.Label(example), dueText(periods, example, exampleTick))
}

// dueText returns the value of calendar.due that makes a period due at an instant.
func dueText(periods *calendar.Calendar, period int, at calendar.Time) string {
	end := periods.End(period)
	// Hours share a day and months differ in length, so no time counted from the first day suits them all.
	if periods.Every().WithinDay() || periods.Every().Months() > 0 && at >= end {
		return "+" + max(at.Sub(end), 0).String()
	}

	wall := calendar.Wall(at.Time(), periods.Zone())
	firstDay := calendar.Wall(periods.Start(period).Time(), periods.Zone()).Truncate(24 * time.Hour)
	days := calendar.FloorDiv(calendar.TimeOf(wall).Sub(calendar.TimeOf(firstDay)), calendar.Day)
	if days == 0 {
		return wall.Format("15:04")
	}
	return fmt.Sprintf("%+dd %s", days, wall.Format("15:04"))
}

// warnOfSkippedPeriods looks for periods that a scenario's only trigger never runs.
// A scheduler would give them to its next tick, as part of a longer interval.
func (d *draft) warnOfSkippedPeriods(t *plan.Trigger) {
	periods := d.result.plan.Calendar
	finder := newTickFinder(t, periods)
	// opens is from when a tick loads a period.
	opens := periods.Due
	latest := periods.LatestDue
	rule := "is due"
	if t.Covers == plan.LatestEnded {
		opens = periods.End
		latest = func(at calendar.Time) int { return periods.LatestEnded(at, 0) }
		rule = "has ended"
	}
	expected := d.periodsWithData()

	var (
		count, example, lookback int
		ticksEnd                 bool
	)
	for period := range periods.Len() {
		tick := finder.atOrAfter(opens(period))
		if !expected[period] || tick < opens(period+t.Lookback+1) {
			continue
		}

		if count == 0 {
			example = period
		}
		count++
		if tick == calendar.Never {
			ticksEnd = true
		} else if tick >= opens(period+lookback+1) {
			lookback = latest(tick) - period
		}
	}
	if count == 0 {
		return
	}

	remedy := fmt.Sprintf("If your job loads all that is due since its last tick, lookback: %d runs them too", lookback)
	if t.Covers == plan.LatestEnded {
		remedy = "If your job loads all that has ended since its last tick, write covers: interval"
	}
	if ticksEnd {
		remedy = "Its ticks end before the calendar does: check its year"
	}
	d.warn("cron %.60q has no tick for %s of %s, such as %s: a tick runs only the latest period that %s. %s",
		t.Cron, words.Number(count), words.Count(periods.Len(), "period"), periods.Label(example), rule, remedy)
}

// periodsWithData says, by period, whether anything may arrive for it.
func (d *draft) periodsWithData() []bool {
	p := &d.result.plan
	expected := make([]bool, p.Calendar.Len())
	for _, source := range p.Sources {
		if source.Record == nil {
			return slices.Repeat([]bool{true}, len(expected))
		}
		for _, arrival := range source.Record.Arrivals {
			expected[arrival.Period] = true
		}
	}
	return expected
}
