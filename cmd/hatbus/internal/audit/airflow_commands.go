package audit

// This file writes the commands that make Airflow run the lost periods again.

import (
	"fmt"
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/cron"
	"github.com/hatbus/hatbus/internal/text/words"
)

func (d *dagRecord) mend(in *calendar.Calendar, losses []Loss) []string {
	// Airflow's command line finds a run only by its logical date.
	runOf := map[int]*dagRun{}
	for i := range d.runs {
		r := &d.runs[i]
		for _, period := range r.periods {
			if runOf[period] == nil || !r.Logical.IsZero() {
				runOf[period] = r
			}
		}
	}

	commands := []string{}
	isListed := map[string]bool{}
	for i := range losses {
		loss := &losses[i]
		if loss.Remedy != "" {
			continue
		}

		var command string
		switch r := runOf[loss.period]; {
		case r == nil:
			command, loss.Remedy = d.backfill(in, loss.period)
		case r.Logical.IsZero():
			loss.Remedy = "clear the run " + r.ID + " on Airflow's page: the command line cannot name it"
		default:
			command = fmt.Sprintf("airflow tasks clear %s --start-date %s --end-date %[2]s --yes",
				words.Shell(d.id), spell(r.Logical))
		}

		if command != "" && !isListed[command] {
			commands = append(commands, command)
			isListed[command] = true
		}
	}
	return commands
}

// spell keeps a time's fraction, which a manual run's logical date has.
func spell(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999999-07:00") }

// backfill returns the command that makes a run for a period that has none, or else a remedy in words.
func (d *dagRecord) backfill(in *calendar.Calendar, period int) (command, remedy string) {
	missed, ok := d.missedRun(in, period)
	if !ok {
		return "", "no tick of the DAG's schedule is for it: trigger a run by hand"
	}
	if missed.RunAfter.After(time.Now()) {
		return "", "its run is still to come, at " + in.Clock(calendar.TimeOf(missed.RunAfter))
	}

	format := "airflow backfill create --dag-id %s --from-date %s --to-date %[2]s"
	if d.major == 2 {
		format = "airflow dags backfill %s --start-date %s --end-date %[2]s"
	}
	return fmt.Sprintf(format, words.Shell(d.id), spell(missed.Logical)), ""
}

// missedRun returns the run that the schedule would have made for a period.
func (d *dagRecord) missedRun(in *calendar.Calendar, period int) (airflow.Run, bool) {
	for _, r := range d.scheduledNear(in, period) {
		periods, _, _ := d.periodsOf(in, &r) // only the events of a run can fail
		if slices.Contains(d.Loads.withLookback(periods), period) {
			return r, true
		}
	}
	return airflow.Run{}, false
}

// scheduledNear returns some runs of the schedule, in order. If any tick is for the period, one of them is.
func (d *dagRecord) scheduledNear(in *calendar.Calendar, period int) []airflow.Run {
	if d.definition != nil && len(d.definition.Timetable.Crons) > 0 {
		return ticksAround(&d.definition.Timetable, in.Start(period+d.Loads.Lag-1), in.End(period+d.Loads.Lag+1))
	}

	// With no cron expression to go by, a run that the schedule did make is moved by whole periods.
	var nearest *dagRun
	distance := func(r *dagRun) int { return max(r.periods[0]-period, period-slices.Max(r.periods)) }
	for i := range d.runs {
		r := &d.runs[i]
		if r.Type == airflow.Scheduled && (nearest == nil || distance(r) < distance(nearest)) {
			nearest = r
		}
	}
	if nearest == nil {
		return nil
	}

	by := period - slices.Max(nearest.periods)
	moved := nearest.Run
	for _, t := range []*time.Time{&moved.Logical, &moved.IntervalStart, &moved.IntervalEnd, &moved.RunAfter} {
		*t = moveBy(in, *t, by)
	}
	return []airflow.Run{moved}
}

// moveBy returns the same time on the wall clock, some periods later. The zero time stays as it is.
func moveBy(in *calendar.Calendar, t time.Time, periods int) time.Time {
	if t.IsZero() {
		return t
	}

	wallStart := func(period int) time.Time { return calendar.Wall(in.Start(period).Time(), in.Zone()) }
	own := in.Index(calendar.TimeOf(t))
	intoPeriod := calendar.Wall(t, in.Zone()).Sub(wallStart(own))
	if in.Every().WithinDay() {
		return in.Start(own + periods).Time().Add(intoPeriod)
	}
	return calendar.Place(wallStart(own+periods).Add(intoPeriod), in.Zone())
}

// ticksAround returns the runs of a timetable's ticks from one instant to another, and of the tick on either side.
func ticksAround(timetable *airflow.Timetable, from, to calendar.Time) []airflow.Run {
	zone, err := timetable.Zone.Location()
	if err != nil {
		return nil
	}

	var runs []airflow.Run
	for _, expression := range timetable.Crons {
		ticks, _, err := cron.Parse(expression, cron.Airflow)
		if err != nil {
			continue
		}

		for before := tickBefore(ticks, from, zone); before < to; {
			tick := ticks.After(before, zone)
			if tick == calendar.Never {
				break
			}
			runs = append(runs, runAt(timetable, before.Time(), tick.Time()))
			before = tick
		}
	}
	return runs
}

// tickBefore returns some tick before an instant. It looks ever further back, and gives up after some years.
func tickBefore(ticks *cron.Schedule, at calendar.Time, zone *time.Location) calendar.Time {
	for back := calendar.Hour; back < calendar.MaxSpan; back *= 2 {
		if tick := ticks.After(at.Add(-back), zone); tick < at {
			return tick
		}
	}
	return at
}

// runAt returns the run that a timetable makes at a tick.
func runAt(timetable *airflow.Timetable, before, tick time.Time) airflow.Run {
	start := tick.AddDate(0, -timetable.Interval.Months, 0).Add(-timetable.Interval.Span)
	if timetable.Kind == airflow.CronInterval {
		start = before
	}

	dates := airflow.Dates{Logical: start, IntervalStart: start, IntervalEnd: tick}
	return airflow.Run{Type: airflow.Scheduled, Dates: dates, RunAfter: tick}
}
