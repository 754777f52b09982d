package snippet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// loadProgram stands for the user's own.
const loadProgram = "/path/to/load"

// datesInALine keeps a line of holidays below the 1,000 characters that cron reads of it.
const datesInALine = 80

// crontab returns the lines that run the schedule.
func (v *view) crontab() string {
	lines := []string{
		fmt.Sprintf("# YOURS: %s runs the tasks for one period, which is named by its start, as in %s.",
			loadProgram, v.First()),
		fmt.Sprintf(
			"# Debian's and Ubuntu's cron ignore CRON_TZ, so there the machine's own zone must be %s.",
			v.Zone(),
		),
		"# The line needs GNU date. Put these lines last, since CRON_TZ holds for all that follow.",
		"CRON_TZ=" + v.Zone(),
	}

	var filters []string
	if weekdays := v.Weekdays(); len(weekdays) > 0 {
		filters = append(filters, "grep ' ["+joinNumbers(weekdays, "")+"]$'")
	}
	for dates := range slices.Chunk(v.Except(), datesInALine) {
		name := fmt.Sprintf("HOLIDAYS_%d", len(filters))
		lines = append(lines, name+"="+strings.Join(dates, "|"))
		filters = append(filters, `grep -Ev "$`+name+`"`)
	}

	command := "export TZ=" + words.Shell(v.Zone()) + "; " + v.cronCommand(filters)
	// In a crontab, a bare % ends the command.
	lines = append(lines, v.Schedule.Cron+" "+strings.ReplaceAll(command, "%", `\%`))
	return strings.Join(lines, "\n") + "\n"
}

// cronCommand loads the periods of a tick. The filters drop the days that have none.
func (v *view) cronCommand(filters []string) string {
	s := v.Schedule
	load := loadProgram
	if v.MaxRuns == 1 {
		load = `flock "$HOME/.` + v.Name + `.lock" ` + load
	}
	loadEach := fmt.Sprintf("xargs -r -n 1 -P %d %s", v.MaxRuns, load)

	switch {
	case len(filters) > 0:
		// Each week has a day with periods, unless a holiday takes it. Twice as far is enough for a clock change too.
		weeks := s.Loads()/v.periodsADay() + len(v.Except()) + 2
		last := s.Back + 7*weeks*v.periodsADay()
		stages := slices.Concat(
			[]string{v.periodsBack(s.Back, last, "' %u'")},
			filters,
			[]string{fmt.Sprintf("head -n %d", s.Loads()), "cut -d ' ' -f 1", "tac", loadEach},
		)
		return strings.Join(stages, " | ")
	case s.Lookback > 0:
		return v.periodsBack(s.Back, s.Beyond()-1, "") + " | tac | " + loadEach
	}

	first, _, _ := v.dateBack(s.Back)
	return load + ` "$(` + v.dateProgram() + ` -d "` + first + `" ` + v.dateFormat() + `)"`
}

func (v *view) periodsADay() int { return int(calendar.Day / v.Length()) }

// periodsBack returns a command that names the periods from first to last before the current one, the newest first.
// Extra is added to the format of each line.
func (v *view) periodsBack(first, last int, extra string) string {
	start, step, unit := v.dateBack(first)
	return fmt.Sprintf(`seq -f "%s -%%.0f %s" 0 %d %d | %s -f - %s%s`,
		start, unit, step, step*(last-first), v.dateProgram(), v.dateFormat(), extra)
}

// dateBack returns the start of a period before the current one, as GNU date reads it, and the step to the one before.
// It takes the time of a tick for granted: its day of the week or its month is always the same.
func (v *view) dateBack(back int) (start string, step int, unit string) {
	ticks := v.plan.Triggers[0].Ticks
	tick := ticks.After(v.in.Start(0), v.in.Zone())
	wall := tick.Time().In(v.in.Zone())

	switch every := v.in.Every(); {
	case every.WithinDay():
		step = int(seconds(v.Length()))
		phase := (v.firstStart().Unix()%int64(step) + int64(step)) % int64(step)
		now := "$(date +%s)"
		if phase != 0 {
			now = fmt.Sprintf("(%s - %d)", now, phase)
		}
		return fmt.Sprintf("1970-01-01 UTC $((%s / %d * %d %+d)) seconds", now, step, step, phase-int64(back*step)),
			step, "seconds"

	case every.Months() > 0:
		step = every.Months()
		into := int(wall.Month()-1) % step
		return fmt.Sprintf("$(date +%%Y-%%m-01) %+d months", -into-back*step), step, "months"
	}

	step = int(v.Length() / calendar.Day)
	into := int(wall.Weekday()-v.firstStart().Weekday()+7) % step
	return fmt.Sprintf("$(date +%%F) %+d days", -into-back*step), step, "days"
}

// dateProgram counts days in UTC, where no clock change can get in the way.
func (v *view) dateProgram() string {
	if v.WithinDay() {
		return "date"
	}
	return "date -u"
}

func (v *view) dateFormat() string {
	if v.WithinDay() {
		return "+%FT%H:%M%z"
	}
	return "+%F"
}
