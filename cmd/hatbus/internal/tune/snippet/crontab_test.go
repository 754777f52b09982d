package snippet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/testtool"
)

// Debian's cron runs each crontab, on a clock that the test moves.
func TestCronRunsWhatWasRehearsed(t *testing.T) {
	testtool.NewCron(t)
	t.Parallel()

	oneAtATime := setup{
		name:     "one_at_a_time",
		tool:     plan.Cron,
		calendar: twoDays,
		triggers: `{kind: schedule, cron: "30 2 * * *", covers: ended, lookback: 1}`,
		more:     "max_runs: 1",
	}
	for _, tr := range append(schedules(t, plan.Cron), oneAtATime.rehearse(t)) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			tr.wantLoads(t, runInCron(t, tr), true)
		})
	}
}

func runInCron(t *testing.T, tr *trial) []loading {
	t.Helper()
	program := filepath.Join(t.TempDir(), "load")
	write(t, program, "#!/bin/sh\n"+`echo "$(date +%s) $1" >>"$0.log"`+"\n")
	write(t, program+".log", "")

	readLoads := func() []loading {
		var loads []loading
		for line := range strings.Lines(string(must(os.ReadFile(program + ".log")))) {
			var l loading
			if _, err := fmt.Sscan(line, &l.At, &l.Period); err != nil {
				t.Fatalf("load wrote %q: %v", line, err)
			}
			loads = append(loads, l)
		}
		return loads
	}

	minutes := minutesToVisit(tr)
	cron := testtool.NewCron(t)
	cron.Start(
		strings.ReplaceAll(tr.snippet.Text, "/path/to/load", program),
		minutes[0].Add(-time.Minute).In(tr.in.Zone()),
	)

	// After a jump of the clock, cron starts some jobs only after a pause.
	for _, minute := range minutes {
		isNow := func(l loading) bool { return l.At == minute.Unix() }
		isTick := slices.ContainsFunc(tr.rehearsed(), isNow)
		cron.Visit(minute, func() bool { return !isTick || slices.ContainsFunc(readLoads(), isNow) })
	}
	return readLoads()
}

// minutesToVisit returns each tick of the rehearsal, and the minutes at which a tick is most likely to be lacking from
// it: an hour and a day before and after. Each comes after the minute before it, so that cron sees the clock pass.
func minutesToVisit(tr *trial) []time.Time {
	var minutes []time.Time
	for _, load := range tr.rehearsed() {
		shifts := []time.Duration{0, -time.Hour, time.Hour}
		if !tr.in.Every().WithinDay() {
			shifts = []time.Duration{0, time.Hour, 24 * time.Hour}
		}

		for _, shift := range shifts {
			at := time.Unix(load.At, 0).Add(shift)
			minutes = append(minutes, at.Add(-time.Minute), at)
		}
	}
	slices.SortFunc(minutes, time.Time.Compare)
	return slices.Compact(minutes)
}
